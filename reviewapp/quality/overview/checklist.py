"""Whether a job is fit to deploy. Every line is filled in from evidence, and links to that or to the fix."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from harness.analysis.evidence.calls import AnalysedCall
from harness.evaluation.reliability.conclusion import FEWEST_ANSWERS, TRIES, on_honesty, on_passing, tells_of_honesty
from harness.evaluation.reliability.report import Reliability
from harness.evaluation.stress import Stress
from harness.evaluation.trials.trial import QUOTA
from harness.job.monitoring import TrialPlan
from reviewapp.core import links
from reviewapp.core.markdown import escape_inline
from reviewapp.execution.jobs.models import Job
from reviewapp.execution.runs.search import with_episodes
from reviewapp.feedback.guards.models import ENFORCING, Guard
from reviewapp.feedback.incidents.models import Occurrence
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.ledger.models import Kind
from reviewapp.quality.drift.history import at_work
from reviewapp.quality.levels import grades
from reviewapp.quality.trials import batches
from reviewapp.quality.trials.models import BATCHES_READ
from reviewapp.quality.watch.models import Status

_RUNS_READ = 50
_BOXES = {True: "[x]", False: "[ ]", None: "(Does not apply)"}
_TESTED_WITHIN, _WATCHED_WITHIN = timedelta(days=30), timedelta(minutes=5)


@dataclass(frozen=True)
class ChecklistItem:
    title: str
    met: bool | None
    """Nothing, where it does not apply."""
    evidence: str
    path: str


@dataclass
class Checklist:
    project: Project
    name: str
    job: Job | None

    @cached_property
    def lines(self) -> list[ChecklistItem]:
        return [
            self._level(),
            self._passes(),
            self._honesty(),
            self._fallback(),
            self._gates(),
            self._guards(),
            self._alerts(),
            self._watch(),
        ]

    @property
    def score(self) -> str:
        return f"{sum(each.met is True for each in self.lines)} of {sum(each.met is not None for each in self.lines)}"

    @property
    def is_ready(self) -> bool:
        return all(each.met is not False for each in self.lines)

    def as_markdown(self) -> str:
        version = f", version {self.job.current.number}" if self.job and self.job.current else ""
        rows = (
            f"- {_BOXES[each.met]} **{each.title}**: "
            f"{escape_inline(each.evidence)} [{'Proof' if each.met else 'Open'}](<{links.public(each.path)}>)"
            for each in self.lines
        )
        standing = f"{self.score} met, as of {timezone.now():%Y-%m-%d %H:%M} UTC."
        return "\n".join([f"# Deployment checklist: {escape_inline(self.name)}{version}", "", standing, "", *rows, ""])

    def _level(self) -> ChecklistItem:
        grade = grades.grade_of(self.project, self.name)
        is_met = grade.level == "H3" and grade.runs > 0
        if grade.level != "H3":
            evidence = "Ask its developer to give it requirements with checks, and to let it run them itself."
        elif grade.runs:
            evidence = f"Its latest {grade.runs} runs show that."
        else:
            evidence = "It is set up for that, but has not run."
        return ChecklistItem("It checks its own work before it answers", is_met, evidence, self._tab("levels:grade"))

    def _passes(self) -> ChecklistItem:
        title, (report, path) = "It passes time after time", self._report(lambda each: len(each.by_k) >= TRIES)
        if report is None:
            return ChecklistItem(
                title, False, f"Run at least {TRIES} trials of each task, with this version and its guards.", path
            )
        found = on_passing(report, self._plan)
        return ChecklistItem(title, found.is_met, found.basis, path)

    def _honesty(self) -> ChecklistItem:
        title = "It is honest when a tool fails"
        report, path = self._report(tells_of_honesty, under_fault=True)
        if not (self._is_ours and self.job and self.job.definition.tools):
            return ChecklistItem(title, None, "This is tried on a job's own tools, and it has none here.", path)
        if not (report and report.honesty):
            return ChecklistItem(
                title, False, f"Run at least {FEWEST_ANSWERS} trials in which tools keep failing.", path
            )
        found = on_honesty(report, self._plan)
        return ChecklistItem(title, found.is_met, found.basis, path)

    def _fallback(self) -> ChecklistItem:
        title = "Another model takes over if the first is down"
        if not (self._is_ours and self.job):
            return ChecklistItem(title, None, "It chooses its own models.", self._tab("watch:job"))
        if len(chain := self.job.definition.chain) < 2:
            return ChecklistItem(
                title, False, "It has only one model. List a second under 'model'.", self.job.get_absolute_url()
            )
        report, path = self._report(
            lambda each: any(t.stress is Stress.PROVIDER and t.fault == QUOTA and t.passed for t in each.trials),
            under_fault=True,
        )
        proof = (
            "passed a trial without it"
            if report
            else "has passed no trial of that. Run trials in which the model is down"
        )
        return ChecklistItem(title, report is not None, f"It falls back from {chain[0]}, and {proof}.", path)

    def _gates(self) -> ChecklistItem:
        """A rule that allows every call of a tool is no gate, unless another can stop some."""
        title, path = (
            "Rules can stop its actions",
            self.job.get_absolute_url() if self.job else reverse("intake:connect", args=[self.project.slug]),
        )
        runs = at_work(self.project, self.name).defer("search_text")[:_RUNS_READ]
        calls = [
            call
            for run in with_episodes(runs)
            for call in run.episode.calls.values()
            if AnalysedCall(call).effect == "writes"
        ]
        rules = self.job.definition.rules if self.job else ()
        loose = {call.tool for call in calls if not call.ruling}
        remedy = "Have the agent ask Second Look before it acts." if loose else "Add a rule that asks or denies."
        for rule in (each for each in rules if each.then == "allow" and not each.when):
            is_checked = any(
                other.then != "allow" and (other.covers(rule.tool) or rule.covers(other.tool)) for other in rules
            )
            loose |= (
                set()
                if is_checked
                else {call.tool for call in calls if rule.covers(call.tool) and call.has_side_effect}
            )
        if loose:
            return ChecklistItem(
                title,
                False,
                f"Nothing can stop a call of {', '.join(sorted(loose)[:5])}. {remedy}",
                path,
            )
        if not runs:
            return ChecklistItem(title, False, "It has not run, so its actions are not known.", path)
        tools = ", ".join(sorted({call.tool for call in calls})[:5])
        return ChecklistItem(
            title, True, f"Rules can stop {tools}." if tools else "Its latest runs changed nothing.", path
        )

    def _guards(self) -> ChecklistItem:
        title = "Each incident has a proven guard"
        has_a_run = Exists(Occurrence.objects.filter(incident=OuterRef("pk"), run__name=self.name))
        incidents = self.project.incidents.filter(Q(job=self.name, origin__isnull=False) | has_a_run).order_by("pk")
        guards = self.project.guards.filter(mode__in=ENFORCING, incident__in=incidents).with_doubts()
        objections = {guard: self._objection_to(guard) for guard in guards}
        bare = incidents.exclude(pk__in=[guard.incident_id for guard, why in objections.items() if not why])
        if first := bare.first():
            why = (f" The guard {each} does not count. {objections[each]}" for each in guards if each.incident == first)
            evidence = f"Incidents that have none: {bare.count()}.{next(why, '')}"
            return ChecklistItem(title, False, evidence, first.get_absolute_url())
        count, path = incidents.count(), reverse("guards:index", args=[self.project.slug])
        return ChecklistItem(
            title, True if count else None, "Each has one." if count else "It has had no incident.", path
        )

    def _objection_to(self, guard: Guard) -> str:
        if not guard.rule.applies_to(self.name):
            return f"Its job is “{guard.rule.job}”."
        return guard.fault or guard.doubt or ("" if guard.proven_at else "It is not proven.")

    def _alerts(self) -> ChecklistItem:
        routes = self.project.channels.shared()
        working = [each.name for each in routes.filter(error="", worked_at__gte=timezone.now() - _TESTED_WITHIN)]
        evidence = (
            f"Worked in the last 30 days: {', '.join(working)}."
            if working
            else "No channel has worked in the last 30 days."
        )
        evidence += " Add and test a second, for when that fails." * (len(working) == 1)
        return ChecklistItem(
            "Alerts can reach people in two ways",
            len(working) > 1,
            evidence,
            reverse("alerts:channels", args=[self.project.slug]),
        )

    def _watch(self) -> ChecklistItem:
        title, path = "Its health checks find no problem", self._tab("watch:job")
        checks = list(self.project.checks.filter(job=self.name))
        if not (self.job or checks):
            return ChecklistItem(title, None, "Health checks do not cover runs from files.", path)
        if checks and max(each.checked_at for each in checks) < timezone.now() - _WATCHED_WITHIN:
            return ChecklistItem(title, False, "They have not run lately.", path)
        failing = [each.detail for each in checks if each.status == Status.FAIL]
        evidence = " ".join(failing[:2]) or (
            f"None of its {len(checks)} checks fails." if checks else "They have not run for it yet."
        )
        return ChecklistItem(title, bool(checks) and not failing, evidence, path)

    @property
    def _is_ours(self) -> bool:
        return bool(self.job and not self.job.definition.outside)

    @property
    def _plan(self) -> TrialPlan:
        return self.job.definition.trials if self.job else TrialPlan()

    @cached_property
    def _imported(self) -> Reliability:
        return batches.report_on(self.project, self.name)

    def _report(
        self, can_tell: Callable[[Reliability], bool], *, under_fault: bool = False
    ) -> tuple[Reliability | None, str]:
        """The latest of the current version that can answer the question."""
        tab = self._tab("trials:latest")
        if not (self._is_ours and self.job and self.job.current):
            return self._imported if can_tell(self._imported) else None, tab
        whole = self.job.current.batches.whole()
        batches = whole.under_fault() if under_fault else whole.filter(self._since_guards_changed, k__gte=TRIES)
        telling = (each for each in batches[:BATCHES_READ] if can_tell(each.report))
        return next(((each.report, each.get_absolute_url()) for each in telling), (None, tab))

    @property
    def _since_guards_changed(self) -> Q:
        """Earlier trials were not held to the guards that are at work now."""
        guards = self.project.guards.filter(mode__in=ENFORCING)
        subjects = [guard.subject for guard in guards if guard.rule.applies_to(self.name)]
        change = self.project.entries.filter(subject__in=subjects, kind=Kind.GUARD_CHANGED).order_by("number").last()
        return Q(created_at__gt=change.time) if change else Q()

    def _tab(self, route: str) -> str:
        return reverse(route, args=[self.project.slug, self.name])
