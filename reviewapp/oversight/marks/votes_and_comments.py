"""Votes on findings, and comments on runs. A finding has one vote: the latest."""

from typing import Literal

from django.db import transaction

from harness.analysis.findings import name_of
from reviewapp.core.errors import Refusal
from reviewapp.execution.runs.models import Run, Vote
from reviewapp.oversight.marks.models import Comment
from reviewapp.oversight.review import second_review, verdicts
from reviewapp.platform.accounts.models import User
from reviewapp.platform.ledger.models import Kind
from reviewapp.platform.ledger.record import record

Value = Literal["confirmed", "rejected", "withdrawn"]
_ROWS = {
    "confirmed": (Kind.CONFIRMED, "Said that the flag “{}” is right"),
    "rejected": (Kind.REJECTED, "Said that the flag “{}” is a false alarm"),
    "withdrawn": (Kind.VOTE_WITHDRAWN, "Withdrew the vote on the flag “{}”"),
}


@transaction.atomic
def cast(run: Run, by: User, finding_id: int, value: Value) -> None:
    """Sending the same vote again changes nothing."""
    run = run.locked()
    if (review := second_review.review_of(run)) and review.waits_for(by.pk):
        raise Refusal("Give your verdict first: a vote now could replace one that is hidden from you.")
    finding = run.findings.filter(pk=finding_id, revision=run.revision).first()
    if finding is None:
        raise Refusal("This run was checked again while you were reading. Load the page again to see its flags.")
    votes = run.votes.filter(kind=finding.kind, summary=finding.summary)
    previous = votes.select_related("reviewer").first()
    is_own = previous is not None and previous.reviewer == by
    if value == "withdrawn" and previous and not is_own:
        raise Refusal("Someone else has voted on this flag since. You can only withdraw a vote of your own.")
    if value == _value(previous) and (is_own or previous is None):
        return
    votes.delete()
    vote = None
    if value != "withdrawn":
        vote = run.votes.create(kind=finding.kind, summary=finding.summary, confirmed=value == "confirmed", reviewer=by)
    kind, did = _ROWS[value]
    seen = {"kind": finding.kind, "summary": finding.summary, "links": finding.link_data}
    record(
        run.project,
        kind,
        by,
        did.format(name_of(finding.kind)),
        subject=f"run:{run.pk}",
        job=run.name,
        run=run.pk,
        before={"vote": str(previous) if previous else None},
        after={"vote": str(vote) if vote else None},
        context={"task": run.title, "revision": run.revision, "findings": [seen]},
    )
    verdicts.teach(run)


def _value(vote: Vote | None) -> Value:
    return "withdrawn" if vote is None else "confirmed" if vote.confirmed else "rejected"


@transaction.atomic
def comment(run: Run, by: User, text: str) -> None:
    run = run.locked()
    Comment.objects.create(run=run, author=by, text=text)
    record(run.project, Kind.COMMENTED, by, "Commented", subject=f"run:{run.pk}", job=run.name, run=run.pk, reason=text)
