"""Giving verdicts and taking them back. The verdict that stands decides what becomes of a held output."""

from typing import Any

from django.db import transaction

from harness.redaction import holds_placeholder
from harness.text import shorten
from reviewapp.accounts.models import Member, User
from reviewapp.core.errors import Refusal
from reviewapp.incidents import filing
from reviewapp.ledger.models import Kind
from reviewapp.ledger.record import record
from reviewapp.review import queue, ranking
from reviewapp.review.models import Verdict
from reviewapp.runs.models import Label, Output, Run

Value = Verdict.Value
_OUTPUT_STATE = {
    Value.FINE: Output.State.RELEASED,
    Value.CORRECTED: Output.State.RELEASED,
    Value.FAILURE: Output.State.WITHHELD,
    Value.UNDONE: Output.State.HELD,
}
_SUMMARY = {
    Value.FINE: "Judged the run fine",
    Value.FAILURE: "Judged the run a failure",
    Value.CORRECTED: "Corrected the answer",
    Value.UNDONE: "Took back the verdict",
}


def latest(run: Run) -> Verdict | None:
    """The last word on the run as it is now, which may be an undo."""
    return (
        run.verdicts.filter(revision=run.revision, length=run.length).select_related("reviewer").order_by("pk").last()
    )


def standing(run: Run) -> Verdict | None:
    verdict = latest(run)
    return verdict if verdict and verdict.value != Value.UNDONE else None


def state_of(run: Run) -> str:
    """A form carries this, so that nobody overrules a verdict, or judges steps, that they have not seen."""
    verdict = latest(run)
    return f"{run.revision}-{run.length}-{verdict.pk if verdict else 0}"


@transaction.atomic
def give(
    run: Run,
    by: User,
    value: Value,
    *,
    seen: str,
    note: str = "",
    correction: str = "",
    incident: str = "",
    seconds: float | None = None,
) -> str:
    """Returns a sentence that says what was done."""
    run = run.locked()
    output, previous = getattr(run, "output", None), standing(run)
    if not run.settled:
        raise Refusal("This run is still going, or has not been checked yet.")
    if seen != state_of(run):
        who = f"{previous.reviewer} gave a verdict" if previous else "This run changed"
        raise Refusal(f"{who} while you were reading. Yours was not recorded: give it again if it still holds.")
    queue.check_turn(run, by)
    _check_possible(value, by, previous, output, correction.strip())
    correction = correction if value == Value.CORRECTED else ""
    before = _position(previous, output)
    verdict = run.verdicts.create(
        revision=run.revision, length=run.length, reviewer=by, value=value, note=note, correction=correction
    )
    label = _label(run, value)
    queue.mark(run, judged=value != Value.UNDONE)
    ranking.learn(run)
    summary = _SUMMARY[value] + (_apply_to(output, value, correction) if output else "")
    record(
        run.project,
        Kind(f"verdict.{value}"),
        by,
        summary,
        subject=f"run:{run.pk}",
        job=run.name,
        run=run.pk,
        before=before,
        after=_position(None if value == Value.UNDONE else verdict, output),
        reason=note,
        seconds=seconds,
        context=_context(run),
    )
    return summary + filing.follow_verdict(run, by, label, incident)


def undoable(member: Member) -> Verdict | None:
    """The member's latest verdict, if it still stands."""
    own = member.user.verdicts.filter(run__project=member.project).select_related("run").order_by("pk").last()
    return own if own and own == standing(own.run) else None


def _label(run: Run, value: Value) -> Label | None:
    if value == Value.UNDONE:
        Label.objects.filter(run=run).delete()
        return None
    now = {"revision": run.revision, "length": run.length, "failed": value != Value.FINE}
    return Label.objects.update_or_create(now, now | {"observer": queue.observer(run)}, run=run)[0]


def _check_possible(value: Value, by: User, previous: Verdict | None, output: Output | None, correction: str) -> None:
    if value == Value.UNDONE and not (previous and previous.reviewer == by):
        raise Refusal("You can only take back a verdict of your own. To overrule another, give yours.")
    if value == Value.CORRECTED:
        if output is None:
            raise Refusal("This run has no answer to correct.")
        if not correction:
            raise Refusal("The correction is empty. To send nothing, judge the run a failure.")
        if output.gated and holds_placeholder(correction):
            raise Refusal("The correction would go out with a placeholder in it. Write it without the redacted value.")
        if correction == output.original.strip():
            raise Refusal("A correction must differ from the answer.")


def _apply_to(output: Output, value: Value, correction: str) -> str:
    was = output.state
    output.correction, output.state = correction, _OUTPUT_STATE[value] if output.gated else was
    output.save(update_fields=["correction", "state"])
    return "" if output.state == was else f", and {output.state} the output"


def _position(verdict: Verdict | None, output: Output | None) -> dict[str, Any]:
    position = {"verdict": verdict.value if verdict else None}
    return {**position, "output": output.state, "text": output.correction or output.original} if output else position


def _context(run: Run) -> dict[str, Any]:
    findings = [
        {
            "kind": finding.kind,
            "summary": finding.summary,
            "claims": [shorten(link.claim.quote(run.episode), 500) for link in finding.links],
            "links": finding.link_data,
            "evidence": [shorten(link.evidence.quote(run.episode), 500) for link in finding.links if link.evidence],
        }
        for finding in run.current_findings
    ]
    version = run.version.number if run.version else None
    return {"job_version": version, "revision": run.revision, "task": run.title, "findings": findings}
