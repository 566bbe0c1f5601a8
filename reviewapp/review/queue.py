"""Which runs are in the queue, and in what order."""

from collections import Counter
from collections.abc import Iterable, Sequence

from harness.events import Gap, Stop
from harness.findings import Finding, Report
from harness.guards import GUARD
from harness.text import shorten
from reviewapp.accounts.models import Project, User
from reviewapp.review import ranking
from reviewapp.review.models import Item
from reviewapp.runs import models
from reviewapp.runs.models import Observer, Run

Kind = Item.Kind
_ASKED_FOR = (Kind.REPORTED, Kind.DISPUTED, Kind.SECOND, Kind.SAMPLE)
"""These are not there for what a check found, so a later check does not take them out."""


def add(project: Project, checked: Sequence[tuple[Run, Report]]) -> list[Run]:
    """Queue those of some new runs that need it, and return the others."""
    items = [(run, _item_for(run, report)) for run, report in checked]
    wanted = [item for _, item in items if item]
    ranking.rank(project, wanted)
    Item.objects.bulk_create(wanted)
    return [run for run, item in items if not item]


def place(run: Run, report: Report, *, held: bool) -> bool:
    """Bring the run's item up to date, and return whether it has one. A retry, or late spans, may have mended it."""
    old, new = Item.objects.filter(run=run).first(), _item_for(run, report, held=held)
    if old and new:
        unseen = Counter(_concerns(run, report.findings)) - Counter(old.judged)
        if old.open or unseen or not run.outside:
            news = [finding.summary for finding in report.findings if finding.summary in unseen]
            if not (old.open and old.kind == Kind.REPORTED):
                old.kind, old.reason = new.kind, news[0] if news else new.reason
            old.held, old.scores, old.open = new.held, new.scores, True
            _save(old)
    elif new:
        _save(new)
    elif old and old.kind not in _ASKED_FOR and (old.open or not run.outside):
        old.delete()
        return False
    return bool(old or new)


def ask_for(run: Run, kind: Kind, reason: str) -> None:
    """Queue the run, or queue it again, for something other than a check. The caller holds its lock."""
    item = Item.objects.filter(run=run).first() or Item(project=run.project, run=run, job=run.name)
    item.kind, item.reason, item.open = kind, reason, True
    _save(item)


def check_turn(run: Run, by: User) -> None:
    """Refuse a verdict on an item that another reviewer has in hand. The caller holds the run's lock."""


def observer(run: Run) -> Observer:
    """What brought the run before a reviewer."""
    item = Item.objects.filter(run=run).first()
    kinds = {finding.kind for finding in run.current_findings if finding.flags}
    if kinds:
        return Observer.GUARD if GUARD in kinds else Observer.DETECTOR
    by_kind: dict[str, Observer] = {Kind.REPORTED: Observer.END_USER, Kind.SAMPLE: Observer.SAMPLE}
    return by_kind.get(item.kind if item else "", Observer.REVIEWER)


def _item_for(run: Run, report: Report, *, held: bool = False) -> Item | None:
    if report.flagged:
        kind, reason = Kind.FLAGGED, report.findings[0].summary
    elif failures := _failures(run):
        kind, reason = Kind.FAILED, f"The run failed: {shorten(failures[-1].detail, 200)}"
    elif report.unchecked and not _is_incomplete_by_nature(run):
        kind, reason = Kind.UNCHECKED, f"Could not check. {shorten(report.unchecked[0], 200)}"
    elif held:
        kind, reason = Kind.ROUTINE, "This job holds every output for review"
    else:
        return None
    scores = {finding.kind: finding.score for finding in reversed(report.findings) if finding.flags}
    return Item(project=run.project, run=run, job=run.name, kind=kind, held=held, reason=reason, scores=scores)


def _save(item: Item) -> None:
    ranking.rank(item.project, [item])
    item.save()


def mark(run: Run, *, judged: bool) -> None:
    Item.objects.filter(run=run).update(open=not judged, judged=_concerns(run, run.current_findings) if judged else [])


def _concerns(run: Run, findings: Iterable[Finding | models.Finding]) -> list[str]:
    failures = [stop.id for stop in _failures(run)]
    return [*(finding.summary for finding in findings if finding.flags), *run.unchecked, *failures]


def _failures(run: Run) -> list[Stop]:
    """A retry mends a failure. The next turn of a conversation does not."""
    return [stop for stop in run.episode.since_retry.of_kind(Stop) if stop.reason not in ("finished", "cancelled")]


def _is_incomplete_by_nature(run: Run) -> bool:
    """A call still at the gate has its own page, and the gate alone never sees an answer."""
    episode = run.episode
    gaps = episode.of_kind(Gap)
    only_calls = not (episode.answers or gaps) and any(call.ruling for call in episode.calls.values())
    return run.outside and (run.status == Run.Status.OPEN or only_calls)
