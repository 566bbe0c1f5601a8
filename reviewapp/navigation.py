"""What every page of a project shows: the counts in the navigation, and a warning when workers are silent."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.functional import SimpleLazyObject

from reviewapp.accounts.access import MemberRequest, requires
from reviewapp.accounts.models import Member, Project, Role
from reviewapp.engine import health
from reviewapp.review import serving


def context(request: HttpRequest) -> dict[str, Any]:
    member = getattr(request, "member", None)
    if member is None:
        return {}
    return {"member": member, "project": member.project, "nav": SimpleLazyObject(lambda: _status(member))}


def _status(member: Member) -> dict[str, Any]:
    items = serving.Desk(member).due() if member.can_review else member.project.queue.waiting()
    return {
        "queue": serving.count(items),
        "approvals": _questions(member.project),
        "problem": health.problem(),
        "dead_guards": member.project.guards.dead().only("name", "project")[:3],
    }


def _questions(project: Project) -> int:
    waiting = project.approvals.waiting(), project.questions.waiting(), project.unknown_outcomes.filter(happened=None)
    return sum(each.count() for each in waiting)


@requires(Role.VIEWER)
def project_home(request: MemberRequest) -> HttpResponse:
    """Approvals come first, because a run is waiting for each."""
    return redirect("approvals:index" if _questions(request.project) else "review:first", request.project.slug)


@requires(Role.VIEWER)
def status(request: MemberRequest) -> HttpResponse:
    return render(request, "_status.html")
