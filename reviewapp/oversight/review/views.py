from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet, prefetch_related_objects
from django.forms import Form
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import push_url

from harness.common.text import clean
from reviewapp.core.errors import Refusal
from reviewapp.core.stopwatch import read_stopwatch, start_stopwatch
from reviewapp.execution.runs.models import Run
from reviewapp.execution.runs.views import find_run
from reviewapp.feedback.cases.dependents import resting_on
from reviewapp.oversight.review import answers, leases, verdicts
from reviewapp.oversight.review.filters import Filters
from reviewapp.oversight.review.history import VerdictHistory, latest_undo
from reviewapp.oversight.review.models import Item, Verdict
from reviewapp.oversight.review.screen import Screen
from reviewapp.oversight.review.serving import QueueListing, ReviewerQueue, count, queue_of
from reviewapp.platform.accounts.access import MemberRequest, form_target, requires
from reviewapp.platform.accounts.models import Member, Project, Role, Team
from reviewapp.platform.accounts.roster import is_team
from reviewapp.platform.team import teams

_JUDGED = "judged"
"""The tag of the message that confirms a verdict."""


def reviewers(project: Project) -> QuerySet[Member]:
    members = project.members.reviewing()
    return members.select_related("user").order_by("user__username")


class VerdictForm(forms.Form):
    value = forms.TypedChoiceField(choices=Verdict.Value.choices, coerce=Verdict.Value)
    seen = forms.CharField()
    note = forms.CharField(required=False, max_length=4000)
    correction = forms.CharField(required=False)
    drop_correction = forms.BooleanField(required=False)
    incident = forms.CharField(required=False)
    stopwatch = forms.CharField(required=False)

    def clean_correction(self) -> str:
        return str(self.cleaned_data["correction"]).replace("\r\n", "\n")


def _assignee(project: Project, name: str) -> Member | Team | None:
    if is_team(name):
        return teams.find(project, name)
    member = reviewers(project).filter(user__username=clean(name)).first()
    if name and not member:
        raise Refusal(f"This project has no reviewer called {name}.")
    return member


@requires(Role.VIEWER)
def first(request: MemberRequest) -> HttpResponse:
    """The queue opens on its first item, so that reviewing takes no click."""
    return _go_to(request, _queue(request).begin() if request.member.can_review else None)


@requires(Role.VIEWER)
def listing(request: MemberRequest) -> HttpResponse:
    own_queue = _queue(request)
    own_queue.filters.offer_choices(list(reviewers(request.project)))
    context = {"listing": QueueListing(own_queue, request.GET.get("page")), "filters": own_queue.filters}
    return render(request, "oversight/review/list.html", context | undo_context(request))


@requires(Role.REVIEWER)
def screen(request: MemberRequest, run_id: int, whole: bool = False) -> HttpResponse:
    return _screen(request, find_run(request, run_id), whole=whole)


@requires(Role.REVIEWER)
def preview(request: MemberRequest, run_id: int) -> HttpResponse:
    """The item that is likely to follow this run's, for the page to show while a verdict is on its way."""
    item = getattr(find_run(request, run_id), "item", None)
    following = _queue(request).likely_next(item) if item and item.open else None
    if not (following and following.run_id and (run := find_run(request, following.run_id)).settled):
        return HttpResponse(status=204)
    context = _screen_context(request, run) | {"item": run.item, "messages": ()}  # those are for the page that is shown
    return render(request, "oversight/review/screen.html", context)


@form_target
@requires(Role.REVIEWER)
def judge(request: MemberRequest, run_id: int) -> HttpResponse:
    run = find_run(request, run_id)
    try:
        data = cleaned(VerdictForm(request.POST))
        seconds = read_stopwatch(data.pop("stopwatch"))
        summary = verdicts.give(run, request.member.user, answers=answers.posted(request.POST), seconds=seconds, **data)
    except Refusal as refusal:
        return _refuse(request, run, refusal)
    is_undo = data["value"] == Verdict.Value.UNDONE
    messages.success(request, f"Run {run.pk}: {summary}.", extra_tags="" if is_undo else _JUDGED)
    if overruled := resting_on(run):
        messages.warning(request, overruled)
    if is_undo or not hasattr(run, "item"):
        return redirect(_address(request, run.pk))
    return move_on(request)


@form_target
@requires(Role.REVIEWER)
def skip(request: MemberRequest, run_id: int) -> HttpResponse:
    return move_on(request, skipped=getattr(find_run(request, run_id), "item", None))


