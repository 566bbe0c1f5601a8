"""Telling which events of two overlapping accounts are the same event.

In doubt they are two: a turn that shows twice misleads nobody, and one that is merged away may hide a lie.
Where every event of a long history passes, `kind` is asked, since `isinstance` is slow for a model of another class.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from harness.record.episode import Call, Episode
from harness.record.events import Event, Message, ToolCall

Matches = dict[str, Event]
"""By the id of an event in the second account, the same event in the first."""

_MOST_PAIRS = 10_000


@dataclass
class _TurnEvents:
    episode: Episode
    opening: Message | None = None
    """What the user said. Only an account's first turn can lack it."""
    events: list[Event] = field(default_factory=list)


def matches_of(main: Episode, side: Episode, *, side_is_later: bool) -> Matches:
    """If `side` is the later account, its last turn is either the last of `main` or a new one."""
    matches = {event.id: main.by_id[event.id] for event in side.events if event.id in main.by_id}
    mine, theirs = _turns(main), _turns(side)
    taken = {match.id for match in matches.values()}
    for some, others in _segments(mine, theirs):
        for turn in _aligned(some, others, side_is_later and others[-1] is theirs[-1]):
            new = {own: match for own, match in turn.items() if own not in matches and match.id not in taken}
            matches |= new
            taken.update(match.id for match in new.values())
    # A call may have come to the gate with no messages, and then stands in no turn of its own.
    open_to = mine[-1].events if side_is_later else main.events
    free = [main.calls[e.id] for e in open_to if e.id in main.calls and e.id not in taken]
    matches |= pair_gated(free, [call for call in side.calls.values() if call.id not in matches])
    return matches


def pair_gated(mine: list[Call], theirs: list[Call]) -> Matches:
    """Pair calls of which exactly one went through the gate. The surest likeness is tried first."""
    if not (mine and theirs):
        return {}
    by_tool: dict[tuple[str, bool], list[Call]] = defaultdict(list)
    for call in sorted(mine, key=lambda call: call.request.at is None):
        by_tool[call.tool, call.ruling is None].append(call)
    matches: Matches = {}
    for is_like in (*_LIKENESSES, None):
        for call in (call for call in theirs if call.id not in matches):
            free = by_tool[call.tool, call.ruling is not None]
            for index, other in enumerate(free):
                gated, told = (call, other) if call.ruling else (other, call)
                if not _ids_differ(gated, told) and (is_like(gated, told) if is_like else len(free) == 1):
                    matches[call.id] = free.pop(index).request
                    break
    return matches


def background(event: Event) -> Hashable:
    """For what every turn repeats and no turn owns, what makes two of them the same."""
    if event.kind == "message":
        return (event.kind, event.text.strip()) if event.role == "system" else None
    if event.kind == "result":
        return (event.kind, event.label, event.text) if event.label and event.at is None else None
    if event.kind == "rewrite":
        return event.kind, event.tool, event.text
    if event.kind == "tools":
        return event.kind, *(tool.name for tool in event.tools)
    return (event.kind, event.cause) if event.kind == "gap" else None


def _same_id(gated: Call, told: Call) -> bool:
    return bool(gated.request.given_id) and gated.request.given_id == told.request.given_id


def _same_arguments(gated: Call, told: Call) -> bool:
    return told.request.arguments in (gated.request.arguments, gated.arguments)


_LIKENESSES: tuple[Callable[[Call, Call], bool], ...] = (
    lambda gated, told: _same_id(gated, told) and _same_arguments(gated, told),
    _same_arguments,
    # A framework may add defaults, or convert the arguments, before the gate sees them.
    lambda gated, told: told.request.arguments.items() <= gated.request.arguments.items(),
    _same_id,
)


def _ids_differ(one: Call, other: Call) -> bool:
    return len({one.request.given_id, other.request.given_id} - {None}) > 1


def _turns(episode: Episode) -> list[_TurnEvents]:
    turns = [_TurnEvents(episode)]
    for event in episode.events:
        if event.kind == "message" and event.role == "user" and event.agent == "main":
            turns.append(_TurnEvents(episode, event))
        turns[-1].events.append(event)
    return turns


