"""One round of the watch. A check that fails becomes an item of the queue and an alert, once."""

import logging
from collections.abc import Callable
from functools import partial

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from harness.common.environment import scrub
from harness.common.text import clean, digest, explain
from reviewapp.alerts.models import Channel
from reviewapp.alerts.outbox import notify
from reviewapp.core.errors import Refusal
from reviewapp.core.outages import DATABASE_FAULTS
from reviewapp.deliveries.models import Delivery
from reviewapp.execution.jobs import spending
from reviewapp.oversight.review import ranking
from reviewapp.oversight.review.models import Item
from reviewapp.platform.accounts.models import Project, User
from reviewapp.platform.ledger import models as ledger
from reviewapp.platform.ledger.record import record
from reviewapp.quality.watch import behaviour, timing
from reviewapp.quality.watch.models import Check, CheckKind, Status
from reviewapp.quality.watch.readings import CheckReading, Subject

_NEARLY, _DOWN_AFTER = 0.8, 3
logger = logging.getLogger(__name__)
_MOST_AGENTS = 100
_READ_EPISODES = (CheckKind.UNCHANGED, CheckKind.EMPTY, CheckKind.TOOLS, CheckKind.FALLBACK)


def _check_delivery(subject: Subject) -> CheckReading | None:
    if not (subject.job and (policy := subject.job.definition.deliver)):
        return None
    if not subject.project.channels.filter(name=policy.to, use=Channel.Use.OUTPUTS).exists():
        return CheckReading(Status.FAIL, f"There is no channel for outputs named '{policy.to}'.", "channel")
    deliveries = Delivery.objects.filter(run__project=subject.project, run__name=subject.name)
    overdue = deliveries.filter(Q(run__item__open=True) | Q(state=Delivery.State.FAILED), overdue=True)
    if first := overdue.first():
        return CheckReading(
            Status.WARN, f"Outputs not confirmed: {overdue.count()}, from run {first.run_id}. {first.trouble}"
        )
    if failing := deliveries.filter(due_at__isnull=False).exclude(error="").first():
        return CheckReading(Status.WARN, f"{failing.trouble} It is tried again.")
    return CheckReading(Status.PASS, "No receipt is overdue.")


def _check_channels(project: Project) -> CheckReading:
    found = list(project.channels.all())
    if failing := [each for each in found if each.error]:
        detail = " ".join(f"The last message to {each} failed: {each.error}" for each in failing[:3])
        return CheckReading(
            Status.FAIL if (down := [e.name for e in failing if e.failures >= _DOWN_AFTER]) else Status.WARN,
            detail,
            down,
        )
    if not any(each.is_shared for each in found):
        return CheckReading(Status.WARN, "There is no channel for alerts, so a failure shows only here.")
    return CheckReading(Status.PASS, "No channel has failed.")


def _check_spend(project: Project) -> CheckReading | None:
    if (cap := project.monthly_cap) is None:
        return None
    total = spending.spent(project)
    detail = f"This month has cost ${total:,.2f} of ${cap:,.2f}."
    if total >= cap:
        return CheckReading(Status.FAIL, f"{detail} No run starts.")
    return CheckReading(Status.WARN if total >= cap * _NEARLY else Status.PASS, detail)


OF_A_JOB: dict[CheckKind, Callable[[Subject], CheckReading | None]] = {
    CheckKind.MISSED: timing.missed,
    CheckKind.STUCK: timing.stuck,
    CheckKind.QUIET: timing.quiet,
    CheckKind.QUEUE: timing.queue,
    CheckKind.UNCHANGED: behaviour.unchanged,
    CheckKind.EMPTY: behaviour.empty,
    CheckKind.TOOLS: behaviour.tools,
    CheckKind.FALLBACK: behaviour.fallback,
    CheckKind.DRIFT: behaviour.drift,
    CheckKind.DELIVERY: _check_delivery,
}
OF_A_PROJECT: dict[CheckKind, Callable[[Project], CheckReading | None]] = {
    CheckKind.CHANNELS: _check_channels,
    CheckKind.SPEND: _check_spend,
}
"""A check gives nothing where it does not apply. The web process reads `Kind.WORKERS`, since no worker can."""


