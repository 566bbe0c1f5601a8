"""Whether a job's runs have changed, by a test that may be looked at after every run.

Each measure is a yes or no for each run. If nothing has changed, the chance of a yes is the share among all earlier
runs, those of the baseline included. The test bets that the odds have risen, and its winnings are the evidence. They
are a martingale on average over the unknown rate, so they pass 1/a with a chance of at most a (Ville's inequality).
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from harness.job.monitoring import Measure

HORIZON = 1_000
"""How many runs are looked at, of the baseline and since."""
_SHARES: dict[Measure, float] = {"failures": 0.5, "flags": 0.3, "cost": 0.1, "tools": 0.1}
"""Of the false alarms that are allowed."""
_RISES, _FALLS = (2.0, 4.0, 8.0, 24.0), (1 / 2, 1 / 4, 1 / 8, 1 / 24)
_DEARER = 1.5
_MOST_TOOLS, _ENOUGH_FOR_A_MEDIAN = 12, 10
_ENOUGH_EVIDENCE = 1e12


@dataclass(frozen=True)
class RunMeasures:
    """One run."""

    failed: bool
    flagged: bool
    cost: float = 0
    tools: frozenset[str] = field(default_factory=frozenset)


@dataclass(frozen=True)
class Signal:
    measure: Measure
    what: str
    """Completes "the share of runs that ..."."""
    before: Sequence[bool]
    since: Sequence[bool]
    evidence: Sequence[float]
    """After each run since the baseline."""
    needed: float

    @property
    def alarm_at(self) -> int | None:
        """After how many runs there was enough."""
        return next((count for count, each in enumerate(self.evidence, 1) if each >= self.needed), None)

    @property
    def is_suspect(self) -> bool:
        """The evidence, which grows by factors, is halfway to an alarm."""
        return bool(self.evidence) and self.evidence[-1] ** 2 >= self.needed

    @property
    def rates(self) -> tuple[float | None, float | None]:
        return fmean(self.before) if self.before else None, fmean(self.since) if self.since else None

    def __str__(self) -> str:
        """Without a baseline, the first half stands in for one."""
        since = self.since[: self.alarm_at]
        before, since = (self.before, since) if self.before else (since[: len(since) // 2], since[len(since) // 2 :])
        return f"{sum(since)} of {len(since)} runs {self.what}, against {sum(before)} of {len(before)} before"


def signals(
    before: Sequence[RunMeasures], since: Sequence[RunMeasures], false_alarms: float, *, whole: bool = True
) -> list[Signal]:
    """One for each measure. `whole` says that `since` begins where the change was made."""

    def signal(measure: Measure, what: str, yes: Iterable[bool], odds: Sequence[float] = _RISES) -> Signal:
        series = list(yes)
        old, new = series[: len(before)], series[len(before) :]
        return Signal(
            measure,
            what,
            old,
            new,
            evidence(old, new, odds, whole and bool(old)),
            1 / (false_alarms * _SHARES[measure]),
        )

    runs = [*before, *since]
    usual = median([each.cost for each in (before or since[:_ENOUGH_FOR_A_MEDIAN])] or [0])
    names = [name for name, _ in Counter(name for each in runs for name in sorted(each.tools)).most_common(_MOST_TOOLS)]
    uses = [signal("tools", f"used {name}", (name in each.tools for each in runs), _RISES + _FALLS) for name in names]
    return [
        signal("failures", "went wrong", (each.failed for each in runs)),
        signal("flags", "were flagged", (each.flagged for each in runs)),
        signal("cost", f"cost over {_DEARER:g} times the usual", (each.cost > usual * _DEARER > 0 for each in runs)),
        _together(uses) if uses else signal("tools", "used a tool", (False for _ in runs)),
    ]


def evidence(before: Sequence[bool], since: Sequence[bool], odds: Sequence[float], at_start: bool) -> list[float]:
    """Half the stake is on a change at the start, and the rest is spread over the later runs at which one may come."""
    first = 0.5 if at_start else 0
    each_run, yeses, total = (1 - first) / HORIZON, sum(before), len(before)
    purses, found = [first] * len(odds), []
    for count, yes in enumerate(since, 1):
        chance = (yeses + 0.5) / (total + 1)
        purses = [
            min((purse + each_run) * (ratio if yes else 1) / (1 - chance + ratio * chance), _ENOUGH_EVIDENCE)
            for purse, ratio in zip(purses, odds, strict=True)
        ]
        found.append(sum(purses) / len(purses) + each_run * max(HORIZON - count, 0))
        yeses, total = yeses + yes, total + 1
    return found


def _together(uses: list[Signal]) -> Signal:
    """A mean of such evidence is evidence too. The tool that has moved most speaks for all."""
    lead = max(uses, key=lambda each: max(each.evidence, default=0))
    mean = [fmean(step) for step in zip(*(each.evidence for each in uses), strict=True)]
    return Signal(lead.measure, lead.what, lead.before, lead.since, mean, lead.needed)
