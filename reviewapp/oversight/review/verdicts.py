"""Giving verdicts, and taking them back.

A verdict judges the agent's answer, and says which text may go out from now on. It cannot change what has gone out.
Each one keeps what it found, so that an undo puts exactly that back.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import prefetch_related_objects

from harness.record.redaction import holds_placeholder
from reviewapp.alerts.outbox import notify
from reviewapp.core import rows
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.deliveries import sending
from reviewapp.execution.runs import search
from reviewapp.execution.runs.models import Label, Observer, Output, Run
from reviewapp.feedback.incidents import filing
from reviewapp.feedback.learning import learners
from reviewapp.oversight.review import ledger_rows, queue, ranking, second_review
from reviewapp.oversight.review.answers import checked
from reviewapp.oversight.review.history import VerdictHistory
from reviewapp.oversight.review.models import SecondReview, Verdict
from reviewapp.platform.accounts.models import User

Value = Verdict.Value
Stage = SecondReview.Stage
State = Output.State


@dataclass(frozen=True)
class Together:
    """What the verdicts that are given to a group at once have in common."""

    id: str
    size: int
    read: list[int]
    """The runs that the reviewer had judged one by one."""


@transaction.atomic
def give(
    run: Run,
    by: User,
    value: Value,
    *,
    seen: str,
    note: str = "",
    correction: str = "",
    drop_correction: bool = False,
    incident: str = "",
    answers: Mapping[str, object] | None = None,
    seconds: float | None = None,
    group: Together | None = None,
) -> str:
    """Returns a sentence that says what was done. A correction that stands goes only with `drop_correction`."""
    run = run.locked()
    prefetch_related_objects([run], "findings", "votes", "sent_texts")  # several of the steps below read them
    history, output = VerdictHistory(run), getattr(run, "output", None)
    verdict = Verdict(run=run, revision=run.revision, length=run.length, reviewer=by, value=value, note=note)
    verdict.output_was, verdict.seconds = output.state if output else "", seconds

    _check_seen(history, seen, value, by)
    verdict.second = _is_a_second_verdict(history, value, by)
    _check_turn(history, verdict, by)
    if value != Value.UNDONE:
        _choose_text(verdict, output, correction.strip(), drop_correction=drop_correction)
        verdict.group, verdict.answers = (group.id, []) if group else ("", checked(run, answers or {}))

    if history.review and verdict.second:
        return _add_opinion(run, history.review, verdict)
    return _undo(history, verdict, by) if value == Value.UNDONE else _judge(history, verdict, by, incident, group)


def _is_a_second_verdict(history: VerdictHistory, value: Value, by: User) -> bool:
    """Or the undo of one. Refuses someone who has no say."""
    if value == Value.UNDONE:
        return _taken_back(history, by).second
    if (review := history.review) is None:
        return False
    if objection := second_review.objection(review, history.standing, by):
        raise Refusal(objection)
    return review.waits_for(by.pk)


def _check_turn(history: VerdictHistory, verdict: Verdict, by: User) -> None:
    """A slip of one's own can be put right although the item has passed to the next person."""
    mends_own = verdict.value == Value.UNDONE if verdict.second else history.is_at(Stage.WAITING)
    if not mends_own:
        queue.check_turn(history.run, by)


def _choose_text(verdict: Verdict, output: Output | None, typed: str, *, drop_correction: bool) -> None:
    """To call a corrected answer fine approves the correction, so the agent's own answer is still a failure."""
    standing = output.correction if output and not verdict.second else ""
    if verdict.value == Value.CORRECTED:
        _check_correction(output, typed)
        verdict.correction = typed
    elif output and typed and typed != _as_typed(standing or output.original):
        raise Invalid("You changed the answer, and this verdict would lose that. Send your correction, or discard it.")
    elif standing and not (verdict.value == Value.FINE and drop_correction):
        verdict.correction = standing
        verdict.value = Value.CORRECTED if verdict.value == Value.FINE else verdict.value


def _add_opinion(run: Run, review: SecondReview, verdict: Verdict) -> str:
    before = ledger_rows.opinion(review.second)
    verdict.save()
    summary = second_review.answer(run, review, verdict)
    ledger_rows.write(verdict, summary, before, ledger_rows.opinion(review.second))
    return summary


def _judge(history: VerdictHistory, verdict: Verdict, by: User, incident: str, group: Together | None) -> str:
    run, previous = history.run, history.standing
    output = getattr(run, "output", None)
    before = ledger_rows.position(previous, output)
    verdict.replaces = previous
    verdict.found = {
        "correction": output.correction if output else "",
        "label": rows.snapshot(Label.objects.filter(run=run)),
        "item": queue.snapshot(run),
        "incidents": filing.snapshot(run),
    }
    verdict.save()
    label = _label(run, verdict)
    queue.close(run)
    if output:
        _set_text(output, State.WITHHELD if verdict.value == Value.FAILURE else State.RELEASED, verdict.correction)
    if output and not group:  # a group has one alert for all
        _alert_if_wrong_text_is_out(output, verdict, previous)
    summary = _describe(verdict, history.review, output)
    sequel = "" if group else second_review.follow(run, history.review, verdict, previous)
    context = {"group": asdict(group)} if group else {}
    ledger_rows.write(verdict, summary, before, ledger_rows.position(verdict, output), **context)
    teach(run)
    return summary + filing.follow_verdict(run, by, label, incident) + sequel


