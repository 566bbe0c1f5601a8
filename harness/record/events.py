"""The events that an episode is made of. They are stored, so a field is never renamed or removed."""

import json
import secrets
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from harness.common.text import clean, digest, is_too_deep, load_json

Arguments = dict[str, JsonValue]
Action = Literal["allow", "ask", "deny"]
Level = Literal["H0", "H1", "H2", "H3"]
Category = Literal["code", "documentation", "dependency", "test", "file_residue", "architecture", "workflow"]
Way = Literal["first", "retry", "fallback", "ask"]


def call_digest(tool: str, arguments: Arguments) -> str:
    """What a ruling or an approval is bound to. `5` and `5.0` are the same JSON number."""
    return digest([tool, json.loads(json.dumps(arguments), parse_float=_whole_if_possible)])


def _whole_if_possible(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ToolSpec(Record):
    """A tool as the model is told of it. An imported trace does not say whether it has a side effect."""

    name: str
    description: str = ""
    parameters: dict[str, JsonValue] = {"type": "object"}
    side_effect: bool | None = None
    contained: bool = False
    """It may change the run's own workspace, which is no side effect: a call that is lost can simply run again."""


class BaseEvent(Record):
    id: str = Field(default_factory=lambda: secrets.token_hex(12))
    parent: str | None = None
    agent: str = "main"
    turn: int = 0
    audience: Literal["user", "model", "record"] = "record"
    at: datetime | None = None


class Message(BaseEvent):
    kind: Literal["message"] = "message"
    role: Literal["system", "user", "assistant"]
    text: str
    by: str | None = None
    """Who gave it, if it is guidance: words that count as the user's, and do not begin a turn.

    It is empty for the harness's own, such as a failed check.
    """

    @property
    def begins_turn(self) -> bool:
        return self.role == "user" and self.by is None


class Draft(BaseEvent):
    """An answer that did not go out, because a person stepped in or the harness has yet to check it."""

    kind: Literal["draft"] = "draft"
    text: str


class ToolsOffered(BaseEvent):
    kind: Literal["tools"] = "tools"
    tools: tuple[ToolSpec, ...]


class ModelAttempt(BaseEvent):
    """One request to one provider. It is the parent of the message and the calls that it produced."""

    kind: Literal["attempt"] = "attempt"
    provider: str
    model: str
    failure: str | None = None
    retryable: bool = False
    retry_after: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0
    seconds: float = 0
    replayed: bool = False
    echo: dict[str, JsonValue] = Field(default_factory=dict)
    """The turn as the provider gave it, with its ids and signed reasoning, which it wants back on later requests."""


class ToolCall(BaseEvent):
    """A call that the model proposed. Its id is ours, and is the parent of every later event about it."""

    kind: Literal["call"] = "call"
    tool: str
    arguments: Arguments = {}
    malformed: str | None = None
    """What the model sent, where that was not a JSON object."""
    replaces: str | None = None
    """The withdrawn call that a retry proposes again with this one."""
    given_id: str | None = None
    """The id in the agent's own framework, which may be missing or repeated."""
    stale_requests: int = 0
    """For a call that came without its conversation: how many of the user's messages were there from before."""

    @staticmethod
    def read_arguments(sent: object) -> tuple[Arguments, str | None]:
        """The `arguments` and `malformed` fields for what a model sent, as JSON text or already parsed."""
        if sent is None or sent == "":
            return {}, None
        text = sent if isinstance(sent, str) else json.dumps(sent)
        try:
            parsed = clean(load_json(text))
            usable = isinstance(parsed, dict) and not is_too_deep(parsed, text)
        except (ValueError, RecursionError):
            usable = False
        return (parsed, None) if usable else ({}, clean(text))


class Terms(Record):
    """What one rule demands of an approval. Times are in seconds."""

    rule: str
    approvers: int = 1
    by: tuple[str, ...] = ()
    not_starter: bool = False
    remind_after: float | None = None
    backup: tuple[str, ...] = ()
    backup_after: float | None = None


class Repeat(StrEnum):
    """Why a call is denied for how the same call ended before, and not by the policy.

    Episodes store the value as the ruling's `rule`, so it is part of their format and must never be reworded.
    """

    DENIED = "The same call was already denied"
    EXPIRED = "The same call already waited for approval, and nobody gave it"
    EDITED = "The same call has already run, in the form that a person gave it"


class Ruling(BaseEvent):
    """What the policy says about a call."""

    kind: Literal["ruling"] = "ruling"
    action: Action
    rule: str
    side_effect: bool
    contained: bool = False
    deadline: float | None = None
    approvers: int = 1
    terms: tuple[Terms, ...] = ()
    """Of each asking rule that wants more than one approval by anyone. All of them must be met."""
    grant: int | None = None
    """The number of the grant by which people allowed it ahead of time."""

    @property
    def repeat(self) -> Repeat | None:
        return next((reason for reason in Repeat if reason == self.rule), None)


class Decision(BaseEvent):
    """How a request for approval ended. Only an approval has `arguments`: the ones that may run."""

    kind: Literal["decision"] = "decision"
    outcome: Literal["approved", "denied", "expired"]
    arguments: Arguments | None = None
    by: str = ""
    reason: str = ""


class CallStart(BaseEvent):
    """Committed before the tool runs, so that a crash can never cause a second, silent execution."""

    kind: Literal["start"] = "start"
    arguments: Arguments


class OutcomeUnknown(BaseEvent):
    """A side effect started and left no result."""

    kind: Literal["unknown"] = "unknown"
    cause: str


class Resolution(BaseEvent):
    """A person's answer to an unknown outcome."""

    kind: Literal["resolution"] = "resolution"
    happened: bool
    by: str = ""
    reason: str = ""


class ToolResult(BaseEvent):
    """The one result of a call.

    A `blocked` call never ran, and nor did a `withdrawn` one, whose run stopped first. `unstated` means that the trace
    gave no status.
    """

    kind: Literal["result"] = "result"
    status: Literal["ok", "error", "blocked", "withdrawn", "unstated"]
    text: str
    seconds: float = 0
    label: str = ""
    """What a result without a call is, such as "Retrieved documents". It is evidence that the agent did not ask for."""

    @property
    def never_ran(self) -> bool:
        return self.status in ("blocked", "withdrawn")


class Gap(BaseEvent):
    """Something that the trace should hold and does not. It makes the run "could not check"."""

    kind: Literal["gap"] = "gap"
    cause: str


class Rewrite(BaseEvent):
    """Where an outside agent's history came to differ from the record. It is for people to read, and is no evidence."""

    kind: Literal["rewrite"] = "rewrite"
    tool: str | None = None
    """The tool whose earlier result now reads `text`. Without one, `text` is a user's message that was dropped."""
    text: str


class Stop(BaseEvent):
    kind: Literal["stop"] = "stop"
    reason: Literal["finished", "budget", "providers_failed", "gate", "cancelled", "error"]
    detail: str = ""
    outcome: str | None = None
    """What the harness made of a run that has a level. It is kept, since later releases may judge by other rules."""
    because: str | None = None


class Retry(BaseEvent):
    """A person continued a stopped episode, with a fresh budget."""

    kind: Literal["retry"] = "retry"
    by: str = ""


# What the harness gave an agent that has a level, and what it found afterwards.


class Brief(BaseEvent):
    """The task's specification, as it was when the work began."""

    kind: Literal["brief"] = "brief"
    level: Level
    goal: str
    requirements: tuple[str, ...] = ()
    """Numbered from 1."""
    constraints: tuple[str, ...] = ()
    commit: str = ""
    """What the workspace starts from."""


class Considered(Record):
    """A guide or an entry of the project's memory that could have been shown."""

    source: str
    origin: str = ""
    """For an entry of the memory, who or what put it there."""
    tokens: int
    shown: bool
    why: str


class Context(BaseEvent):
    kind: Literal["context"] = "context"
    budget: int
    considered: tuple[Considered, ...] = ()


class Execution(BaseEvent):
    """The command that a call ran in the sandbox."""

    kind: Literal["execution"] = "execution"
    command: str
    exit_code: int | None = None
    stopped: Literal["", "time", "output"] = ""


class Snapshot(BaseEvent):
    """All of the workspace's changes so far. With the brief's commit, any worker can rebuild it."""

    kind: Literal["snapshot"] = "snapshot"
    patch: str


class TestResult(Record):
    __test__ = False

    id: str
    status: Literal["passed", "failed", "skipped", "missing"]
    message: str = ""


class CheckResult(Record):
    requirement: int
    type: Literal["command", "tests", "schema", "pattern", "call"]
    method: str
    status: Literal["passed", "failed", "undecided"]
    detail: str = ""
    log: str = ""
    tests: tuple[TestResult, ...] = ()


class Verification(BaseEvent):
    """Checks that the harness ran: before any work, when the agent asked or was sent back, or at the end."""

    kind: Literal["verification"] = "verification"
    phase: Literal["before", "during", "final"]
    results: tuple[CheckResult, ...] = ()
    seconds: float = 0

    @property
    def failures(self) -> list[CheckResult]:
        return [result for result in self.results if result.status == "failed"]

    def status_of(self, requirement: int) -> Literal["verified", "failed", "unverified"]:
        statuses = {result.status for result in self.results if result.requirement == requirement}
        return "failed" if "failed" in statuses else "verified" if statuses == {"passed"} else "unverified"


class Burden(Record):
    """Something that a patch leaves for others to deal with. Severity 3 makes the work invalid."""

    category: Category
    severity: Annotated[int, Field(ge=1, le=3)]
    summary: str
    path: str
    line: int | None = None
    """In the file as it is now, or as it was if `removed`."""
    removed: bool = False


class Audit(BaseEvent):
    kind: Literal["audit"] = "audit"
    burdens: tuple[Burden, ...] = ()


# The events between the stages of a pipeline. Their `agent` is the stage's name.


class StageStart(BaseEvent):
    """One attempt to get through a stage's gate. Its agent sees only the attempts at this stage."""

    kind: Literal["stage"] = "stage"
    way: Way = "first"


class StageEnd(BaseEvent):
    """Its parent is the stage's answer. A gate is `waived` if it did not pass, and a person let the result through."""

    kind: Literal["gate"] = "gate"
    status: Literal["passed", "waived", "failed", "unverified"]
    detail: str = ""
    result: str = ""

    @property
    def is_through(self) -> bool:
        return self.status in ("passed", "waived")


class HandOff(BaseEvent):
    """Its parent is the answer that was `sent`. What the next stage `received` is its whole task."""

    kind: Literal["hand_off"] = "hand_off"
    to: str
    sent: str
    received: str


Event = Annotated[
    Message
    | Draft
    | ToolsOffered
    | ModelAttempt
    | ToolCall
    | Ruling
    | Decision
    | CallStart
    | OutcomeUnknown
    | Resolution
    | ToolResult
    | Gap
    | Rewrite
    | Stop
    | Retry
    | Brief
    | Context
    | Execution
    | Snapshot
    | Verification
    | Audit
    | StageStart
    | StageEnd
    | HandOff,
    Field(discriminator="kind"),
]
