"""Where guards fire in an episode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from harness.episode import Episode
from harness.evidence.spans import Link, Span
from harness.findings import Finding
from harness.guards.cells import Cell
from harness.guards.moments import Moment, moments
from harness.guards.rule import Guard
from harness.guards.verbs import Reader, Witness

GUARD = "guard"
"""The kind of a guard's findings."""
_SCORE = 0.9
_MOST_RECORDS = 200


@dataclass(frozen=True)
class Objection:
    guard: Guard
    links: tuple[Link, ...]
    call_id: str = ""

    @property
    def summary(self) -> str:
        return f"Guard {self.guard.name}" + (f": {self.guard.description}" if self.guard.description else " fired")

    @property
    def finding(self) -> Finding:
        failure_class = "B" if self.call_id else "D"
        return Finding(kind=GUARD, summary=self.summary, score=_SCORE, failure_class=failure_class, links=self.links)


def objections(guards: Sequence[Guard], episode: Episode) -> list[Objection]:
    return [each for moment in moments(episode) for each in objections_at(guards, moment)] if guards else []


def objections_to(call_id: str, guards: Sequence[Guard], episode: Episode) -> list[Objection]:
    """To one call, from what came before it."""
    if not any(guard.call for guard in guards):
        return []
    moment = next(each for each in moments(episode) if each.event_id == call_id)
    return list(objections_at(guards, moment))


def objections_at(guards: Iterable[Guard], moment: Moment) -> Iterator[Objection]:
    reader, call = Reader(moment), moment.call
    for guard in guards:
        looks = (
            call and (call.call.tool == guard.call or fnmatchcase(call.call.tool, guard.call))
            if guard.call
            else moment.answer
        )
        if looks and (witnesses := _witnesses(guard, reader)) is not None:
            yield Objection(guard, _links(guard, witnesses, reader), call.call.id if call else "")


def _witnesses(guard: Guard, reader: Reader) -> list[Witness] | None:
    """Each value at the guard's first place is tried on its own."""
    own = f"{reader.moment.call.tool}(" if reader.moment.call else "("
    places = [place for place in guard.places if not place.startswith(own)]
    focuses: Sequence[Cell | None] = reader.moment.cells(places[0])[:_MOST_RECORDS] if places else [None]
    for near in focuses:
        found = []
        for clause in guard.conditions:
            if (witness := reader.witness(clause, near)) is None:
                break
            found.append(witness)
        else:
            if not any(reader.witness(clause, near) for clause in guard.exceptions):
                named = [place for clause in (*guard.conditions, *guard.exceptions) for place in clause.places]
                return [
                    *found,
                    *(Witness(cell=cell) for place in named for cell in reader.moment.cells(place, near)[:1]),
                ]
    return None


def _links(guard: Guard, witnesses: list[Witness], reader: Reader) -> tuple[Link, ...]:
    call = reader.moment.call
    cells = [each.cell for each in witnesses if each.cell]
    if call:
        own = next((cell.span for cell in cells if cell.sheet is call), None)
        claim = own or Span.whole(call.call.id, "/tool", call.call.tool)
    else:
        claim = _sentence(witnesses, reader)
    evidence: list[Span | None] = list(dict.fromkeys(cell.span for cell in cells if cell.sheet is not call))
    link = Link(
        kind="argument" if call and own else "text", status="unsupported", claim=claim, note=f"trips {guard.name}"
    )
    return tuple(replace(link, status="contradicted", evidence=each) for each in evidence[:3]) or (link,)


def _sentence(witnesses: list[Witness], reader: Reader) -> Span:
    """The sentence in which a line found something, or else the first that says much."""
    whole, sentences = reader.answer.span, reader.answer.sentences
    assert whole
    starts = [each.span.start for each in witnesses if each.span and each.span.event == whole.event]
    telling = (each for each in sentences if len(each.text.split()) > 3)
    if not (sentence := reader.answer.sentence_at(starts[0]) if starts else next(telling, None)):
        return whole
    end = sentence.start + len(sentence.source)
    return replace(whole, start=end - len(sentence.source.lstrip()), end=end)
