"""Running jobs."""

import sys
import threading
from itertools import takewhile
from pathlib import Path
from typing import Any

import click
from django.db import connection

from harness.analysis.outcome import outcome_of
from harness.common.text import as_text, shorten, suggest
from harness.evaluation.grading import Grade
from harness.evaluation.stress import STRESSES
from harness.jobfile import load_job
from harness.record.events import Message, ModelAttempt, StageEnd, StageStart, Stop, Verification
from reviewapp.core import links
from reviewapp.core.errors import Refusal
from reviewapp.core.files import replacing
from reviewapp.deliveries import sent_texts
from reviewapp.execution.jobs import versions
from reviewapp.execution.jobs.models import Version
from reviewapp.execution.runs import lifecycle
from reviewapp.execution.runs.models import Run
from reviewapp.execution.runs.steps import Step, steps_of
from reviewapp.oversight.review import checking
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.accounts.people import find_project
from reviewapp.quality.levels import grades, packages
from reviewapp.quality.trials import batches
from reviewapp.service.cli.database import in_project, prepare
from reviewapp.service.cli.reliability import minimum_option, print_report, status_of
from reviewapp.service.cli.terminal import say
from reviewapp.service.cli.trials import run_batch
from reviewapp.service.demo import seed
from reviewapp.service.engine import health
from reviewapp.service.engine.work import work_on

_NEEDS_PERSON = 3
_PHASES = {"before": "before any change", "during": "on the way", "final": "at the end"}


@click.command()
@click.argument("job")
@click.option("--input", "inputs", multiple=True, metavar="K=V", help="One of the job's inputs. Repeat it for more.")
@click.option(
    "--level", type=click.Choice(["H0", "H1", "H2", "H3"], case_sensitive=False), help="In place of the job's own."
)
@click.option(
    "--package",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the episode package there.",
)
@click.option("--requested-by", default="", metavar="NAME", help="Who asked, for rules with not_starter.")
@click.option("--trials", "k", type=click.IntRange(1, batches.MOST_K), metavar="K", help="Run each task K times.")
@click.option("--stress", multiple=True, type=click.Choice([*map(str, STRESSES), "all"]), help="K more, under this.")
@click.option("--cost-cap", type=click.FloatRange(0), metavar="DOLLARS", help="Start no more trials after this.")
@click.option(
    "--parallel", type=click.IntRange(1, 64), metavar="N", help=f"Trials at once.  [default: {batches.PARALLEL}]"
)
@click.option("--live", is_flag=True, help="In trials, really run the side effects that the rules allow.")
@minimum_option
@in_project
def run(
    project: Project,
    job: str,
    inputs: tuple[str, ...],
    level: str | None,
    folder: Path | None,
    requested_by: str,
    k: int | None,
    **trials: Any,
) -> None:
    """Run a job file, or demo:NAME, here.

    Steps go to standard error, and a released answer to standard output. Exits 0 if the run is clean, 1 if it failed
    or was flagged, and 3 if it waits for a person. After an approval, a worker carries on with it.

    With --trials, it prints a report on reliability. The tasks are those of the job file, or the one given by --input.
    It exits 1 if pass^K is below the job's trials.min_pass, or --min.
    """
    if k is None and any(value is not None and value is not False and value != () for value in trials.values()):
        raise Refusal("--stress, --cost-cap, --parallel, --live and --min go with --trials.")
    if k and folder:
        raise Refusal("--package is for one run, and does not go with --trials.")
    if malformed := [pair for pair in inputs if "=" not in pair]:
        raise Refusal(f"--input takes NAME=VALUE, and '{malformed[0]}' has no '='.")
    definition = seed.job_named(job.removeprefix("demo:")) if job.startswith("demo:") else load_job(job)
    version = versions.store(project, definition)
    if level:
        version = versions.store(project, definition.model_copy(update={"level": level}))
    given = dict(pair.split("=", 1) for pair in inputs)
    if k:
        sys.exit(_run_trials(version, given, k, **trials))
    started = lifecycle.create(version, given, requested_by=shorten(requested_by, 150))
    say(f"{started}: {links.public(started.get_absolute_url())}", err=True)
    status = _report(ended := _follow(started))
    if folder:
        _write_package(ended, folder)
    sys.exit(status)


