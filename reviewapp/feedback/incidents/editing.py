"""What people say about an incident: entering one, describing it, and closing it."""

from datetime import UTC, datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from harness.common.text import as_text, shorten
from reviewapp.core.errors import Refusal
from reviewapp.feedback.incidents.filing import locked, log, settle
from reviewapp.feedback.incidents.models import Incident
from reviewapp.feedback.incidents.taxonomy import ANALYSIS
from reviewapp.platform.accounts.models import Project, User
from reviewapp.platform.ledger.models import Kind

LABELS = {
    name: str(getattr(Incident, name).field.verbose_name)
    for name in (
        *("title", "job", "failure_class", "second_class", "severity", "seam", "mast"),
        *("trigger", "amplifier", "concealer", "observer", "began_by_hand", "noticed_at", "notes"),
    )
}
"""The fields that people fill in."""
LONGEST_TEXT = 100_000


def snapshot(incident: Incident) -> dict[str, Any]:
    """A form carries this, so that a save changes only what its sender changed."""
    return {name: _plain(getattr(incident, name)) for name in LABELS}


def changed(values: dict[str, Any], seen: dict[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in LABELS if _plain(values[name]) != seen[name]}


@transaction.atomic
def enter(project: Project, by: User, values: dict[str, Any]) -> Incident:
    """Open an incident that has no run."""
    incident = Incident(project=project, touched=True, began_at=values["began_by_hand"])
    _fill(incident, {name: values[name] for name in LABELS})
    incident.save()
    after = {LABELS[name]: value for name, value in snapshot(incident).items() if value}
    log(incident, Kind.INCIDENT_OPENED, by, f"Entered incident {incident.pk} by hand", after=after)
    return incident


@transaction.atomic
def edit(incident: Incident, by: User, changes: dict[str, Any], seen: dict[str, Any]) -> None:
    incident = locked(incident)
    before = snapshot(incident)
    changes = {name: value for name, value in changes.items() if _plain(value) != before[name]}
    if lost := [name for name in changes if before[name] != seen[name]]:
        theirs = "; ".join(f"{_on_screen(name)} to “{shorten(as_text(before[name] or ''), 1000)}”" for name in lost)
        raise Refusal(f"While you were editing, someone changed {theirs}. Save again to replace that with yours.")
    _fill(incident, changes)
    after = snapshot(incident)
    if names := [name for name in LABELS if before[name] != after[name]]:
        incident.touched = True
        settle(incident)
        summary = f"Changed incident {incident.pk}: {', '.join(map(_on_screen, names))}"
        old, new = ({LABELS[name]: values[name] for name in names} for values in (before, after))
        log(incident, Kind.INCIDENT_CHANGED, by, summary, before=old, after=new)


@transaction.atomic
def set_status(incident: Incident, by: User, status: Incident.Status) -> None:
    incident = locked(incident)
    if incident.status == status:
        raise Refusal(f"{incident} is {status} already.")
    before = {"status": incident.status}
    incident.status, incident.touched = status, True
    incident.closed_at = timezone.now() if incident.closed else None
    incident.save()
    kind, verb = (Kind.INCIDENT_CLOSED, "Closed") if incident.closed else (Kind.INCIDENT_REOPENED, "Reopened")
    log(incident, kind, by, f"{verb} incident {incident.pk}", before=before, after={"status": status.value})


def _fill(incident: Incident, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(incident, name, value)
    incident.title = incident.title or shorten(incident.plain_title, 200)


def _plain(value: Any) -> Any:
    """As JSON, and no more exact than a form's field."""
    return value.astimezone(UTC).isoformat(timespec="seconds") if isinstance(value, datetime) else value


def _on_screen(name: str) -> str:
    """The ledger's `before` and `after` keep the research terms."""
    plain = {"failure_class": "kind", "second_class": "second kind", "seam": "where it went wrong"}
    return (plain | ANALYSIS | {"mast": "research categories"}).get(name, LABELS[name]).lower()
