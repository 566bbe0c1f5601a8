from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from harness.text import clean
from reviewapp.accounts.access import MemberRequest, form_target, requires
from reviewapp.accounts.models import Role
from reviewapp.core.errors import Refusal
from reviewapp.drift import releases
from reviewapp.drift.figures import Figures
from reviewapp.drift.history import History
from reviewapp.jobs.models import Job
from reviewapp.ledger.record import Actor
from reviewapp.runs.views import find_agent

_ACTIONS: dict[str, Callable[[Job, Actor, str], str]] = {
    "roll-back": releases.roll_back,
    "pause": releases.pause,
    "resume": releases.resume,
}


@requires(Role.VIEWER)
def index(request: MemberRequest, name: str) -> HttpResponse:
    context = find_agent(request, name)
    changes = request.project.entries.filter(subject=f"job:{name}", kind__startswith="job.").order_by("-number")
    context |= {
        "history": History(request.project, name, context["job"]),
        "figures": Figures(request.project, name),
        "rejected": context["job"] and context["job"].rejected_version,
        "changes": changes[:10],
    }
    return render(request, "drift/index.html", context)


@form_target
@requires(Role.ADMIN)
def change(request: MemberRequest, name: str) -> HttpResponse:
    job, action = get_object_or_404(request.project.jobs, name=name), _ACTIONS.get(request.POST.get("action", ""))
    try:
        if action is None or request.POST.get("version") != str(job.current_id):
            raise Refusal("The job changed while you were reading. Look again.")
        messages.success(request, f"{action(job, request.member.user, clean(request.POST.get('reason', '')).strip())}.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("drift:index", request.project.slug, name)
