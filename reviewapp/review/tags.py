from django import template

from reviewapp.accounts.models import Member
from reviewapp.review import disputes, second, verdicts
from reviewapp.review.models import SecondReview

register = template.Library()
register.filter("standing_verdict", verdicts.standing)
register.filter("blind_for", second.is_blind)
register.filter("second_review", second.review_of)
register.filter("second_reviewers", second.others)


@register.filter
def objection_to(review: SecondReview, member: Member) -> str:
    return disputes.objection(review, verdicts.standing(review.run), member.user)
