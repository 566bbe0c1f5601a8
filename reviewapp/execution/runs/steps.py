"""An episode as the numbered steps that a person reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.safestring import SafeString

from harness.analysis.evidence.calls import AnalysedCall
from harness.analysis.evidence.json_text import Field, fields_in
from harness.analysis.evidence.links import Span, parse_json
from harness.analysis.evidence.results import read_result
from harness.common.text import as_text, shorten
from harness.policy.states import NextStep, next_step
from harness.record.episode import Call, Episode
from harness.record.events import (
    Audit,
    Decision,
    Event,
    HandOff,
    Message,
    ModelAttempt,
    Retry,
    Rewrite,
    StageEnd,
    StageStart,
    Stop,
    ToolCall,
    ToolResult,
    ToolsOffered,
    Verification,
)
from reviewapp.core import markdown
from reviewapp.execution.runs import fields
from reviewapp.execution.runs.fields import outline

STEPS_A_PAGE = 200
LONGEST_SHOWN = 4_000
"""Longer bodies are loaded on demand."""
_LONGEST_ARGUMENTS = 50_000

_STATES = {
    "proposed": "Not run yet",
    "asking": "Waiting for approval",
    "waiting": "Waiting for an answer",
    "running": "Running",
    "unknown": "Outcome unknown",
    "blocked": "Not run",
    "failed": "Error",
    "ok": "Answered",
    "empty": "Found nothing",
    "partial": "Only a part",
    "silent": "No result in the trace",
}


@dataclass
class Step:
    number: int
    event: Event
    call: Call | None = None
    attempt: ModelAttempt | None = None
    """The model request that produced this step."""

    @property
    def result(self) -> ToolResult | None:
        return self.call.result if self.call else self.event if isinstance(self.event, ToolResult) else None

    @cached_property
    def state(self) -> str:
        call, result = self.call, self.result
        if result and result.label:
            return ""
        if result:
            read = AnalysedCall(call).state if call else read_result(result).state
            return "blocked" if result.never_ran else "ok" if read in ("succeeded", "unknown") else read
        if call is None:
            return ""
        if call.start and call.tool == "ask_person":
            return "waiting"
        if call.unknown or call.start:
            return "unknown" if call.unknown else "running"
        if not call.ruling:
            return "silent"
        return "asking" if next_step(call) is NextStep.AWAIT_DECISION else "proposed"

    @property
    def speaker(self) -> str:
        event, is_user = self.event, isinstance(self.event, Message) and self.event.role == "user"
        if isinstance(event, Message) and event.by is not None:
            return f"Guidance from {event.by}" if event.by else "Second Look"
        if event.audience != "user" and event.agent != "main":
            return f"Internal request to “{event.agent}”" if is_user else f"Internal note from “{event.agent}”"
        if is_user or event.audience == "user":
            return "User" if is_user else "Agent"
        return "Agent’s note to itself" if self.attempt else "Agent, earlier"

    @property
    def state_label(self) -> str:
        return _STATES.get(self.state, "")

    @cached_property
    def full_text(self) -> str:
        """The message, or the result with any JSON laid out."""
        if isinstance(self.event, Message):
            return self.event.text
        text = self.result.text if self.result else ""
        parsed = parse_json(text) if len(text) <= LONGEST_SHOWN else None
        return text if parsed is None else outline(parsed)

    @property
    def text(self) -> str:
        return self.full_text[:LONGEST_SHOWN]

    @property
    def html(self) -> SafeString:
        """The text, with the places in it that a reviewer can point at: fields if it is JSON, or else offsets."""
        if isinstance(self.event, Message):
            text = self.event.text
            return markdown.render(text, placed=True, cut=LONGEST_SHOWN) if text else markdown.render("*(empty)*")
        source = self.result.text if self.result else ""
        if not source:
            return fields.wrapped("(empty)", [Field("/text", 0, len("(empty)"))])
        if (parsed := parse_json(source)) is None:
            return markdown.highlight(self.text, placed=True)
        is_raw = len(source) > LONGEST_SHOWN
        return fields.wrapped(self.text, fields_in(source) if is_raw else fields.in_outline(parsed, self.full_text))

    @property
    def part(self) -> str:
        """What a message can be to a mark: the "answer" that is wrong, or a "source" of evidence."""
        if not isinstance(self.event, Message):
            return ""
        return "source" if self.event.role != "assistant" else "answer" if self.event.audience == "user" else ""

    @property
    def brief(self) -> bool:
        """Short enough to show unfolded."""
        return len(self.full_text) <= 600 and self.full_text.count("\n") < 9

    @property
    def cut(self) -> bool:
        return len(self.full_text) > LONGEST_SHOWN

    @property
    def has_long_arguments(self) -> bool:
        """The one line of `_signature.html` leaves some of them out, if only their line breaks."""
        if self.call is None:
            return False
        arguments = self.call.arguments
        texts = [self.call.request.malformed or "", *map(as_text, arguments.values())]
        is_cut = any(shorten(text, 200) != text for text in texts) or any(len(name) > 60 for name in arguments)
        return is_cut or len(arguments) > 30

    @property
    def has_huge_arguments(self) -> bool:
        call = self.call
        return call is not None and len(call.request.malformed or as_text(call.arguments)) > _LONGEST_ARGUMENTS


def steps_of(episode: Episode) -> list[Step]:
    steps: list[Step] = []
    for event in filter(lambda event: _is_step(event, episode), episode.events):
        parent = episode.by_id.get(event.parent or "")
        attempt = parent if isinstance(parent, ModelAttempt) else None
        steps.append(Step(len(steps) + 1, event, episode.calls.get(event.id), attempt))
    return steps


def _is_step(event: Event, episode: Episode) -> bool:
    match event:
        case ModelAttempt(failure=failure):
            return failure is not None
        case ToolResult(parent=parent):
            return parent not in episode.calls
        case Stop(reason=reason):
            return reason != "finished"
        case Verification(parent=parent):
            return parent is None and bool(event.results)
    return isinstance(event, Message | ToolCall | Retry | Rewrite | StageStart | StageEnd | HandOff)


def frozen(episode: Episode) -> list[dict[str, Any]]:
    """The messages and calls as a page shows them, for a ledger row that must outlive the run."""
    rows: list[dict[str, Any]] = []
    for step in steps_of(episode):
        if step.call:
            result = _cut(step.result.text) if step.result else None
            arguments = _cut(as_text(step.call.arguments))
            rows.append({"tool": step.call.tool, "arguments": arguments, "state": step.state, "text": result})
        elif isinstance(step.event, Message):
            rows.append({"role": step.event.role, "text": _cut(step.event.text)})
    return rows


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]} [cut]"


class Origins:
    """Says where in an episode a span lies."""

    def __init__(self, episode: Episode) -> None:
        self.episode, self.steps = episode, steps_of(episode)
        self._by_event = {
            event.id: step
            for step in self.steps
            for event in (step.event, step.result, step.call.decision if step.call else None)
            if event
        }

    def step(self, span: Span) -> Step | None:
        return self._by_event.get(span.event)

    def of(self, span: Span) -> str:
        match self.episode.by_id[span.event]:
            case Message(role="user"):
                return "the user"
            case Message(role="system"):
                return "the instructions"
            case ToolResult(label=label) if label:
                return f"step {self._by_event[span.event].number} ({label})"
            case Verification():
                return "the check of its requirements"
            case Audit():
                return "the review of its code changes"
            case ToolsOffered():
                return "a tool’s description"
            case Decision(by=person):
                return person or "an approver"
        step = self.step(span)
        return f"step {step.number}" + (f" ({step.call.tool})" if step.call else "") if step else "the run"
