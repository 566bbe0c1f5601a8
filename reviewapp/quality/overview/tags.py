from django import template

from reviewapp.quality.overview.priorities import first_steps

register = template.Library()
register.filter("first_steps", first_steps)
