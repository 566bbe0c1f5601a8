"""Starting and stopping a batch, and reading imported runs as one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from harness.evaluation.recording import recordings_in
from harness.evaluation.reliability.observation import Observation
from harness.evaluation.reliability.report import Reliability
from harness.evaluation.stress import Stress
from harness.job.definition import InputError, Job
from harness.job.monitoring import TrialTask
from reviewapp.core import celery
from reviewapp.core.due_work import one_lease_from_now
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.execution.jobs import spending
from reviewapp.execution.jobs.models import Job as StoredJob
from reviewapp.execution.jobs.models import Version
from reviewapp.execution.runs.models import HARNESS, Run
from reviewapp.execution.runs.search import with_episodes
from reviewapp.platform.accounts.models import Project, User
from reviewapp.platform.ledger.models import Kind
from reviewapp.platform.ledger.record import Actor, record
from reviewapp.quality.trials.models import Batch, Trial

MOST_K, MOST_TRIALS, PARALLEL = 100, 5_000, 3
_RUNS_READ, _MOST_RECORDINGS, _TASKS_FROM_RUNS = 50, 200, 10
LATEST = 1_000


@dataclass(frozen=True)
class Order:
    k: int
    stresses: Sequence[Stress] = ()
    inputs: dict[str, str] | None = None
    """One task, in place of the job's own."""
    cost_cap: float | None = None
    live: bool = False
    parallel: int = PARALLEL


def tasks_of(version: Version) -> list[TrialTask]:
    """Those in the job file, or else the inputs of its latest runs, or else its defaults."""
    job = version.definition
    if job.trials.tasks:
        return list(job.trials.tasks)
    recent = (run.inputs for run in _latest_runs(version) if run.inputs.keys() == job.inputs.keys())
    distinct = {tuple(sorted(inputs.items())): inputs for inputs in recent}
    return [TrialTask(inputs=inputs) for inputs in distinct.values()][:_TASKS_FROM_RUNS] or [TrialTask()]


def create(version: Version, order: Order, by: Actor) -> Batch:
    """No worker has been told of it yet."""
    job, project = version.definition, version.job.project
    tasks = [TrialTask(inputs=order.inputs)] if order.inputs else tasks_of(version)
    stresses = [Stress.PLAIN, *dict.fromkeys(order.stresses)]
    _check(job, order, tasks, stresses)
    spending.check_room(project)
    recordings = [each for run in with_episodes(_latest_runs(version)) for each in recordings_in(run.episode)]
    with transaction.atomic():
        if order.live and (paused := version.job.locked().paused):
            raise Refusal(f"{job.name} is paused, so its trials cannot take real actions. {paused}")
        batch = version.batches.create(
            project=project,
            tasks=[task.model_dump(mode="json", exclude_defaults=True) for task in tasks],
            recordings=[each.model_dump(mode="json") for each in recordings[:_MOST_RECORDINGS]],
            started_by=by if isinstance(by, User) else None,
            ad_hoc=bool(order.inputs),
            due_at=one_lease_from_now(),
            **{name: getattr(order, name) for name in ("k", "live", "cost_cap", "parallel")},
        )
        # Round by round, so that a batch which is cut short has as many trials of each task.
        trials = Trial.objects.bulk_create(
            Trial(batch=batch, task=task, stress=stress, number=task * (order.k | 1) + turn)
            for turn in range(order.k)
            for stress in stresses
            for task in range(len(tasks))
        )
        effects = ", with real actions" if order.live else ""
        _record(batch, Kind.TRIALS_STARTED, by, f"Started {len(trials)} trials of {version}{effects}")
    return batch


def start(version: Version, order: Order, by: Actor) -> Batch:
    wake(batch := create(version, order, by))
    return batch


def wake(batch: Batch) -> None:
    for _ in range(batch.parallel):
        celery.wake(celery.Task.TRIAL, batch.pk)