def _run_trials(
    version: Version,
    inputs: dict[str, str],
    k: int,
    stress: tuple[str, ...],
    minimum: float | None,
    parallel: int | None,
    **order: Any,
) -> int:
    stresses = [
        each for each in STRESSES if each in stress or ("all" in stress and each.applies_to(version.definition))
    ]
    batch = run_batch(version, batches.Order(k, stresses, inputs, parallel=parallel or batches.PARALLEL, **order))
    print_report(batch.report, batch.conclusion)
    if minimum == 0:
        return 0
    if batch.stopped:
        say(f"pass^{k} is not known: the batch ended early.", err=True, colour="red")
        return 1
    return status_of(batch.report, batch.conclusion, version.definition.trials.min_pass, minimum, None)


def stored_grade(project: str | None, name: str) -> Grade:
    prepare()
    grade = grades.grade_of(found := find_project(project), name)
    if not (grade.job or grade.runs):
        raise Refusal(f"There is no job or agent '{name}'. {suggest(name, found.jobs.values_list('name', flat=True))}")
    return grade


def _write_package(run: Run, folder: Path) -> None:
    if run.active:
        say("There is no package until the run ends. Download it from the run's page then.", err=True)
        return
    package, path = packages.package_of(run), folder / packages.file_name(run)
    with replacing(path, make_folder=True) as file:
        file.write(package.data)
    say(f"Wrote {path}. Its head hash is {package.head}", err=True)


def _follow(run: Run) -> Run:
    """Do the work in a second thread, and print steps as they are stored. After Ctrl-C a worker takes the run over."""
    work = threading.Thread(target=_work, args=[run.pk], daemon=True)
    work.start()
    shown, done = 0, False
    while not done:
        work.join(0.2)
        done = not work.is_alive()
        run = run.project.runs.get(pk=run.pk)
        new = steps_of(run.episode)[shown:]
        for step in new if done else takewhile(lambda step: step.result or not step.call, new):
            _print(step)
            shown += 1
    return run


def _work(run_id: int) -> None:
    try:
        work_on(run_id)
        if not checking.check(run_id):
            checking.judge(run_id)
    finally:
        connection.close()


def _print(step: Step) -> None:
    """Never the answer, which may be held."""
    if step.call:
        say(f"  {step.call.tool} {shorten(as_text(step.call.arguments), 100)}", err=True)
        result = f": {shorten(step.result.text.removeprefix('Not run. '), 140)}" if step.result else ""
        say(f"    {step.state_label}{result}", err=True, colour=None if step.state == "ok" else "yellow")
    elif isinstance(step.event, ModelAttempt):
        say(f"  {step.event.provider} failed: {step.event.failure}", err=True, colour="yellow")
    elif isinstance(step.event, Stop):
        say(f"Stopped ({step.event.reason.replace('_', ' ')}). {step.event.detail}", err=True, colour="red")
    elif isinstance(step.event, Verification):
        passed, when = sum(each.status == "passed" for each in step.event.results), _PHASES[step.event.phase]
        say(f"  Checks {when}: {passed} of {len(step.event.results)} passed", err=True)
    elif isinstance(step.event, StageStart | StageEnd):
        said = step.event.way.replace("first", "begins") if isinstance(step.event, StageStart) else step.event.status
        say(f"{step.event.kind.capitalize()} {step.event.agent}: {said}", err=True)
    elif isinstance(step.event, Message) and step.event.begins_turn:
        say(f"  Task: {shorten(step.event.text, 140)}", err=True)


def _report(run: Run) -> int:
    if ending := outcome_of(run.episode):
        say(f"Outcome: {ending[0]}. {shorten(ending[1], 200)}", err=True)
    for finding in run.current_findings:
        say(
            f"{'Flagged' if finding.flags else 'Hint'}: {finding.summary}",
            err=True,
            colour="red" if finding.flags else None,
        )
    for cause in run.unchecked:
        say(f"Could not check: {cause}", err=True, colour="yellow")
    for question in (*run.approvals.waiting(), *run.questions.waiting(), *run.unknown_outcomes.filter(happened=None)):
        say(f"{question} needs a person: {links.public(question.get_absolute_url())}", err=True)
    if run.active:
        missing = "None is running: start `secondlook up`" if health.silent() else "It needs the job's keys too"
        say(f"A worker carries on from there. {missing}.", err=True)
    sent_texts.hand_out([run], "printed by `secondlook run`")
    output = getattr(run, "output", None)
    if output and output.deliverable is not None:
        say(output.for_its_reader(output.deliverable))
    elif output:
        say(f"The answer is held for review: {links.public(run.item.get_absolute_url())}", err=True)
    if not run.active and (run.status, run.check_status) != (Run.Status.FINISHED, Run.Check.CLEAN):
        return 1
    return 0 if output and output.deliverable is not None else _NEEDS_PERSON
