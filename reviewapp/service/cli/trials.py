"""Running a batch of trials in the terminal."""

import sys
import threading

import click
from django.db import connection

from harness.common.text import suggest
from harness.evaluation.reliability.conclusion import Conclusion, conclude
from harness.evaluation.reliability.report import Reliability
from harness.job.monitoring import TrialPlan
from reviewapp.core import links
from reviewapp.core.errors import Refusal
from reviewapp.execution.jobs.models import Version
from reviewapp.platform.accounts.people import find_project
from reviewapp.quality.trials import batches, worker
from reviewapp.quality.trials.models import Batch
from reviewapp.service.cli.database import prepare
from reviewapp.service.cli.terminal import say


def run_batch(version: Version, order: batches.Order) -> Batch:
    """In threads of this process, which has the keys. Ctrl-C stops the batch, so that workers do not go on paying."""
    batch = batches.create(version, order, "operator")
    say(f"{batch}: {links.public(batch.get_absolute_url())}", err=True)
    threads = [threading.Thread(target=_work, args=[batch.pk], daemon=True) for _ in range(order.parallel)]
    for thread in threads:
        thread.start()
    try:
        while alive := [thread for thread in threads if thread.is_alive()]:
            alive[0].join(0.5)
            if sys.stderr.isatty():
                click.echo("\r{} of {} trials".format(*batch.progress), err=True, nl=False)
    except KeyboardInterrupt:
        batches.stop(batch, "operator")
    batch.refresh_from_db()
    say(
        "{}{} of {} trials, for ${:.4f}. {}".format(
            "\n" * sys.stderr.isatty(), *batch.progress, batch.cost, batch.stopped
        ),
        err=True,
    )
    return batch


def stored_report(project: str | None, name: str) -> tuple[Reliability, Conclusion, float | None]:
    """With the pass rate that its job asks for, if it has a job."""
    prepare()
    found = find_project(project)
    if not ((job := found.jobs.filter(name=name).first()) or found.runs.filter(name=name).exists()):
        raise Refusal(f"There is no job or agent '{name}'. {suggest(name, found.jobs.values_list('name', flat=True))}")
    plan = job.definition.trials if job else TrialPlan()
    if batch := found.batches.filter(version__job__name=name).whole().first():
        return batch.report, batch.conclusion, plan.min_pass
    report = batches.report_on(found, name)
    return report, conclude(report, plan), plan.min_pass if job else None


def _work(batch_id: int) -> None:
    try:
        while worker.work_on(batch_id):
            pass
    finally:
        connection.close()
