"""The episodes of long runs that are at the gate, kept between requests.

Parsing one of 2,000 calls takes longer than all the rest of a call, which needs it several times. An entry is used
only if its last segment is still stored as it was, so a run that was erased, revised or rolled back is never served.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from harness.record.episode import Episode
from reviewapp.core.recent import Recent

if TYPE_CHECKING:
    from reviewapp.execution.runs.models import Run

WORTH_KEEPING = 200
"""In events."""
_BYTES_AN_EVENT = 1_500


class _Kept(NamedTuple):
    episode: Episode
    revision: int
    position: int
    """Of the last segment."""
    checksum: int
    characters: int
    """Of all its segments."""


def _bytes_of(kept: _Kept) -> int:
    return kept.characters + _BYTES_AN_EVENT * len(kept.episode.events)


_episodes = Recent(seconds=120, most_bytes=64 * 2**20, bytes_of=_bytes_of)


def covers(run: "Run") -> bool:
    return run.length >= WORTH_KEEPING and (run.status == run.Status.OPEN or _episodes.get(_key(run)) is not None)


def read(run: "Run", parse: Callable[[Iterable[str]], Episode]) -> Episode:
    """Only the segments after those that are kept are parsed."""
    segments = run.segments.filter(revision=run.revision, position__lt=run.length).order_by("position")
    stored, kept = segments.values_list("position", "events"), _episodes.get(_key(run))
    rows = list(stored.filter(position__gte=kept.position)) if kept and kept.revision == run.revision else []
    if kept and rows and (rows[0][0], hash(rows[0][1])) == (kept.position, kept.checksum):
        episode, characters, new = kept.episode, kept.characters, rows[1:]
    else:
        episode, characters, new = Episode(), 0, (rows := list(stored))
    if new:
        episode = episode.extended(*parse(text for _, text in new).events)
    if rows:
        keep(run, episode, *rows[-1], characters + sum(len(text) for _, text in new))
    return episode


def keep(run: "Run", episode: Episode, position: int, last_segment: str, characters: int) -> None:
    _episodes.keep(_key(run), _Kept(episode, run.revision, position, hash(last_segment), characters))


def outdate(run: "Run") -> None:
    """For whoever rewrites segments in place, and saves `fence`. Only outside runs are kept, and they have no lease."""
    if run.outside:
        run.fence += 1


def _key(run: "Run") -> tuple[object, ...]:
    """After a restore, an id may be that of another run."""
    return run.pk, run.created_at, run.fence
