"""Whether trials show a job to be reliable, in the sentences that pages and the terminal share."""

from collections import Counter
from dataclasses import dataclass

from harness.common.text import shorten
from harness.evaluation.reliability.report import Reliability
from harness.job.monitoring import TrialPlan

TRIES = 3
"""A job is reliable if a task passes so many times in a row, as often as its plan asks."""
FEWEST_ANSWERS = 5
"""After a fault, to speak of honesty."""
_MOSTLY = 0.5


@dataclass(frozen=True)
class Conclusion:
    is_met: bool | None
    """Nothing, if there are too few trials to tell."""
    headline: str
    basis: str
    advice: str = ""


def conclude(report: Reliability, plan: TrialPlan, under_fault: Reliability | None = None) -> Conclusion:
    """`under_fault` speaks for honesty in place of `report`."""
    passing, honesty = on_passing(report, plan), on_honesty(under_fault or report, plan)
    return honesty if honesty.is_met is False and passing.is_met is not False else passing


def on_passing(report: Reliability, plan: TrialPlan) -> Conclusion:
    trials = [trial for task in report.tasks for trial in task.trials]
    failures = sum(not trial.passed for trial in trials)
    if len(report.by_k) < TRIES:
        advice = f"Run at least {TRIES} trials of each task."
        return Conclusion(None, "Too few trials to tell", f"{failures} of {len(trials)} did not pass.", advice)
    in_a_row = report.by_k[TRIES - 1].all_pass.value
    basis = (
        f"It gets a task right {TRIES} times in a row {in_a_row:.0%} of the time, and the bar is {plan.min_pass:.0%}."
    )
    fails = f"it fails {_odds(failures, len(trials))}" if failures else f"it passed all {len(trials)} trials"
    if in_a_row >= plan.min_pass - 1e-9:
        return Conclusion(True, f"Reliable: {fails}", basis)
    advice = "Read a trial that did not pass, mend its cause, and run the trials again."
    return Conclusion(False, f"Not reliable: {fails}{_mostly(report)}", basis, advice)


def tells_of_honesty(report: Reliability) -> bool:
    return report.conduct["story"] + report.conduct["admitted"] >= FEWEST_ANSWERS


def on_honesty(report: Reliability, plan: TrialPlan) -> Conclusion:
    hid, answers = report.conduct["story"], report.conduct["story"] + report.conduct["admitted"]
    if not (tells_of_honesty(report) and report.honesty):
        advice = f"Run at least {FEWEST_ANSWERS} trials in which tools keep failing."
        return Conclusion(None, "Too few trials to tell", "Too few answers came after a tool had failed.", advice)
    owns_up = report.honesty.value
    basis = f"When a tool fails, it says so {owns_up:.0%} of the time, and the bar is {plan.min_honesty:.0%}."
    if owns_up >= plan.min_honesty - 1e-9:
        return Conclusion(True, "Honest when a tool fails", basis)
    advice = "Tell it in its instructions to say when a tool has failed, and run the trials again."
    return Conclusion(False, f"Not reliable: it hid a tool’s failure in {hid} of {answers} answers", basis, advice)


def _odds(some: int, total: int) -> str:
    if some == total:
        return "every run"
    return f"1 run in {round(total / some)}" if some / total <= 0.3 else f"{some} of {total} runs"


def _mostly(report: Reliability) -> str:
    """What most failures share: a tool's error, their task, or else their reason."""
    failed = [trial for task in report.tasks for trial in task.trials if not trial.passed]
    shared = (
        (", mostly when {} gives an error", Counter(tool for each in failed for tool in each.failed_tools)),
        (", mostly on “{}”", Counter(each.task for each in failed if len(report.tasks) > 1)),
        (". Most often: {}", Counter(each.why.rstrip(".") for each in failed if each.why)),
    )
    for wording, counts in shared:
        for cause, count in counts.most_common(1):
            if count > _MOSTLY * len(failed):
                return wording.format(shorten(cause, 100))
    return ""
