"""The order of the queue, and what verdicts teach it."""

from collections.abc import Sequence

from reviewapp.accounts.models import Project
from reviewapp.review.models import Item
from reviewapp.runs.models import Run

_WITHOUT_FINDINGS: dict[str, float] = {Item.Kind.FAILED: 0.4, Item.Kind.UNCHECKED: 0.3}


def rank(project: Project, items: Sequence[Item]) -> None:
    """Set `rank` and `why` of items that the caller saves."""
    for item in items:
        item.rank = max(item.scores.values(), default=_WITHOUT_FINDINGS.get(item.kind, 0)) + 2 * item.held


def learn(run: Run) -> None:
    """The run's label or its votes have changed. The caller holds its lock."""


def reorder(project_id: int) -> None:
    """Rank the open items again, in a worker."""
