"""The episodes of long runs that are at the gate, kept between requests.

Parsing one of 2,000 calls takes longer than all the rest of a call, which needs it several times. An entry is used
only if its last segment is still stored as it was, so a run that was erased, revised or rolled back is never served.
"""

from typing import NamedTuple

from harness.record.episode import Episode
from reviewapp.core.recent import Recent

WORTH_KEEPING = 200
"""In events."""
_BYTES_AN_EVENT = 1_500


class Kept(NamedTuple):
    episode: Episode
    revision: int
    position: int
    """Of the last segment."""
    checksum: int
    characters: int
    """Of all its segments."""


def _bytes_of(kept: Kept) -> int:
    return kept.characters + _BYTES_AN_EVENT * len(kept.episode.events)


episodes = Recent(seconds=120, most_bytes=64 * 2**20, bytes_of=_bytes_of)