def go_round() -> None:
    for project in Project.objects.all():
        for kind, check in OF_A_PROJECT.items():
            record_reading(project, "", kind, _read(kind, partial(check, project)))
        jobs = {job.name: job for job in project.jobs.select_related("current")}
        agents = project.sources.order_by("-heard_at").values_list("name", flat=True)[:_MOST_AGENTS]
        for name in dict.fromkeys([*jobs, *agents]):
            _look_at(Subject(project, name, jobs.get(name)))


def _look_at(subject: Subject) -> None:
    known = subject.project.checks.filter(job=subject.name, kind=CheckKind.EMPTY).first()
    subject.last_read = known.last_run if known else 0
    is_edited = subject.job and subject.job.current and known and subject.job.current.created_at > known.checked_at
    has_news = not known or is_edited or subject.last_read != subject.last_run
    for kind, check in OF_A_JOB.items():
        if has_news or kind not in _READ_EPISODES:
            record_reading(subject.project, subject.name, kind, _read(kind, partial(check, subject)), subject.last_run)


def _read(kind: CheckKind, check: Callable[[], CheckReading | None]) -> CheckReading | None:
    try:
        return check()
    except DATABASE_FAULTS:
        raise  # the round does not end, and the web process says so
    except Exception as error:
        logger.exception("The check '%s' crashed.", kind)
        return CheckReading(Status.FAIL, f"Could not check “{kind.label}”: {scrub(explain(error))}", "crash")


def record_reading(
    project: Project, job: str, kind: CheckKind, reading: CheckReading | None, last_run: int = 0
) -> None:
    row = project.checks.filter(job=job, kind=kind)
    if reading is None:
        if row.exists():
            row.delete()
        return
    fault = digest(str(reading.fault)) if reading.status == Status.FAIL else ""
    fresh = {"detail": clean(reading.detail), "checked_at": timezone.now(), "last_run": last_run}
    if row.filter(status=reading.status, fault=fault).update(**fresh):
        return
    with transaction.atomic():
        check, _ = row.select_for_update(no_key=True).get_or_create(fresh, project=project, job=job, kind=kind)
        if fault and fault != check.fault:
            _raise(check, fresh["detail"])
        since = check.since if check.status == reading.status else timezone.now()
        row.update(status=reading.status, fault=fault, since=since, item=check.item, **fresh)


@transaction.atomic
def acknowledge(item: Item, by: User, note: str) -> None:
    closed = {"open": False, "leased_to": None, "leased_until": None, "judged_at": timezone.now()}
    if not Item.objects.filter(pk=item.pk, open=True).update(**closed):
        raise Refusal("Somebody has acknowledged this already.")
    summary = f"Acknowledged a health problem: {item.reason}"
    record(item.project, ledger.Kind.ACKNOWLEDGED, by, summary, subject=f"check:{item.pk}", job=item.job, reason=note)


def _raise(check: Check, detail: str) -> None:
    """An item that is still open takes the new cause, so that a check which flaps does not fill the queue."""
    if not (check.item and check.item.open):
        check.item = Item(
            project=check.project, job=check.job, kind=Item.Kind.INTEGRITY, reason=detail, likeness=check.kind
        )
        ranking.rank(check.project, [check.item])
        check.item.save()
    Item.objects.filter(pk=check.item.pk).update(reason=detail)
    title = f"A check of {check.job or f'the project {check.project}'} failed: {str(check).lower()}"
    path = check.item.get_absolute_url()
    notify(check.project, "check", f"check:{check.item.pk}", title, detail, path, state=check.state)
