"""Blind second reviews."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Q

from harness.statistics import kappa
from reviewapp.accounts.models import Member, Project
from reviewapp.review.models import Item, SecondReview
from reviewapp.runs.models import Run


def is_blind(run: Run, member: Member) -> bool:
    """Whether what other reviewers said and did about the run is hidden from this member."""
    return Item.objects.filter(run=run, open=True, kind=Item.Kind.SECOND).exists()


@dataclass(frozen=True)
class Agreement:
    pairs: int
    agreed: float | None
    """The share of pairs that agree on whether the run failed. None without a pair."""
    kappa: float | None
    """None also while every verdict is the same, which says nothing about the reviewers."""
    disputes: int
    """Those that wait for an admin."""


def agreement(project: Project, *, job: str = "", since: datetime | None = None) -> Agreement:
    """For runs that began since then."""
    reviews = project.second_reviews.filter(
        Q(run__name=job) if job else Q(), Q(run__created_at__gte=since) if since else Q(), second_failed__isnull=False
    )
    counts = reviews.values_list("first_failed", "second_failed").annotate(Count("pk"))
    pairs = Counter({(bool(first), bool(second)): number for first, second, number in counts})
    return Agreement(
        pairs=pairs.total(),
        agreed=(pairs[True, True] + pairs[False, False]) / pairs.total() if pairs else None,
        kappa=kappa(pairs),
        disputes=reviews.filter(stage=SecondReview.Stage.DISPUTED, run__joined=None).count(),
    )
