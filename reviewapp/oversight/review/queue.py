"""Which runs are in the queue, and why."""

from collections import Counter
from collections.abc import Iterable, Sequence

from django.db.models import F
from django.utils import timezone

from harness.analysis.findings import LEARNT, CheckReport, Finding, name_of
from harness.analysis.guards import GUARD
from harness.common.text import shorten
from harness.record.events import Gap, Stop
from reviewapp.alerts.outbox import notify
from reviewapp.core import rows
from reviewapp.core.errors import Refusal
from reviewapp.execution.runs import models
from reviewapp.execution.runs.models import Label, Observer, Output, Run
from reviewapp.oversight.review import leases, ranking, replies
from reviewapp.oversight.review.grouping import likeness_of_finding, likeness_of_text
from reviewapp.oversight.review.models import Item
from reviewapp.platform.accounts.models import Project, User

Kind = Item.Kind
_ASKED_FOR = (Kind.REPORTED, Kind.DISPUTED, Kind.SECOND, Kind.SAMPLE, Kind.UNDELIVERED, Kind.TEACHING, Kind.SUSPECTED)
"""These are not there for what a check found, so a later check does not take them out."""
AFTER_A_VERDICT = (Kind.SECOND, Kind.DISPUTED)
_HIGH_RISK = 0.8
_NEVER_REPLACED = (Kind.REPORTED, Kind.DISPUTED)


def add(project: Project, checked: Sequence[tuple[Run, CheckReport]]) -> list[Run]:
    """Queue those of some new runs that need it, and return the others."""
    unseen = replies.still_unseen(project, checked)
    items = [(run, _item_for(run, report)) for (run, _), report in zip(checked, unseen, strict=True)]
    wanted = [item for _, item in items if item]
    ranking.rank(project, wanted)
    Item.objects.bulk_create(wanted)
    _sound_alarm(project, wanted)
    return [run for run, item in items if not item]


def place(run: Run, report: CheckReport, *, held: bool) -> bool:
    """Bring the run's item up to date, and return whether it has one. A retry, or late spans, may have mended it."""
    (report,) = replies.still_unseen(run.project, [(run, report)])
    old, new = leases.locked(run), _item_for(run, report, held=held)
    if new and not (old and max(old.scores.values(), default=0) >= _HIGH_RISK):
        _sound_alarm(run.project, [new])
    if old and new:
        unseen = Counter(_concerns(run, report.findings)) - Counter(old.judged)
        if old.open or unseen or held or not run.outside:
            if not (old.open and (old.kind in _NEVER_REPLACED or (old.kind == Kind.SECOND and not unseen))):
                new_concerns = [finding.summary for finding in report.findings if _concern(finding) in unseen]
                old.kind, old.reason, old.likeness = (
                    new.kind,
                    new_concerns[0] if new_concerns else new.reason,
                    new.likeness,
                )
                old.observer = old.observer if _has_failed(run) else ""
            old.held, old.scores, old.chance = held, new.scores, new.chance
            _open(old)
    elif new:
        _open(new)
    elif old and old.kind not in _ASKED_FOR and (old.open or old.aged_out_at or not run.outside):
        old.delete()
        return False
    elif old and old.open:
        old.held, old.scores = False, {}
        _open(old)
    return bool(old or new)


def ask_for(run: Run, kind: Kind, reason: str, chance: float | None = None) -> None:
    """Queue the run, or queue it again, for something other than a check. The caller holds its lock.

    The reviewer reads `reason`, so that of a second review must not hint at the first verdict.
    """
    item = leases.locked(run) or Item(project=run.project, run=run, job=run.name, open=False)
    under_suspicion = item.open and item.kind in (Kind.FLAGGED, *_NEVER_REPLACED)
    if kind == Kind.REPORTED and not (under_suspicion or _has_failed(run)):
        item.observer = Observer.END_USER
    elif item.pk:
        item.observer = observer(run)
    # Only an admin can judge a disputed run, so a report does not hand it to everyone.
    if not (item.open and item.kind == (Kind.DISPUTED if kind == Kind.REPORTED else Kind.REPORTED)):
        item.kind, item.reason = kind, reason
    item.held = (item.open and item.held) or Output.objects.filter(run=run, state=Output.State.HELD).exists()
    item.team = None if kind in AFTER_A_VERDICT else item.team
    item.leased_to, item.leased_until, item.chance = None, None, chance or item.chance
    _open(item)
    item.skips.all().delete()
    if item.assignee and not item.is_fit_for(item.assignee):
        item.assignee = None
        item.save(update_fields=["assignee"])


def check_turn(run: Run, by: User) -> None:
    """Refuse a verdict on an item that another reviewer has in hand. The caller holds the run's lock."""
    if (item := leases.locked(run)) and (obstacle := leases.obstacle(item, by)):
        raise Refusal(f"{obstacle} Your verdict was not recorded: take the review over to give it.")


