"""Making one episode out of accounts that overlap: the turns of a conversation, and what the gate saw of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce
from itertools import dropwhile
from typing import TYPE_CHECKING

from harness.analysis.evidence.results import read_result
from harness.common.text import shorten
from harness.formats.matching import Matches, background, matches_of, pair_gated
from harness.record.episode import Call, Episode
from harness.record.events import Event, Gap, Message, Rewrite, Ruling, ToolCall

if TYPE_CHECKING:  # harness.formats imports this module
    from harness.formats.trace import ParsedTrace

_NEVER = datetime.max.replace(tzinfo=UTC)


def join_turns(traces: Iterable["ParsedTrace"]) -> "ParsedTrace":
    """The traces of one conversation as one. The history that each turn repeats appears once."""
    turns = sorted(traces, key=beginning)
    if len(turns) == 1:
        return turns[0]
    return replace(turns[0], id=turns[0].conversation, episode=reduce(merge, (turn.episode for turn in turns)))


def beginning(trace: "ParsedTrace") -> tuple[datetime, str]:
    """What the turns of a conversation are ordered by."""
    return min(_times(trace.episode), default=_NEVER), trace.id


def merge(earlier: Episode, later: Episode) -> Episode:
    """`earlier`, with what only `later` knows."""
    return _Merger(earlier, later, matches_of(earlier, later, side_is_later=True), lambda event: True).episode()


def rebase(traced: Episode, stored: Episode) -> Episode:
    """Traces that were read again, with what the stored episode knows from the gate and the API."""
    if all(map(is_traced, stored.events)):
        return traced
    matches = matches_of(traced, stored, side_is_later=False)
    episode = _Merger(traced, stored, matches, lambda event: not is_traced(event)).episode()
    doubts = [
        gap
        for own, match in matches.items()
        if own in stored.calls
        for gap in _doubts(stored.calls[own], traced.calls[match.id])
    ]
    return Episode.model_construct(events=(*doubts, *episode.events))


def proposing(episode: Episode, request: ToolCall) -> Episode:
    """The episode with a call that has come to the gate, in place of the model's request for it if that is there."""
    waiting = [call for call in reversed(episode.calls.values()) if not (call.result or call.ruling)]
    asking = Call(request, Ruling(action="ask", rule="", side_effect=True))
    if match := pair_gated(waiting, [asking]).get(request.id):
        return Episode.model_construct(events=tuple(request if event is match else event for event in episode.events))
    return episode.extended(request)


def merge_history(known: Episode, told: Episode) -> tuple[Episode, list[Rewrite]]:
    """As `merge`, with where the agent's history has come to differ from the record, which stays as it was."""
    matches = matches_of(known, told, side_is_later=True)
    return _Merger(known, told, matches, lambda event: True).episode(), _rewrites(known, told, matches)


def _rewrites(known: Episode, told: Episode, matches: Matches) -> list[Rewrite]:
    """A history that only lacks its beginning has been shortened, and not rewritten."""
    matched = {match.id for match in matches.values() if not background(match)}
    said = {message.text.strip() for message in told.of_kind(Message)}
    notes = [
        Rewrite(text=event.text)
        for event in dropwhile(lambda event: event.id not in matched, known.events)
        if event.kind == "message" and event.begins_turn and not is_traced(event) and event.text.strip() not in said
    ]
    # Another result keeps the latest turn from being matched at all, so its calls go by their ids.
    latest = {(e.given_id, e.tool): e for e in known.last_turn if e.kind == "call" and e.id not in matched}
    for now in told.calls.values():
        given = now.request.given_id
        if match := matches.get(now.id) or (latest.get((given, now.tool)) if given else None):
            before = known.calls[match.id]
            is_comparable = not (before.ruling or is_traced(match))  # those have their result from elsewhere
            if is_comparable and now.result and before.result and now.result.text != before.result.text:
                notes.append(Rewrite(tool=now.tool, text=now.result.text))
    return notes


def is_traced(event: Event) -> bool:
    """Events that are read from spans have ids that start with "s". Those of the gate and the API are hexadecimal."""
    return event.id.startswith("s")


