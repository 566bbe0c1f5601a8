"""Running a case from its page. A worker does it, since only workers have the jobs' keys."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import F

from harness.common.text import clean, digest
from harness.evaluation.cases.junit import transcript
from harness.evaluation.cases.replay import ReplayResult
from reviewapp.core import due_work
from reviewapp.core.celery import Task, wake
from reviewapp.core.errors import Refusal
from reviewapp.execution.jobs import spending
from reviewapp.execution.jobs.models import Job
from reviewapp.feedback.cases.models import Case, Replay
from reviewapp.feedback.cases.running import replay_stored
from reviewapp.platform.accounts.models import Project, User

_MOST_ATTEMPTS = 3
_LOST = f"{_MOST_ATTEMPTS} workers stopped while they ran it. Their logs may say why."


def runnable_jobs(project: Project) -> list[Job]:
    jobs = project.jobs.exclude(current=None).select_related("current").order_by("name")
    return [job for job in jobs if not job.definition.outside]


@transaction.atomic
def ask_for(case: Case, by: User, stand_in: str = "") -> None:
    """Against the current version of its job, or of a stand-in for an outside agent. Asking twice runs it once."""
    name = clean(stand_in) if case.outside else case.job
    job = next((job for job in runnable_jobs(case.project) if job.name == name), None)
    if not (job and job.current):
        raise Refusal(f"There is no job '{name}' that runs here." if name else "Choose the job to run it on.")
    spending.check_room(case.project)
    if not Case.objects.select_for_update().filter(pk=case.pk).values_list("pk"):
        raise Refusal("This case has been removed.")
    Replay.objects.filter(case=case, due_at=None).delete()
    new = {"version": job.current, "asked_by": by, "due_at": due_work.one_lease_from_now()}
    wake(Task.REPLAY, Replay.objects.get_or_create(new, case=case)[0].pk)


def hand_on_overdue() -> None:
    for replay_id in due_work.oldest_due(Replay.objects.all()):
        if due_work.claim(Replay.objects.filter(pk=replay_id), state=Replay.State.QUEUED):
            wake(Task.REPLAY, replay_id)


def work_on(replay_id: int, on_renewal: Callable[[], object]) -> None:
    queued = Replay.objects.filter(pk=replay_id, state=Replay.State.QUEUED)
    if (replay := queued.select_related("case__project", "version").first()) is None:
        return
    taken = {"state": Replay.State.RUNNING, "attempts": F("attempts") + 1, "due_at": due_work.one_lease_from_now()}
    if not queued.filter(attempts=replay.attempts).update(**taken):
        return
    # The count of attempts is the fence: a worker that lost its lease writes nothing.
    mine, case = Replay.objects.filter(pk=replay_id, attempts=replay.attempts + 1).exclude(due_at=None), replay.case

    def renew() -> int:
        on_renewal()
        return mine.update(due_at=due_work.one_lease_from_now())

    with due_work.renewing(replay, renew):
        if replay.attempts < _MOST_ATTEMPTS:
            result = replay_stored(case, replay.version.definition)
        else:
            result = ReplayResult(case.name, case.job, "error", (_LOST,))
    lines = {"reasons": list(result.reasons), "notes": list(result.notes), "steps": list(transcript(result))}
    mine.update(
        state=result.outcome,
        result=case.project.redact(lines),
        case_digest=digest(case.definition.as_json()),
        due_at=None,
    )