def close(run: Run) -> None:
    """For a verdict."""
    closed = {"open": False, "held": False, "leased_to": None, "leased_until": None, "aged_out_at": None}
    Item.objects.filter(run=run).update(**closed, judged=_concerns(run, run.current_findings), judged_at=timezone.now())


def snapshot(run: Run) -> list[rows.Row]:
    """What `close` and a second review change, for `restore`."""
    return rows.snapshot(
        Item.objects.filter(run=run), "open", "held", "judged", "judged_at", "aged_out_at", "created_at"
    )


def restore(run: Run, found: list[rows.Row]) -> None:
    """For an undo. An item that has since come back for another reason, such as a user's report, stays open."""
    item = Item.objects.filter(run=run)
    for row in found:
        stays_open = {"open": True, "aged_out_at": None, "created_at": F("created_at")} if is_overtaken(run) else {}
        item.update(**row | stays_open)


def is_overtaken(run: Run) -> bool:
    """Whether the run is in the queue for something newer than its verdict."""
    return Item.objects.filter(run=run, open=True).exclude(kind__in=AFTER_A_VERDICT).exists()


def observer(run: Run) -> Observer:
    """Who or what was first to bring the run before a reviewer, since it was last put aside."""
    item = Item.objects.filter(run=run).first()
    if item and item.observer:
        return Observer(item.observer)
    if kinds := {finding.kind for finding in run.current_findings if finding.flags}:
        return Observer.GUARD if GUARD in kinds else Observer.DETECTOR
    by_kind: dict[str, Observer] = {Kind.REPORTED: Observer.END_USER, Kind.SAMPLE: Observer.SAMPLE}
    return by_kind.get(item.kind if item else "", Observer.REVIEWER)


def _sound_alarm(project: Project, items: Sequence[Item]) -> None:
    """A finding's own words stay behind the sign-in, since they quote the answer."""
    risky = [item for item in items if max(item.scores.values(), default=0) >= _HIGH_RISK]
    for item in risky if risky and project.channels.exists() else ():
        kind = name_of(max(item.scores, key=item.scores.__getitem__))
        text = f"Run {item.run_id} is flagged for “{kind}”. Its answer {'is held' if item.held else 'was not held'}."
        notify(
            project,
            "finding",
            f"run:{item.run_id}",
            f"A high-risk finding in {item.job}",
            text,
            item.get_absolute_url(),
        )


def _has_failed(run: Run) -> bool:
    return Label.objects.filter(run=run, failed=True).exists()


def _item_for(run: Run, report: CheckReport, *, held: bool = False) -> Item | None:
    if report.flagged:
        kind, reason = Kind.FLAGGED, report.findings[0].summary
    elif failures := _failures(run):
        lead = "" if failures[-1].reason == "gate" else "The run did not finish: "
        kind, reason = Kind.FAILED, lead + shorten(failures[-1].detail, 200)
    elif report.unchecked and not _is_incomplete_by_nature(run):
        kind, reason = Kind.UNCHECKED, f"Could not check. {shorten(report.unchecked[0], 200)}"
    elif held:
        kind, reason = Kind.ROUTINE, "Nothing was flagged, but this job holds every answer until someone has read it"
    else:
        return None
    item = Item(project=run.project, run=run, job=run.name, kind=kind, held=held, reason=reason, chance=report.learnt)
    item.scores = {finding.kind: finding.score for finding in reversed(report.findings) if finding.flags}
    item.reply = replies.key_of(run)
    item.likeness = likeness_of_finding(report.findings[0], run.episode) if report.flagged else likeness_of_text(reason)
    return item


def _open(item: Item) -> None:
    """What comes back starts afresh: it is not overdue, and not the task of whoever dealt with it before."""
    if not item.open:
        item.open, item.created_at, item.aged_out_at = True, timezone.now(), None
        item.assignee, item.team = None, None
    ranking.rank(item.project, [item])
    item.save()


def _concerns(run: Run, findings: Iterable[Finding | models.Finding]) -> list[str]:
    failures = [stop.id for stop in _failures(run)]
    return [*(_concern(finding) for finding in findings if finding.flags), *run.unchecked, *failures]


def _concern(finding: Finding | models.Finding) -> str:
    """The words of a learnt finding change with each verdict, so it goes by where it points."""
    return f"{LEARNT} {finding.links[0].claim.event}" if finding.kind == LEARNT and finding.links else finding.summary


def _failures(run: Run) -> list[Stop]:
    """A retry mends a failure. The next turn of a conversation does not."""
    return [stop for stop in run.episode.since_retry.of_kind(Stop) if stop.reason not in ("finished", "cancelled")]


def _is_incomplete_by_nature(run: Run) -> bool:
    """A call still at the gate has its own page, and the gate alone never sees an answer."""
    episode = run.episode
    gaps = episode.of_kind(Gap)
    only_calls = not (episode.answers or gaps) and any(call.ruling for call in episode.calls.values())
    return run.outside and (run.status == Run.Status.OPEN or only_calls)
