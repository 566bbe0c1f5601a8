"""An incident as Markdown. What agents and people wrote goes through `_inline` or `_fenced`, and so stays text."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from reviewapp.core import links
from reviewapp.core.filters import duration, moment
from reviewapp.core.markdown import escape_inline, escape_prose, fenced
from reviewapp.feedback.incidents.details import IncidentDetails
from reviewapp.feedback.incidents.faults import Fault

_MOST_LISTED = 200


def write(account: IncidentDetails) -> str:
    incident = account.incident
    guards = [
        _sentences(f"{guard.name}: {guard.mode}", "" if account.hides_analysis else guard.fault, guard.doubt)
        for guard in incident.guards.order_by("pk")
    ]
    cases = [_sentences(case.name, case.doubt) for case in incident.cases.order_by("pk")]
    sections = {
        "Summary": _list(_summary(account)),
        "Classes": _list(_classes(account)),
        "Timeline": _list(f"{moment(when)}: {what}" for when, what in sorted(_timeline(account), key=lambda e: e[0])),
        **{name: escape_prose(text) for name, _, text in account.analysis},
        "What went wrong": "\n\n".join(block for fault in account.faults for block in _fault(fault)),
        "Runs": _list(_runs(account)),
        "Guards": _list(guards),
        "Regression cases": _list(cases),
    }
    blocks = [
        f"# {incident}: {escape_inline(account.title)}",
        *(f"## {name}\n\n{text}" for name, text in sections.items() if text),
    ]
    return "\n\n".join(blocks) + "\n"


def _summary(account: IncidentDetails) -> Iterator[str]:
    incident = account.incident
    yield f"Status: {incident.status}"
    if incident.job:
        yield f"Job: {escape_inline(incident.job)}"
    if incident.severity:
        yield f"Severity: {incident.severity}"
    yield f"Runs: {account.occurrences.count()}"
    if account.pattern:
        yield f"Pattern: {escape_inline(str(account.pattern))}"
    yield f"Noticed by: {incident.get_observer_display().lower()}"
    yield f"Silent for: {'not known' if incident.silence is None else duration(incident.silence.total_seconds())}"
    yield f"Page: <{links.public(incident.get_absolute_url())}>"
    if account.hides_analysis:
        yield "Left out: text that may quote an answer which has not been released. A reviewer’s copy has it."


def _classes(account: IncidentDetails) -> Iterator[str]:
    incident = account.incident
    letter = f"Class {incident.failure_class}: " if incident.failure_class else ""
    yield f"{letter}{incident.class_label}. {incident.class_help}"
    if incident.second_class:
        yield f"Second class {incident.second_class}: {incident.get_second_class_display()}"
    if incident.seam:
        yield f"Seam `{incident.seam}`: {incident.get_seam_display()}"
    yield from (f"MAST {mode}" for mode in incident.mast_modes)


def _timeline(account: IncidentDetails) -> Iterator[tuple[datetime, str]]:
    incident = account.incident
    if incident.began_at:
        yield incident.began_at, "Began"
    if len(account.times) > 1 and (latest := account.occurrences.last()):
        yield latest.happened_at, f"Latest run ({latest.run_id})"
    yield incident.noticed_at, f"Noticed by {incident.get_observer_display().lower()}"
    yield from ((entry.time, escape_inline(f"{entry.body['summary']} ({entry.who})")) for entry in account.history)


def _fault(fault: Fault) -> Iterator[str]:
    yield f"### {escape_inline(fault.summary)}"
    if fault.claim:
        yield f"In {escape_inline(fault.claim.source)}:\n\n{fenced(fault.claim.sentence)}"
    for quote in fault.evidence:
        yield f"Evidence in {escape_inline(quote.source)}:\n\n{fenced(quote.text)}"
    if fault.note:
        yield f"The reviewer’s note:\n\n{escape_prose(fault.note)}"


def _runs(account: IncidentDetails) -> Iterator[str]:
    page = links.public(f"{account.incident.project.get_absolute_url()}runs/")
    for each in account.occurrences[:_MOST_LISTED]:
        link, observer = f"[Run {each.run_id}]({page}{each.run_id}/)", each.get_observer_display().lower()
        yield f"{link}, {moment(each.happened_at)}, noticed by {observer}: {escape_inline(each.run.title)}"
    if (more := account.occurrences.count() - _MOST_LISTED) > 0:
        yield f"and {more} later ones"


def _sentences(name: str, *remarks: str) -> str:
    return escape_inline(". ".join(filter(None, [name, " ".join(filter(None, remarks))])))


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
