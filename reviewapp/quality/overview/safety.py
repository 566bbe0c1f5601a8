"""What a job's safety costs: in time, in money and in reviewers' hours. It reads the job's latest runs."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from statistics import median

from django.db.models import Max
from django.utils import timezone

from harness.analysis.findings import FLAG_AT
from harness.analysis.guards import GUARD
from harness.common.statistics import Interval, share
from harness.record.episode import Episode
from harness.record.events import ModelAttempt, Verification
from reviewapp.deliveries.models import UNCONFIRMED
from reviewapp.execution.jobs.versions import review_policy
from reviewapp.execution.runs.models import Finding, Output, Run
from reviewapp.execution.runs.search import with_episodes
from reviewapp.oversight.approvals.models import Approval
from reviewapp.oversight.review.models import Item, Verdict
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.ledger.models import Kind
from reviewapp.quality.drift.history import Row, at_work, has_failed, rows_of

TIMED_RUNS = 200
_GUESSED_SECONDS, _ENOUGH_TIMINGS = 60.0, 5
_ROUTINE_FROM, _ROUTINE_SHARE = 20, 0.95
_WEEK = timedelta(weeks=1)


@dataclass
class Overhead:
    label: str
    runs: int = 0
    seconds: float = 0
    cost: float = 0

    def add(self, seconds: float, cost: float = 0) -> None:
        self.runs, self.seconds, self.cost = (
            self.runs + (seconds > 0 or cost > 0),
            self.seconds + seconds,
            self.cost + cost,
        )


@dataclass(frozen=True)
class AtThreshold:
    threshold: float
    flagged: int
    hours: float
    missed: int


@dataclass(frozen=True)
class RuleRecord:
    rule: str
    decided: int
    approved: int
    """Unchanged."""

    @property
    def unchanged(self) -> Interval:
        return share(self.approved, self.decided)

    @property
    def is_routine(self) -> bool:
        return self.decided >= _ROUTINE_FROM and self.unchanged.value >= _ROUTINE_SHARE


class Safety:
    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name, self.policy = project, name, review_policy(project, name)
        self.rows: list[Row] = rows_of(at_work(project, name))
        self._ids = [row["pk"] for row in self.rows]

    @cached_property
    def overheads(self) -> list[Overhead]:
        """The work itself comes first."""
        labels = (
            "The work itself",
            "Checking its work",
            "Asking a model again after an error",
            "Waiting for approval",
            "Waiting for review",
        )
        work, checks, fallbacks, approvals, reviews = found = list(map(Overhead, labels))
        runs = list(self.project.runs.filter(pk__in=self._ids[-TIMED_RUNS:]).defer("search_text"))
        for run in with_episodes(runs):
            judge, wasted, usage = run.judgement.get("report", {}), _wasted(run.episode), run.episode.usage
            work.add(usage.seconds - wasted.seconds, usage.cost - wasted.cost)
            checked = sum(each.seconds for each in run.episode.of_kind(Verification) if not each.parent)
            checks.add(checked + judge.get("seconds", 0), judge.get("cost", 0))
            fallbacks.add(wasted.seconds, wasted.cost)
            approvals.add(_waited(run.episode))
        for ended, judged in _held(runs):
            reviews.add((judged - ended).total_seconds())
        return found

    @cached_property
    def weeks(self) -> float:
        """The time that the runs span, and at least a day, lest a burst be taken for the usual pace."""
        first = Run.objects.filter(pk__in=self._ids[:1]).values_list("created_at", flat=True).first()
        return max((timezone.now() - first) / _WEEK if first else 0, 1 / 7)

    @cached_property
    def review_seconds(self) -> float | None:
        return _typical(list(Verdict.objects.filter(run__in=self._ids).values_list("seconds", flat=True)))

    @cached_property
    def approval_seconds(self) -> float | None:
        decisions = self.project.entries.filter(run__in=self._ids, kind__in=[Kind.APPROVED, Kind.EDITED, Kind.DENIED])
        return _typical(
            [body.get("seconds") for body in decisions.order_by("-number").values_list("body", flat=True)[:50]]
        )

    @cached_property
    def load(self) -> dict[str, float]:
        """For a week."""
        reviews = Item.objects.filter(run__in=self._ids).count() / self.weeks
        approvals = sum(each.decided for each in self.rules) / self.weeks
        seconds = reviews * (self.review_seconds or _GUESSED_SECONDS) + approvals * (
            self.approval_seconds or _GUESSED_SECONDS
        )
        return {"reviews": reviews, "approvals": approvals, "hours": seconds / 3600}

    @cached_property
    def known_failures(self) -> set[int]:
        """A run that stopped is queued at any threshold, so only the silent ones count."""
        unread = set(Run.objects.filter(pk__in=self._ids, label__in_group=True).values_list("pk", flat=True))
        return {row["pk"] for row in self.rows if row["status"] == Run.Status.FINISHED and has_failed(row)} - unread

    @cached_property
    def scores(self) -> list[tuple[int, str, float]]:
        findings = Finding.objects.filter(run__in=self._ids).exclude(kind=UNCONFIRMED)
        return list(findings.values_list("run", "kind").annotate(Max("score")))

    def at(self, threshold: float, detector: str = "") -> AtThreshold:
        """For one detector, with the others as they are, or for all. No threshold moves a guard."""

        def bar(kind: str) -> float:
            return threshold if detector in ("", kind) and kind != GUARD else self.policy.thresholds.get(kind, FLAG_AT)

        flagged = {run for run, kind, score in self.scores if score >= bar(kind)}
        hours = len(flagged) / self.weeks * (self.review_seconds or _GUESSED_SECONDS) / 3600
        return AtThreshold(threshold, len(flagged), hours, len(self.known_failures - flagged))

    @cached_property
    def rules(self) -> list[RuleRecord]:
        decided = Approval.objects.filter(
            run__in=self._ids, status__in=[Approval.Status.APPROVED, Approval.Status.DENIED]
        )
        counts: dict[str, Counter[bool]] = defaultdict(Counter)
        for rule, status, rounds in decided.values_list("rule", "status", "round"):
            counts[rule][status == Approval.Status.APPROVED and rounds == 1] += 1
        found = (RuleRecord(rule, each.total(), each[True]) for rule, each in counts.items())
        return sorted(found, key=lambda each: -each.unchanged.low)


def _wasted(episode: Episode) -> Overhead:
    failed = [each for each in episode.of_kind(ModelAttempt) if each.failure]
    return Overhead("", len(failed), sum(each.seconds for each in failed), sum(each.cost for each in failed))


def _waited(episode: Episode) -> float:
    """Calls that wait together count once."""
    waits = sorted(
        (call.ruling.at, call.decision.at)
        for call in episode.calls.values()
        if call.ruling and call.ruling.at and call.decision and call.decision.at
    )
    total, until = 0.0, None
    for begin, end in waits:
        total += max((end - max(begin, until or begin)).total_seconds(), 0)
        until = max(end, until or end)
    return total


def _held(runs: list[Run]) -> list[tuple[datetime, datetime]]:
    """From the end of each run whose output was held, until its first verdict or now."""
    verdicts = Verdict.objects.filter(run__in=runs, output_was=Output.State.HELD).order_by("-pk")
    judged = dict(verdicts.values_list("run", "created_at"))
    waiting = dict.fromkeys(
        Output.objects.filter(run__in=runs, state=Output.State.HELD).values_list("run", flat=True), timezone.now()
    )
    return [(run.ended_at, end) for run in runs if run.ended_at and (end := (judged | waiting).get(run.pk))]


def _typical(timings: list[float | None]) -> float | None:
    known = [each for each in timings if each]
    return median(known) if len(known) >= _ENOUGH_TIMINGS else None