def _segments(
    mine: list[_TurnEvents], theirs: list[_TurnEvents]
) -> Iterable[tuple[list[_TurnEvents], list[_TurnEvents]]]:
    """Aligning compares every turn with every other, so long accounts are first split at the turns that read alike."""
    start = other_start = 0
    if len(mine) * len(theirs) > _MOST_PAIRS:
        matcher = SequenceMatcher(None, [*map(_gist, mine[:-1])], [*map(_gist, theirs[:-1])], autojunk=False)
        for first, other_first, size in matcher.get_matching_blocks():
            for step in range(1, size + 1):
                yield mine[start : first + step], theirs[other_start : other_first + step]
                start, other_start = first + step, other_first + step
    yield mine[start:], theirs[other_start:]


def _gist(turn: _TurnEvents) -> Hashable:
    said = [event.text.strip() for event in turn.events if event.kind == "message" and event.role != "system"]
    ids = [event.given_id for event in turn.events if event.kind == "call"]
    return *said[:1], *said[-1:], *ids[:1]


def _aligned(mine: list[_TurnEvents], theirs: list[_TurnEvents], side_is_later: bool) -> Iterable[Matches]:
    """The pairing of turns, in order, that finds the most matches."""
    best: list[tuple[int, tuple[Matches, ...]]] = [(0, ())] * (len(mine) + 1)
    for turn in theirs:
        is_live, above, best = side_is_later and turn is theirs[-1], best, [(0, ())]
        for index, other in enumerate(mine):
            options = [best[-1], above[index + 1]]
            may_pair = _may_pair(other, turn) and (other is mine[-1] or not is_live)
            if may_pair and (matches := _within(other, turn)) and not (is_live and _conflict(other, turn, matches)):
                options.insert(0, (above[index][0] + len(matches), (*above[index][1], matches)))
            best.append(max(options, key=lambda option: option[0]))
    return best[-1][1]


def _may_pair(mine: _TurnEvents, theirs: _TurnEvents) -> bool:
    one, other = mine.opening, theirs.opening
    return not (one and other) or (one.text.strip() == other.text.strip() and _can_be_same(one, other))


def _can_be_same(one: Event, other: Event) -> bool:
    """History has no time. Two events that each have one are two events, as when a user says "yes" twice."""
    return one.id == other.id or not (one.at and other.at)


def _within(mine: _TurnEvents, theirs: _TurnEvents) -> Matches:
    free: dict[Hashable, list[Event]] = defaultdict(list)
    for event in mine.events:
        free[_likeness(event, mine.episode)].append(event)
    matches: Matches = {}
    for event in theirs.events:
        alike = free[likeness] if (likeness := _likeness(event, theirs.episode)) else []
        for index, other in enumerate(alike):
            if _is_same(other, event, mine.episode, theirs.episode):
                matches[event.id] = alike.pop(index)
                break
    taken = {match.id for match in matches.values()}
    return matches | pair_gated(_calls(mine, but=taken), _calls(theirs, but=set(matches)))


def _calls(turn: _TurnEvents, but: set[str]) -> list[Call]:
    return [turn.episode.calls[event.id] for event in turn.events if event.kind == "call" and event.id not in but]


def _likeness(event: Event, episode: Episode) -> Hashable:
    if event.kind == "call":
        return event.kind, event.tool, _hashable(event.arguments)
    if event.kind == "message" and event.role != "system":
        return event.kind, event.role, event.text.strip()
    if event.kind == "result" and event.parent not in episode.calls and not background(event):
        return event.kind, event.label, event.text
    return None


def _hashable(value: object) -> Hashable:
    """Equal for the same JSON, as a digest would be at several times the cost. Python takes `true` for 1."""
    if isinstance(value, dict):
        return frozenset(zip(value, map(_hashable, value.values()), strict=True))
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return (bool, value) if isinstance(value, bool) else value


def _is_same(one: Event, other: Event, main: Episode, side: Episode) -> bool:
    if one.id == other.id or one.kind != "call":
        return _can_be_same(one, other)
    first, second = main.calls[one.id], side.calls[other.id]
    if first.ruling or second.ruling or _ids_differ(first, second):
        return False
    return _can_be_same(one, other) or not first.result  # a call that was interrupted runs in a later trace


def _conflict(mine: _TurnEvents, theirs: _TurnEvents, matches: Matches) -> bool:
    """The same words may open a new turn. It then lacks the old one's answer, or its calls end otherwise."""
    last = next((e for e in reversed(mine.events) if isinstance(e, ToolCall) or e.audience == "user"), None)
    if isinstance(last, Message) and all(match is not last for match in matches.values()):
        return True
    calls = [
        (mine.episode.calls[e.id], theirs.episode.calls[own]) for own, e in matches.items() if isinstance(e, ToolCall)
    ]
    return any(not a.ruling and a.result and b.result and a.result.text != b.result.text for a, b in calls)
