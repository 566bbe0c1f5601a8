"""Keeping from viewers the rows that may quote an output which has not been released."""

from collections.abc import Iterable
from typing import Any

from django.db.models import CharField, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from reviewapp.platform.accounts.models import Member
from reviewapp.platform.ledger.models import Entry, Kind

_MAY_QUOTE = [
    kind
    for kind in Kind
    if kind.partition(".")[0] not in ("approval", "call", "job", "trials", "watch", "project")
    and kind not in (Kind.PAUSED, Kind.RESUMED, Kind.GUIDED, Kind.ANSWERED, Kind.CANCELLED, Kind.RETRIED)
]
"""What people decided before the answer existed cannot quote it, and an auditor needs that most."""


def withheld_from(member: Member | None) -> Q:
    """Without a member, the reader is the operator. A subject that is gone counts as not released."""
    if member is None or member.can_review:
        return Q(pk=None)
    project = member.project
    incidents = project.incidents.released()
    readable: dict[str, QuerySet[Any]] = {
        "incident": incidents,
        "guard": project.guards.filter(incident__in=incidents),
        "case": project.cases.filter(run__isnull=False),
    }
    withheld = Q(project.runs.is_unreleased("run"))
    for name, rows in readable.items():
        subjects = rows.annotate(as_subject=Concat(Value(f"{name}:"), Cast("pk", CharField()))).values("as_subject")
        withheld |= Q(subject__startswith=f"{name}:") & ~Q(subject__in=subjects)
    return Q(kind__in=_MAY_QUOTE) & withheld & ~Q(salt="")


def shown_to(entries: Iterable[Entry], member: Member | None) -> list[Entry]:
    entries = list(entries)
    if member and not member.can_review:
        among = Entry.objects.filter(withheld_from(member), pk__in=[entry.pk for entry in entries])
        withheld = set(among.values_list("pk", flat=True))
        for entry in entries:
            if entry.pk in withheld:
                entry.is_withheld = True
                entry.drop_body("only reviewers can read this while the answer is not released")
    return entries
