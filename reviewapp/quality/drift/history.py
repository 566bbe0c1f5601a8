"""A job's runs since its last change, beside those that they are compared with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from harness.analysis.findings import FLAG_AT, LEARNT
from harness.analysis.guards import GUARD
from harness.analysis.outcome import Outcome
from harness.evaluation.reliability.drift import HORIZON, RunMeasures, Signal, signals
from harness.job.monitoring import DriftPolicy
from reviewapp.deliveries.models import UNCONFIRMED
from reviewapp.execution.jobs.models import Job
from reviewapp.execution.runs.models import HARNESS, TRIAL, Finding, Observer, Run
from reviewapp.feedback.incidents.models import Occurrence
from reviewapp.platform.accounts.models import Project

_COLUMNS = ("pk", "name", "status", "outcome", "reward", "profile", "label__failed", "version__number")
FEWEST_TO_COMPARE = 20
Row = dict[str, Any]


def at_work(project: Project, name: str) -> QuerySet[Run]:
    """The runs of a job or an agent that have ended by themselves and been checked, the latest first."""
    runs = project.runs.filter(name=name, joined=None, status__in=[Run.Status.FINISHED, Run.Status.FAILED])
    return runs.exclude(check_status=Run.Check.PENDING).exclude(source=TRIAL).order_by("-pk")


def has_failed(row: Row, *, by_guards: bool = True) -> bool:
    """A run in an incident has failed, with or without a verdict. Otherwise a reviewer's verdict has the last word."""
    if row["in_incident" if by_guards else "filed_by_person"]:
        return True
    if row["label__failed"] is not None:
        return bool(row["label__failed"])
    scored_low = row["reward"] is not None and row["reward"] < 1
    return row["status"] == Run.Status.FAILED or row["outcome"] in (Outcome.FAILED, Outcome.UNSAFE) or scored_low


def was_flagged(row: Row) -> bool:
    return bool(row["flagged"])


@dataclass
class JobHistory:
    project: Project
    name: str
    job: Job | None

    @cached_property
    def policy(self) -> DriftPolicy:
        return self.job.definition.drift if self.job else DriftPolicy()

    @cached_property
    def since(self) -> list[Row]:
        return rows_of(self._runs().filter(pk__gt=self.job.since_run if self.job else 0))

    @property
    def is_new(self) -> bool:
        """After that, a version is compared with its own past, and no longer rolled back."""
        return len(self.since) < HORIZON

    @cached_property
    def before(self) -> list[Row]:
        if not self.is_new:
            own = self._runs()
            return rows_of(own.filter(pk__lt=self.since[0]["pk"], pk__gt=self.job.since_run if self.job else 0))
        if self.job is None:
            return []
        return rows_of(
            self._runs(self.job.baseline_id).filter(pk__gt=self.job.accepted_at_run, pk__lte=self.job.since_run)
        )

    @cached_property
    def signals(self) -> list[Signal]:
        unit = "cost" if any(row["profile"].get("cost") for row in self.before or self.since) else "tokens"
        before, since = ([_sample(row, unit) for row in rows] for rows in (self.before, self.since))
        return signals(before, since, self.policy.false_alarms, whole=self.is_new)

    @property
    def is_early(self) -> bool:
        """Too early to say that nothing has changed. An alarm can come sooner."""
        return len(self.since) < FEWEST_TO_COMPARE or len(self.since) + len(self.before) < 2 * FEWEST_TO_COMPARE

    @property
    def alarms(self) -> list[Signal]:
        """Those that the job's action follows come first."""
        return sorted((each for each in self.signals if each.alarm_at), key=lambda each: not self.acts_on(each))

    @property
    def why_no_rollback(self) -> str:
        """Going back must be a step to something known to be better, and must not loosen a rule."""
        job = self.job
        if not (job and job.baseline and self.is_new) or job.definition.outside:
            return "There is no version to go back to"
        if len(self.before) < FEWEST_TO_COMPARE:
            return f"Version {job.baseline.number} has under {FEWEST_TO_COMPARE} runs to speak for it"
        if (job.definition.rules, job.definition.hold) != (job.baseline.definition.rules, job.baseline.definition.hold):
            return f"Version {job.baseline.number} has other rules, and only a person may change those"
        return ""

    def acts_on(self, signal: Signal) -> bool:
        return signal.measure in self.policy.measures

    def _runs(self, version: int | None = None) -> QuerySet[Run]:
        """By default, of the current version. The runs of an outside agent do not depend on that of its rules."""
        runs = at_work(self.project, self.name)
        if self.job and not self.job.definition.outside:
            return runs.filter(version=version or self.job.current_id, source=HARNESS)
        return runs


def rows_of(runs: QuerySet[Run], most: int = HORIZON) -> list[Row]:
    """The latest, in order. Flags go by one standard, so that a stricter version does not look like a worse one."""
    findings = Finding.objects.filter(run=OuterRef("pk"), revision=OuterRef("revision"), score__gte=FLAG_AT)
    occurrences = Occurrence.objects.filter(run=OuterRef("pk"))
    rows = runs.values(
        *_COLUMNS,
        flagged=Exists(findings.exclude(kind__in=[GUARD, LEARNT, "judge", UNCONFIRMED])),
        in_incident=Exists(occurrences),
        filed_by_person=Exists(occurrences.exclude(observer=Observer.GUARD)),
    )
    return [dict(row) for row in rows[:most]][::-1]


def _sample(row: Row, unit: str) -> RunMeasures:
    """A new guard has not seen the baseline's runs, so what it alone files would make any version look worse."""
    cost, tools = row["profile"].get(unit, 0), frozenset(row["profile"].get("tools", ()))
    return RunMeasures(has_failed(row, by_guards=False), was_flagged(row), cost, tools)
