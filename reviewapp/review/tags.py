from django import template

from reviewapp.review import second, verdicts

register = template.Library()
register.filter("standing_verdict", verdicts.standing)
register.filter("blind_for", second.is_blind)
