"""Telling the channels that heard of a state when it has ended.

A state can end in many ways, so nothing reports that. After each round of the watch, this looks at which still hold.
"""

from collections.abc import Iterator

from reviewapp.alerts import outbox
from reviewapp.deliveries.models import Delivery
from reviewapp.feedback.guards.models import Mode
from reviewapp.oversight.gate import backlog
from reviewapp.oversight.review import routing
from reviewapp.oversight.review.models import Item
from reviewapp.platform.accounts.models import Project
from reviewapp.quality.watch.models import Status

_ENDINGS = {
    "check": "The check no longer fails.",
    "drift": "The job is no longer paused.",
    "unconfirmed": "The answer no longer waits for a receipt.",
    "guard": "The guard is proven again, or was turned off.",
    "incident": "The incident is no longer open.",
    "overdue": "No review of this job is overdue.",
    "backlog": "There is room for requests again.",
    "unknown_outcome": "The call no longer waits for someone to say what happened.",
    "dispute": "The dispute no longer waits for an admin.",
}


def send_due() -> None:
    for project in Project.objects.all():
        if raised := outbox.uncleared(project):  # read first, so that each one's state was stored before the look
            holding = set(_states(project))
            outbox.clear([alert for alert in raised if alert.state not in holding], _ENDINGS)


def _states(project: Project) -> Iterator[str]:
    yield from (check.state for check in project.checks.filter(status=Status.FAIL))
    yield from (job.subject for job in project.jobs.exclude(paused=""))
    yield from (guard.subject for guard in project.guards.exclude(fault="").exclude(mode=Mode.OFF))
    yield from (incident.subject for incident in project.incidents.filter(status="open").only("project"))
    yield from (call.subject for call in project.unknown_outcomes.filter(happened=None))
    yield from backlog.crowded(project)
    yield from routing.overdue_states(project)
    overdue = Delivery.objects.filter(overdue=True, run__project=project)
    yield from (f"run:{run}" for run in overdue.values_list("run", flat=True))
    disputes = project.queue.filter(open=True, kind__in=[Item.Kind.DISPUTED, Item.Kind.REPORTED])
    yield from (f"dispute:{run}" for run in disputes.values_list("run", flat=True))
