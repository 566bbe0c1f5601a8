"""The order of the queue, the tally of how often each detector is right, and the lottery that draws runs at random."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from operator import attrgetter

from django.db import transaction
from django.db.models import F
from django.utils.crypto import salted_hmac

from harness.analysis import ranking
from harness.analysis.findings import LEARNT, joint_risk, name_of, weighed
from harness.analysis.guards import GUARD
from harness.analysis.ranking import VotedFinding
from harness.job.monitoring import ReviewPolicy
from reviewapp.execution.runs.models import Label, Run
from reviewapp.feedback.learning.models import Features
from reviewapp.oversight.review.models import Item, Tally
from reviewapp.platform.accounts.models import Project

Kind = Item.Kind
LAID_DOWN = (GUARD, "secret", "unapproved_call", "unmet")
"""The kinds of findings that enforce what people have laid down. Nothing that is learnt weakens them."""
_ITEMS_A_TRANSACTION = 500
_RISK_OF_KIND: dict[str, tuple[float, str]] = {
    Kind.REPORTED: (0.9, "a user says that it is wrong"),
    Kind.INTEGRITY: (0.8, "no answer would show this"),
    Kind.UNDELIVERED: (0.6, "its reader may have nothing"),
    Kind.DISPUTED: (0.6, "one of two reviewers saw a failure"),
    Kind.FAILED: (0.4, "it stopped with an error, which is seldom hidden"),
    Kind.UNCHECKED: (0.3, "nothing was found, but the check is incomplete"),
    Kind.SECOND: (0.3, "a share of runs is judged twice"),
}
_RISK_OTHERWISE = (0.1, "nothing was flagged")
_UNPREJUDICED = (Kind.SECOND, Kind.SAMPLE, Kind.TEACHING)
"""What was learnt would give away the first reviewer's verdict, or sway a verdict that is to put it to the test."""


def rank(project: Project, items: Sequence[Item]) -> None:
    """Set `rank` and `why` of items that the caller saves."""
    stakes = _stakes(project, {item.job for item in items}) if items else {}
    for item in items:
        item.rank, item.why = _assess(item, stakes[item.job])


def tally(run: Run) -> None:
    """The run's label or its votes have changed. The caller holds its lock."""
    label = Label.objects.filter(run=run, revision=run.revision, length=run.length, in_group=False).first()
    votes = {(vote.kind, vote.summary): vote.confirmed for vote in sorted(run.votes.all(), key=attrgetter("pk"))}
    findings = (finding for finding in run.current_findings if finding.flags)
    flags = (VotedFinding(each.kind, each.score, votes.get((each.kind, each.summary))) for each in findings)
    credit = ranking.credit(flags, label.failed if label else None)
    if credit != dict(run.tallies.values_list("kind", "right")):
        run.tallies.all().delete()
        Tally.objects.bulk_create(
            Tally(project_id=run.project_id, run=run, job=run.name, kind=kind, right=right)
            for kind, right in credit.items()
        )


def reorder(project: Project, job: str) -> None:
    """Rank a job's open items again, in a worker, by its stakes and by what its model now says of each."""
    stakes, after = _stakes(project, [job])[job], 0
    is_proven = project.learners.filter(job=job, is_proven=True).exists()
    while after := _move_some(project, job, stakes, after, is_proven=is_proven):
        pass


@transaction.atomic
def _move_some(project: Project, job: str, stakes: str, after: int, *, is_proven: bool) -> int:
    """Returns where to go on, or 0. An item that someone is writing is passed over, since waiting could deadlock."""
    rest = project.queue.filter(open=True, job=job, pk__gt=after).order_by("pk")
    items = list(rest.select_for_update(skip_locked=True, no_key=True)[:_ITEMS_A_TRANSACTION])
    scored = Features.objects.filter(run__in=[item.run_id for item in items if is_proven], chance__isnull=False)
    chances = dict(scored.values_list("run", "chance"))
    moves = defaultdict(list)  # like items move by the same amount, so a few statements do for all
    for item in items:
        was, chance = item.chance, chances.get(item.run_id or 0, item.chance) if is_proven else None
        item.chance = chance and round(chance, 2)
        new, why = _assess(item, stakes)
        if (shift := round(new - item.rank, 6)) or (why, item.chance) != (item.why, was):
            moves[shift, why, item.chance].append(item.pk)
    for (shift, why, chance), ids in moves.items():
        Item.objects.filter(pk__in=ids).update(rank=F("rank") + shift, why=why, chance=chance)
    return items[-1].pk if len(items) == _ITEMS_A_TRANSACTION else 0


def _stakes(project: Project, jobs: Collection[str]) -> dict[str, str]:
    contents = dict(project.jobs.filter(name__in=jobs).values_list("name", "current__content"))
    return {job: ReviewPolicy.model_validate((contents.get(job) or {}).get("review", {})).stakes for job in jobs}


def _assess(item: Item, stakes: str) -> tuple[float, str]:
    risk, ground = _RISK_OF_KIND.get(item.kind, _RISK_OTHERWISE)
    if found := _found(item):
        risk, ground = found if item.kind == Kind.FLAGGED else max(found, (risk, ground))
    level = "High" if risk >= 0.75 else "Medium" if risk >= 0.4 else "Low"
    at_stake = {"high": " A mistake here is costly.", "low": " A mistake here costs little."}.get(stakes, "")
    why = f"{level} risk: {ground}.{at_stake}"
    if item.kind == Kind.SAMPLE:  # the latest day's first and by lot, so that a backlog leaves today's figures random
        return item.created_at.toordinal() + lottery("sample order")(item.run_id or 0), why
    return ranking.rank(risk, stakes, item.created_at), why


def _found(item: Item) -> tuple[float, str] | None:
    """The risk by its findings and by what was learnt, with its ground."""
    if item.kind in _UNPREJUDICED:
        return None
    if item.chance is not None and item.scores.keys().isdisjoint(LAID_DOWN):
        detected = [score for kind, score in item.scores.items() if kind != LEARNT]
        how = "failures" if item.chance >= 0.5 else "fine"
        return weighed(joint_risk(detected or [item.chance]), item.chance), f"runs like it were mostly judged {how}"
    if not item.scores:
        return None
    return joint_risk(item.scores.values()), name_of(max(item.scores, key=item.scores.__getitem__)).lower()


def lottery(purpose: str) -> Callable[[int], float]:
    """Gives each run's id a number from 0 to just under 1. The run is chosen if that is below its chance."""
    key = salted_hmac("lots", purpose, algorithm="sha256").digest()
    return lambda run_id: int.from_bytes(hashlib.blake2b(b"%d" % run_id, key=key, digest_size=6).digest()) / 2**48
