"""Charts that the server draws. Each is a value that names its template: `{% include chart.template %}`.

Words and numbers are HTML, so they wrap, scale and are read aloud. Only the marks are SVG, measured in per cent of
their box, because the content security policy allows no style attribute.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from harness.statistics import Interval

_MOST_TICKS = 5
_DIGITS_ACROSS_A_PHONE = 42


@dataclass(frozen=True)
class Point:
    label: str
    value: int
    url: str = ""
    muted: bool = False
    """For a remainder, such as "not given"."""


@dataclass(frozen=True)
class _Counts:
    points: Sequence[Point]

    def __bool__(self) -> bool:
        return self.total > 0

    @property
    def total(self) -> int:
        return sum(point.value for point in self.points)

    @property
    def sizes(self) -> list[tuple[Point, float]]:
        """From zero, with the greatest at full size. The least that is not zero can still be seen."""
        peak = max((point.value for point in self.points), default=0)
        return [(point, point.value and max(point.value / peak, 0.01)) for point in self.points]


@dataclass(frozen=True)
class Bars(_Counts):
    """Counts by category, each with its share of the total."""

    template: ClassVar = "insights/charts/bars.html"

    @property
    def rows(self) -> list[tuple[Point, str, str]]:
        return [(point, _length(size), percent(point.value / self.total)) for point, size in self.sizes]


@dataclass(frozen=True)
class Columns(_Counts):
    """Counts over time."""

    template: ClassVar = "insights/charts/columns.html"

    @property
    def dense(self) -> bool:
        """Whether the numbers would run into each other on a narrow screen."""
        return len(self.points) * len(str(max(point.value for point in self.points))) > _DIGITS_ACROSS_A_PHONE

    @property
    def columns(self) -> Iterator[tuple[Point, str, str, bool]]:
        """Each point, its top, its height, and whether the axis has room for its label. The last always has one."""
        step = math.ceil(len(self.points) / _MOST_TICKS)
        for index, (point, size) in enumerate(self.sizes, start=1):
            yield point, _length(1 - size), _length(size), (len(self.points) - index) % step == 0


@dataclass(frozen=True)
class Range:
    """A share with its interval, on a line from none to all. The page puts `value` and `limits` beside it."""

    interval: Interval
    template: ClassVar = "insights/charts/range.html"

    @property
    def value(self) -> str:
        return percent(self.interval.value)

    @property
    def limits(self) -> str:
        return f"{percent(self.interval.low)} to {percent(self.interval.high)}"

    @property
    def marks(self) -> dict[str, str]:
        return {name: _length(getattr(self.interval, name)) for name in ("low", "value", "high")}


def percent(share: float) -> str:
    """Rounding never turns a few into none, or most into all."""
    if 0.01 <= share <= 0.99 or share in (0, 1):
        return f"{share:.0%}"
    return f"{min(max(share, 0.001), 0.999):.1%}"


def _length(share: float) -> str:
    return f"{share:.1%}"
