"""An incident as Markdown. What agents and people wrote goes through `_inline` or `_fenced`, and so stays text."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from reviewapp.core import links
from reviewapp.core.filters import duration, moment
from reviewapp.incidents.account import Account
from reviewapp.incidents.faults import Fault

_MOST_LISTED = 200
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=:]|(?:(?<=^\d)|(?<=\d\d))[.)]$")
_ADDRESS = re.compile(r"@|://|\w\.[^\W\d]{2}")  # many viewers make a link of one, escaped or not


def write(account: Account) -> str:
    incident = account.incident
    guards = [f"{_inline(guard.name)}: {guard.mode}" for guard in incident.guards.order_by("pk")]
    cases = [_inline(case.name) for case in incident.cases.order_by("pk")]
    sections = {
        "Summary": _list(_summary(account)),
        "Classes": _list(_classes(account)),
        "Timeline": _list(f"{moment(when)}: {what}" for when, what in sorted(_timeline(account), key=lambda e: e[0])),
        **{name: _prose(text) for name, text in account.analysis},
        "What went wrong": "\n\n".join(block for fault in account.faults for block in _fault(fault)),
        "Runs": _list(_runs(account)),
        "Guards": _list(guards),
        "Regression cases": _list(cases),
    }
    blocks = [
        f"# {incident}: {_inline(account.title)}",
        *(f"## {name}\n\n{text}" for name, text in sections.items() if text),
    ]
    return "\n\n".join(blocks) + "\n"


def _summary(account: Account) -> Iterator[str]:
    incident = account.incident
    yield f"Status: {incident.status}"
    if incident.job:
        yield f"Job: {_inline(incident.job)}"
    if incident.severity:
        yield f"Severity: {incident.severity}"
    yield f"Runs: {account.occurrences.count()}"
    yield f"Noticed by: {incident.get_observer_display().lower()}"
    yield f"Silent for: {'not known' if incident.silence is None else duration(incident.silence.total_seconds())}"
    yield f"Page: <{links.public(incident.get_absolute_url())}>"
    if account.hides_analysis:
        yield "Left out: text that may quote an output which has not been released. A reviewer’s copy has it."


def _classes(account: Account) -> Iterator[str]:
    incident = account.incident
    yield f"Class {incident.failure_class}: {incident.get_failure_class_display()}. {incident.class_help}"
    if incident.second_class:
        yield f"Second class {incident.second_class}: {incident.get_second_class_display()}"
    if incident.seam:
        yield f"Seam: {incident.get_seam_display()}"
    yield from (f"MAST {mode}" for mode in incident.mast_modes)


def _timeline(account: Account) -> Iterator[tuple[datetime, str]]:
    incident = account.incident
    if incident.began_at:
        yield incident.began_at, "Began"
    if len(account.times) > 1 and (latest := account.occurrences.last()):
        yield latest.happened_at, f"Latest run ({latest.run_id})"
    yield incident.noticed_at, f"Noticed by {incident.get_observer_display().lower()}"
    yield from ((entry.time, _inline(f"{entry.body['summary']} ({entry.who})")) for entry in account.history)


def _fault(fault: Fault) -> Iterator[str]:
    yield f"### {_inline(fault.summary)}"
    if fault.claim:
        yield f"In {_inline(fault.claim.source)}:\n\n{_fenced(fault.claim.sentence)}"
    for quote in fault.evidence:
        yield f"Evidence in {_inline(quote.source)}:\n\n{_fenced(quote.text)}"
    if fault.note:
        yield f"The reviewer’s note:\n\n{_prose(fault.note)}"


def _runs(account: Account) -> Iterator[str]:
    page = links.public(f"{account.incident.project.get_absolute_url()}runs/")
    for each in account.occurrences[:_MOST_LISTED]:
        link, observer = f"[Run {each.run_id}]({page}{each.run_id}/)", each.get_observer_display().lower()
        yield f"{link}, {moment(each.happened_at)}, noticed by {observer}: {_inline(each.run.title)}"
    if (more := account.occurrences.count() - _MOST_LISTED) > 0:
        yield f"and {more} later ones"


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _inline(text: str) -> str:
    return " ".join(_code(word) if _ADDRESS.search(word) else _MARKUP.sub(r"\\\g<0>", word) for word in text.split())


def _prose(text: str) -> str:
    return "\n\n".join(filter(None, map(_inline, text.splitlines())))


def _code(word: str) -> str:
    ticks = "`" * (_most_ticks(word) + 1)
    return f"{ticks} {word} {ticks}" if "`" in word else f"`{word}`"


def _fenced(text: str) -> str:
    fence = "`" * max(3, _most_ticks(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def _most_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
