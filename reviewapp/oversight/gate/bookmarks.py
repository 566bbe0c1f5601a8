"""Letting a client leave out the start of a conversation, which the run already holds.

A bookmark stands where each earlier message has its event in the run, so merging only what follows gives what merging
the whole would. Wherever that is in doubt, the client is asked for the whole.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from django.utils.crypto import salted_hmac

from harness.common.text import canonical
from harness.formats.matching import Matches, background, matches_of
from harness.formats.merge import merge_history
from harness.formats.transcript import Transcript
from harness.record.episode import Episode
from harness.record.events import Event, Message, ToolCall, ToolResult
from harness.record.redaction import Redactor
from reviewapp.core.errors import Refusal
from reviewapp.execution.runs.models import Run
from reviewapp.oversight.gate.models import Bookmark

LEAD_IN = ({"role": "user", "content": "."}, {"role": "assistant", "content": "."})
"""Read before the messages, in place of those left out. A bookmark always stands in a turn that has been answered."""


class NeedsTheWhole(Refusal):
    def __init__(self) -> None:
        super().__init__("The earlier messages are not known as they were named. Send all of them.")


@dataclass(frozen=True)
class Excerpt:
    """Which part of a conversation came with a call."""

    skipped: int
    messages: list[Any]
    digests: list[str]
    """Of the conversation before the first of these messages, and after each."""
    again: list[Episode]
    """The skipped messages that name a secret. We keep no secret, and must know it wherever it recurs."""


def bookmark_of(run: Run) -> Bookmark | None:
    return Bookmark.objects.filter(run=run, revision=run.revision).first() if run.pk else None


class Continuation:
    """The run's episode, with what an excerpt adds to it. Raises `NeedsTheWhole`."""

    def __init__(self, run: Run, excerpt: Excerpt, history: Sequence[Event], redact: Redactor) -> None:
        self._run, self._excerpt = run, excerpt
        self._from = start = self._bookmark() if excerpt.skipped else Bookmark()
        known, ends = run.episode, _ends(excerpt)
        if excerpt.skipped:
            opening = known.events[start.opening].model_copy(update={"id": history[0].id, "at": None, "parent": None})
            history = [opening, *(each.model_copy(update={"turn": each.turn + start.turn}) for each in history[2:])]
        again = [event for each in excerpt.again for event in each.events]
        self._ends, self._told = ends, _of(redact.events([*again, *history])[len(again) :])
        messages = enumerate((history[first:last] for first, last in pairwise(ends)), excerpt.skipped)
        earlier = zip(start.again, (each.events for each in excerpt.again), strict=True)
        self._naming = list(_naming_secrets(run.project.redact, [*earlier, *messages]))
        window = self._window(known)
        if excerpt.skipped and not self._goes_on_in(window, redact):
            raise NeedsTheWhole
        episode, self.notes = merge_history(window, self._told)
        merged, context = episode.events, len(start.context)
        if merged[:context] != window.events[:context]:
            raise NeedsTheWhole
        self.episode = known.becoming((*known.events[: start.position], *merged[context:]))

    def next_bookmark(self, episode: Episode) -> Bookmark | None:
        """For the episode as it will be stored. The caller gives it its run and revision."""
        start, excerpt = self._from, self._excerpt
        if episode.events[: start.position] != self._run.episode.events[: start.position]:
            return None
        window, told = self._window(episode), _told_again(self._told)
        positions = [*start.context, *range(start.position, len(episode.events))]
        place = {event.id: position for event, position in zip(window.events, positions, strict=True)}
        matches = matches_of(window, told, side_is_later=True)
        cut = max(self._cuts(told, matches, place), default=None)
        if cut is None:
            return None
        count, position, opening = cut
        before = [event for event in window.events if place[event.id] < position]
        matched = {match.id for match in matches.values()}
        loose = [event for event in before if place[event.id] > opening and event.id not in matched]
        if any(isinstance(event, Message) and event.role == "user" for event in loose):
            return None
        wanted = {episode.events[opening].id, *(event.id for event in loose if _may_yet_match(event, window))}
        return Bookmark(
            count=excerpt.skipped + count,
            seal=self._seal(excerpt.digests[count], episode),
            position=position,
            opening=opening,
            context=[place[e.id] for e in before if e.id in wanted or e.parent in wanted or background(e)],
            turn=told.events[self._ends[count] - 1].turn,
            naming=self._naming,
        )

    def _cuts(self, told: Episode, matches: Matches, place: dict[str, int]) -> Iterator[tuple[int, int, int]]:
        """After how many messages a bookmark could stand, its position, and that of its turn's opening."""
        places = [place[matches[event.id].id] if event.id in matches else None for event in told.events]
        end = max(place.values(), default=0) + 1
        next_places = [*accumulate((end if each is None else each for each in places[::-1]), min, initial=end)][::-1]
        position, opening, answered = self._from.position, self._from.opening, bool(self._excerpt.skipped)
        unanswered: set[str | None] = set()
        for count, (first, last) in enumerate(pairwise(self._ends[:-1]), 1):  # the last message may still grow
            for event, found in zip(told.events[first:last], places[first:last], strict=True):
                if event.parent in unanswered:
                    unanswered.remove(event.parent)
                elif found is not None:
                    position, answered = (
                        max(position, found + 1),
                        not (isinstance(event, Message) and event.begins_turn),
                    )
                    opening = opening if answered else found
                    unanswered |= {event.id} if isinstance(event, ToolCall) else set()
                if isinstance(event, ToolResult) and not event.parent:
                    return
                if found is None and not (event.parent or background(event)):
                    return
            if answered and opening >= 0 and not unanswered and next_places[last] >= position:
                yield count, position, opening

    def _bookmark(self) -> Bookmark:
        found, excerpt = bookmark_of(self._run), self._excerpt
        named = excerpt.skipped, self._seal(excerpt.digests[0], self._run.episode), len(excerpt.again)
        if found is None or (found.count, found.seal, len(found.again)) != named:
            raise NeedsTheWhole
        return found

    def _seal(self, digest: str, episode: Episode) -> str:
        """It also covers what redaction knows, since the skipped messages would read otherwise once that changes."""
        content = canonical([digest, sorted(episode.placeholders), self._run.project.secret_patterns])
        return salted_hmac("bookmark", content, algorithm="sha256").hexdigest()

    def _window(self, episode: Episode) -> Episode:
        events = episode.events
        return _of([*(events[position] for position in self._from.context), *events[self._from.position :]])

    def _goes_on_in(self, window: Episode, redact: Redactor) -> bool:
        """Whether the excerpt continues the bookmark's turn, and has no bearing on anything before it."""
        known, told = self._run.episode, self._told
        if self._naming != self._from.naming or not redact.known | told.placeholders <= known.placeholders:
            return False
        earlier = {call.request.given_id for call in known.calls.values() if call.id not in window.calls}
        if any(call.request.given_id is None or call.request.given_id in earlier for call in told.calls.values()):
            return False
        if any(result.parent is None for result in told.of_kind(ToolResult)):
            return False
        opening = matches_of(window, told, side_is_later=True).get(told.events[0].id)
        return opening is known.events[self._from.opening]


