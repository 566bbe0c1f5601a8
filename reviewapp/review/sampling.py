"""The random sample of unflagged runs."""

from collections.abc import Sequence

from reviewapp.accounts.models import Project
from reviewapp.runs.models import Run


def draw(project: Project, runs: Sequence[Run]) -> None:
    """These were just checked and have no item. A run that grows comes here after each check."""
