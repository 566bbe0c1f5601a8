"""The overview of how every job is doing."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.reliability.report import Reliability
from harness.statistics import Interval, share
from reviewapp.accounts.models import Project
from reviewapp.drift.history import at_work, has_failed, rows_of
from reviewapp.jobs import spending
from reviewapp.jobs.models import Job

LATEST, _MOST_JOBS = 100, 30


@dataclass(frozen=True)
class JobRow:
    job: Job
    runs: int
    failures: Interval | None
    report: Reliability | None
    spend: float


def job_rows(project: Project) -> Iterator[JobRow]:
    spend = dict(project.spend.filter(month=spending.this_month()).values_list("job", "dollars"))
    jobs = list(project.jobs.order_by("name")[:_MOST_JOBS])
    batches = project.batches.filter(version__in=[job.current_id for job in jobs], due_at=None).order_by("pk")
    latest = {batch.version_id: batch for batch in batches.only("version", "project")}
    for job in jobs:
        rows, batch = rows_of(at_work(project, job.name), LATEST), latest.get(job.current_id or 0)
        failures = share(sum(map(has_failed, rows)), len(rows)) if rows else None
        yield JobRow(job, len(rows), failures, batch.report if batch else None, spend.get(job.name, 0))
