"""Checking a run that has ended: its findings, whether its output goes out, and its place in the queue."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

import harness
from harness.analysis.evidence.links import LINKS, Link, Span
from harness.analysis.findings import CheckReport
from harness.common.text import clean
from harness.record.episode import Episode
from harness.record.redaction import secrets_given_away
from reviewapp.core import plain_sql
from reviewapp.deliveries import sending
from reviewapp.execution.jobs.versions import review_policy
from reviewapp.execution.runs.models import REPLY, Claims, Finding, Output, Run
from reviewapp.feedback.guards.enforcement import Enforcer, Firings
from reviewapp.feedback.guards.models import Mode
from reviewapp.feedback.learning import learners
from reviewapp.oversight.judging.readings import Assignment, read_later
from reviewapp.oversight.review import queue, resuming, sampling
from reviewapp.oversight.review.ranking import lottery
from reviewapp.platform.accounts.models import Project

_MOST_LINKS = 1_000


class Standards:
    """What one job adds to the detectors: its model, its thresholds and its guards."""

    def __init__(self, project: Project, job: str) -> None:
        self._learnt, self._guards = learners.learnt_for(project, job, proven=True), Enforcer(project, job)
        quiet = project.quiet_detectors.filter(job=job).values_list("kind", flat=True)
        self._thresholds = review_policy(project, job).thresholds | dict.fromkeys(quiet, 1.0)

    def apply(self, run: Run, episode: Episode, report: CheckReport) -> tuple[CheckReport, Firings]:
        """Guards come last, so that no threshold can mute one. The model knows only runs that have come to an end."""
        report = report if run.status == Run.Status.OPEN else self._learnt.applied_to(report, episode)
        report = _of_the_last_turn(report, episode) if run.source == REPLY else report
        firings = self._guards.look(run, episode)
        return firings.added_to(report.with_thresholds(self._thresholds)), firings


def check(run_id: int) -> bool:
    """Run the detectors. Returns false if the run waits for its judge, which it does only if that may yet flag it."""
    if run := _unchecked(run_id).first():
        assignment = Assignment.of(run)
        judgement = assignment.report if assignment else None
        report, firings = _assess(run, judgement)
        unread = [assignment] if assignment and not (report.flagged or judgement) else []
        if any(each.is_drawn(lottery("judge")) and each.flagging for each in unread):
            return False
        _store_if_current(run, report, firings, unread)
    return True


def judge(run_id: int) -> None:
    """Check again, with the job's judge."""
    run = _unchecked(run_id).first()
    if run and (assignment := Assignment.of(run)) and not assignment.report and assignment.claim():
        judgement, state = assignment.read()
        assignment.keep(judgement, state)
        _store_if_current(run, *_assess(run, judgement))


def leave_to_judge(runs: Iterable[Run]) -> None:
    """For new runs that are stored already checked, so that no import waits for a model."""
    unflagged = [run for run in runs if run.check_status != Run.Check.FLAGGED]
    read_later(Assignment.of_all(unflagged), lottery("judge"))


def _assess(run: Run, judgement: CheckReport | None) -> tuple[CheckReport, Firings]:
    report = _detected(run)
    return Standards(run.project, run.name).apply(run, run.episode, report.joined(judgement) if judgement else report)


def _detected(run: Run) -> CheckReport:
    if run.outside and run.source != REPLY:
        return resuming.check(run.pk, run.episode)
    report = harness.check(run.episode)
    return report if run.outside else report.joined(_secrets_in_the_answer(run))


def _of_the_last_turn(report: CheckReport, episode: Episode) -> CheckReport:
    """A fault in an earlier turn must not hold every reply."""
    current = {event.id for event in episode.last_turn}
    findings = tuple(
        each for each in report.findings if not each.links or any(link.claim.event in current for link in each.links)
    )
    return report.model_copy(update={"findings": findings})