def _of(events: Sequence[Event]) -> Episode:
    return Episode.model_construct(events=tuple(events))


def _ends(excerpt: Excerpt) -> list[int]:
    """How many events there are before the first message, and after each."""
    transcript, ends = Transcript(), [1 if excerpt.skipped else 0]
    for message in excerpt.messages:
        transcript.read([{"role": "user", "content": message} if isinstance(message, str) else message])
        ends.append(ends[0] + len(transcript.events))
    return ends


def _naming_secrets(redact: Redactor, messages: list[tuple[int, Sequence[Event]]]) -> Iterator[int]:
    """The numbers of the messages that are the first to name a secret."""
    met: set[str] = set()
    for number, events in messages:
        (mindful := redact.remembering()).events(events)
        if not mindful.met <= met:
            met |= mindful.met
            yield number


def _told_again(told: Episode) -> Episode:
    """As the next call will tell it: with ids that the run does not have."""
    return _of([e.model_copy(update={"id": f"{e.id}+", "parent": e.parent and f"{e.parent}+"}) for e in told.events])


def _may_yet_match(event: Event, window: Episode) -> bool:
    """Not a gated call with an id, such as a sub-agent's: a message that has that id brings the whole."""
    if isinstance(event, ToolCall):
        return not (event.given_id and window.calls[event.id].ruling)
    return isinstance(event, Message)