@form_target
@requires(Role.REVIEWER)
def assign(request: MemberRequest, run_id: int) -> HttpResponse:
    run = find_run(request, run_id)
    try:
        assignee = _assignee(request.project, request.POST.get("assignee", ""))
        messages.success(request, f"Run {run.pk}: {leases.assign(run, assignee, request.member.user)}.")
    except Refusal as refusal:
        return _refuse(request, run, refusal)
    if assignee in (None, request.member):
        return redirect(_address(request, run.pk))
    return move_on(request)


@form_target
@requires(Role.REVIEWER)
def take_over(request: MemberRequest, run_id: int) -> HttpResponse:
    """The verdict's form comes here too, so that what was typed in it is shown again."""
    run = find_run(request, run_id)
    try:
        leases.take_over(run, request.member)
    except Refusal as refusal:
        return _refuse(request, run, refusal)
    return _screen(request, run) if request.POST.get("seen") else redirect(_address(request, run.pk))


@form_target
@requires(Role.REVIEWER)
def renew(request: MemberRequest, run_id: int) -> HttpResponse:
    """An open screen keeps its lease, and learns if it has lost it or is out of date."""
    run = find_run(request, run_id)
    changed = request.POST.get("seen") != VerdictHistory(run).state
    if hasattr(run, "item") and not changed:
        leases.renew(run.item, request.member)
    context = {"run": run, "changed": changed, "filters": Filters(request.member, request.GET)}
    return render(request, "oversight/review/_item_status.html", context | _turn(request, run))


def move_on(request: MemberRequest, skipped: Item | None = None) -> HttpResponse:
    own_queue = _queue(request)
    if skipped:
        own_queue.skip(skipped)
    return _go_to(request, own_queue.move_on())


def undo_context(request: MemberRequest, history: VerdictHistory | None = None) -> dict[str, object]:
    """The key undoes only what is on the screen: a verdict on the run that is shown, or the one just confirmed."""
    if not request.member.can_review:
        return {}
    just_judged = any(message.extra_tags == _JUDGED for message in messages.get_messages(request))
    here = history.undo_for(request.member.user) if history and not just_judged else None
    undo = here or latest_undo(request.member)
    return {"undo": undo, "undo_has_key": bool(just_judged or here), "just_judged": just_judged}


def _queue(request: MemberRequest) -> ReviewerQueue:
    return queue_of(request, request.GET)


def _address(request: MemberRequest, run_id: int | None) -> str:
    """Of the run's screen, or else of the list, with the filters that the request came with."""
    slug = request.project.slug
    path = reverse("review:screen", args=[slug, run_id]) if run_id else reverse("review:list", args=[slug])
    return f"{path}?{query}" if (query := request.GET.urlencode()) else path


def _go_to(request: MemberRequest, item: Item | None) -> HttpResponse:
    if item and item.run_id and request.method == "POST" and request.htmx.boosted:  # spare a swap the second request
        request.POST = QueryDict()  # what was typed belongs to the last item
        return _screen(request, find_run(request, item.run_id))
    if item and not item.run_id:
        return redirect(f"{item.get_absolute_url()}?{request.GET.urlencode()}".removesuffix("?"))
    return redirect(_address(request, item.run_id if item else None))


def cleaned(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        raise Refusal(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def _refuse(request: MemberRequest, run: Run, refusal: Refusal) -> HttpResponse:
    messages.error(request, str(refusal))
    return _screen(request, find_run(request, run.pk), status=409)


def _screen(request: MemberRequest, run: Run, status: int = 200, *, whole: bool = False) -> HttpResponse:
    if not run.settled:
        return redirect(run)
    is_ours = hasattr(run, "item") and run.item.open and leases.take(run.item, request.member)
    turn = {"item": run.item} if is_ours else _turn(request, run)
    context: dict[str, Any] = _screen_context(request, run, whole=whole) | turn
    context |= undo_context(request, context["history"])
    response = render(request, "oversight/review/screen.html", context, status=status)
    return push_url(response, _address(request, run.pk)) if request.method == "POST" else response


def _screen_context(request: MemberRequest, run: Run, *, whole: bool = False) -> dict[str, Any]:
    prefetch_related_objects([run], "findings", "marks", "votes")
    own_queue, history = _queue(request), VerdictHistory(run)
    return {
        "run": run,
        "screen": Screen(run, whole=whole),
        "filters": own_queue.filters,
        "left": count(own_queue.ahead()),
        "reviewers": reviewers(request.project),
        "history": history,
        "questions": answers.fields(history, request.member.user, request.POST),
        "stopwatch": start_stopwatch(),
    }


def _turn(request: MemberRequest, run: Run) -> dict[str, object]:
    """Read after the attempt to lease it, since a colleague may have been quicker."""
    item = request.project.queue.select_related("leased_to", "assignee__user").filter(run=run).first()
    return {"item": item, "obstacle": leases.obstacle(item, request.member.user) if item else ""}
