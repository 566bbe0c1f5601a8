"""Saving guards, and setting what they may do."""

from django.db import transaction
from django.utils import timezone

import harness.guards
from harness.guards.proof import shape
from reviewapp.accounts.models import User
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.guards import proving
from reviewapp.guards.models import ENFORCING, Guard, Mode, Specimen
from reviewapp.guards.records import locked, log
from reviewapp.incidents import records as incidents
from reviewapp.ledger.models import Kind

CHANGED = "Someone changed this guard meanwhile. Nothing was saved: look at it again."


def save(guard: Guard, rule: harness.guards.Guard, failing: Specimen, clean: Specimen | None, by: User) -> Guard:
    """Store a new guard, in shadow, or give a stored one another rule or counterpart."""
    proof = proving.prove(rule, failing, clean)
    fields = shape(rule, [failing.episode, *proving.recent(guard.project, rule)])
    with transaction.atomic():
        guard, before = _current(guard)
        if guard.project.guards.filter(name=rule.name).exclude(pk=guard.pk).exists():
            raise Invalid(f"There is a guard named {rule.name} already. Give this one another name.")
        if guard.enforcing and proof.fault:
            raise Refusal(f"{proof.fault} Put the guard in shadow first, if you want to save it like this.")
        guard.name, guard.content, guard.shape = rule.name, rule.model_dump(mode="json"), fields
        guard.rule, guard.fault, guard.proven_at = rule, proof.fault, None if proof.fault else timezone.now()
        _schedule(guard)
        guard.specimens.all().delete()
        for specimen in filter(None, (failing, clean)):
            specimen.pk, specimen.guard = None, guard
            specimen.save()
        kind, summary = (
            (Kind.GUARD_CHANGED, f"Changed the guard {guard}")
            if before
            else (Kind.GUARD_CREATED, f"Made the guard {guard} from incident {guard.incident_id}, in shadow")
        )
        log(
            guard,
            kind,
            by,
            summary,
            failing.run,
            before=(before and {"rule": before}) or None,
            after={"rule": rule.as_yaml()},
        )
        if not proof.fault:
            reason = " ".join(text for _, text in proof.steps)
            log(guard, Kind.GUARD_PROVEN, "system", f"The guard {guard} is proven", failing.run, reason=reason)
    return guard


def set_mode(guard: Guard, mode: Mode, by: User, reason: str = "") -> None:
    fault = proving.prove(guard.rule, *proving.specimens_of(guard)).fault if mode in ENFORCING else ""
    if fault:
        raise Refusal(f"Only a proven guard can {mode}. {fault}")
    with transaction.atomic():
        guard, _ = _current(guard)
        if (before := guard.mode) != mode:
            guard.mode = mode
            _schedule(guard)
            log(
                guard,
                Kind.GUARD_CHANGED,
                by,
                f"Set the guard {guard} to {mode}",
                reason=reason,
                before={"mode": before},
                after={"mode": mode},
            )


def _current(guard: Guard) -> tuple[Guard, str]:
    """The guard under its lock, and its stored rule."""
    if guard.pk is None:
        guard.incident = incidents.locked(guard.incident)
        return guard, ""
    current = locked(guard)
    if current.content != guard.content:
        raise Refusal(CHANGED)
    return current, current.rule.as_yaml()


def _schedule(guard: Guard) -> None:
    guard.due_at = timezone.now() + proving.EVERY if guard.proven_at and guard.mode != Mode.OFF else None
    guard.save()
