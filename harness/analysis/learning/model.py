"""What was learnt of one agent, as plain data, and how it scores a run. This needs no numerical library."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Self

from harness.analysis.evidence.links import Link, Span
from harness.analysis.findings import FLAG_AT, LEARNT, CheckReport, Finding
from harness.analysis.learning.examples import Example
from harness.analysis.learning.features import (
    STEPS,
    VERSION,
    WORDINGS,
    WORDS,
    Place,
    describe,
    feature,
    features_of,
    parts_of,
)
from harness.common.memo import remembered
from harness.common.text import counted
from harness.record.episode import Episode
from harness.record.events import Record

FEWEST = 3
"""Unrelated runs of each verdict, without which nothing is fitted."""

SIGNIFICANT, SIGNIFICANT_AFTER_MANY_TRIES = 1.8, 2.3
"""Standard errors above chance. A worker fits after every verdict, which gives chance many tries at a first proof."""

Node = tuple[int, int, int, float]
"""A feature's key, the next node without it and with it, and the share of failures. A leaf has no next nodes: 0."""

_MOST_LINKS = 2
_ORDER = {kind: position for position, kind in enumerate(WORDINGS)}


@remembered(entries=20_000, characters=1_000_000)
def key_of(name: str) -> int:
    """A model holds only these, and so none of the words or values of the runs that it was fitted to."""
    return int.from_bytes(blake2b(name.encode(), digest_size=6).digest())


class Habits(Record):
    """What this agent usually does. A run has further features by departing from it."""

    steps: frozenset[int] = frozenset()
    """The keys of the pairs of calls that several runs made in a row."""
    preludes: dict[str, tuple[str, ...]] = {}
    """For a tool that changes something, the tools that usually run before it."""

    @cached_property
    def _expected(self) -> dict[str, list[tuple[str, str]]]:
        """For the feature of each tool, that of each usual order with that of its absence."""
        return {
            feature("tool", tool): [(feature("after", tool, each), feature("without", tool, each)) for each in usual]
            for tool, usual in self.preludes.items()
        }

    def departures(self, names: Collection[str]) -> dict[str, str]:
        """Each with the feature that shows where."""
        used = ((tool, expected) for tool, expected in self._expected.items() if tool in names)
        found = {absence: tool for tool, expected in used for order, absence in expected if order not in names}
        rare = [name for name in names if name.startswith(STEPS) and key_of(name) not in self.steps]
        return found | {feature("rare"): min(rare)} if rare else found


class Predictor(Record):
    """The mean of a logistic regression and a forest of extra trees."""

    habits: Habits
    weights: dict[int, float]
    bias: float
    trees: tuple[tuple[Node, ...], ...]

    def chance(self, names: Collection[str]) -> float:
        """That a run with these features is a failure, if half of all runs were."""
        keys = set(map(key_of, (*names, *self.habits.departures(names))))
        sum_of_weights = self.bias + sum(self.weights.get(key, 0) for key in keys)
        votes = 0.0
        for tree in self.trees:
            key, without, having, share = tree[0]
            while having:
                key, without, having, share = tree[having if key in keys else without]
            votes += share
        return (1 / (1 + math.exp(-max(sum_of_weights, -50))) + votes / len(self.trees)) / 2


class Pattern(Record):
    """A feature that failures have far more often than fine runs."""

    key: int
    failures: int
    runs: int
    strength: float
    example: int
    """The id of a failure that has it, whose features give its wording."""

    def told(self, name: str) -> str:
        """A tool's name keeps its case."""
        text = describe(name)
        text = text[0].upper() + text[1:] if text.startswith("the ") else text
        return f"{text}: {self.failures} of {self.runs} such runs were failures"


class Measure(Record):
    """How it did on verdicts that it was not fitted to."""

    verdicts: int
    auroc: float
    recall: float
    false_alarms: float


