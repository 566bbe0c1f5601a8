"""The weekly summary. It has only counts and names, since a channel's readers may have no account."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from harness.common.text import counted, digest
from reviewapp.alerts.models import Channel
from reviewapp.alerts.outbox import notify
from reviewapp.core.filters import duration
from reviewapp.execution.runs.models import TRIAL, Run
from reviewapp.feedback.guards.models import ENFORCING, Guard
from reviewapp.oversight.approvals.models import Approval
from reviewapp.platform.accounts.models import Project
from reviewapp.quality.overview.failures import Failures
from reviewapp.quality.overview.scope import Scope
from reviewapp.quality.watch.models import Status

_WEEK, _MOST_NAMED = timedelta(days=7), 3


def send_due() -> None:
    """Whoever moves a channel's date on sends it. After downtime, one summary covers all the weeks that were missed."""
    end = _monday(timezone.now())
    for channel in Channel.objects.filter(summary_due_at__lte=timezone.now()).select_related("project"):
        assert channel.summary_due_at
        project, start = channel.project, _monday(channel.summary_due_at) - _WEEK
        title = f"{project}, from {start.day} {start:%B} to {(last := end - timedelta(days=1)).day} {last:%B %Y}"
        text = "\n".join(_lines(_Period(project, start=start, end=end)))
        subject, path = f"summary:{end:%Y-%m-%d}", reverse("overview:index", args=[project.slug])
        with transaction.atomic():
            unsent = Channel.objects.filter(pk=channel.pk, summary_due_at=channel.summary_due_at)
            key = f"msg_{digest([project.slug, subject, title, channel.pk])[:32]}"
            if unsent.update(summary_due_at=end + _WEEK) and not channel.alerts.filter(key=key).exists():
                notify(project, "summary", subject, f"Weekly summary of {title}", text, path, [channel], key=key)


def _monday(time: datetime) -> datetime:
    day = time.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return day - timedelta(days=day.weekday())


@dataclass(frozen=True, kw_only=True)
class _Period(Scope):
    start: datetime
    end: datetime

    @cached_property
    def since(self) -> datetime:
        return self.start

    def during(self, field: str) -> Q:
        return Q((f"{field}__gte", self.start), (f"{field}__lt", self.end))


def _lines(period: _Period) -> Iterator[str]:
    yield f"What failed: {_failed(period)}"
    yield f"What was caught: {_caught(period)}"
    yield f"What waits now: {_waiting(period.project)}"
    yield f"What to mend next: {' '.join(_to_mend(period)) or 'Nothing stands out.'}"


def _failed(period: _Period) -> str:
    runs = period.project.runs.filter(period.during("created_at"), joined=None).exclude(source=TRIAL)
    if not (total := runs.count()):
        return "No run came."
    known = Q(label__failed=True) | Q(occurrences__isnull=False) | Q(status=Run.Status.FAILED, label=None)
    jobs = list(runs.filter(known).values_list("name").annotate(n=Count("pk", distinct=True)).order_by("-n", "name"))
    worst = ", ".join(f"{name} ({count:,})" for name, count in jobs[:_MOST_NAMED])
    return f"{sum(count for _, count in jobs):,} of {counted(total, 'run')}" + (f", most in {worst}." if jobs else ".")


def _caught(period: _Period) -> str:
    failures = Failures(period)
    finders = ", ".join(f"{each.label.lower()} {each.value:,.0f}" for each in failures.by_finder.points if each.value)
    stopped = int(sum(each.value for each in failures.blocked[1].points))
    denied = period.project.approvals.filter(period.during("answered_at"), status=Approval.Status.DENIED).count()
    first = f"Failures by who noticed first: {finders}. " if finders else ""
    return f"{first}Guards stopped {counted(stopped, 'run')}, and people denied {counted(denied, 'call')}."


def _waiting(project: Project) -> str:
    queue = project.queue.waiting().aggregate(count=Count("pk"), first=Min("created_at"))
    calls = project.approvals.waiting(), project.questions.waiting(), project.unknown_outcomes.filter(happened=None)
    counts = (
        f"{counted(queue['count'], 'item')} to review, and {counted(sum(e.count() for e in calls), 'call')} to decide."
    )
    if not queue["first"]:
        return counts
    return f"{counts} The oldest item has waited {duration((timezone.now() - queue['first']).total_seconds())}."


def _to_mend(period: _Period) -> Iterator[str]:
    project = period.project
    incidents: QuerySet[Any] = project.incidents.filter(status="open").annotate(
        lately=Count("occurrences", filter=period.during("occurrences__created_at")),
        guarded=Exists(Guard.objects.filter(incident=OuterRef("pk"), mode__in=ENFORCING)),
    )
    for each in incidents.order_by("-lately", "guarded", "-active_at")[:_MOST_NAMED]:
        guard = "a guard" if each.guarded else "no guard at work"
        lately = f"got {counted(each.lately, 'run')}" if each.lately else "is open"
        yield f"{each} ({each.plain_title}) {lately}, and has {guard}."
    for dead in project.guards.dead()[:_MOST_NAMED]:
        yield f"A guard of incident {dead.incident_id} has stopped working."
    for check in project.checks.filter(status=Status.FAIL).order_by("since")[:_MOST_NAMED]:
        yield f"The check “{check}” of {check.job or 'the project'} fails."
