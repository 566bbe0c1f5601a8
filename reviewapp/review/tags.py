from django import template

from reviewapp.accounts.models import Member
from reviewapp.review import disputes, second, verdicts
from reviewapp.review.models import SecondReview
from reviewapp.runs.models import Run

register = template.Library()
register.filter("standing_verdict", verdicts.standing)
register.filter("blind_for", second.is_blind)
register.filter("second_review", second.review_of)
register.filter("second_reviewers", second.others)


@register.filter
def objection_to(review: SecondReview, member: Member) -> str:
    return disputes.objection(review, verdicts.standing(review.run), member.user)


@register.filter
def decided_by(run: Run, member: Member) -> bool:
    """Whether this member's verdict releases or withholds the output. A second verdict does neither."""
    output = getattr(run, "output", None)
    return bool(output and output.gated and not second.is_blind(run, member))
