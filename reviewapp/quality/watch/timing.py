"""Checks that go by the clock: what should have happened by now, and has not."""

from datetime import datetime, timedelta
from itertools import pairwise, takewhile

from django.db.models import Max, Min, Q

from harness.common.text import shorten
from reviewapp.core.filters import duration
from reviewapp.execution.runs.models import Run
from reviewapp.execution.runs.search import with_episodes
from reviewapp.execution.schedules.models import Slot
from reviewapp.oversight.review.models import Item
from reviewapp.quality.watch.models import Status
from reviewapp.quality.watch.readings import CheckReading, Subject, moment

_MOST_READ, _ENOUGH_FOR_A_HABIT = 20, 10
_SLOTS_READ, _MOST_SKIPS = 5, 3


def missed(subject: Subject) -> CheckReading | None:
    """It works the slot out for itself, and so does not depend on whatever should have started the run."""
    job, schedule = subject.job, subject.definition.schedule
    if not (job and schedule and job.scheduled_since):
        return None
    grace = timedelta(seconds=schedule.grace)
    if (at := next(schedule.until(subject.now - grace), None)) is None or at < job.scheduled_since:
        return CheckReading(Status.PASS, "No run has been due yet.")
    if not subject.definition.outside:
        return _of_slots(list(job.slots.select_related("run").order_by("-at")[:_SLOTS_READ]), at, subject)
    came = subject.project.runs.filter(name=subject.name).order_by("-pk").values_list("created_at", "ended_at").first()
    if any(each and each >= at - grace for each in [_last_heard(subject), *(came or ())]):
        return CheckReading(Status.PASS, f"The run of {moment(at)} came.")
    return CheckReading(Status.FAIL, f"The run of {moment(at)} never happened. Nothing came from the agent.")


def _of_slots(slots: list[Slot], due: datetime, subject: Subject) -> CheckReading:
    """`slots` are the latest first. A gap that was caught up stays in sight for an hour, or until the next slot."""
    if not slots or slots[0].at < due:
        return CheckReading(Status.FAIL, f"The run of {moment(due)} never happened. Nothing started it.", "unfired")
    latest = slots[0]
    for slot in (each for n, each in enumerate(slots) if n < 2 or each.at > subject.now - timedelta(hours=1)):
        if slot.outcome == Slot.Outcome.MISSED:
            return CheckReading(
                Status.FAIL, f"The run of {moment(slot.at)} never happened. {slot.cause}", slot.cause[:20]
            )
    if latest.outcome == Slot.Outcome.SKIPPED:
        skips = len(list(takewhile(lambda each: each.outcome == Slot.Outcome.SKIPPED, slots)))
        is_jammed = skips >= _MOST_SKIPS and not (subject.job and subject.job.paused)
        return CheckReading(
            Status.FAIL if is_jammed else Status.WARN, f"The run of {moment(latest.at)} was skipped. {latest.cause}"
        )
    ended = next((each.run for each in slots if each.run and not each.run.active), None)
    if ended and ended.status == Run.Status.FAILED and (stop := ended.episode.stop):
        return CheckReading(
            Status.FAIL, f"Its last scheduled run, {ended.pk}, failed. {shorten(stop.detail, 200)}", "failed"
        )
    return CheckReading(Status.PASS, f"The run of {moment(latest.at)} came.")


def stuck(subject: Subject) -> CheckReading:
    """Waiting for a person is not being stuck: that has a deadline of its own."""
    since = subject.now - timedelta(seconds=subject.definition.watch.stuck_after)
    unfinished = Q(status__in=[Run.Status.QUEUED, Run.Status.RUNNING]) | Q(ended_at__lt=since)
    pending = subject.project.runs.filter(unfinished, name=subject.name, check_status=Run.Check.PENDING, joined=None)
    for run in with_episodes(pending.filter(created_at__lt=since).defer("search_text").order_by("pk")[:_MOST_READ]):
        touched = subject.project.entries.filter(run=run.pk).aggregate(last=Max("time"))["last"]
        moved = max(filter(None, [run.created_at, touched, *(event.at for event in run.episode.events[-1:])]))
        if moved < since:
            state = run.status if run.active else "waiting for its check"
            return CheckReading(Status.FAIL, f"{run} has been {state} since {moment(moved)}, with no step.", run.pk)
    return CheckReading(Status.PASS, "Every run has moved on.")


def quiet(subject: Subject) -> CheckReading | None:
    """Without a stated limit, it warns of a silence three times the longest that the agent has had lately."""
    limit, runs = subject.definition.watch.quiet_after, subject.project.runs.filter(name=subject.name)
    if limit is None and not subject.definition.outside:
        return None
    times = list(runs.order_by("-pk").values_list("created_at", flat=True)[: 5 * _ENOUGH_FOR_A_HABIT])
    began = subject.job.versions.aggregate(first=Min("created_at"))["first"] if subject.job else None
    if (last := max(filter(None, [*times[:1], _last_heard(subject)]), default=began)) is None:
        return None
    silence, detail = (subject.now - last).total_seconds(), f"Nothing has come since {moment(last)}."
    if limit is not None and silence > limit:
        return CheckReading(Status.FAIL, f"{detail} Its limit is {duration(limit)}.")
    usual = max(((later - earlier).total_seconds() for later, earlier in pairwise(times)), default=0)
    if limit is None and len(times) >= _ENOUGH_FOR_A_HABIT and silence > max(3 * usual, 86400):
        return CheckReading(Status.WARN, f"{detail} Its longest pause before was {duration(usual)}.")
    return CheckReading(Status.PASS, f"Last heard from at {moment(last)}." if times else "Nothing has come yet.")


def queue(subject: Subject) -> CheckReading:
    """Samples, runs to teach with and failed checks may wait for ever."""
    items = subject.project.queue.filter(open=True, job=subject.name).exclude(
        kind__in=[Item.Kind.SAMPLE, Item.Kind.TEACHING, Item.Kind.INTEGRITY]
    )
    if (oldest := items.aggregate(first=Min("created_at"))["first"]) is None:
        return CheckReading(Status.PASS, "Nothing waits for a review.")
    age, limit = (subject.now - oldest).total_seconds(), subject.definition.watch.queue_age
    status = Status.FAIL if age > limit else Status.WARN if age > limit / 2 else Status.PASS
    return CheckReading(status, f"The oldest item has waited {duration(age)}, and the limit is {duration(limit)}.")


def _last_heard(subject: Subject) -> datetime | None:
    heard: datetime | None = subject.project.sources.filter(name=subject.name).aggregate(last=Max("heard_at"))["last"]
    return heard
