"""Why each failing test failed."""

from collections.abc import Iterator
from typing import Literal

from harness.agent.levels.tools import FailureType
from harness.record.episode import Episode
from harness.record.events import Audit, Brief, CheckResult, Context, Execution, Message, Record, Snapshot, Verification

_NEXT_STEP: dict[FailureType, str] = {
    "entropy": "Undo that change, and run the checks again.",
    "tool": "Make the command that could not run work in the sandbox.",
    "verify": "Have the agent run the checks after its last change: 'level: H3' in its job file does.",
    "feedback": "Make the check print why it fails.",
    "context": "Raise context.tokens, or shorten the notes.",
    "recovery": "Read what the agent did after it was shown the failure.",
    "model": "Try another model, or split the task.",
    "unknown": "Start from what was observed, and run the check by hand.",
}
_CANNOT_RUN = (126, 127)


class Attribution(Record):
    test: str
    phase: Literal["before", "final"]
    by: Literal["agent", "harness"]
    observed: str
    expected: str
    type: FailureType
    evidence: str
    alternatives: tuple[str, ...] = ()
    next_step: str


def attributions(episode: Episode) -> list[Attribution]:
    """One for each test that failed before the work, in the agent's words if any, and one for each at the end."""
    own = {str(call.arguments["test"]): call for call in episode.succeeded("attribute_failure")}
    latest = {(each.agent, each.phase): each for each in episode.of_kind(Verification) if each.phase != "during"}
    requirements = {brief.agent: brief.requirements for brief in episode.of_kind(Brief)}
    found: dict[tuple[str, str], Attribution] = {}
    for (agent, phase), verification in latest.items():
        for result in verification.failures:
            for test, observed in _failures(result):
                said = next(
                    (call for name, call in own.items() if f".{test}".endswith(f".{name.rpartition('::')[2]}")), None
                )
                causes = list(_causes(episode, result, observed)) if phase == "final" else []
                (kind, evidence), *others = causes or [
                    ("unknown", "It failed before any change, and the agent did not say why.")
                ]
                fields: dict[str, object] = {
                    "observed": observed,
                    "expected": requirements[agent][result.requirement - 1],
                    "type": kind,
                    "evidence": evidence,
                    "alternatives": [f"{other}: {why}" for other, why in others],
                    "next_step": _NEXT_STEP[kind],
                    "by": "harness",
                }
                fields |= {**said.arguments, "by": "agent"} if said and phase == "before" else {}
                found.setdefault((phase, test), Attribution.model_validate(fields | {"test": test, "phase": phase}))
    return list(found.values())


def _failures(result: CheckResult) -> list[tuple[str, str]]:
    tests = [(test.id, test.message or f"It is {test.status}.") for test in result.tests if test.status != "passed"]
    return tests or [(result.method, result.detail)]


def _causes(episode: Episode, result: CheckResult, observed: str) -> Iterator[tuple[FailureType, str]]:
    """The likeliest first. The model is blamed only if nothing else fell short."""
    found, brief = list(_shortfalls(episode, result, observed)), episode.last(Brief)
    if found or not (brief and brief.level == "H3"):
        return iter(found or [("unknown", "The agent does not check its own work, so the record shows no cause.")])
    return iter([("model", "It had its notes, its tools and a failing check that says why.")])


def _shortfalls(episode: Episode, result: CheckResult, observed: str) -> Iterator[tuple[FailureType, str]]:
    audit, context = episode.last(Audit), episode.last(Context)
    for burden in (each for each in (audit.burdens if audit else ()) if each.severity > 1):
        if burden.path in f"{observed} {result.log}":
            yield "entropy", burden.summary
            break
    if (last := episode.last(Execution)) and (last.stopped or last.exit_code in _CANNOT_RUN):
        yield "tool", f"Its last command could not run to its end: {last.command}"
    if episode.patch and not _looked_after_last_change(episode):
        yield "verify", "It ran no test or check after its last change."
    if result.type in ("command", "tests") and not (result.log.strip() or any(test.message for test in result.tests)):
        yield "feedback", f"The check says no more than: {observed}"
    if context and not all(each.shown for each in context.considered):
        yield "context", "Some of the project's notes did not fit."
    if _did_nothing_when_told(episode):
        yield "recovery", "It was shown the failure, and answered again without another step."


def _looked_after_last_change(episode: Episode) -> bool:
    looks = (each for each in reversed(episode.events) if isinstance(each, Snapshot | Execution | Verification))
    return not isinstance(next((e for e in looks if getattr(e, "phase", "during") == "during"), None), Snapshot | None)


def _did_nothing_when_told(episode: Episode) -> bool:
    last = next(
        (each for each in reversed(episode.events) if each.kind == "call" or getattr(each, "by", None) == ""), None
    )
    return isinstance(last, Message)