class Learnt(Record):
    version: int = VERSION
    """Of the features."""
    failures: int = 0
    fine: int = 0
    predictor: Predictor | None = None
    is_proven: bool = False
    """It beat the detectors by more than chance would. Until then it changes nothing."""
    threshold: float = 1
    patterns: tuple[Pattern, ...] = ()
    """The strongest first."""
    curve: tuple[Measure, ...] = ()
    """With the detectors, for ever more verdicts. The last is for all of them."""
    detectors: Measure | None = None
    """The detectors alone, on the same verdicts."""

    @classmethod
    def counting(cls, examples: Sequence[Example]) -> Self:
        failures = sum(each.failed for each in examples)
        return cls(failures=failures, fine=len(examples) - failures)

    @property
    def conclusion(self) -> str:
        verdicts = counted(self.failures + self.fine, "verdict")
        if not (self.curve and self.detectors):
            return (
                f"Nothing is learnt yet from {verdicts}, {self.failures:,} of them on failures: that takes at least "
                f"{FEWEST} failures and {FEWEST} fine runs, of different tasks."
            )
        if not self.is_proven:
            return f"What {verdicts} have taught is no better than the detectors yet, so it changes nothing."
        own, alone = self.curve[-1], self.detectors
        return (
            f"After {verdicts}, {own.recall:.0%} of failures are flagged and {own.false_alarms:.0%} of fine runs. "
            f"The built-in checks alone flag {alone.recall:.0%} of failures and {alone.false_alarms:.0%} of fine runs."
        )

    @cached_property
    def _patterns(self) -> dict[int, Pattern]:
        return {pattern.key: pattern for pattern in self.patterns}

    def applied_to(self, report: CheckReport, episode: Episode) -> CheckReport:
        """It can add a flag and change the risk. It never takes a finding away."""
        if not (self.is_proven and self.predictor):
            return report
        places = features_of(episode, report)
        chance = self.predictor.chance(places)
        report = report.model_copy(update={"learnt": round(chance, 4)})
        if chance < self.threshold:
            return report
        places |= {name: places[shown] for name, shown in self.predictor.habits.departures(places).items()}
        finding = Finding(
            kind=LEARNT,
            summary=self.explain(places),
            score=round(FLAG_AT + 0.25 * (chance - self.threshold) / (1.001 - self.threshold), 3),
            failure_class="F",
            links=_links([name for name, _ in self.reasons(places)[:_MOST_LINKS]], places, episode),
        )
        return report.joined(CheckReport(findings=(finding,)))

    def with_departures(self, names: Collection[str]) -> list[str]:
        return [*names, *(self.predictor.habits.departures(set(names)) if self.predictor else ())]

    def reasons(self, names: Iterable[str]) -> list[tuple[str, Pattern]]:
        """The patterns among these features, the most telling first."""
        found = ((name, self._patterns[key]) for name in names if (key := key_of(name)) in self._patterns)
        return sorted(found, key=lambda each: (-round(each[1].strength, 1), _ORDER[parts_of(each[0])[0]], each[0]))

    def explain(self, names: Iterable[str]) -> str:
        """Why a run with these features is suspected. A finding is on the screen anyway, and a word says little."""
        reasons = sorted(self.reasons(names), key=lambda each: parts_of(each[0])[0] in ("finding", *WORDS))
        return reasons[0][1].told(reasons[0][0]) if reasons else "This run is like earlier failures in many small ways"


def _links(names: Iterable[str], places: Mapping[str, Place], episode: Episode) -> tuple[Link, ...]:
    """One for each claim and each piece of evidence. What shows in no call is laid at the last answer."""
    links: dict[Span, Link] = {}
    for name in names:
        claim, evidence = places[name].spans(episode)
        if claim and claim not in links and not any(evidence and evidence == each.evidence for each in links.values()):
            links[claim] = Link(
                kind="argument",
                status="unsupported",
                claim=claim,
                evidence=evidence,
                note=f"is doubted because {describe(name)}",
            )
    ends = (Span(event=answer.id, start=0, end=0) for answer in episode.answers[-1:])
    return tuple(links.values() or (Link(status="unsupported", claim=end) for end in ends))
