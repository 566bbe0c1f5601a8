"""Putting runs into incidents, and taking them out. `follow_verdict` and `recur` need the run's lock."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from harness.text import shorten
from reviewapp.accounts.models import User
from reviewapp.alerts.outbox import notify
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.incidents.faults import Fault, time_of
from reviewapp.incidents.models import Incident, Occurrence
from reviewapp.incidents.records import lock, locked, log
from reviewapp.incidents.suggestions import recurred_in, suggest
from reviewapp.incidents.taxonomy import FailureClass
from reviewapp.ledger.models import Kind
from reviewapp.ledger.record import Actor
from reviewapp.runs.models import Label, Observer, Run

NONE = "none"
_MOST_SIGNATURES = 5


def follow_verdict(run: Run, by: User, label: Label | None, choice: str) -> str:
    """Open or join an incident if the run failed, and take it out again if not. Returns words to end a sentence.

    `choice` is an incident's number, a class for a new one, "none", or empty for what is suggested.
    """
    lock(run.project)
    if label is None:
        return _leave_all(run.occurrences.filter(by_verdict=True), by)
    if not label.failed or choice == NONE:
        return _leave_all(run.occurrences.all(), by)
    suggested = suggest(run)
    incident = _chosen(run, choice) if choice else suggested.default
    if incident in suggested.holding:
        run.occurrences.filter(incident=incident).update(**_particulars(run, suggested.fault))
        settle(incident)
        return f"; it stays in incident {incident.pk}"
    left = _leave_all(run.occurrences.all(), by)
    if incident is None:
        incident = _open(run, by, label, suggested.fault, choice or suggested.failure_class)
        return f"{left}; opened incident {incident.pk}"
    was_closed = incident.closed
    _join(incident, run, by, suggested.fault, observer=label.observer, by_verdict=True)
    return f"{left}; {'reopened' if was_closed and not incident.closed else 'added it to'} incident {incident.pk}"


def recur(incident: Incident, run: Run, guard: str) -> None:
    """A proven guard of the incident fired on a later run. That counts once, and never against a person's word."""
    incident = locked(incident)
    is_fine = Label.objects.filter(run=run, failed=False, revision=run.revision, length=run.length).exists()
    if not (is_fine or incident.pk in recurred_in(run) or incident.occurrences.filter(run=run).exists()):
        _join(incident, run, "system", None, observer=Observer.GUARD, reason=f"The guard {guard} fired.")


@transaction.atomic
def add(incident: Incident, runs: Iterable[Run], by: User) -> int:
    """Add runs that a search found. Returns how many were not there yet."""
    held = {run.pk: run for run in map(Run.locked, sorted(runs, key=lambda run: run.pk))}
    if not held:
        raise Invalid("Tick the runs to add.")
    incident = locked(incident)
    if fine := Label.objects.filter(run__in=held, failed=False).first():
        raise Refusal(f"Run {fine.pk} was judged fine. If it failed, review it again and choose this incident.")
    new = sorted(held.keys() - incident.occurrences.filter(run__in=held).values_list("run", flat=True))
    for pk in new:
        _join(incident, held[pk], by, None, observer=Observer.REVIEWER)
    return len(new)


@transaction.atomic
def remove(incident: Incident, run: Run, by: User) -> None:
    run.locked()
    incident = locked(incident)
    incident.touched = True
    for occurrence in incident.occurrences.filter(run=run):
        _leave(occurrence, by)


def settle(incident: Incident) -> None:
    """Work out again what follows from its runs, and save it."""
    earliest = incident.occurrences.aggregate(at=Min("happened_at"))["at"]
    first = incident.occurrences.exclude(signature=None).order_by("pk").values_list("signature", flat=True)[:50]
    incident.began_at = incident.began_by_hand or earliest
    incident.signatures = list({str(each): each for each in first}.values())[:_MOST_SIGNATURES]
    incident.save()


