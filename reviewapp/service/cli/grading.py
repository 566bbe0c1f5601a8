"""`secondlook grade`. Files need no database, so Django is loaded only for a stored job."""

import json
import sys
from collections import Counter

import click

from harness.evaluation.grading import Grade
from harness.jobfile import load_job
from reviewapp.core.errors import Refusal
from reviewapp.service.cli import load
from reviewapp.service.cli.terminal import say
from reviewapp.service.cli.trace_files import PATHS, traces_in


@click.command()
@click.argument("paths", nargs=-1, type=PATHS)
@click.option("--job", metavar="NAME", help="Grade the latest stored runs of this job or agent, in place of files.")
@click.option("--json", "as_json", is_flag=True)
@click.option("--project", metavar="NAME", help="Needed only with --job, and if there are several.")
def grade(paths: tuple[str, ...], job: str | None, as_json: bool, project: str | None) -> None:
    """Give the harness level of a job file, or of traces and packages, and what to add next."""
    if bool(paths) == bool(job):
        raise Refusal("Give a job file, trace files or packages, or else --job NAME.")
    problems: Counter[str] = Counter()
    found: Grade = load("jobs").stored_grade(project, job) if job else _of_files(paths, problems)
    if as_json:
        click.echo(json.dumps(_as_data(found)))
    elif found.runs or found.job:
        _print(found)
    sys.exit(2 if problems else 0)


def _of_files(paths: tuple[str, ...], problems: Counter[str]) -> Grade:
    jobs = [path for path in paths if path.endswith((".yaml", ".yml"))]
    if jobs and len(paths) > 1:
        raise Refusal("A job file is graded on its own.")
    found = Grade(load_job(jobs[0]) if jobs else None)
    for trace, _ in (each for path in paths if not jobs for each in traces_in(path, problems)):
        found.add(trace.episode, trace.missing)
    return found


def _as_data(found: Grade) -> dict[str, object]:
    return {
        "level": found.level,
        "runs": found.runs,
        "responsibilities": {
            row.responsibility: {"met": row.is_met, "runs": row.runs, "interventions": row.interventions}
            for row in found.rows
        },
        "next": [row.responsibility for row in found.next_steps],
        "missing_harness_intervention_rate": found.intervention_rate,
        "autonomous_verified_success_rate": found.autonomous_rate,
    }


def _print(found: Grade) -> None:
    basis = f"{found.runs} run{'s' * (found.runs != 1)}" if found.runs else "the job file"
    say(f"Level {found.level}, with {len(found.met)} of 11 responsibilities, judging by {basis}.\n")
    for row in found.rows:
        share = f", in {row.runs} of {found.runs} runs" if row.runs else ""
        say(
            f"  {'✓' if row.is_met else '✗'} {row.responsibility.plain} ({row.responsibility.label.lower()}){share}",
            colour=None if row.is_met else "yellow",
        )
    if found.runs:
        helped = found.intervention_rate
        rate = "unknown, as none are recorded" if helped is None else f"{helped:.2f} a run, as people named them"
        say(f"\nMissing-harness interventions: {rate}.")
        rate = "unknown, as nothing was verified" if found.autonomous_rate is None else f"{found.autonomous_rate:.0%}"
        say(f"Autonomous verified success: {rate}.")
    for number, row in enumerate(found.next_steps, 1):
        cost = f" ({row.interventions} intervention{'s' * (row.interventions > 1)})" if row.interventions else ""
        say("\nAdd next:\n" * (number == 1) + f"  {number}. {row.responsibility.plain}{cost}. {row.remedy}")
