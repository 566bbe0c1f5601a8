"""Ruling on a proposed call, checking its arguments again later, and telling the model what people decided."""

import json
from collections.abc import Sequence
from datetime import timedelta

from harness.analysis.evidence.tracing import Evidence
from harness.common.json_schema import violations
from harness.common.text import suggest
from harness.policy.rules import Precedents, Rule, doubts, rule_on
from harness.record.episode import Call, Episode
from harness.record.events import Arguments, Repeat, Ruling, ToolResult, ToolSpec, call_digest
from harness.record.redaction import holds_placeholder

_UNHEARD_USER = timedelta(minutes=5)
"""Where the user's messages never reach us, this is how long a refusal stands."""


class Refused(Exception):
    """The arguments may not run, whoever approves them."""


def classify(
    call: Call, episode: Episode, rules: Sequence[Rule], whole: Episode, past: Precedents
) -> Ruling | ToolResult:
    """The ruling on a new call, or its result at once if it could never run. Its values are traced in `whole`."""
    tool = episode.tools.get(call.tool)
    if tool is None:
        return _invalid(call, f"There is no tool named '{call.tool}'. {suggest(call.tool, episode.tools)}")
    if call.request.malformed is not None:
        return _invalid(call, "The arguments are not a JSON object.")
    if faults := violations(tool.parameters, call.arguments):
        return _invalid(call, f"Invalid arguments: {'; '.join(faults)}")
    return _ruling(call, whole, rules, tool, call.arguments, past)


def classify_outside(
    call: Call, episode: Episode, rules: Sequence[Rule], tool: ToolSpec, arguments: Arguments, past: Precedents
) -> Ruling:
    """The ruling on a call of an agent that runs elsewhere. The episode is redacted, and `arguments` are not."""
    try:
        _check_fit(tool, arguments)
    except Refused as refusal:
        return Ruling(parent=call.id, action="deny", rule=str(refusal), side_effect=tool.side_effect is not False)
    return _ruling(call, episode, rules, tool, arguments, past)


def recheck(rules: Sequence[Rule], tool: ToolSpec, arguments: Arguments, past: Precedents | None = None) -> Ruling:
    """Put arguments through the schema and the policy again: after an edit, and just before they run."""
    _check_fit(tool, arguments)
    return unless_denied(rule_on(rules, tool, arguments, past=past))


def unless_denied(ruling: Ruling) -> Ruling:
    if ruling.action == "deny":
        raise Refused(f"A rule forbids these arguments ({ruling.rule})")
    return ruling


def check_edit(rules: Sequence[Rule], tool: ToolSpec, before: Arguments, after: Arguments, past: Precedents) -> Ruling:
    """The editor approves in the same breath, so an edit may not turn a rule into one that merely asks."""
    ruling = recheck(rules, tool, after, past)
    for doubt in sorted(doubts(rules, tool, after, past) - doubts(rules, tool, before, past)):
        raise Refused(f"A rule cannot be checked with these arguments: {doubt}")
    return ruling


def blocked(call: Call, why: str) -> ToolResult:
    decision = call.decision
    said = f" Its approvers had said: {decision.reason}" if decision and decision.reason else ""
    if decision and decision.outcome == "denied":
        said = f" Their reason: {decision.reason}"
    return ToolResult(parent=call.id, status="blocked", text=f"Not run. {why}{said}")


def note_from_approvers(call: Call) -> str:
    """What the model is told of an approval: what people changed, and what they wrote."""
    decision = call.decision
    if not decision or decision.outcome != "approved" or (call.result and call.result.never_ran):
        return ""
    reason = f" Their reason: {decision.reason}" if decision.reason else ""
    if not call.edits:
        return reason and f"A person approved this call.{reason}"
    edits = ", ".join(f"{e.name} from {json.dumps(e.before)} to {json.dumps(e.after)}" for e in call.edits)
    return f"A person changed this call before it ran: {edits}. Do not repeat it.{reason}"


def is_invented(call: Call, episode: Episode, rules: Sequence[Rule]) -> bool:
    """Whether it has an id or address that nothing supplied. That is traced only if one of the rules asks."""
    traced = any(rule.invented and rule.covers(call.tool) for rule in rules)
    return traced and bool(Evidence(episode, arguments_only=True).invented(call.id))


def _ruling(
    call: Call, episode: Episode, rules: Sequence[Rule], tool: ToolSpec, arguments: Arguments, past: Precedents
) -> Ruling:
    ruling = rule_on(rules, tool, arguments, invented=is_invented(call, episode, rules), past=past)
    if repeat := _as_repeat(call, episode):
        ruling = Ruling(action="deny", rule=repeat.value, side_effect=ruling.side_effect)
    return ruling.model_copy(update={"parent": call.id})


def _check_fit(tool: ToolSpec, arguments: Arguments) -> None:
    if faults := violations(tool.parameters, arguments):
        raise Refused(f"The tool does not accept these arguments: {'; '.join(faults)}")
    if holds_placeholder(arguments):
        raise Refused("An argument holds the placeholder of a redacted value, and not the value itself")


def _invalid(call: Call, why: str) -> ToolResult:
    return ToolResult(parent=call.id, status="error", text=why)


def _as_repeat(call: Call, episode: Episode) -> Repeat | None:
    """Asking again and again must not wear a person down. Once the user has spoken again, it is a new question."""
    if not any(each.decision for each in episode.calls.values() if each.tool == call.tool):
        return None
    for earlier in Episode.model_construct(events=episode.since_retry.last_turn).calls.values():
        decision, now = earlier.decision, call.request.at
        if not episode.task and decision and decision.at and now and now - decision.at > _UNHEARD_USER:
            continue
        if decision and call.proposed_digest in (earlier.proposed_digest, call_digest(earlier.tool, earlier.arguments)):
            if decision.outcome == "denied":
                return Repeat.DENIED
            if decision.outcome == "expired":
                return Repeat.EXPIRED
            if earlier.edits and earlier.start:
                return Repeat.EDITED
    return None
