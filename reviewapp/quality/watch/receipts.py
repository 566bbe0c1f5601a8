"""An output that nobody confirmed in time is a finding on its run, until a late receipt takes that back."""

from django.db import transaction
from django.utils import timezone

from harness.analysis.findings import FLAG_AT
from reviewapp.alerts.outbox import notify
from reviewapp.deliveries.models import UNCONFIRMED, Delivery
from reviewapp.execution.runs.models import Run
from reviewapp.oversight.review import queue
from reviewapp.oversight.review.models import Item

_MOST_A_SWEEP = 100


def review_due() -> None:
    """A run's check writes its findings anew, so this waits for that. It also lets an attempt that is due go first."""
    now = timezone.now()
    due = (
        Delivery.objects.filter(confirm_by__lte=now)
        .exclude(due_at__lte=now)
        .exclude(run__check_status=Run.Check.PENDING)
    )
    for delivery in due.select_related("run__project").order_by("confirm_by")[:_MOST_A_SWEEP]:
        _review(delivery.run, delivery.pk)


@transaction.atomic
def _review(run: Run, delivery_id: int) -> None:
    run = run.locked()
    delivery = run.deliveries.get(pk=delivery_id)
    was_overdue, delivery.overdue, delivery.confirm_by = delivery.overdue, delivery.is_outstanding, None
    delivery.save(update_fields=["overdue", "confirm_by"])
    if delivery.overdue and not was_overdue:
        summary = f"The answer was not confirmed by {delivery.channel}. {delivery.trouble}"
        run.findings.create(revision=run.revision, kind=UNCONFIRMED, summary=summary, score=0.7, failure_class="E")
        Run.objects.filter(pk=run.pk).update(check_status=Run.Check.FLAGGED)
        if (
            not Item.objects.filter(run=run, open=True)
            .exclude(kind__in=[Item.Kind.SAMPLE, Item.Kind.TEACHING])
            .exists()
        ):
            queue.ask_for(run, Item.Kind.UNDELIVERED, summary)
        title = f"An answer of {run.name} was not confirmed"
        notify(run.project, "unconfirmed", f"run:{run.pk}", title, f"Run {run.pk}: {summary}", run.get_absolute_url())
    elif was_overdue and not run.deliveries.filter(overdue=True).exists():
        run.findings.filter(kind=UNCONFIRMED).delete()
        status = (
            Run.Check.FLAGGED
            if (run.risk or 0) >= FLAG_AT
            else Run.Check.UNCHECKED
            if run.unchecked
            else Run.Check.CLEAN
        )
        Run.objects.filter(pk=run.pk).update(check_status=status)
        Item.objects.filter(run=run, kind=Item.Kind.UNDELIVERED).update(open=False, leased_to=None, leased_until=None)
