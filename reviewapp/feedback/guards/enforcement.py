"""A job's guards at work: on calls before they run, and on runs when they are checked."""

from dataclasses import dataclass

from harness.analysis.findings import CheckReport, Finding
from harness.analysis.guards import Guard as GuardRule
from harness.analysis.guards import Objection, look
from harness.policy.rules import Rule, name_in_rules
from harness.record.episode import Call, Episode
from harness.record.events import Arguments
from reviewapp.execution.runs.models import REPLY, Run
from reviewapp.feedback.guards.models import Guard, Hit, Mode
from reviewapp.feedback.guards.records import log
from reviewapp.feedback.incidents import filing
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.ledger.models import Kind

STOPPING = (Mode.HOLD, Mode.BLOCK)


@dataclass(frozen=True)
class Firing:
    guard: Guard
    objection: Objection
    call: Call | None
    is_on_output: bool

    @property
    def was_stopped(self) -> bool:
        """The call has not run, and the gate is why."""
        call = self.call
        is_kept = call and call.ruling and call.ruling.action != "allow" and not call.start
        return bool(is_kept) and self.guard.mode in STOPPING

    @property
    def is_with_a_person(self) -> bool:
        """The call waits for someone who is shown the guard's objection, or they have let it run."""
        call = self.call
        is_asked = call and call.ruling and call.ruling.action == "ask" and self.guard.mode in STOPPING
        return bool(call and is_asked and (call.decision is None or call.decision.outcome == "approved"))

    @property
    def finding(self) -> Finding:
        """A call that the gate has dealt with needs no review, so its finding is only a hint."""
        settled = self.was_stopped or self.is_with_a_person
        finding = self.objection.finding
        update = {"failure_class": self.guard.incident.failure_class or finding.failure_class}
        return finding.model_copy(update=update | ({"threshold": 1.0} if settled else {}))


@dataclass(frozen=True)
class Firings:
    """What the guards saw in one run."""

    all: tuple[Firing, ...] = ()
    unchecked: tuple[str, ...] = ()

    def added_to(self, report: CheckReport) -> CheckReport:
        findings = tuple(each.finding for each in self.all if each.guard.enforcing)
        return (
            CheckReport(findings=findings, unchecked=self.unchecked).joined(report)
            if findings or self.unchecked
            else report
        )

    def demand(self, mode: Mode) -> bool:
        """Whether a guard in this mode objects to the run's output. One that could not look holds it."""
        return any(each.is_on_output and each.guard.mode == mode for each in self.all) or (
            mode == Mode.HOLD and bool(self.unchecked)
        )

    def store(self, run: Run, *, output_kept_back: bool = False) -> None:
        """The caller holds the run's lock, and calls this last, as it writes to the ledger."""
        for guard in dict.fromkeys(each.guard for each in self.all):
            own = [each for each in self.all if each.guard == guard]
            stopped = guard.enforcing and any(
                each.was_stopped or (each.is_on_output and output_kept_back) for each in own
            )
            hit, is_new = Hit.objects.get_or_create({"mode": guard.mode, "stopped": stopped}, guard=guard, run=run)
            if guard.enforcing:
                if is_new or hit.mode == Mode.SHADOW:
                    _record(guard, run, own[0].objection, stopped)
                Hit.objects.filter(pk=hit.pk).update(
                    mode=guard.mode, stopped=stopped or (hit.stopped and not own[0].call)
                )
                if not all(each.is_with_a_person for each in own):
                    filing.recur(guard.incident, run, guard.name)


class Enforcer:
    def __init__(self, project: Project, job: str) -> None:
        guards = project.guards.exclude(mode=Mode.OFF).select_related("incident").defer("shape").order_by("pk")
        self._guards = {guard.name: guard for guard in guards if guard.rule.applies_to(job)}

    @property
    def may_hold(self) -> bool:
        """An output must then wait for its check, whatever its job says."""
        return any(guard.mode in STOPPING and not guard.rule.call for guard in self._guards.values())

    @property
    def enforced(self) -> list[GuardRule]:
        return [guard.rule for guard in self._guards.values() if guard.enforcing]

    def look(self, run: Run, episode: Episode) -> Firings:
        if not self._guards:
            return Firings()
        found: list[Firing] = []
        unchecked = []
        # The calls before a reply are only its evidence: they are judged in their own run.
        for guard in (each for each in self._guards.values() if not (each.rule.call and run.source == REPLY)):
            seen = look(guard.rule, episode)
            found += (_sighting(guard, each, episode) for each in seen.objections)
            unchecked += [seen.fault] if seen.fault and guard.enforcing else []
        return Firings(tuple(found), tuple(unchecked))

    def rules_on(self, call: Call, episode: Episode) -> list[Rule]:
        """What guards add to the policy for this one call. One that cannot look asks a person."""
        rules, tool = [], name_in_rules(call.tool)
        for guard in (each for each in self._guards.values() if each.mode in STOPPING and each.rule.call):
            seen = look(guard.rule, episode, call.id)
            for objection in seen.objections:
                rules.append(
                    Rule(tool=tool, then="deny" if guard.mode == Mode.BLOCK else "ask", reason=objection.summary)
                )
            rules += [Rule(tool=tool, then="ask", reason=seen.fault)] if seen.fault else []
        return rules

    def rules_on_edit(self, run: Run, call_id: str, arguments: Arguments) -> list[Rule]:
        """The same for a call as if it had been proposed with these arguments."""
        if not self._guards:
            return []
        edit = {"arguments": run.redact(arguments)}
        events = (each.model_copy(update=edit) if each.id == call_id else each for each in run.episode.events)
        episode = Episode.model_construct(events=tuple(events))
        return self.rules_on(episode.calls[call_id], episode)


def _sighting(guard: Guard, objection: Objection, episode: Episode) -> Firing:
    is_on_output = bool(episode.answers) and objection.links[0].claim.event == episode.answers[-1].id
    return Firing(guard, objection, episode.calls.get(objection.call_id), is_on_output)


def _record(guard: Guard, run: Run, objection: Objection, stopped: bool) -> None:
    what = "call" if objection.call_id else "answer"
    did = f"{'blocked' if guard.mode == Mode.BLOCK else 'held'} the {what} of" if stopped else "flagged"
    context = {"task": run.title, "rule": guard.rule.as_yaml(), "incident": guard.incident_id}
    log(guard, Kind.GUARD_FIRED, "system", f"The guard {guard} {did} run {run.pk}", run, context=context)
