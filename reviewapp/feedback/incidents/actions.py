"""What a run did. Where nobody has said what is wrong with it, this is all that tells its failure from another."""

import re
from collections.abc import Iterable
from itertools import islice

from harness.analysis.evidence.calls import AnalysedCall
from harness.analysis.findings import CheckReport
from harness.analysis.learning.features import describe, features_of, parts_of
from harness.record.episode import Episode
from harness.record.events import Record

_MOST = 20
_NOBODYS_VALUES = ("true", "false", "null", "empty", "negative", "in the past", "in the future")
_NAMED_BY_A_VALUE = re.compile(r"\d{3}|@")


class Actions(Record):
    """It holds names of tools and fields but no values, because an incident outlives its runs."""

    changes: tuple[str, ...] = ()
    """The tools that change something or, if it called none of those, the ones that might."""
    others: tuple[str, ...] = ()
    """The other tools, up to its last change. What comes after that cannot have led to it."""
    circumstances: tuple[str, ...] = ()
    """Such as "pay_vendor ran while goods_received was false"."""

    @classmethod
    def of(cls, episode: Episode) -> "Actions | None":
        calls = [(call.tool, AnalysedCall(call).effect) for call in episode.calls.values()]
        if not calls:
            return None
        changing = "writes" if any(effect == "writes" for _, effect in calls) else "either"
        last = max((index for index, (_, effect) in enumerate(calls) if effect == changing), default=len(calls))
        effects = dict(calls[: last + 1])
        circumstances = filter(_holds_no_value, features_of(episode, CheckReport()))
        return cls(
            changes=_some(tool for tool in effects if effects[tool] == changing),
            others=_some(tool for tool in effects if effects[tool] != changing),
            circumstances=_some(map(describe, circumstances)),
        )

    def __str__(self) -> str:
        if self.changes:
            after = f" after {_listed(self.others)}" if self.others else ""
            return f"Went wrong with {_listed(self.changes)}{after}"
        return f"Answered after {_listed(self.others)}, and changed nothing"

    def are_like(self, other: "Actions") -> bool:
        """One more change does not make another failure, as long as most of the run is the same."""
        tools = overlap((*self.changes, *self.others), (*other.changes, *other.others))
        if not (self.changes or other.changes):
            return tools >= 0.8
        return self.changes == other.changes or min(overlap(self.changes, other.changes), tools) > 0.6


def overlap(one: Iterable[str], other: Iterable[str]) -> float:
    """Dice's coefficient: 1 for the same words, and 0 if they share none."""
    one, other = frozenset(one), frozenset(other)
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0


def _holds_no_value(name: str) -> bool:
    kind, *parts = parts_of(name)
    is_general = kind in ("against", "after") or (kind in ("field", "argument") and parts[-1] in _NOBODYS_VALUES)
    return is_general and not _NAMED_BY_A_VALUE.search(name)


def _some(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(islice(names, _MOST)))


def _listed(names: tuple[str, ...]) -> str:
    *first, last = (*names[:3], f"{len(names) - 3} more") if len(names) > 4 else names
    return f"{', '.join(first)} and {last}" if first else last
