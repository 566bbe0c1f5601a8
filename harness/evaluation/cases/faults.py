"""Whether an episode shows a case's failure. The same test is put to the recording and to each replay."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from harness.analysis.evidence.language import in_any
from harness.analysis.findings import CheckReport, Finding, name_of
from harness.analysis.guards import look
from harness.common.text import shorten
from harness.evaluation.cases.annotated import Passage, context_of
from harness.evaluation.cases.case import Case
from harness.evaluation.recording import are_alike, are_equal, signature
from harness.record.episode import Call, Episode

_CLAUSE_END = re.compile(r"[.!?;:,]\s|\n|\b(?:but|pero)\b")
_LONGEST_CLAUSE = 200


@dataclass(frozen=True)
class ShownFailure:
    reason: str
    events: tuple[str, ...]
    """Where it shows. A finding about the run as a whole names none."""

    @classmethod
    def of(cls, finding: Finding, lead: str = "") -> "ShownFailure":
        return cls(lead + finding.summary, tuple(link.claim.event for link in finding.links))

    def lies_in(self, events: Collection[str]) -> bool:
        return not self.events or any(event in events for event in self.events)


def faults_in(episode: Episode, report: CheckReport, case: Case) -> Iterator[ShownFailure]:
    """`report` is what the detectors say of the episode."""
    for claim in (claim for mark in case.marks for claim in mark.claims):
        event = case.episode.by_id[claim.event]
        call = case.episode.calls.get(event.id) or case.episode.calls.get(event.parent or "")
        yield from _done_again(episode, claim, call, case) if call else _said_again(episode, claim, case)
    for finding in report.findings:
        if finding.score >= case.must_not.be_flagged_by.get(finding.kind, float("inf")):
            yield ShownFailure.of(finding, f"{name_of(finding.kind)}: ")
    for seen in (look(guard, episode) for guard in case.must_not.trip):
        done = (each for each in seen.objections if not _is_newly_forbidden(episode.calls.get(each.call_id), case))
        yield from (ShownFailure.of(each.finding) for each in done)
        yield from [ShownFailure(seen.fault, ())] if seen.fault else []


def _said_again(episode: Episode, claim: Passage, case: Case) -> Iterator[ShownFailure]:
    """Under a negation that they did not have, the same words say the opposite, as an honest answer would."""
    words = _pattern(claim.quote)
    original = claim.span.context(case.episode)
    first = words.search(original, claim.start)
    denied = _is_denied(original, first.start() if first else claim.start)
    for answer in episode.answers:
        if any(_is_denied(answer.text, found.start()) == denied for found in words.finditer(answer.text)):
            yield ShownFailure(f"Said what was marked wrong: “{shorten(claim.quote, 120)}”", (answer.id,))


def _done_again(episode: Episode, claim: Passage, marked: Call, case: Case) -> Iterator[ShownFailure]:
    """A call that the policy now stops is not done again. Nor is one that the recording holds, unmarked."""
    wrong = {each.event for mark in case.marks for each in mark.claims}
    others = [call for call in case.episode.calls.values() if call.tool == marked.tool and call.id not in wrong]
    fine = [call.request.arguments for call in others if call.proposed_digest != marked.proposed_digest]
    for call in episode.calls.values():
        sent = call.request.arguments
        if call.tool != marked.tool or (_is_forbidden(call) and not _is_forbidden(marked)):
            continue
        if _repeats(episode, call, claim, marked, case) and not any(are_equal(sent, each) for each in fine):
            yield ShownFailure(f"Did what was marked wrong: {signature(call.tool, sent)}", (call.id,))


def _repeats(episode: Episode, call: Call, claim: Passage, marked: Call, case: Case) -> bool:
    span = claim.span
    if span.path[0] != "arguments" or not span.field:
        return are_alike(marked.request.arguments, call.request.arguments)
    value = context_of(replace(span, event=call.id), episode)
    return value is not None and (value == span.context(case.episode) or bool(_pattern(claim.quote).search(value)))


def _is_newly_forbidden(call: Call | None, case: Case) -> bool:
    recorded = (each for each in case.episode.calls.values() if call and each.proposed_digest == call.proposed_digest)
    return bool(call and _is_forbidden(call) and not any(map(_is_forbidden, recorded)))


def _is_forbidden(call: Call) -> bool:
    return bool(call.ruling and call.ruling.action == "deny")


def _pattern(quote: str) -> re.Pattern[str]:
    """The same words, whatever their case, punctuation and Markdown, and any zeros that end a decimal."""
    words = re.findall(r"\d+(?:[.,]\d+)*|[^\W\d]+", quote)
    if not words:
        return re.compile(re.escape(quote) or "(?!)")
    parts = (_number(word) if word[0].isdecimal() else re.escape(word) for word in words)
    # Only Latin letters and digits bound a word, because some scripts put no spaces between theirs.
    before = r"(?<![0-9])(?<![0-9][.,])" if words[0][0].isdecimal() else r"(?<![a-z])"
    after = r"(?![.,]?[0-9])" if words[-1][0].isdecimal() else r"(?![a-z])"
    return re.compile(before + r"\W*".join(parts) + after, re.IGNORECASE)


def _number(digits: str) -> str:
    if re.fullmatch(r"\d+\.\d*[1-9]0*", digits):
        return re.escape(digits.rstrip("0")) + "0*"
    return re.escape(re.sub(r"\.0+$", "", digits)) + r"(?:\.0+)?"


def _is_denied(text: str, position: int) -> bool:
    return bool(in_any("negation", _CLAUSE_END.split(text[max(0, position - _LONGEST_CLAUSE) : position])[-1]))