def _secrets_in_the_answer(run: Run) -> CheckReport:
    """With the true value it may be a leak, and with a placeholder it would be wrong, so a person decides."""
    if not (found := secrets_given_away(run.episode)):
        return CheckReport()
    spans = (Span(event=run.episode.answers[-1].id, start=each.start(), end=each.end()) for each in found[:10])
    links = tuple(Link(status="unsupported", claim=span, note="stands for a secret") for span in spans)
    summary = "The answer would tell the user a value that looks like a secret"
    return CheckReport(
        findings=(harness.Finding(kind="secret", summary=summary, score=0.7, failure_class="B", links=links),)
    )


def _unchecked(run_id: int) -> QuerySet[Run]:
    return Run.objects.filter(pk=run_id, check_status=Run.Check.PENDING).exclude(status__in=Run.ACTIVE)


@transaction.atomic
def _store_if_current(run: Run, report: CheckReport, firings: Firings, unread: Sequence[Assignment] = ()) -> None:
    """The run may have changed during its check, or another worker may have been quicker."""
    current = run.locked()
    is_same = (current.pk, current.revision, current.length) == (run.pk, run.revision, run.length)
    if not (is_same and current.check_status == Run.Check.PENDING):
        return
    _store_findings(run, report)
    is_kept_back = _release_or_hold(run, report, firings) != Output.State.RELEASED
    if not queue.place(run, report, held=is_kept_back):
        sampling.draw(run.project, [run])
    firings.store(run, output_kept_back=is_kept_back)
    read_later(unread, lottery("judge"))


def _store_findings(run: Run, report: CheckReport) -> None:
    note_result(run, report)
    run.save(update_fields=["check_status", "risk", "unchecked", "due_at"])
    _drop_superseded(run)
    Finding.objects.bulk_create(findings_of(run, report))
    store_claims([(run, report)])


def note_result(run: Run, report: CheckReport) -> None:
    run.check_status, run.risk, run.unchecked, run.due_at = report.status, report.risk, list(report.unchecked), None


def findings_of(run: Run, report: CheckReport) -> list[Finding]:
    return [
        Finding(
            run=run,
            revision=run.revision,
            link_data=LINKS.dump_python(list(finding.links)),
            **clean(finding.model_dump(exclude={"links"})),
        )
        for finding in report.findings
    ]


def store_claims(checked: Iterable[tuple[Run, CheckReport]]) -> None:
    rows = (
        (run.pk, run.revision, LINKS.dump_json(_in_order(report, run)[-_MOST_LINKS:]).decode())
        for run, report in checked
    )
    plain_sql.insert(Claims, ("run", "revision", "link_data"), rows)


def _drop_superseded(run: Run) -> None:
    """An old revision is kept if a person's work names it. So is the last one, which a page may still be reading."""
    stale = Q(revision__lt=run.revision - 1)
    for named in (run.verdicts, run.marks, run.occurrences):
        stale &= ~Q(revision__in=named.values("revision"))
    run.segments.filter(stale).delete()
    run.findings.filter(stale | Q(revision=run.revision)).delete()
    run.claims.filter(stale | Q(revision=run.revision)).delete()


def _in_order(report: CheckReport, run: Run) -> list[Link]:
    position = {event.id: index for index, event in enumerate(run.episode.events)}
    return sorted(report.links, key=lambda link: position[link.claim.event])


def _release_or_hold(run: Run, report: CheckReport, firings: Firings) -> str:
    """Release, keep or withhold an output that waited for this check. What could not be checked counts as flagged."""
    output: Output | None = getattr(run, "output", None)
    if output is None or output.state != Output.State.HELD:
        return Output.State.RELEASED
    hold = run.version.definition.hold if run.version else "flagged"
    if firings.demand(Mode.BLOCK):
        output.state = Output.State.WITHHELD
    elif not firings.demand(Mode.HOLD) and (hold == "never" or (hold == "flagged" and report.status == "clean")):
        output.state, output.gated = Output.State.RELEASED, False
    output.save(update_fields=["state", "gated"])
    sending.follow(run, output.deliverable)
    return output.state
