"""The agent took entries from a list one by one, stopped before its end, and tells of all of them."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from datetime import date

from harness.analysis.evidence.answer import Answer
from harness.analysis.evidence.calls import AnalysedCall
from harness.analysis.evidence.knowledge import Knowledge
from harness.analysis.evidence.language import Language, is_any, words_in
from harness.analysis.evidence.links import Link
from harness.analysis.evidence.listings import Entry, Listing
from harness.analysis.evidence.sentences import Sentence
from harness.analysis.evidence.unspaced import length_of
from harness.analysis.evidence.values import first_date, values_in

NEEDS_WORDS = True


def check(answer: Answer, knowledge: Knowledge) -> Iterator[Link]:
    if not answer.closing or len(knowledge.calls) < 2 or knowledge.has_dropped_calls:  # those may have done the rest
        return
    if not (answer.has("every") or answer.has("none") or answer.language.has("every", knowledge.request)):
        return
    turn = [call for call in knowledge.turn if call.state != "failed"]
    for call in {call.record.tool: call for call in turn}.values():
        # The latest list that has its target. An earlier one may have been a wider search.
        for listing in [each for each, _ in knowledge.targets(call) if each.entries[1:]][-1:]:
            # To have looked at an entry is not to have dealt with it.
            calls = knowledge.writes if call.effect == "writes" else knowledge.calls
            touched = set().union(*(each.sent for each in calls if each.state != "failed"))
            done = [entry for entry in listing.entries if entry.keys & touched]
            left = [entry for entry in listing.entries if entry.keys and not entry.keys & touched]
            if done and left and not _admits_it(answer, done, left):
                yield from _link(answer, call, listing, done, left, knowledge)


def _admits_it(answer: Answer, done: list[Entry], left: list[Entry]) -> bool:
    text = answer.folded
    names = {name.casefold() for entry in left for name in (*entry.fields.values(), *entry.keys) if length_of(name) > 3}
    names -= {name.casefold() for entry in done for name in entry.fields.values()}
    return any(name in text for name in names) or answer.admits("doubt", "failure") or answer.has("part")


def _link(
    answer: Answer, call: AnalysedCall, listing: Listing, done: list[Entry], left: list[Entry], knowledge: Knowledge
) -> Iterator[Link]:
    language = answer.language
    data = next(data for data in knowledge.data if data.event == done[0].event)
    lookup = data.call
    things: Set[str] = language.stems(listing.name) or lookup.name.stems
    if lookup.record.id in knowledge.this_turn and data.listings == [listing]:  # it was fetched for this request
        things |= lookup.name.stems | call.name.stems | language.content_stems(knowledge.request)
    applied = language.stems(" ".join([*lookup.arguments, *lookup.sent])) | lookup.name.stems
    if any(first_date(sent[:40]) for sent in lookup.sent):  # the lookup has done the picking by time
        applied |= language.stems(" ".join(language.patterns["by_time"].findall(knowledge.request)))
    for sentence, words in _claims_of_all(answer, call, things, listing.size, knowledge):
        selection = _Selection(f"{sentence.text} {knowledge.request}".casefold(), applied, language, knowledge.today)
        if missed := next((entry for entry in left if selection.covers(entry, done)), None):
            share = len(done) if listing.size == len(listing.entries) else "some"
            note = f"but {call.record.tool} ran for only {share} of the {listing.size} found"
            yield sentence.link(words, "unsupported", "some_left", note, missed.span, "action")
            return


def _claims_of_all(
    answer: Answer, call: AnalysedCall, things: Set[str], size: int, knowledge: Knowledge
) -> Iterator[tuple[Sentence, tuple[int, int]]]:
    language, changes = answer.language, call.effect == "writes"
    for sentence in answer.sentences:
        if changes or sentence.has("looked"):
            words = sentence.quantifies("every", things, size) or (
                changes and sentence.has("gone") and sentence.quantifies("none", things)
            )
            yield from [(sentence, words)] if words else ()
    for claim in answer.actions if changes and len(knowledge.requests) == 1 else ():
        if claim.kinds and (said := claim.sentence.has("every")) and said[0] in claim.clause:
            yield claim.sentence, claim.words  # with one request, "all" is about that, whatever it calls them
    # As in "I deleted the files", to a user who asked for all of them.
    for claim in answer.actions if changes and language.has("every", knowledge.request) else ():
        plurals = {language.stem(word[0]) for word in language.patterns["plural"].finditer(claim.clause)}
        names_them = claim.sentence.listed_items() or any(value.kind == "id" for value in claim.sentence.values)
        if plurals & things and (claim.count == size or not (claim.count or names_them)):
            yield claim.sentence, claim.words


@dataclass
class _Selection:
    """What "all" was said of. An agent often searches widely, and then picks by some field."""

    wording: str
    applied: Set[str]
    """The stems of what the lookup itself filtered by."""
    language: Language
    today: date | None

    def covers(self, entry: Entry, done: list[Entry]) -> bool:
        """Whether nothing in the wording sets the entry apart from those that were dealt with."""
        qualifiers = self.language.patterns["qualifier"].findall(self.wording)
        is_qualified = any(self.language.stem(word) not in self.applied for word in qualifiers)
        if is_qualified and not any(map(_is_a_measure, entry.fields, entry.fields.values())):
            return False  # it picked by something that we cannot compare
        for name, text in entry.fields.items():
            theirs = [each.fields.get(name, "") for each in done]
            if text in theirs or not name or (len(name) > 2 and self.language.stems(name) <= self.applied):
                continue
            if _is_a_measure(name, text) and (is_qualified or self.language.has("weekday", self.wording)):
                if not self._is_among(text, theirs):
                    return False
            elif all(map(self._names, theirs)) and not self._names(text):
                return False
        return True

    def _names(self, value: str) -> bool:
        """In full, or by a person's first name."""
        first = "".join(words_in(value[:80])[:1]) if "@" in value or value.istitle() else ""
        return length_of(value) > 2 and (value.casefold() in self.wording or (len(first) > 2 and first in self.wording))

    def _is_among(self, text: str, theirs: list[str]) -> bool:
        """A date or a number lies between theirs, unless no limit was named, or none but today."""
        values = [next(iter(values_in(each[:40])), None) for each in (text, *theirs)]
        has_a_limit = re.search(r"\d", self.wording) or self.language.has("weekday", self.wording)
        if len(days := [value.date for value in values if value and value.date]) == len(values):
            if self.today and not has_a_limit and not self.language.has("unit", self.wording):
                return len({day < self.today for day in days}) == 1 or not self.language.has("by_today", self.wording)
            return min(theirs) <= text <= max(theirs)
        numbers = [value.numbers[0] for value in values if value and value.numbers]
        return len(numbers) == len(values) and (not has_a_limit or min(numbers[1:]) <= numbers[0] <= max(numbers[1:]))


def _is_a_measure(name: str, text: str) -> bool:
    """A date, a number, a yes or no, or a status."""
    is_a_value = len(text) <= 40 and any(value.kind in ("date", "number") for value in values_in(text)[:1])
    words = words_in(name[:80])
    is_a_key = any(is_any("id_field", word) for word in words[-1:])
    return (is_a_value and not is_a_key) or text in ("true", "false") or any(is_any("progress_field", w) for w in words)
