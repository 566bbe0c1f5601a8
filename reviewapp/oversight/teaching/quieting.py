"""Quieting a detector that reviewers keep rejecting for one job."""

from collections import Counter
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from harness.analysis.findings import LEARNT, name_of
from harness.evaluation.judge.opinions import JUDGE
from reviewapp.core.errors import Refusal
from reviewapp.execution.runs.models import Finding
from reviewapp.feedback.learning import learners
from reviewapp.feedback.learning.examples import labels_of
from reviewapp.oversight.review import ranking
from reviewapp.platform.accounts.models import Project, User
from reviewapp.platform.ledger.models import Kind
from reviewapp.platform.ledger.record import record

_RECENT_TALLIES = 500
_FEWEST_REJECTED = 5
_MOSTLY = 0.75
_NEVER_QUIET = (*ranking.LAID_DOWN, JUDGE, LEARNT)
"""The last two stop flagging by themselves when verdicts go against them."""


@dataclass(frozen=True)
class Offer:
    kind: str
    rejected: int
    judged: int
    spared: int
    """Runs that were judged fine, and that nothing else flagged."""
    missed: int
    """Failures that nothing else flagged."""

    @property
    def name(self) -> str:
        return name_of(self.kind)


def offers(project: Project, job: str) -> list[Offer]:
    recent = Counter(project.tallies.filter(job=job).order_by("-pk").values_list("kind", "right")[:_RECENT_TALLIES])
    quiet = project.quiet_detectors.filter(job=job).values_list("kind", flat=True)
    counts = {
        kind: (recent[kind, False], recent[kind, False] + recent[kind, True])
        for kind in sorted({kind for kind, _ in recent}.difference(_NEVER_QUIET, quiet))
    }
    return [
        Offer(kind, rejected, judged, *_backtest(project, job, kind))
        for kind, (rejected, judged) in counts.items()
        if rejected >= max(_FEWEST_REJECTED, _MOSTLY * judged)
    ]


def _backtest(project: Project, job: str, kind: str) -> tuple[int, int]:
    flags = Finding.objects.filter(run=OuterRef("run"), revision=OuterRef("revision"), score__gte=F("threshold"))
    alone = labels_of(project, job).filter(Exists(flags.filter(kind=kind)), ~Exists(flags.exclude(kind=kind)))
    return alone.filter(failed=False).count(), alone.filter(failed=True).count()


@transaction.atomic
def quiet(project: Project, job: str, kind: str, by: User) -> str:
    """It holds for runs that are checked from now on, and so releases nothing that waits."""
    offer = next((each for each in offers(project, job) if each.kind == kind), None)
    if not (offer and project.quiet_detectors.get_or_create(job=job, kind=kind)[1]):
        raise Refusal("That detector is quiet already, or reviewers no longer reject most of its flags.")
    return _record(project, job, by, f"Quieted “{offer.name}” for {job}", kind, flags=False, context=asdict(offer))


@transaction.atomic
def restore(project: Project, job: str, kind: str, by: User) -> str:
    if not project.quiet_detectors.filter(job=job, kind=kind).delete()[0]:
        raise Refusal("That detector is not quiet.")
    return _record(project, job, by, f"Let “{name_of(kind)}” flag {job} again", kind, flags=True, context={})


def _record(
    project: Project, job: str, by: User, summary: str, kind: str, *, flags: bool, context: dict[str, object]
) -> str:
    before, after = ({kind: "flags" if state else "only hints"} for state in (not flags, flags))
    record(
        project, Kind.QUIETED, by, summary, subject=f"job:{job}", job=job, before=before, after=after, context=context
    )
    learners.note_change(project, [job])
    return summary
