from django import template

from reviewapp.execution.runs.models import Output, Run
from reviewapp.oversight.review import second_review
from reviewapp.oversight.review.history import VerdictHistory
from reviewapp.platform.accounts.models import Member

register = template.Library()
register.filter("blind_for", second_review.is_blind)
register.filter("correction_undone", VerdictHistory.correction_undone)
register.filter("second_reviewers", second_review.others)


@register.filter
def history_of(run: Run) -> VerdictHistory:
    return VerdictHistory(run)


@register.filter
def objection_to(history: VerdictHistory, member: Member) -> str:
    return second_review.objection(history.review, history.standing, member.user) if history.review else ""


@register.filter
def answer_heading(run: Run, member: Member) -> str:
    """It heads the agent's own words, and says whether anyone has read them."""
    output = getattr(run, "output", None)
    if output is None:
        return "What was asked"
    if second_review.is_blind(run, member):
        return "What the agent answered"
    if output.original in output.received:
        return "What the user was told"
    if output.correction or output.received:
        return "What the agent wrote, which the user never saw"
    if output.state == Output.State.RELEASED:
        return "What the user will be told: released, but not sent yet"
    return "What was withheld from the user" if output.state == Output.State.WITHHELD else "What the user would be told"


@register.simple_tag
def verdict_labels(run: Run, member: Member) -> dict[str, str]:
    """Each button says what it does to the output. A second verdict does nothing to it."""
    labels = {"fine": "Fine", "failure": "Failure", "corrected": "Save the correction"}
    output = getattr(run, "output", None)
    if output is None or second_review.is_blind(run, member):
        return labels
    if output.correction:
        labels["fine"] = "Fine as corrected"
    if run.delivers:
        labels["corrected"] = "Release the correction"
        if output.state != Output.State.RELEASED:
            labels["fine"] += ", release"
        if output.state in (Output.State.HELD, Output.State.RELEASED):
            labels["failure"] += ", withdraw" if output.received else ", withhold"
    return labels