def _undo(history: VerdictHistory, undo: Verdict, by: User) -> str:
    run, verdict = history.run, history.standing
    assert verdict
    output, found = getattr(run, "output", None), verdict.found
    before = ledger_rows.position(verdict, output)
    undo.restores = verdict.replaces
    undo.save()
    Label.objects.filter(run=run).delete()
    Label.objects.bulk_create(Label(**row) for row in found["label"])
    if output:
        _set_text(output, verdict.output_was, found["correction"])
    queue.restore(run, found["item"])
    summary = _describe(undo, history.review, output)
    sequel = second_review.follow_undo(run, history.review, verdict)
    ledger_rows.write(undo, summary, before, ledger_rows.position(undo.restores, output))
    teach(run)
    return summary + filing.restore(run, by, found["incidents"]) + sequel


def teach(run: Run) -> None:
    """The run's label or its votes have changed, and the ledger has its row."""
    ranking.tally(run)
    learners.note_change(run.project, [run.name])


def _label(run: Run, verdict: Verdict) -> Label:
    observer = queue.observer(run)
    label = Label.objects.filter(run=run).first() or Label(run=run, failed=False, observer=observer)
    is_news = observer != Observer.REVIEWER or label.observer == Label.ELSEWHERE
    if is_news and not label.failed:  # such as a user's report on a run that had passed
        label.observer = observer
    label.revision, label.length, label.failed = run.revision, run.length, verdict.failed
    label.answers, label.in_group = verdict.answers, bool(verdict.group)
    label.save(force_insert=label._state.adding)
    return label


def _set_text(output: Output, state: str, correction: str) -> None:
    """Nothing can be kept back that an agent has sent by itself."""
    is_changed, output.correction = correction != output.correction, correction
    if output.run.delivers:
        output.state = State.WITHDRAWN if state == State.WITHHELD and output.received else state
    output.save(update_fields=["correction", "state"])
    if is_changed:
        search.follow_correction(output.run)
    sending.follow(output.run, output.deliverable, delay=sending.TIME_TO_UNDO)


def _alert_if_wrong_text_is_out(output: Output, verdict: Verdict, previous: Verdict | None) -> None:
    """What has reached its reader is for a person to put right."""
    run, text = output.run, output.last_received
    if text is not None and verdict.rejects(text) and not (previous and previous.rejects(text)):
        title = f"A wrong answer of {run.name} was delivered"
        body = (
            f"{verdict.reviewer} judged run {run.pk} wrong after its answer had gone out. Someone should put it right."
        )
        notify(run.project, "wrong_answer", f"run:{run.pk}", title, body, run.get_absolute_url())


def _check_seen(history: VerdictHistory, seen: str, value: Value, by: User) -> None:
    if not history.run.settled:
        raise Refusal("This run is still going, or has not been checked yet.")
    if seen != history.state:
        given = [each for each in history.verdicts if each.value != Value.UNDONE]
        who = "This run changed"
        if given and history.standing:
            who = "A verdict was imported" if given[-1].imported else f"{given[-1].reviewer} gave a verdict"
        if history.reports and seen.split("-")[2:3] != [str(history.reports)]:
            who = "A user reported this run"
        if value == Value.UNDONE:
            raise Refusal(f"{who} since you gave yours. Nothing was taken back: undo again if you still want to.")
        if who == f"{by} gave a verdict":
            raise Refusal("Your earlier verdict stands, and this one was not recorded. Give it again to replace that.")
        raise Refusal(f"{who} while you were reading. Yours was not recorded: give it again if it still holds.")


def _taken_back(history: VerdictHistory, by: User) -> Verdict:
    if verdict := history.open_to_undo(by):
        return verdict
    if history.is_at(Stage.DISPUTED):
        raise Refusal("Reviewers disagree on this run, so its verdict stays until an admin settles that.")
    raise Refusal("You can only take back a verdict of your own. To overrule another, give yours.")


def _check_correction(output: Output | None, correction: str) -> None:
    if output is None:
        raise Refusal("This run has no answer to correct.")
    if not correction:
        raise Invalid("The correction is empty. To send nothing, judge the run a failure.")
    if output.run.delivers and holds_placeholder(correction):
        raise Invalid("The correction would go out with a placeholder in it. Write it without the redacted value.")
    if correction == _as_typed(output.original):
        raise Invalid("A correction must differ from the answer.")


def _as_typed(text: str) -> str:
    """As it comes back from a text field that nobody has touched."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _describe(verdict: Verdict, review: SecondReview | None, output: Output | None) -> str:
    """What a verdict did, once the output has changed and before the review moves on."""
    summary = _judgement(verdict) + (" with its group, unread" if verdict.group else "")
    if review and review.stage == SecondReview.Stage.DISPUTED:
        party = ", as a party to it" if verdict.reviewer_id in review.parties else ""
        summary = f"Settled the dispute{party}: {summary[0].lower()}{summary[1:]}"
    return summary + _effect(verdict, output) if output else summary


def _judgement(verdict: Verdict) -> str:
    had = verdict.found.get("correction")
    match verdict.value:
        case Value.FINE:
            return "Took back the correction and judged the agent’s own answer fine" if had else "Judged the run fine"
        case Value.CORRECTED:
            return "Kept the correction" if verdict.correction == had else "Corrected the answer"
        case Value.FAILURE:
            return "Judged the run a failure"
    return (
        f"Took back the verdict, so “{verdict.restores}” stands again" if verdict.restores else "Took back the verdict"
    )


def _effect(verdict: Verdict, output: Output) -> str:
    is_too_late = output.run.delivers and output.last_received not in (None, output.deliverable)
    if output.state == State.WITHDRAWN and verdict.output_was != State.WITHDRAWN:
        return ", and withdrew the answer, which had already gone out"
    it = "it" if verdict.value == Value.CORRECTED else "the answer"
    change = "" if output.state == verdict.output_was else f", and {output.state} {it}"
    sent = "the agent’s answer" if output.last_received == output.original else "a correction"
    return f"{change}, but {sent} had already gone out" if is_too_late else change
