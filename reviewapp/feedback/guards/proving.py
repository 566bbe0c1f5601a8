"""A guard counts only while it is shown to fire on its incident, and to stay quiet on a good example."""

from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from harness.analysis.guards import Guard as GuardRule
from harness.analysis.guards import look
from harness.analysis.guards.proof import absent_place, blindness, reaches
from harness.record.episode import Episode
from reviewapp.alerts.outbox import notify
from reviewapp.core import due_work
from reviewapp.core.celery import Task, wake
from reviewapp.execution.runs.search import with_episodes
from reviewapp.feedback.guards import backtest
from reviewapp.feedback.guards.models import Guard, Mode, Specimen
from reviewapp.feedback.guards.records import locked, log
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.ledger.models import Kind

EVERY = timedelta(hours=6)
_RECENT_RUNS = 100
_ERASED = "A run of its proof was erased. It still acts, but can be proven again only from another run."


@dataclass(frozen=True)
class Proof:
    steps: list[tuple[bool, str]]

    @property
    def fault(self) -> str:
        return " ".join(text for holds, text in self.steps if not holds)


def prove(rule: GuardRule, failing: Specimen, clean: Specimen | None) -> Proof:
    return Proof([_fires_on(failing, rule), _quiet_on(clean, rule)])


def _fires_on(failing: Specimen, rule: GuardRule) -> tuple[bool, str]:
    if not (failing.episode.events or failing.is_erased):
        return False, "It has no failing run to be proven on. Put one into its proof file."
    if fault := _out_of_scope(failing, rule):
        return False, fault
    seen = look(rule, failing.episode)
    why = "" if seen.objections else seen.fault or absent_place(rule, failing.episode)
    said = f"It {'fires' if seen.objections else 'does not fire'} on the incident, {failing}. {why}"
    return bool(seen.objections), said.strip()


def _out_of_scope(failing: Specimen, rule: GuardRule) -> str:
    """The test that `Enforcer` puts to every run. Only a guard from an earlier release can have lost its job's name."""
    if not failing.job or rule.applies_to(failing.job):
        return ""
    return f"It would never see the incident, {failing}: that is of “{failing.job}”, and its job is “{rule.job}”."


def _quiet_on(clean: Specimen | None, rule: GuardRule) -> tuple[bool, str]:
    if clean is None:
        return False, "It has no good example yet."
    if not reaches(rule, clean.episode):
        return False, f"The good example, {clean}, has nothing that this rule looks at, so it shows nothing."
    if (seen := look(rule, clean.episode)).fault:
        return False, seen.fault
    quiet = not seen.objections
    return quiet, f"It {'stays quiet' if quiet else 'also fires'} on the good example, {clean}."


def specimens_of(guard: Guard) -> tuple[Specimen, Specimen | None]:
    sides = {specimen.failing: specimen for specimen in guard.specimens.all()}
    return sides[True], sides.get(False)


def recent(project: Project, rule: GuardRule) -> list[Episode]:
    return [run.episode for run in with_episodes(backtest.runs_of(project, rule.job)[:_RECENT_RUNS])]


def wake_due() -> None:
    for guard_id in due_work.due(Guard.objects.all()).values_list("pk", flat=True):
        if due_work.claim(Guard.objects.filter(pk=guard_id)):
            wake(Task.PROVE, guard_id)


def prove_again(guard_id: int) -> None:
    """A guard whose proof fails goes back into shadow. One that has only lost sight of its tool or job does no harm."""
    seen = Guard.objects.get(pk=guard_id)
    if seen.due_at is None:
        return
    specimens = specimens_of(seen)
    is_erased = any(each and each.is_erased for each in specimens)
    untried = _ERASED if is_erased else _out_of_scope(specimens[0], seen.rule)
    broken = "" if untried else prove(seen.rule, *specimens).fault
    fault = untried or broken or blindness(seen.rule, seen.shape, recent(seen.project, seen.rule))
    with transaction.atomic():
        guard = locked(seen)
        if (guard.content, guard.proven_at, guard.mode) != (seen.content, seen.proven_at, seen.mode):
            return
        was_sound, before = not guard.fault, guard.mode
        guard.fault, guard.due_at = fault, timezone.now() + EVERY
        guard.mode = Mode.SHADOW if broken else guard.mode
        guard.proven_at = guard.proven_at if fault else timezone.now()
        guard.save()
        if fault and (was_sound or guard.mode != before):
            log(
                guard,
                Kind.GUARD_DEAD,
                "system",
                f"The guard {guard} has stopped working",
                reason=fault,
                before={"mode": before},
                after={"mode": guard.mode},
            )
            notify(
                guard.project,
                "guard",
                guard.subject,
                f"The guard {guard} has stopped working",
                fault,
                guard.get_absolute_url(),
                state=guard.subject,
            )
        elif not (fault or was_sound):
            log(guard, Kind.GUARD_PROVEN, "system", f"The guard {guard} is proven again")
