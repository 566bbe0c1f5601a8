from django import template

from reviewapp.reports import links

register = template.Library()
register.filter("report_link", links.link_for)
