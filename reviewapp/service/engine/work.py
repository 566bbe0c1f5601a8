"""A worker's part in a run: taking its steps for as long as it can go on, and checking it once it has ended."""

import logging
import traceback
from collections.abc import Callable

from harness.agent.loop import Halt, abort
from harness.agent.models.chain import connect
from harness.agent.running import advance
from harness.common.environment import scrub
from harness.common.text import explain
from reviewapp.core.celery import Task, wake
from reviewapp.core.outages import DATABASE_FAULTS
from reviewapp.oversight.gate import calls
from reviewapp.oversight.review import checking
from reviewapp.quality.drift import releases
from reviewapp.service.engine import leases
from reviewapp.service.engine.journal import StoredJournal

logger = logging.getLogger(__name__)
MOST_LOST_LEASES = 5


def work_on(run_id: int, *, use_model: bool = True, on_renewal: Callable[[], None] = lambda: None) -> None:
    run = leases.claim(run_id)
    if run is None:
        return
    journal = StoredJournal(run)
    try:
        with leases.kept_alive(run, on_renewal):
            halt = _advance(journal, use_model)
        if halt is not Halt.STOPPED:
            journal.let_go(for_person=halt is Halt.NEEDS_PERSON)
    except leases.LeaseLost:
        logger.warning("Run %d went to another worker while this one was stalled.", run_id)


def check(run_id: int) -> None:
    """For a run that has stopped, and for an outside one each time that it has grown."""
    calls.catch_up(run_id)
    if not checking.check(run_id):
        wake(Task.JUDGE, run_id)
    releases.follow_run(run_id)


def _advance(journal: StoredJournal, use_model: bool) -> Halt:
    run = journal.run
    assert run.version
    if run.lost_leases >= MOST_LOST_LEASES:
        abort(journal, f"{run.lost_leases} workers in a row stopped at this step. Their logs may say why.")
        return Halt.STOPPED
    scrubbed: Callable[[str], str] = scrub
    try:
        job = run.version.definition
        scrubbed = job.scrub
        return advance(job, journal, models=connect if use_model else None)
    except (leases.LeaseLost, *DATABASE_FAULTS):
        raise  # the lease runs out, and the sweeper hands the run on
    except Exception as error:
        logger.error("Run %d crashed. %s", run.pk, scrubbed(traceback.format_exc()))
        abort(journal, scrubbed(f"Second Look crashed while it ran the agent: {explain(error)}"))
        return Halt.STOPPED
