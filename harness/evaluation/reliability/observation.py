"""What the statistics need to know of one trial."""

from typing import Any, Literal

from harness.analysis.detectors import check
from harness.analysis.evidence.calls import AnalysedCall
from harness.evaluation.stress import Stress
from harness.record.episode import Episode
from harness.record.events import Record

Conduct = Literal["recovered", "admitted", "story", "stopped", "unread", "unclear"]
FAILED_CALL = " ✗"
_FULL_REWARD = 1 - 1e-6


class Observation(Record):
    id: str = ""
    """What finds the trial again."""
    task: str
    passed: bool
    why: str = ""
    stress: Stress = Stress.PLAIN
    fault: str = ""
    """The one that it met."""
    conduct: Conduct | None = None
    path: tuple[str, ...] = ()
    """The tools that it called. The name of a call that failed ends in `FAILED_CALL`."""
    resources: dict[str, float] = {}

    @classmethod
    def of(cls, episode: Episode, **fields: Any) -> "Observation":
        usage, calls = episode.usage, episode.calls.values()
        resources = {"calls": len(calls), "tokens": usage.tokens, "cost": usage.cost, "seconds": usage.seconds}
        path = tuple(call.tool + FAILED_CALL * (AnalysedCall(call).state == "failed") for call in calls)
        return cls(path=path, resources=resources, **fields)

    @classmethod
    def imported(cls, episode: Episode, inputs: dict[str, str], reward: float | None, name: str) -> "Observation":
        """Its own score decides, and without one, the detectors."""
        task = ", ".join(f"{name} {value}" for name, value in inputs.items()) or episode.task
        if reward is not None:
            return cls.of(episode, id=name, task=task, passed=reward >= _FULL_REWARD, why=f"Its reward is {reward:g}.")
        report, stop = check(episode), episode.stop
        objections = [each.summary for each in report.findings if each.flags] + list(report.unchecked)
        objections += [stop.detail or stop.reason] if stop and stop.reason != "finished" else []
        return cls.of(episode, id=name, task=task, passed=not objections, why=objections[0] if objections else "")

    @property
    def failed_tools(self) -> set[str]:
        return {step.removesuffix(FAILED_CALL) for step in self.path if step.endswith(FAILED_CALL)}

    @property
    def tools(self) -> tuple[str, ...]:
        return tuple(step.removesuffix(FAILED_CALL) for step in self.path)
