from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from reviewapp.accounts.access import MemberRequest, form_target, requires
from reviewapp.accounts.models import Role
from reviewapp.insights.checklist import Checklist
from reviewapp.insights.forms import CapForm, ThresholdForm
from reviewapp.insights.overview import overview
from reviewapp.insights.reliability import job_rows
from reviewapp.insights.safety import Safety
from reviewapp.insights.scope import ScopeForm
from reviewapp.integrity.models import Status
from reviewapp.jobs import spending
from reviewapp.runs.views import find_agent


@requires(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    form = ScopeForm(request.project, request.GET)
    if scope := form.scope():
        return render(request, "insights/index.html", {"form": form, "scope": scope, "overview": overview(scope)})
    return render(request, "insights/index.html", {"form": form}, status=400)


@requires(Role.VIEWER)
def reliability(request: MemberRequest) -> HttpResponse:
    checks = list(request.project.checks.worst_first())
    context = {
        "checks": [each for each in checks if each.status != Status.PASS],
        "passing": sum(each.status == Status.PASS for each in checks),
        "rows": list(job_rows(request.project)),
        "spent": spending.spent(request.project),
    }
    return render(request, "insights/reliability.html", context)


@form_target
@requires(Role.ADMIN)
def set_cap(request: MemberRequest) -> HttpResponse:
    form = CapForm(request.POST)
    if form.is_valid():
        messages.success(
            request, f"{spending.set_cap(request.project, form.cleaned_data['cap'], request.member.user)}."
        )
    else:
        messages.error(request, "A cap is a number of dollars, from 0 up.")
    return redirect("insights:reliability", request.project.slug)


@requires(Role.VIEWER)
def safety(request: MemberRequest, name: str) -> HttpResponse:
    context, figures = find_agent(request, name), Safety(request.project, name)
    form = ThresholdForm(sorted({kind for _, kind, _ in figures.scores}), request.GET)
    chosen = form.cleaned_data if form.is_valid() else {}
    proposed = [] if chosen.get("threshold") is None else [chosen["threshold"]]
    thresholds = sorted({0.3, 0.5, 0.7, 0.9, *proposed})
    table = [figures.at(each, chosen.get("detector", "")) for each in thresholds]
    return render(request, "insights/safety.html", context | {"safety": figures, "form": form, "table": table})


@requires(Role.VIEWER)
def checklist(request: MemberRequest, name: str, as_markdown: bool = False) -> HttpResponse:
    context = find_agent(request, name)
    found = Checklist(request.project, name, context["job"])
    if as_markdown:
        headers = {"Content-Disposition": f'attachment; filename="{slugify(name)[:60] or "agent"}-checklist.md"'}
        return HttpResponse(found.as_markdown(), content_type="text/markdown; charset=utf-8", headers=headers)
    return render(request, "insights/checklist.html", context | {"checklist": found})
