"""Saving guards, and setting what they may do. What may weaken a guard at work needs a reason, and is an alert."""

from django.db import transaction
from django.utils import timezone

from harness.analysis.guards import Guard as GuardRule
from harness.analysis.guards.proof import shape
from reviewapp.alerts.outbox import notify
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.feedback.guards import proving
from reviewapp.feedback.guards.models import ENFORCING, Guard, Mode, Specimen
from reviewapp.feedback.guards.records import locked, log
from reviewapp.feedback.incidents import filing
from reviewapp.platform.accounts.models import User
from reviewapp.platform.ledger.models import Entry, Kind
from reviewapp.platform.ledger.record import Actor


class Changed(Refusal):
    """Someone saved the guard after this person last saw it."""

    def __init__(self, current: Guard) -> None:
        super().__init__("Someone changed this guard meanwhile, so nothing was saved. Read their rule, and try again.")
        self.current = current


class NeedsReason(Invalid):
    """The change may weaken a guard or a case."""


def save(
    guard: Guard,
    rule: GuardRule,
    failing: Specimen,
    clean: Specimen | None,
    by: Actor,
    reason: str = "",
) -> Guard:
    """Store a new guard, in shadow, or give a stored one another rule or counterpart."""
    proof = proving.prove(rule, failing, clean)
    fields = shape(rule, [failing.episode, *proving.recent(guard.project, rule)])
    with transaction.atomic():
        guard = _current(guard) if guard.pk else _filed(guard, by)
        before = {"rule": guard.rule.as_yaml()} if guard.pk else None
        if guard.project.guards.filter(name=rule.name).exclude(pk=guard.pk).exists():
            raise Invalid(f"There is a guard named {rule.name} already. Give this one another name.")
        may_weaken = check_rule(guard, rule, proof, reason)
        guard.name, guard.content, guard.shape = rule.name, rule.model_dump(mode="json"), fields
        guard.rule, guard.fault, guard.proven_at = rule, proof.fault, None if proof.fault else timezone.now()
        guard.revision += 1
        _store(guard, by)
        guard.specimens.all().delete()
        for specimen in filter(None, (failing, clean)):
            specimen.pk, specimen.guard = None, guard
            specimen.save()
        kind, summary = (
            (Kind.GUARD_CHANGED, f"Changed the guard {guard}")
            if before
            else (Kind.GUARD_CREATED, f"Made the guard {guard} from incident {guard.incident_id}, to watch only")
        )
        entry = log(guard, kind, by, summary, failing.run, reason=reason, before=before, after={"rule": rule.as_yaml()})
        if may_weaken:
            _alert(guard, f"{by} changed the rule of the guard {guard}, which is set to {guard.mode}", entry)
        if not proof.fault:
            steps = " ".join(text for _, text in proof.steps)
            log(guard, Kind.GUARD_PROVEN, "system", f"The guard {guard} is proven", failing.run, reason=steps)
    return guard


def set_mode(guard: Guard, mode: Mode, by: Actor, reason: str = "") -> None:
    check_proof(guard, mode, proving.prove(guard.rule, *proving.specimens_of(guard)))
    with transaction.atomic():
        guard = _current(guard)
        if (before := guard.mode) == mode:
            return
        weakens = check_lowering(guard, mode, reason)
        guard.mode = mode
        _store(guard, by)
        change = {"before": {"mode": before}, "after": {"mode": mode}}
        entry = log(
            guard,
            Kind.GUARD_CHANGED,
            by,
            f"Set the guard {guard} to {mode.label.lower()}",
            None,
            reason=reason,
            **change,
        )
        if weakens:
            _alert(guard, f"{by} lowered the guard {guard} from {before} to {mode.label.lower()}", entry)


def check_rule(guard: Guard, rule: GuardRule, proof: proving.Proof, reason: str) -> bool:
    """Raises `Refusal` unless the guard may get this rule. Returns whether that may weaken it."""
    if guard.enforcing and proof.fault:
        raise Refusal(f"{proof.fault} Set the guard to watch only first, if you want to save it like this.")
    # No back-test can show that another rule still catches all that this one would.
    may_weaken = guard.enforcing and rule.behaviour != guard.rule.behaviour
    if may_weaken and not reason:
        raise NeedsReason("This guard is at work, so say why its rule changes. The team is told.")
    return may_weaken


def check_lowering(guard: Guard, mode: Mode, reason: str) -> bool:
    """The same for a mode."""
    weakens = guard.enforcing and mode.is_below(guard.mode)
    if weakens and not reason:
        raise NeedsReason(f"The guard is set to {guard.mode}. Say why it should do less. The team is told.")
    return weakens


def check_proof(guard: Guard, mode: Mode, proof: proving.Proof) -> None:
    if fault := obstacle_to(guard, mode, proof):
        raise Refusal(f"Only a proven guard can {mode}. {fault}")


def obstacle_to(guard: Guard, mode: Mode, proof: proving.Proof) -> str:
    """Why it cannot be set to this mode. A verdict against its proof only keeps it from doing more than it does."""
    if mode not in ENFORCING:
        return ""
    return proof.fault or (guard.doubt if Mode(guard.mode).is_below(mode) else "")


def _filed(guard: Guard, by: Actor) -> Guard:
    """A new guard under the lock of its incident. One from a file brings its own, for the runs that it catches."""
    if (incident := guard.incident).pk is None:
        incident.save()
        filing.log(incident, Kind.INCIDENT_OPENED, by, f"Opened incident {incident.pk}, for a guard from a file")
    guard.incident = filing.locked(incident)
    return guard


def _current(guard: Guard) -> Guard:
    """The guard under its lock, if it is still at the revision of this copy."""
    current = locked(guard)
    if current.revision != guard.revision:
        raise Changed(current)
    return current


def _alert(guard: Guard, title: str, entry: Entry) -> None:
    notify(guard.project, "guard", guard.subject, title, entry.body["reason"], guard.get_absolute_url())


def _store(guard: Guard, by: Actor) -> None:
    guard.edited_at = timezone.now() if isinstance(by, User) else guard.edited_at
    guard.due_at = timezone.now() + proving.EVERY if guard.proven_at and guard.mode != Mode.OFF else None
    guard.save()
