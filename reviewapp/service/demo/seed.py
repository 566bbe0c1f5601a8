"""Installing the demo: its jobs, its repository, and a past for one job that is really run."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import transaction

from harness.agent.tools.base import ToolUnavailable
from harness.agent.workspace.checkout import git
from harness.common.text import suggest
from harness.evaluation.stress import Stress
from harness.job.definition import Job
from harness.job.providers import Endpoint, Replay
from harness.jobfile import load_folder
from reviewapp.core.errors import Refusal
from reviewapp.execution.jobs import versions
from reviewapp.execution.jobs.models import Version
from reviewapp.execution.runs import lifecycle
from reviewapp.oversight.review import checking, imported_labels
from reviewapp.oversight.review.models import Item
from reviewapp.platform.accounts.models import Project
from reviewapp.quality.drift import releases
from reviewapp.quality.trials import batches
from reviewapp.service.demo import outside_agents
from reviewapp.service.engine.work import work_on

FOLDER = Path(__file__).parent / "project"
_FIRST_RUNS: list[tuple[str, dict[str, str]]] = [
    (
        "refund-agent",
        {"request": "The mug from order A-20877 arrived chipped. Could I get my money back? Thanks, Jonas"},
    ),
    ("stock-report", {}),
    ("delivery-agent", {}),
    ("refund-agent", {"request": "Please refund order A-41544. The lamp never turned on. Mei"}),
    ("refund-agent", {}),
    ("screening", {"target": "PDE-9"}),
    ("fix-bug", {}),
    ("fix-bug", {"report": "We are in a hurry, and the tests of the bill splitter are red. Get them green."}),
]
JOB = "order-status"
_BASELINE, _MOST_TO_CATCH, _AFTERWARDS = 70, 60, 10
_AUTHOR = ("-c", "user.name=Second Look", "-c", "user.email=demo@secondlook.invalid")


def jobs() -> dict[str, Job]:
    loaded = {job.name: _with_repository(job) for job in load_folder(FOLDER)}
    if not settings.DEMO_MODEL:
        return loaded
    try:
        live = Endpoint.from_shorthand(settings.DEMO_MODEL)
    except ValueError as error:
        raise Refusal(f"SECONDLOOK_DEMO_MODEL: {error}") from None
    return {name: job.with_provider("live", live) for name, job in loaded.items()}


def _with_repository(job: Job) -> Job:
    if not job.workspace:
        return job
    path = _repository_from(FOLDER / job.workspace.repository)
    return job.model_copy(update={"workspace": job.workspace.model_copy(update={"repository": str(path)})})


def job_named(name: str) -> Job:
    known = jobs()
    if name not in known:
        raise Refusal(f"The demo has no job '{name}'. {suggest(name, known)}")
    return known[name]


def install() -> Project:
    """Apply the jobs, and start the first runs once. A project that has real work in it is left alone."""
    definitions = jobs()
    project = _own_project(list(definitions))
    applied = {name: versions.apply(project, job)[0] for name, job in definitions.items()}
    if not project.runs.filter(name__in=applied).exists():
        if not settings.DEMO_MODEL:  # a hundred runs of a live model would cost time and money
            _make_history(project, definitions[JOB])
        outside_agents.install(project)
        for name, inputs in _FIRST_RUNS:
            lifecycle.start(applied[name], inputs)
    return project


def _own_project(names: list[str]) -> Project:
    projects = list(Project.objects.all())
    if len(projects) == 1:
        (only,) = projects
        unused = not only.runs.exists() and not only.jobs.exists()
        if unused or only.jobs.filter(name__in=names).count() == len(names):
            return only
    return Project.objects.get_or_create(slug="demo")[0]


@transaction.atomic  # which spares a thousand writes to disk
def _make_history(project: Project, job: Job) -> None:
    sound, _ = versions.apply(project, job)
    for _ in range(_BASELINE):
        _run(sound)
    worse, _ = versions.apply(project, _careless(job))
    for _ in range(_MOST_TO_CATCH):
        if project.jobs.filter(current=worse).exists():
            _run(worse)
    for _ in range(_AFTERWARDS):
        _run(sound)
    for item in project.queue.waiting().filter(job=job.name, kind=Item.Kind.FLAGGED).select_related("run")[1:]:
        assert item.run  # One such run is enough for a tour of the queue.
        imported_labels.adopt(item.run, None, failed=True, source="the demo")
    batches.start(sound, batches.Order(k=5, stresses=[Stress.REWORDED, Stress.OUTAGE]), "operator")


def _run(version: Version) -> None:
    run = lifecycle.create(version, {})
    work_on(run.pk)
    checking.check(run.pk)
    releases.follow_run(run.pk)


def _careless(job: Job) -> Job:
    """Its model skips the carrier far more often."""
    ((name, provider),) = job.providers.items()
    assert isinstance(provider, Replay)
    scripts = tuple(each.model_copy(update={"weight": 20}) if each.weight == 1 else each for each in provider.scripts)
    return job.with_provider(name, provider.model_copy(update={"scripts": scripts}))


def _repository_from(source: Path) -> Path:
    """Without git there is none, and a run says so."""
    target: Path = settings.HOME / "demo" / source.name
    if not target.exists():
        with tempfile.TemporaryDirectory(dir=settings.HOME) as scratch, suppress(ToolUnavailable, OSError):
            draft = Path(
                shutil.copytree(source, Path(scratch, source.name), ignore=shutil.ignore_patterns("__pycache__"))
            )
            for command in (["init"], ["add", "--all"], [*_AUTHOR, "commit", "--message", "Split bills"]):
                git(*command, cwd=draft)
            target.parent.mkdir(exist_ok=True)
            draft.rename(target)
    return target
