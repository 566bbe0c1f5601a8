"""A call comes to the gate."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from harness.common.text import shorten
from harness.formats.matching import background
from harness.formats.merge import merge_history, proposing
from harness.policy import gate
from harness.record.episode import Episode
from harness.record.events import Arguments, Event, Message, ToolCall, ToolSpec
from reviewapp.execution.runs import outside
from reviewapp.execution.runs.models import Run
from reviewapp.oversight.approvals import counting, current_rules, requests
from reviewapp.oversight.approvals.precedents import StoredPast
from reviewapp.oversight.gate import backlog, calls
from reviewapp.oversight.gate.bookmarks import Continuation, Excerpt
from reviewapp.oversight.gate.models import Ticket
from reviewapp.platform.accounts.models import Token


@dataclass(frozen=True)
class CallRequest:
    """What the agent sent, not redacted yet."""

    agent: str
    source: str
    tool: ToolSpec
    arguments: Arguments
    history: Episode
    conversation: str = ""
    trace_id: str = ""
    given_id: str = ""
    requested_by: str = ""
    excerpt: Excerpt | None = None
    """From a client that can leave out what the run holds. `history` is then read from these messages."""


class Proposal:
    """Reading the evidence takes time, so the ruling is made first, and `store` repeats it only if it may differ."""

    def __init__(self, token: Token, asked: CallRequest) -> None:
        self._token, self._asked, redact = token, asked, token.project.redact
        self._agent, self._conversation = redact(asked.agent), redact(asked.conversation)
        self._request = ToolCall(
            tool=asked.tool.name,
            arguments=redact(asked.arguments),
            given_id=redact(asked.given_id) or None,
            at=timezone.now(),
        )
        self._version = outside.version_for(token.project, self._agent)
        run = outside.blank(token.project, self._agent, asked.source, self._conversation, asked.trace_id)
        run.fingerprint = outside.fingerprint(self._agent, self._conversation, asked.trace_id)
        self._read(outside.find(run))
        self._rule()

    def _read(self, run: Run) -> None:
        self._run, asked, call_id = run, self._asked, self._request.id
        redact, history = run.redact.knowing(self._request.model_dump_json()), _as_evidence(asked.history)
        request = self._request.model_copy(update={"stale_requests": 0 if history else _stale_requests(run.episode)})
        if continuation := asked.excerpt and Continuation(run, asked.excerpt, history, redact):
            merged, notes = continuation.episode, continuation.notes
        else:
            merged, notes = merge_history(run.episode, Episode.model_construct(events=redact.events(history)))
        self._episode = episode = run.episode.becoming(_noting(proposing(merged, request).events, notes, request))
        self._bookmark = continuation and continuation.next_bookmark(episode)
        self._added = current_rules.at_proposal(run, episode.calls[call_id], episode, asked.tool)
        self._origins: list[dict[str, str]] | None = None

    def _rule(self) -> None:
        run, asked, episode = self._run, self._asked, self._episode
        call, policy = episode.calls[self._request.id], (*current_rules.of(self._version), *self._added)
        starters = [self._token.owner.username if self._token.owner else "", asked.requested_by or run.requested_by]
        self._past = StoredPast(run, call, episode, starters)
        self._ruling = gate.classify_outside(call, episode, policy, asked.tool, asked.arguments, self._past)
        if self._ruling.action == "ask" and self._origins is None:
            self._origins = requests.trace(episode, [call.id])[call.id]

    @transaction.atomic
    def store(self) -> Ticket:
        run, asked = outside.take(self._run), self._asked
        if has_moved := run.episode.events != self._run.episode.events:
            self._read(run)
        if has_moved or self._past.can_change:
            backlog.lock(self._token)  # before the ledger's, which the ruling may take
            self._run = run
            self._rule()
        run.version, run.requested_by = self._version, asked.requested_by or run.requested_by
        ticket = run.tickets.create(
            id=self._request.id,
            project=run.project,
            asker=self._token.name,
            agent=shorten(self._agent, 200),
            conversation=shorten(self._conversation, 200),
            trace_id=asked.trace_id,
            given_id=shorten(self._request.given_id or "", 200),
            tool=asked.tool.name,
            parameters=run.project.redact(asked.tool.parameters),
            digest=self._episode.calls[self._request.id].proposed_digest,
        )
        if self._ruling.action == "ask":
            backlog.require_room(self._token, run.name)
            request = requests.ApprovalRequest(asked.tool, asked.arguments, self._origins or [], self._token.owner)
            calls.record(ticket, self._ruling, request, self._episode)
            backlog.alert_if_full(self._token, run.name)  # a refusal would roll the alert back
        else:
            calls.record(ticket, self._ruling, after=self._episode)
        if self._bookmark:
            self._bookmark.run, self._bookmark.revision = run, run.revision
            self._bookmark.save()
        counting.begin(run, ticket.call, asked.tool, asked.arguments, current_rules.of(self._version))
        calls.move_on(ticket)
        return ticket


def _noting(events: tuple[Event, ...], notes: Sequence[Event], request: ToolCall) -> tuple[Event, ...]:
    """Those that are new stand just before the call, where its approver reads."""
    known = set(map(background, events)) if notes else set()
    if not (new := {key: note for note in notes if (key := background(note)) not in known}):
        return events
    place = events.index(request)
    return (*events[:place], *new.values(), *events[place:])


def _stale_requests(known: Episode) -> int:
    """The user may have spoken again unheard, unless the run ends with their words or with the model's call."""
    turn = known.last_turn
    if not turn or isinstance(turn[-1], ToolCall):
        return 0
    return sum(message.role == "user" for message in known.of_kind(Message))


def _as_evidence(history: Episode) -> list[Event]:
    """Earlier turns come with every call, and are not judged each time."""
    current = {event.id for event in history.last_turn}
    return [e if e.id in current else e.model_copy(update={"audience": "model"}) for e in history.events]
