"""The outbox of outputs. A delivery is stored with the release that causes it, and changes under its run's lock."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviewapp.alerts import channels
from reviewapp.alerts.messages import Notification, Sent
from reviewapp.alerts.models import Channel
from reviewapp.core import due_work, links
from reviewapp.core.celery import Task, wake
from reviewapp.core.errors import Refusal
from reviewapp.deliveries import sent_texts
from reviewapp.deliveries.models import Delivery
from reviewapp.execution.runs.models import Run
from reviewapp.platform.accounts.models import User
from reviewapp.platform.ledger.models import Kind
from reviewapp.platform.ledger.record import record

State = Delivery.State
TIME_TO_UNDO = timedelta(seconds=10)
_MOST_ATTEMPTS, _TIME_TO_SEND = 9, 3600


def follow(run: Run, text: str | None, delay: timedelta = timedelta()) -> None:
    """`text` is what the reader should have now, if anything. The caller holds the run's lock."""
    if not (run.version and not run.outside and (policy := run.version.definition.deliver)):
        return
    now = timezone.now()
    stale = run.deliveries.filter(state__in=[State.WAITING, State.FAILED]).exclude(text=text or "")
    stale.update(state=State.CANCELLED, due_at=None, confirm_by=now)
    last = run.deliveries.exclude(state=State.CANCELLED, attempts=0).last()
    if not text or (last and last.text == text and last.state != State.CANCELLED):
        return
    # One that was tried and called back keeps its id, since the receiver may have it.
    delivery = last if last and last.text == text else Delivery(run=run, channel=policy.to, text=text)
    delivery.state, delivery.due_at, delivery.wants_receipt = State.WAITING, now + delay, bool(policy.confirm_within)
    delivery.confirm_by = now + delay + timedelta(seconds=policy.confirm_within or _TIME_TO_SEND)
    delivery.save()
    if not delay:
        wake(Task.DELIVER, delivery.pk)


def send(delivery_id: int) -> None:
    if not (delivery := _claim(delivery_id)):
        return
    channel = _channel_of(delivery)
    missing = Sent(error=f"There is no channel for outputs named '{delivery.channel}'.")
    _settle(delivery, channels.send(channel, _message(delivery)) if channel else missing)


@transaction.atomic
def confirm(delivery: Delivery) -> None:
    """A receipt may come before the answer to our own request does."""
    if (delivery := _locked(delivery)).state != State.CONFIRMED:
        delivery.state, delivery.confirmed_at = State.CONFIRMED, timezone.now()
        _mark_sent(delivery)


@transaction.atomic
def resend(run: Run, by: User) -> None:
    """With the same id, so that a receiver which has it already can tell."""
    delivery = run.locked().deliveries.last()
    if not (delivery and delivery.can_resend):
        raise Refusal("Nothing of this run is left to send.")
    delivery.state, delivery.attempts, delivery.due_at = State.WAITING, 0, timezone.now()
    delivery.save()
    wake(Task.DELIVER, delivery.pk)
    summary = f"Sent the answer to {delivery.channel} again"
    record(run.project, Kind.RESENT, by, summary, subject=f"run:{run.pk}", job=run.name, run=run.pk)


def wake_due() -> None:
    for delivery_id in due_work.oldest_due(Delivery.objects.all()):
        wake(Task.DELIVER, delivery_id)


@transaction.atomic
def _claim(delivery_id: int) -> Delivery | None:
    """An attempt counts as gone out from its start, since even one that fails may have arrived."""
    due = due_work.due(Delivery.objects.filter(pk=delivery_id, state=State.WAITING))
    if not (delivery := due.first()):
        return None
    run = delivery.run.locked()
    if not due_work.claim_attempt(due):
        return None
    if _channel_of(delivery):
        sent_texts.note_sent([run.output], f"sent to {delivery.channel}")
    return run.deliveries.get(pk=delivery_id)


def _channel_of(delivery: Delivery) -> Channel | None:
    return delivery.run.project.channels.filter(name=delivery.channel, use=Channel.Use.OUTPUTS).first()


def _message(delivery: Delivery) -> Notification:
    """The receipt's link comes last, so that a message which was cut short cannot be confirmed."""
    run, receipt = delivery.run, delivery.receipt_url
    corrects = run.deliveries.filter(pk__lt=delivery.pk).exclude(attempts=0, sent_at=None).exists()
    text = run.output.for_its_reader(delivery.text)
    data = {"job": run.name, "run": run.pk, "inputs": run.inputs, "text": text, "receipt_url": receipt}
    return Notification(
        delivery.key,
        "output.corrected" if corrects else "output.released",
        delivery.created_at,
        f"Correction: {run.name}" if corrects else run.name,
        f"{text}\n\nConfirm that this arrived: {receipt}" if delivery.wants_receipt else text,
        data | {"url": links.public(run.get_absolute_url())},
    )


@transaction.atomic
def _settle(delivery: Delivery, sent: Sent) -> None:
    delivery = _locked(delivery)
    if sent.is_confirmed:
        confirm(delivery)
    elif not sent.error and delivery.state != State.CONFIRMED:
        delivery.state = State.SENT
        _mark_sent(delivery)
    elif delivery.state == State.WAITING:
        is_last = sent.is_final or delivery.attempts >= _MOST_ATTEMPTS
        delivery.error, delivery.due_at = sent.error, None if is_last else due_work.retry_time(delivery.attempts)
        if is_last:
            delivery.state, delivery.confirm_by = State.FAILED, timezone.now()
        delivery.save()


def _mark_sent(delivery: Delivery) -> None:
    delivery.sent_at, delivery.due_at, delivery.error = delivery.sent_at or timezone.now(), None, ""
    if not delivery.is_outstanding:
        delivery.confirm_by = timezone.now() if delivery.overdue else None
    delivery.save()


def _locked(delivery: Delivery) -> Delivery:
    return delivery.run.locked().deliveries.get(pk=delivery.pk)
