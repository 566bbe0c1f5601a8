"""How each job and agent holds up: its latest runs, its latest trials and its cost."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from reviewapp.core.paging import distinct
from reviewapp.execution.jobs import spending
from reviewapp.execution.jobs.models import Job
from reviewapp.execution.runs.models import Run
from reviewapp.platform.accounts.models import Project
from reviewapp.quality.drift.history import at_work, has_failed, rows_of
from reviewapp.quality.trials.models import Batch

_LATEST, _MOST_JOBS = 100, 30


@dataclass(frozen=True)
class JobRow:
    name: str
    job: Job | None
    """None for an agent that only sends its runs, or whose runs were imported."""
    runs: int
    failed: int
    batch: Batch | None
    spend: float


def rows(project: Project) -> tuple[list[JobRow], int]:
    """With how many agents are left out."""
    agents, left_out = _agents(project)
    return list(_rows(project, agents)), left_out


def rows_about(project: Project, name: str) -> list[JobRow]:
    """Of the agent that is named, even if the table leaves it out."""
    return list(_rows(project, {name: project.jobs.filter(name=name).first()} if name else _agents(project)[0]))


def _agents(project: Project) -> tuple[dict[str, Job | None], int]:
    """Jobs, and then the agents without one, those last heard from first. Also how many are left out."""
    jobs: dict[str, Job | None] = {job.name: job for job in project.jobs.order_by("name")}
    heard = project.sources.order_by("-heard_at").values_list("name", flat=True)[:_LATEST]
    with_runs = distinct(Run, project.pk, "name")
    others = [name for name in dict.fromkeys([*heard, *with_runs]) if name in with_runs and name not in jobs]
    shown = {name: jobs.get(name) for name in (*list(jobs)[:_MOST_JOBS], *others[:_MOST_JOBS])}
    return shown, len(jobs) + len(others) - len(shown)


def _rows(project: Project, agents: dict[str, Job | None]) -> Iterator[JobRow]:
    spend = dict(project.spend.filter(month=spending.this_month()).values_list("job", "dollars"))
    whole = project.batches.filter(version__in=[job.current_id for job in agents.values() if job]).whole()
    latest = {batch.version_id: batch for batch in reversed(whole.defer("tasks"))}
    recent = defaultdict(list)
    # Joined by OR in place of UNION, these would make PostgreSQL read every run.
    of_each = (Run.objects.filter(pk__in=at_work(project, name).values("pk")[:_LATEST]) for name in agents)
    ids = list(Run.objects.none().union(*of_each, all=True).values_list("pk", flat=True))
    for row in rows_of(Run.objects.filter(pk__in=ids), len(ids)):
        recent[row["name"]].append(has_failed(row))
    for name, job in agents.items():
        batch = latest.get(job.current_id or 0) if job else None
        yield JobRow(name, job, len(recent[name]), sum(recent[name]), batch, spend.get(name, 0))
