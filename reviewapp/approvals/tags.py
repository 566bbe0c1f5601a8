from django import template

from harness.responsibilities import Responsibility
from reviewapp.approvals import steering
from reviewapp.approvals.forms import SteeringForm

register = template.Library()

register.filter("unheard_guidance", steering.unheard)


@register.simple_tag
def steering_form() -> SteeringForm:
    return SteeringForm()


@register.filter
def responsibility(value: str | None) -> Responsibility | None:
    return Responsibility(value) if value else None
