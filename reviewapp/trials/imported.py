"""Trials that ran elsewhere: an agent's imported runs, grouped by their task."""

from harness.reliability.observation import Observation
from harness.reliability.report import Reliability
from reviewapp.accounts.models import Project
from reviewapp.runs.models import HARNESS
from reviewapp.runs.reading import with_episodes

LATEST = 1_000


def report_on(project: Project, name: str) -> Reliability:
    """Only runs that name their task, or have a score, are trials."""
    latest = project.runs.filter(name=name, joined=None).exclude(source=HARNESS).order_by("-pk").defer("search_text")
    runs = [run for run in latest[:LATEST] if run.inputs or run.reward is not None][::-1]
    return Reliability(
        Observation.imported(run.episode, run.inputs, run.reward, str(run.pk)) for run in with_episodes(runs)
    )
