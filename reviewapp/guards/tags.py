from django import template

from reviewapp.guards import drafting

register = template.Library()
register.filter("guard_sources", drafting.sources)
