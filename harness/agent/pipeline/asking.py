"""Asking a person about a gate. It is put as a call, so it has the same card, team rules and ledger rows as any."""

from harness.agent.loop import Halt, record, take_turns
from harness.agent.pipeline.journal import StageJournal
from harness.agent.tools.base import Tool
from harness.agent.tools.python import FunctionTool
from harness.agent.tools.toolbox import Toolbox
from harness.common.text import shorten
from harness.job.definition import Job
from harness.policy.rules import Rule
from harness.record.events import Event, StageEnd, ToolCall, ToolsOffered


def pass_gate(result: str) -> str:
    """Let a stage's result through, although its gate did not pass."""
    return "A person let the result through."


def question(failure: StageEnd) -> list[Event]:
    offer = ToolsOffered(agent=failure.agent, tools=(gate_tool().spec,))
    return [offer, ToolCall(agent=failure.agent, tool=pass_gate.__name__, arguments={"result": failure.result})]


def hear(job: Job, journal: StageJournal) -> Halt | None:
    """Move the question on, and record how the gate ends once it is settled."""
    failure = journal.before.last(StageEnd)
    assert failure
    reason = f"the stage “{failure.agent}” did not meet its requirements. {shorten(failure.detail, 500)}"
    rules = (*job.rules, Rule(tool=pass_gate.__name__, then="ask", reason=reason))
    asking = Job(name=job.name, providers={}, chain=(), rules=rules)
    if (halt := take_turns(asking, journal, _OneTool(asking), models=None)) is not Halt.NEEDS_MODEL:
        return halt
    *_, call = journal.episode.calls.values()
    assert call.result
    if call.result.status == "ok" and call.decision:
        detail = f"Let through by {call.decision.by}. {call.decision.reason}".strip()
        said = {"status": "waived", "result": call.arguments["result"], "detail": detail}
    else:
        refusal = (
            f"{call.decision.by} did not let it through"
            if call.decision and call.decision.by
            else "Nobody let it through"
        )
        said = {
            "status": "failed",
            "result": failure.result,
            "detail": f"{failure.detail}\n{refusal}. {call.decision.reason if call.decision else ''}".strip(),
        }
    record(journal, StageEnd.model_validate(said | {"parent": failure.parent}))
    return None


def gate_tool() -> Tool:
    return FunctionTool(pass_gate, pass_gate.__name__, timeout=10, side_effect=False)


class _OneTool(Toolbox):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._tools = {pass_gate.__name__: gate_tool()}
