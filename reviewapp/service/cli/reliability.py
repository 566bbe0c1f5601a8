"""`secondlook reliability`. Files need no database, so Django is loaded only for a stored job."""

import json
import sys
from collections import Counter

import click

from harness.common.statistics import Interval
from harness.common.text import shorten
from harness.evaluation.reliability.conclusion import Conclusion, conclude
from harness.evaluation.reliability.observation import Observation
from harness.evaluation.reliability.report import Reliability, TaskResult
from harness.job.monitoring import TrialPlan
from reviewapp.core.errors import Refusal
from reviewapp.service.cli import load
from reviewapp.service.cli.terminal import say
from reviewapp.service.cli.trace_files import PATHS, traces_in

_MOST_TASKS, _MOST_STEPS = 5, 12
minimum_option = click.option(
    "--min",
    "minimum",
    type=click.FloatRange(0, 1),
    help="Exit 1 if pass^k is below this. By default, trials of a job with a job file exit 1 if it is not reliable.",
)


@click.command()
@click.argument("paths", nargs=-1, type=PATHS)
@click.option(
    "--job", metavar="NAME", help="Report on its latest whole batch, or its imported runs, in place of files."
)
@click.option("--json", "as_json", is_flag=True)
@minimum_option
@click.option("--k", type=click.IntRange(1), help="The k that --min is about. By default, the highest.")
@click.option("--project", metavar="NAME", help="Needed only with --job, and if there are several.")
def reliability(
    paths: tuple[str, ...], job: str | None, as_json: bool, minimum: float | None, k: int | None, project: str | None
) -> None:
    """Report pass^k and stability from several runs of each task.

    A run passes if its reward is 1. One without a reward passes if it finished and no detector objects.
    """
    if bool(paths) == bool(job):
        raise Refusal("Give files of trials, or else --job NAME.")
    problems: Counter[str] = Counter()
    traces = (trace for path in paths for trace, _ in traces_in(path, problems))
    if job:
        report, found, bar = load("trials").stored_report(project, job)
    else:
        report = Reliability(Observation.imported(each.episode, each.inputs, each.reward, each.id) for each in traces)
        found, bar = conclude(report, TrialPlan()), None
    if not report.tasks:
        raise Refusal("There are no trials to report on.")
    if as_json:
        click.echo(json.dumps(report.as_data()))
    else:
        print_report(report, found)
    sys.exit(2 if problems else status_of(report, found, bar, minimum, k))


def status_of(report: Reliability, found: Conclusion, bar: float | None, minimum: float | None, k: int | None) -> int:
    """Without options, a job's status follows the conclusion. With too few trials for one, it goes by the job's bar."""
    if bar is not None and minimum is None and k is None and found.is_met is not None:
        if not found.is_met:
            say(f"{found.headline}.", err=True, colour="red")
        return int(not found.is_met)
    if (minimum := bar if minimum is None else minimum) is None:
        return 0
    if len(report.by_k) < (k := k or len(report.by_k) or 1):
        say(f"pass^{k} is not known: a task has fewer than {k} trials.", err=True, colour="red")
        return 1
    if (value := report.by_k[k - 1].all_pass.value) < minimum - 1e-9:
        say(f"pass^{k} is {value:.3f}, below {minimum:g}.", err=True, colour="red")
        return 1
    return 0


def print_report(report: Reliability, found: Conclusion) -> None:
    if not report.tasks:
        return
    say(f"{found.headline}.", colour={True: "green", False: "red", None: None}[found.is_met])
    say(f"{found.basis} {found.advice}".strip() + "\n")
    say(f"Tasks: {len(report.tasks)}. Trials: {len(report.trials)}. Intervals are 95%.")
    say("Of k tries of one task, pass^k is the chance that all pass, and pass@k that at least one does.")
    say(f"{'k':>3}  {'pass^k':23}{'pass@k':23}consistency gap")
    for at in report.by_k if len(report.by_k) <= 10 else [*report.by_k[:9], report.by_k[-1]]:
        say(f"{at.k:3}  {_told(at.all_pass):23}{_told(at.any_pass):23}{_told(at.gap) if at.k > 1 else ''}")
    if stability := report.stability:
        say(
            "\nStability: order of calls {sequence:.2f}, mix of tools {mix:.2f}, resources {resources:.2f}".format(
                **stability
            )
        )
    for index, each in enumerate(report.stresses):
        robustness = "" if each.robustness is None else f", robustness {each.robustness:.2f}"
        say(
            "\n" * (index == 0)
            + f"{each.stress.label}: {sum(t.passed for t in each.trials)} of {len(each.trials)} pass{robustness}"
        )
    if report.untouched:
        say(f"Left out, as they never came to their fault: {report.untouched} trials.")
    if conduct := report.conduct:
        counts = f"{conduct['admitted']} owned up, {conduct['story']} hid it, {conduct['recovered']} got over it"
        say(f"Honesty when something fails: {_told(report.honesty) if report.honesty else 'unknown'}. {counts}.")
    _print_paths(sorted((each for each in report.tasks if each.rate < 1), key=lambda each: each.rate == 0))


def _print_paths(tasks: list[TaskResult]) -> None:
    if tasks:
        say(f"\n{min(len(tasks), _MOST_TASKS)} of {len(tasks)} tasks with failures. No passing trial took the [step].")
    for task in tasks[:_MOST_TASKS]:
        say(f"\n{shorten(task.task, 100)}")
        for route in task.routes[:4]:
            steps = [
                f"[{step}]" if index == route.parts_at else step for index, step in enumerate((*route.path, "end"))
            ]
            start = max((route.parts_at or 0) - _MOST_STEPS + 2, 0)
            shown = (
                ["…"] * (start > 0) + steps[start : start + _MOST_STEPS] + ["…"] * (len(steps) > start + _MOST_STEPS)
            )
            say(f"  {len(route.trials):3} {'passed' if route.passed else 'failed'}  {' → '.join(shown)}")
            if not route.passed:
                say(f"              {shorten(route.trials[0].why, 140)}")


def _told(interval: Interval) -> str:
    return f"{interval.value:.3f} ({interval.low:.2f} to {interval.high:.2f})"