def _chosen(run: Run, choice: str) -> Incident | None:
    if choice in FailureClass.values:
        return None
    if not (choice.isdecimal() and len(choice) < 10):
        raise Invalid(f"incident: give an incident’s number, a class from A to E for a new one, or “{NONE}”.")
    if incident := run.project.incidents.filter(pk=int(choice)).first():
        return incident
    raise Refusal(f"There is no incident {choice} any more. Choose another, and give your verdict again.")


def _open(run: Run, by: User, label: Label, fault: Fault | None, failure_class: str) -> Incident:
    incident = run.project.incidents.create(
        job=run.name,
        title=shorten(fault.summary if fault else f"Failed on “{shorten(run.title, 120) or run}”", 200),
        origin=run,
        failure_class=failure_class,
        observer=label.observer,
        noticed_at=_noticed_at(run),
    )
    incident.occurrences.create(run=run, observer=label.observer, by_verdict=True, **_particulars(run, fault))
    settle(incident)
    after = {"class": failure_class, "noticed by": label.observer}
    log(incident, Kind.INCIDENT_OPENED, by, f"Opened incident {incident.pk}", run, after=after)
    return incident


def _noticed_at(run: Run) -> datetime:
    """A user who reported the run noticed before the reviewer did."""
    reported = run.project.entries.filter(run=run.pk, kind=Kind.REPORTED).values_list("time", flat=True)
    return min(reported, default=timezone.now())


def _particulars(run: Run, fault: Fault | None) -> dict[str, Any]:
    return {
        "revision": run.revision,
        "length": run.length,
        "happened_at": time_of(run, run.episode),
        "signature": fault.signature.stored() if fault else None,
    }


def _join(incident: Incident, run: Run, by: Actor, fault: Fault | None, reason: str = "", **fields: Any) -> None:
    occurrence = incident.occurrences.create(run=run, **fields, **_particulars(run, fault))
    # A run from before the incident was closed shows how far it spread, not that it is back.
    is_old = incident.closed_at and occurrence.happened_at < incident.closed_at
    is_back = incident.closed and not is_old
    if is_back:
        incident.status, incident.closed_at = Incident.Status.OPEN, None
    incident.active_at = timezone.now()
    settle(incident)
    log(incident, Kind.INCIDENT_JOINED, by, f"Added run {run.pk} to incident {incident.pk}", run, reason=reason)
    if is_back:
        change = {"before": {"status": Incident.Status.CLOSED}, "after": {"status": incident.status}}
        log(
            incident,
            Kind.INCIDENT_REOPENED,
            by,
            f"Reopened incident {incident.pk}, for run {run.pk}",
            run,
            reason=reason,
            **change,
        )
        text = f"{incident.plain_title} happened again, in run {run.pk}. {reason}".strip()
        notify(incident.project, "incident", incident.subject, f"{incident} is back", text, incident.get_absolute_url())


def _leave_all(occurrences: Iterable[Occurrence], by: User) -> str:
    return "".join(_leave(occurrence, by) for occurrence in occurrences)


def _leave(occurrence: Occurrence, by: User) -> str:
    incident, run = occurrence.incident, occurrence.run
    occurrence.delete()
    summary = f"Took run {run.pk} out of incident {incident.pk}"
    if incident.touched or incident.occurrences.exists() or has_offspring(incident):
        settle(incident)
        log(incident, Kind.INCIDENT_LEFT, by, summary, run)
        return f"; took it out of incident {incident.pk}"
    log(incident, Kind.INCIDENT_LEFT, by, f"{summary}, and removed the empty incident", run)
    incident.delete()
    return f"; removed incident {occurrence.incident_id}"


def has_offspring(incident: Incident) -> bool:
    """Whether anything but its runs, such as a guard or a case, hangs on it."""
    relations = (each for each in Incident._meta.related_objects if each.related_model is not Occurrence)
    return any(getattr(incident, str(each.get_accessor_name())).exists() for each in relations)
