"""Blind second reviews."""

from reviewapp.accounts.models import Member
from reviewapp.review.models import Item
from reviewapp.runs.models import Run


def is_blind(run: Run, member: Member) -> bool:
    """Whether what other reviewers said and did about the run is hidden from this member."""
    return Item.objects.filter(run=run, open=True, kind=Item.Kind.SECOND).exists()
