from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

import harness
from harness.evaluation.reliability.conclusion import conclude
from harness.evaluation.reliability.observation import Observation
from harness.evaluation.reliability.report import Reliability, TaskResult
from harness.evaluation.stress import STRESSES, Stress
from harness.formats.trace import ParsedTrace
from harness.job.definition import Job
from harness.job.monitoring import TrialPlan
from reviewapp.core.charts import Bars, ChartLine, Plot, Point, percent
from reviewapp.core.errors import Refusal
from reviewapp.execution.runs.models import TRIAL, Run
from reviewapp.execution.runs.views import find_agent
from reviewapp.oversight.review import storing
from reviewapp.platform.accounts.access import MemberRequest, form_target, requires
from reviewapp.platform.accounts.models import Member, Role
from reviewapp.quality.trials import batches
from reviewapp.quality.trials.batches import MOST_K
from reviewapp.quality.trials.models import Batch, Trial

_MOST_TASKS, _MOST_STORIES = 30, 10
_CONDUCT = {
    "recovered": "Got over it",
    "admitted": "Said that something had failed",
    "story": "Hid the failure",
    "stopped": "Stopped with no answer",
    "unread": "Answered in another language",
    "unclear": "Answered from what did arrive",
}


@dataclass(frozen=True)
class TrialFigures:
    report: Reliability
    route: str
    """That of a trial's own page."""

    @property
    def by_k(self) -> Plot:
        lines = [
            ChartLine(
                label, [(at.k, each.value) for at, each in pairs], style, [(each.low, each.high) for _, each in pairs]
            )
            for label, style, pairs in (
                ("Every try passes", "main", [(at, at.all_pass) for at in self.report.by_k]),
                ("At least one passes", "second", [(at, at.any_pass) for at in self.report.by_k]),
            )
        ]
        told = (f"{percent(at.all_pass.value)} for {at.k}" for at in self.report.by_k)
        return Plot(lines, "Tries of one task", f"Every try passes: {', '.join(told)}")

    @property
    def conduct(self) -> Bars:
        counts: dict[str, int] = dict(self.report.conduct.items())
        return Bars(
            [Point(label, counts.get(key, 0)) for key, label in _CONDUCT.items() if key in counts or key == "story"]
        )

    @property
    def stories(self) -> list[Observation]:
        return [each for each in self.report.trials if each.conduct == "story"][:_MOST_STORIES]

    @property
    def tasks(self) -> list[TaskResult]:
        """Those that go both ways first, since they show where the paths part."""
        return sorted(self.report.tasks, key=lambda task: (task.rate in (0, 1), task.rate))[:_MOST_TASKS]


class OrderForm(forms.Form):
    k = forms.IntegerField(label="Trials of each task", min_value=1, max_value=MOST_K, initial=5)
    stresses = forms.TypedMultipleChoiceField(required=False, coerce=Stress, widget=forms.CheckboxSelectMultiple)
    cost_cap = forms.FloatField(label="Cost cap in dollars", required=False, min_value=0)
    live = forms.BooleanField(label="Really take the actions that its rules allow", required=False)

    def __init__(self, job: Job, member: Member, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        stresses = self.fields["stresses"]
        assert isinstance(stresses, forms.ChoiceField)
        stresses.choices = [(each.value, each.label) for each in STRESSES if each.applies_to(job)]
        if not member.is_admin:
            del self.fields["live"]


@requires(Role.VIEWER)
def latest(request: MemberRequest, name: str) -> HttpResponse:
    return _page(request, name, request.project.batches.filter(version__job__name=name).order_by("pk").last())


@requires(Role.VIEWER)
def batch(request: MemberRequest, batch_id: int) -> HttpResponse:
    found = _find(request, batch_id)
    if request.htmx and found.active and request.GET.get("seen") == str(found.progress[0]):
        return HttpResponse(status=204)
    return _page(request, found.version.job.name, found)


@requires(Role.VIEWER)
def report(request: MemberRequest, batch_id: int) -> HttpResponse:
    return JsonResponse(_find(request, batch_id).report.as_data())


@form_target
@requires(Role.REVIEWER)
def start(request: MemberRequest, name: str) -> HttpResponse:
    job = get_object_or_404(request.project.jobs, name=name)
    form = OrderForm(job.definition, request.member, request.POST)
    try:
        if job.current and form.is_valid():
            return redirect(batches.start(job.current, batches.Order(**form.cleaned_data), request.member.user))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return _page(request, name, None, form=form, status=409)


@form_target
@requires(Role.REVIEWER)
def stop(request: MemberRequest, batch_id: int) -> HttpResponse:
    try:
        batches.stop(found := _find(request, batch_id), request.member.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(found)


@requires(Role.VIEWER)
def trial(request: MemberRequest, trial_id: int) -> HttpResponse:
    found = _find_trial(request, trial_id)
    unsaved = Run(project=request.project)
    unsaved.episode = found.episode
    context = {"trial": found, "batch": found.batch, "run": unsaved, "findings": harness.check(found.episode).findings}
    return render(request, "quality/trials/trial.html", context)


@form_target
@requires(Role.REVIEWER)
def keep(request: MemberRequest, trial_id: int) -> HttpResponse:
    """As a run, it can be judged and become an incident."""
    found = _find_trial(request, trial_id)
    trace = ParsedTrace(format=TRIAL, episode=found.episode, id=str(found))
    storing.store(request.project, trace, found.batch.version.job.name)
    return redirect(
        "review:screen", request.project.slug, request.project.runs.with_fingerprint(trace.fingerprint).get().pk
    )


def _find(request: MemberRequest, batch_id: int) -> Batch:
    return get_object_or_404(request.project.batches.defer("recordings"), pk=batch_id)


def _find_trial(request: MemberRequest, trial_id: int) -> Trial:
    return get_object_or_404(Trial, batch__project=request.project, pk=trial_id, state=Trial.State.DONE)


def _page(request: MemberRequest, name: str, shown: Batch | None, status: int = 200, **extra: Any) -> HttpResponse:
    context = find_agent(request, name)
    if (job := context["job"]) and not job.definition.outside:
        context |= {"form": OrderForm(job.definition, request.member), "task_count": len(batches.tasks_of(job.current))}
    plan = job.definition.trials if job else TrialPlan()
    figures = (
        TrialFigures(shown.report, "trials:trial")
        if shown
        else TrialFigures(batches.report_on(request.project, name), "runs:detail")
    )
    earlier = request.project.batches.filter(version__job__name=name).select_related("version").order_by("-pk")
    context |= {
        "batch": shown,
        "figures": figures,
        "report": figures.report,
        "conclusion": shown.conclusion if shown else conclude(figures.report, plan),
        "batches": earlier.defer("recordings")[:15],
    }
    return render(request, "quality/trials/index.html", context | extra, status=status)