class _Merger:
    """Where both accounts tell of a call, the gate's stands. Events that `keep` rejects only place the others."""

    def __init__(self, main: Episode, side: Episode, matches: Matches, keep: Callable[[Event], bool]) -> None:
        self.main, self.side, self.matches, self.keep = main, side, matches, keep
        self.place = {event.id: index for index, event in enumerate(main.events)}
        self.better = {matches[e.id].id: e for e in side.events if e.id in matches and keep(e) and self._is_better(e)}

    def episode(self) -> Episode:
        added = self._added()
        events = added[-1]
        for index, event in enumerate(self.main.events):
            if not (event.parent in self.better and _tells_of_call(event, self.main)):
                events.append(self.better.get(event.id, event))
            events += added[index]
        renamed = {old: event.id for old, event in self.better.items()}
        renamed |= {own: match.id for own, match in self.matches.items() if match.id not in self.better}
        return Episode.model_construct(events=tuple(_with_parent(event, renamed) for event in events))

    def _added(self) -> dict[int, list[Event]]:
        """By the place in `main` that they follow."""
        added: dict[int, list[Event]] = defaultdict(list)
        known, slot = set(map(background, self.main.events)) - {None}, -1
        for event, next_place in zip(self.side.events, self._next_places(), strict=True):
            if event.id in self.matches:
                slot = slot if background(event) else max(slot, self.place[self.matches[event.id].id])
            elif not self.keep(event) or background(event) in known:
                continue
            elif _tells_of_call(event, self.side) and (match := self.matches.get(event.parent or "")):
                told = self.main.calls[match.id]
                if match.id in self.better or not (told.result or told.ruling):
                    slot = max(slot, self._end_of(told, event))
                    added[slot].append(event)
            else:
                slot = max(slot, next_place - 1)
                added[slot].append(event)
        return added

    def _end_of(self, told: Call, event: Event) -> int:
        """What the agent did not wait for goes by the clock. Otherwise two machines' clocks must not reorder it."""
        end, own = self.place[(told.result or told.request).id], self.side.calls[str(event.parent)]
        waited = told.result and own.result and own.result.text in told.result.text
        if waited or isinstance(event, Ruling) or not event.at:
            return end
        return max([end, *(self.place[each.id] for each in self.main.events[end:] if each.at and each.at < event.at)])

    def _next_places(self) -> list[int]:
        places = [len(self.main.events)]
        for event in reversed(self.side.events):
            anchors = event.id in self.matches and not background(event)
            places.append(self.place[self.matches[event.id].id] if anchors else places[-1])
        return places[:0:-1]

    def _is_better(self, event: Event) -> bool:
        match = self.matches[event.id]
        if event.kind == "call":
            return bool(self.side.calls[event.id].ruling and not self.main.calls[match.id].ruling)
        return event.audience == "user" and match.audience != "user" and match.at is None


def _doubts(gated: Call, traced: Call) -> Iterator[Gap]:
    """The gate stopped the call, and the trace shows a result that is neither its refusal nor a failure."""
    stopped = gated.ruling and gated.result and gated.result.status == "blocked"
    if stopped and (result := traced.result) and read_result(result, changes_state=True).state == "succeeded":
        text = result.text.casefold()
        if gated.id not in text and not any(word in text for word in ("not run", "approv", "denied", "pending")):
            cause = f"The gate stopped {gated.tool}, but the trace gives it a result: {shorten(result.text, 200)}"
            yield Gap(id=f"s{gated.id}", cause=cause)


def _tells_of_call(event: Event, episode: Episode) -> bool:
    return event.parent in episode.calls and event.kind in Call.__dataclass_fields__


def _with_parent(event: Event, renamed: dict[str, str]) -> Event:
    parent = renamed.get(event.parent or "", event.parent)
    return event if parent == event.parent else event.model_copy(update={"parent": parent})


def _times(episode: Episode) -> Iterator[datetime]:
    return (event.at for event in episode.events if event.at)
