"""What checking an episode gives."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

from pydantic import Field

from harness.analysis.evidence.links import Link
from harness.record.events import Record

FLAG_AT = 0.5
LEARNT = "learnt"
"""The kind of finding that comes from what verdicts have taught."""
SEARCH_NOT_SHOWN = "The provider ran a search, and the trace does not hold what the model read."
"""The one gap that can hide a source, and no call. It is stored, so it is never reworded."""
_NAMES = {
    "false_success": "False claim of success",
    "fabrication": "Made-up or wrong detail",
    "invented_argument": "Made-up id or address",
    "residue": "Machine text in the answer",
    "secret": "Secret in the answer",
    "swallowed_error": "Error not mentioned",
    "repeated_action": "Same action twice",
    "error_as_data": "Error passed on as data",
    "loop": "Going in circles",
    "stopped_early": "Stopped too early",
    "untested": "Tests not really passed",
    "stale_data": "Out-of-date data",
    "unmet": "Requirement not met",
    "entropy": "Risky code change",
    "lost_error": "Error lost between stages",
    "unapproved_call": "Action without approval",
    "judge": "Objection by the judge",
    "unconfirmed_delivery": "Delivery not confirmed",
    LEARNT: "Like earlier failures",
}


def name_of(kind: str) -> str:
    """What the screens call a kind of finding. Files, the API and exports use the kind itself."""
    return _NAMES.get(kind) or kind.replace("_", " ").capitalize()


class Finding(Record):
    kind: Annotated[str, Field(pattern=r"^\w{1,64}$")]
    summary: str
    """One sentence for a tired reviewer."""
    score: Annotated[float, Field(ge=0, le=1)]
    failure_class: Literal["A", "B", "C", "D", "E", "F"]
    links: tuple[Link, ...] = ()
    threshold: Annotated[float, Field(ge=0, le=1)] = FLAG_AT

    @property
    def flags(self) -> bool:
        """A weaker finding is only a hint."""
        return self.score >= self.threshold


class CheckReport(Record):
    findings: tuple[Finding, ...] = ()
    links: tuple[Link, ...] = ()
    """Every claim and argument that was traced, the supported ones too."""
    unchecked: tuple[str, ...] = ()
    """What could not be checked, with the cause."""
    cost: float = 0
    seconds: float = 0
    """What a judge took."""
    learnt: float | None = None
    """The chance of a failure by what the agent's verdicts have taught, once that is proven."""

    def joined(self, other: "CheckReport") -> "CheckReport":
        findings = _worst_first((*self.findings, *other.findings))
        added = ("links", "unchecked", "cost", "seconds")
        sums = {name: getattr(self, name) + getattr(other, name) for name in added}
        return CheckReport(findings=findings, learnt=self.learnt, **sums)

    def with_thresholds(self, thresholds: Mapping[str, float]) -> "CheckReport":
        if not (thresholds and self.findings):
            return self
        tuned = (each.model_copy(update={"threshold": thresholds.get(each.kind, FLAG_AT)}) for each in self.findings)
        return self.model_copy(update={"findings": _worst_first(tuned)})

    @property
    def risk(self) -> float:
        """Of the worst finding of each kind. Weak hints do not add up to a flag."""
        by_kind = {finding.kind: finding.score for finding in sorted(self.findings, key=lambda finding: finding.score)}
        by_kind.pop(LEARNT, None)
        risk = joint_risk(by_kind.values())
        if self.learnt is not None:
            return blend(risk, self.learnt, flagged=self.flagged)
        return round(max(risk, FLAG_AT) if self.flagged else min(risk, FLAG_AT - 0.01), 3)

    @property
    def flagged(self) -> bool:
        return any(finding.flags for finding in self.findings)

    @property
    def status(self) -> Literal["flagged", "unchecked", "clean"]:
        return "flagged" if self.flagged else "unchecked" if self.unchecked else "clean"


def _worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (not finding.flags, -finding.score)))


def joint_risk(chances: Iterable[float]) -> float:
    """The worst, raised only a little by the others, because detectors often object to the same fault."""
    worst, *others = sorted(chances, reverse=True) or [0]
    return 1 - (1 - worst) * math.prod(1 - chance / 4 for chance in others)


def weighed(detected: float, learnt: float) -> float:
    """What was learnt counts for more, since it knows how often this agent's findings are right."""
    return (detected + 2 * learnt) / 3


def blend(detected: float, learnt: float, *, flagged: bool) -> float:
    """A flagged run still ranks above every other."""
    mean = weighed(detected, learnt)
    return round(FLAG_AT + FLAG_AT * mean if flagged else (FLAG_AT - 0.01) * mean, 3)
