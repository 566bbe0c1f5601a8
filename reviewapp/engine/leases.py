"""Who may work on a run. A lease ends by the clock, and its fence keeps the former holder from writing."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from django.db import transaction
from django.db.models import F, QuerySet

from reviewapp.core.clock import one_lease_from_now
from reviewapp.core.renewing import renewing
from reviewapp.runs.models import Run


class LeaseLost(Exception):
    """The run has gone to another worker."""


@transaction.atomic
def claim(run_id: int) -> Run | None:
    """Take a queued run. Of any number of messages about it, one wins."""
    taken = {"status": Run.Status.RUNNING, "fence": F("fence") + 1, "due_at": one_lease_from_now(), "woken": False}
    if not Run.objects.filter(pk=run_id, status=Run.Status.QUEUED).update(**taken):
        return None
    return Run.objects.select_related("project", "version").get(pk=run_id)


def held(run: Run) -> QuerySet[Run]:
    """The run's row, for as long as this copy of the run holds its lease."""
    return Run.objects.filter(pk=run.pk, fence=run.fence, status=Run.Status.RUNNING)


def renew(run: Run, **progress: int) -> None:
    """Inside a transaction, this also takes the run's lock."""
    if not held(run).update(due_at=one_lease_from_now(), **progress):
        raise LeaseLost


def kept_alive(run: Run, on_renewal: Callable[[], None]) -> AbstractContextManager[None]:
    def renew_and_tell() -> int:
        on_renewal()
        return held(run).update(due_at=one_lease_from_now())

    return renewing(run, renew_and_tell)
