from django import template

from reviewapp.accounts.models import Member
from reviewapp.review import disputes, second
from reviewapp.review.history import History
from reviewapp.runs.models import Run

register = template.Library()
register.filter("blind_for", second.is_blind)
register.filter("correction_undone", History.correction_undone)
register.filter("second_reviewers", second.others)


@register.filter
def history_of(run: Run) -> History:
    return History(run)


@register.filter
def objection_to(history: History, member: Member) -> str:
    return disputes.objection(history.review, history.standing, member.user) if history.review else ""


@register.filter
def decided_by(run: Run, member: Member) -> bool:
    """Whether this member's verdict releases or withholds the output. A second verdict does neither."""
    output = getattr(run, "output", None)
    return bool(output and output.gated and not second.is_blind(run, member))
