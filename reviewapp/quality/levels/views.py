from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from reviewapp.core.errors import Refusal
from reviewapp.execution.runs.models import Run
from reviewapp.execution.runs.views import find_agent, find_run
from reviewapp.platform.accounts.access import MemberRequest, form_target, requires
from reviewapp.platform.accounts.models import Role
from reviewapp.quality.levels import grades, lessons, packages


@requires(Role.VIEWER)
def grade(request: MemberRequest, name: str) -> HttpResponse:
    context = {
        **find_agent(request, name),
        "grade": grades.grade_of(request.project, name),
        "lessons": lessons.in_force(request.project, name).with_uses()[:200],
    }
    return render(request, "quality/levels/grade.html", context)


@requires(Role.VIEWER)
def package(request: MemberRequest, run_id: int) -> HttpResponse:
    run = _readable(request, run_id)
    try:
        return _download(packages.package_of(run).data, "application/zip", packages.file_name(run))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(run)


@requires(Role.VIEWER)
def patch(request: MemberRequest, run_id: int) -> HttpResponse:
    run = _readable(request, run_id)
    episode = run.true_episode if request.member.can_review else run.episode  # or the patch might not apply
    return _download(episode.patch.encode(), "text/plain; charset=utf-8", f"run-{run.pk}.diff")


@form_target
@requires(Role.ADMIN)
def add_lesson(request: MemberRequest, incident_id: int) -> HttpResponse:
    incident, text = get_object_or_404(request.project.incidents, pk=incident_id), request.POST.get("text", "")
    try:
        lessons.learn_from(incident, text.replace("\r\n", "\n"), request.member.user)
    except Refusal as refusal:
        context = {"incident": incident, "text": text, "problem": str(refusal)}
        return render(request, "quality/levels/lesson.html", context, status=409)
    messages.success(request, f"The lesson is in the memory of {incident.job}.")
    return redirect(incident)


@form_target
@requires(Role.ADMIN)
def retire_lesson(request: MemberRequest, lesson_id: int) -> HttpResponse:
    lesson = get_object_or_404(request.project.lessons, pk=lesson_id)
    lessons.retire(lesson, request.member.user)
    messages.success(request, f"{lesson} is no longer shown to the agent.")
    return redirect(lesson.incident) if lesson.incident else redirect("levels:grade", request.project.slug, lesson.job)


def _readable(request: MemberRequest, run_id: int) -> Run:
    if (run := find_run(request, run_id)).hides_output_from(request.member):
        raise PermissionDenied("This run’s answer has not been released, so only reviewers can download it.")
    return run


def _download(data: bytes, kind: str, name: str) -> HttpResponse:
    return HttpResponse(
        data, content_type=kind, headers={"Content-Disposition": content_disposition_header(True, name)}
    )