@transaction.atomic
def stop(batch: Batch, by: Actor) -> None:
    if not (batch := batch.locked()).active or batch.stopped:
        raise Refusal("These trials have already ended.")
    _halt(batch, by, f"Stopped by {by}.")


def stop_live(job: StoredJob, by: Actor) -> None:
    """For a job that is being paused. The caller holds its lock, and has not yet written to the ledger."""
    live = Batch.objects.filter(version__job=job, live=True, due_at__isnull=False)
    for batch in list(live.select_for_update(no_key=True, of=["self"]).order_by("pk")):
        _halt(batch, by, f"{job} was paused.")


def _halt(batch: Batch, by: Actor, why: str) -> None:
    """A trial under way looks whether it has been dropped before each step."""
    end_early(batch, why)
    batch.trials.filter(state=Trial.State.RUNNING).update(state=Trial.State.DROPPED, due_at=None)
    close_if_done(batch)
    _record(batch, Kind.TRIALS_STOPPED, by, f"Stopped the trials of {batch.version}")


def end_early(batch: Batch, why: str) -> None:
    """The caller holds its lock."""
    batch.stopped = why
    batch.trials.filter(state=Trial.State.PENDING).update(state=Trial.State.DROPPED)


def close_if_done(batch: Batch) -> None:
    """The caller holds its lock."""
    is_open = batch.trials.filter(state__in=[Trial.State.PENDING, Trial.State.RUNNING]).exists()
    batch.due_at = one_lease_from_now() if is_open else None
    batch.save(update_fields=["stopped", "due_at"])


def _check(job: Job, order: Order, tasks: Sequence[TrialTask], stresses: Sequence[Stress]) -> None:
    try:
        for task in tasks:
            job.complete_inputs(task.inputs)
    except InputError as error:
        raise Invalid(f"{error} List tasks under 'trials' in the job file, or run it once first.") from None
    if (total := order.k * len(tasks) * len(stresses)) > MOST_TRIALS:
        raise Invalid(f"That makes {total:,} trials, and a batch has at most {MOST_TRIALS:,}.")
    for stress in (each for each in stresses if not each.applies_to(job)):
        lack = "a memory, which begins at level H2" if stress is Stress.MEMORY else "tools of its own"
        raise Invalid(f"The stress '{stress}' needs {lack}, and {job.name} has none.")
    if order.cost_cap is not None and not math.isfinite(order.cost_cap):
        raise Invalid("A cost cap is a number of dollars.")
    if order.cost_cap is not None and job.unpriced:
        raise Invalid(f"A cost cap needs prices, and the provider '{job.unpriced[0]}' has no 'price'.")


def _latest_runs(version: Version) -> list[Run]:
    runs = version.job.project.runs.filter(name=version.job.name, source=HARNESS).defer("search_text")
    return list(runs.order_by("-pk")[:_RUNS_READ])


def _record(batch: Batch, kind: Kind, by: Actor, summary: str) -> None:
    record(batch.project, kind, by, summary, subject=f"trials:{batch.pk}", job=batch.version.job.name)


def report_on(project: Project, name: str) -> Reliability:
    """Only runs that name their task, or have a score, are trials."""
    latest = project.runs.filter(name=name, joined=None).exclude(source=HARNESS).order_by("-pk").defer("search_text")
    runs = [run for run in latest[:LATEST] if run.inputs or run.reward is not None][::-1]
    faulted = latest.filter(Q(label__failed=True) | Q(occurrences__isnull=False), pk__in=[run.pk for run in runs])
    failed = set(faulted.values_list("pk", flat=True))
    return Reliability(_observed(run, is_known_failure=run.pk in failed) for run in with_episodes(runs))


def _observed(run: Run, *, is_known_failure: bool) -> Observation:
    trial = Observation.imported(run.episode, run.inputs, run.reward, str(run.pk))
    overruled = {"passed": False, "why": "It was judged a failure, or is in an incident."}
    return trial.model_copy(update=overruled) if is_known_failure and trial.passed else trial
