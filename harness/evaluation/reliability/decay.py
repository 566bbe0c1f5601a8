"""Whether runs fail more as they get longer: the rate is fitted as S0 * exp(alpha * rounds)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from harness.common.statistics import Interval
from harness.record.episode import Episode
from harness.record.events import Message

_FEWEST_FAILURES = 5


def rounds_in(episode: Episode) -> int:
    """A round begins whenever the agent is told something new: by the user, or by a tool."""
    return sum(said.begins_turn for said in episode.of_kind(Message)) + len(episode.calls)


@dataclass(frozen=True)
class Decay:
    alpha: Interval
    centre: float
    rate_at_centre: float

    @property
    def factor(self) -> Interval:
        """By which one more round multiplies the rate."""
        return Interval(*(math.exp(min(each, 50)) for each in (self.alpha.value, self.alpha.low, self.alpha.high)))

    def rate(self, rounds: float) -> float:
        return math.exp(min(0, math.log(self.rate_at_centre) + self.alpha.value * (rounds - self.centre)))


def fit(runs: Sequence[tuple[int, bool]]) -> Decay | None:
    """Poisson regression with a robust error (Zou, 2004), on each run's rounds and whether it failed.

    Nothing if the failures are few, or all at one end, where no finite rate fits.
    """
    failures = [rounds for rounds, failed in runs if failed]
    lengths = [rounds for rounds, _ in runs]
    if len(failures) < _FEWEST_FAILURES or not min(lengths) < (centre := fmean(failures)) < max(lengths):
        return None
    offsets = [rounds - centre for rounds in lengths]
    reach = 600 / max(map(abs, offsets))
    low, high = -reach, reach
    for _ in range(60):  # at the best fit, the expected failures have the same mean length as the real ones
        alpha = (low + high) / 2
        low, high = (alpha, high) if sum(x * math.exp(alpha * x) for x in offsets) < 0 else (low, alpha)
    scale = len(failures) / sum(math.exp(alpha * x) for x in offsets)
    rates = [scale * math.exp(alpha * x) for x in offsets]
    information = sum(rate * x * x for rate, x in zip(rates, offsets, strict=True))
    spread = sum(((failed - rate) * x) ** 2 for (_, failed), rate, x in zip(runs, rates, offsets, strict=True))
    error = 1.96 * math.sqrt(spread) / information
    return Decay(Interval(alpha, alpha - error, alpha + error), centre, scale)
