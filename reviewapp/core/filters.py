"""Template filters that every page has."""

from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from harness.analysis import findings
from harness.common import text
from harness.common.statistics import Interval
from reviewapp.core import charts, markdown, quoting

register = template.Library()
register.filter("markdown", markdown.render)
register.filter("quoted_from", quoting.quote)
register.filter("as_text", text.as_text)
register.filter("shorten", text.shorten)
register.filter("percent", charts.percent)
register.filter("flag_name", findings.name_of)


@register.filter
def decoded(message: str) -> str:
    return quoting.reading_of(message).text


@register.filter
def pairs(mapping: dict[str, object]) -> list[tuple[str, object]]:
    """In a template, `mapping.items` would find a key named "items" first, and agents choose the keys."""
    return list(mapping.items())


@register.filter
def paired_with(names: list[str], values: list[object]) -> list[tuple[str, object]]:
    return list(zip(names, values, strict=False))


@register.filter
def duration(seconds: float) -> str:
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size * (1 if unit == "min" else 1.5):
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


@register.filter
def moment(when: datetime) -> str:
    return timezone.localtime(when).strftime("%Y-%m-%d %H:%M:%S %Z")


@register.filter
def relative(when: datetime) -> SafeString:
    """Such as "4 min ago" or "in 2 h", with the exact time on hover."""
    seconds = (timezone.now() - when).total_seconds()
    said = (
        "just now" if 0 <= seconds < 60 else f"{duration(seconds)} ago" if seconds > 0 else f"in {duration(-seconds)}"
    )
    return format_html('<time datetime="{}" title="{}">{}</time>', when.isoformat(), moment(when), said)


@register.filter
def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


@register.filter
def as_range(interval: Interval) -> charts.Range:
    return charts.Range(interval)
