"""Giving verdicts and taking them back. The verdict that stands decides what becomes of a held output."""

from django.db import transaction
from django.db.models import prefetch_related_objects

from harness.redaction import holds_placeholder
from reviewapp.accounts.models import User
from reviewapp.alerts.outbox import notify
from reviewapp.core.errors import Refusal
from reviewapp.deliveries import outgoing
from reviewapp.incidents import filing
from reviewapp.review import disputes, queue, ranking, second
from reviewapp.review.history import History
from reviewapp.review.models import SecondReview, Verdict
from reviewapp.review.recording import opinion, position, record_verdict
from reviewapp.runs.models import Label, Observer, Output, Run

Value = Verdict.Value
Stage = SecondReview.Stage
_OUTPUT_STATE: dict[str, str] = {
    Value.FINE: Output.State.RELEASED,
    Value.CORRECTED: Output.State.RELEASED,
    Value.FAILURE: Output.State.WITHHELD,
}
_SUMMARY: dict[str, str] = {
    Value.FINE: "Judged the run fine",
    Value.FAILURE: "Judged the run a failure",
    Value.CORRECTED: "Corrected the answer",
    Value.UNDONE: "Took back the verdict",
}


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
    prefetch_related_objects([run], "findings", "votes")  # several of the steps below read them
    history = History(run)
    output, review = getattr(run, "output", None), history.review
    _check_seen(history, seen, value)
    verdict = Verdict(run=run, revision=run.revision, length=run.length, reviewer=by, value=value, note=note)
    verdict.output_was, verdict.seconds = output.state if output else "", seconds
    if value == Value.UNDONE:
        verdict.second = _taken_back(history, by).second
    elif review:
        if objection := disputes.objection(review, history.standing, by):
            raise Refusal(objection)
        verdict.second = review.waits_for(by.pk)
    if not (review and _mends_own(review, verdict)):
        queue.check_turn(run, by)
    if value == Value.CORRECTED:
        _check_correction(output, correction.strip())
        verdict.correction = correction
    if review and verdict.second:
        return _add_opinion(run, review, verdict)
    return _act(history, verdict, incident)


def _add_opinion(run: Run, review: SecondReview, verdict: Verdict) -> str:
    before = opinion(review.second)
    verdict.save()
    summary = second.answer(run, review, verdict)
    record_verdict(verdict, summary, before, opinion(review.second))
    return summary


def _act(history: History, verdict: Verdict, incident: str) -> str:
    run, review, previous = history.run, history.review, history.standing
    output = getattr(run, "output", None)
    before, summary = position(previous, output), _SUMMARY[verdict.value]
    if review and review.stage == Stage.DISPUTED:
        party = ", as a party to it" if verdict.reviewer_id in review.parties else ""
        summary = f"Settled the dispute{party}: {summary.lower()}"
    elif review and verdict.value == Value.UNDONE and review.is_settled_by(previous) and review.first.covers(run):
        verdict.restores = review.first
    verdict.save()
    stands = History(run).standing
    label = _label(run, stands)
    queue.mark(run, judged=stands is not None)
    summary += _apply_to(output, stands) if output else ""
    if output:
        _follow_up(run, output, verdict, stands, previous)
    sequel = second.follow(run, review, verdict, previous)
    ranking.learn(run)
    record_verdict(verdict, summary, before, position(stands, output))
    return summary + filing.follow_verdict(run, verdict.reviewer, label, incident) + sequel


def _follow_up(run: Run, output: Output, verdict: Verdict, stands: Verdict | None, previous: Verdict | None) -> None:
    """Send or call back what can be. What has reached its reader is for a person to put right."""
    is_failure = bool(stands and stands.value == Value.FAILURE)
    outgoing.follow(run, None if is_failure else output.deliverable, delay=outgoing.TIME_TO_UNDO)
    was_out = verdict.output_was == Output.State.RELEASED and outgoing.may_have_arrived(run)
    if was_out and verdict.failed and not (previous and previous.failed):
        text = (
            f"{verdict.reviewer} judged run {run.pk} wrong after its answer had gone out. Someone should put it right."
        )
        notify(
            run.project,
            "wrong_answer",
            f"run:{run.pk}",
            f"A wrong answer of {run.name} was delivered",
            text,
            run.get_absolute_url(),
        )


def _label(run: Run, stands: Verdict | None) -> Label | None:
    if stands is None:
        Label.objects.filter(run=run).delete()
        return None
    observer = queue.observer(run)
    label = Label.objects.filter(run=run).first() or Label(run=run, failed=False, observer=observer)
    if not label.failed and observer != Observer.REVIEWER:  # such as a user's report on a run that had passed
        label.observer = observer
    label.revision, label.length, label.failed = run.revision, run.length, stands.failed
    label.save(force_insert=label._state.adding)
    return label


def _apply_to(output: Output, stands: Verdict | None) -> str:
    """Without a verdict, it is as the first one found it: held, or withheld by a guard."""
    was, output.correction = output.state, stands.correction if stands else ""
    if output.gated:
        output.state = _OUTPUT_STATE[stands.value] if stands else History(output.run).verdicts[0].output_was
    output.save(update_fields=["correction", "state"])
    return "" if output.state == was else f", and {output.state} the output"


def _check_seen(history: History, seen: str, value: Value) -> None:
    if not history.run.settled:
        raise Refusal("This run is still going, or has not been checked yet.")
    if seen != history.state:
        given = [each for each in history.verdicts if each.value != Value.UNDONE]
        who = f"{given[-1].reviewer} gave a verdict" if given and history.standing else "This run changed"
        if history.reports and seen.split("-")[2:3] != [str(history.reports)]:
            who = "A user reported this run"
        if value == Value.UNDONE:
            raise Refusal(f"{who} since you gave yours. Nothing was taken back: undo again if you still want to.")
        raise Refusal(f"{who} while you were reading. Yours was not recorded: give it again if it still holds.")


def _mends_own(review: SecondReview, verdict: Verdict) -> bool:
    """A slip can be put right although the item has passed to the next person."""
    if verdict.second:
        return verdict.value == Value.UNDONE
    return review.stage == Stage.WAITING


def _taken_back(history: History, by: User) -> Verdict:
    if verdict := history.open_to_undo(by):
        return verdict
    if history.is_at(Stage.DISPUTED):
        raise Refusal("Reviewers disagree on this run, so its verdict stays until an admin settles that.")
    raise Refusal("You can only take back a verdict of your own. To overrule another, give yours.")


def _check_correction(output: Output | None, correction: str) -> None:
    if output is None:
        raise Refusal("This run has no answer to correct.")
    if not correction:
        raise Refusal("The correction is empty. To send nothing, judge the run a failure.")
    if output.gated and holds_placeholder(correction):
        raise Refusal("The correction would go out with a placeholder in it. Write it without the redacted value.")
    if correction == output.original.strip():
        raise Refusal("A correction must differ from the answer.")
