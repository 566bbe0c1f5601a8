"""A past for one job, really run: a sound version, a worse one that is rolled back, and trials."""

from django.db import transaction

from harness.job import Job
from harness.models.config import Replay
from harness.trials.stress import Stress
from reviewapp.accounts.models import Project
from reviewapp.drift import releases
from reviewapp.engine.work import work_on
from reviewapp.jobs import versions
from reviewapp.jobs.models import Version
from reviewapp.review import checking
from reviewapp.runs import lifecycle
from reviewapp.trials import batches

JOB = "order-status"
_BASELINE, _MOST_TO_CATCH, _AFTERWARDS = 70, 60, 10


@transaction.atomic  # which spares a thousand writes to disk
def make(project: Project, job: Job) -> None:
    sound, _ = versions.apply(project, job)
    for _ in range(_BASELINE):
        _run(sound)
    worse, _ = versions.apply(project, _careless(job))
    for _ in range(_MOST_TO_CATCH):
        if project.jobs.filter(current=worse).exists():
            _run(worse)
    for _ in range(_AFTERWARDS):
        _run(sound)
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
