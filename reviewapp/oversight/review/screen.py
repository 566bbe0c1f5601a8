"""What the review screen shows: the conversation with its claims marked, and the evidence on each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, pairwise

from django.utils.html import format_html
from django.utils.safestring import SafeString

from harness.analysis.evidence.links import Link
from harness.record.episode import Episode
from harness.record.events import Message, StageStart
from harness.record.redaction import holds_placeholder
from reviewapp.core import markdown, quoting
from reviewapp.execution.runs.models import Finding, Run
from reviewapp.execution.runs.steps import LONGEST_SHOWN, Origins, Step

_AROUND_EVIDENCE = 120
_LONGEST_EVIDENCE = 1_000
_AT_EACH_END = 100
_MOST_FINDINGS = 50
_MOST_OTHER_CLAIMS = 300


@dataclass(frozen=True)
class Exhibit:
    id: str
    link: Link
    origins: Origins
    arguments: dict[str, list[Link]]
    """The traced arguments of every call."""

    @cached_property
    def quote(self) -> str:
        return quoting.quote(self.link.claim, self.origins.episode)

    @property
    def claim_step(self) -> Step | None:
        return self.origins.step(self.link.claim)

    @property
    def step(self) -> Step | None:
        """Where the evidence is."""
        return self.origins.step(self.link.evidence) if self.link.evidence else None

    @property
    def repeats(self) -> list[Step]:
        """Where an action took effect twice, the evidence is its first call, and these are the later ones."""
        first = self.step
        if not (self.link.ground == "repeated" and first and first.call):
            return []
        later = self.origins.steps[first.number :]
        return [step for step in later if step.call and step.call.tool == first.call.tool][:3]

    @property
    def origin(self) -> str:
        return self.origins.of(self.link.evidence) if self.link.evidence else ""

    @property
    def traced_arguments(self) -> list[tuple[str, str]]:
        """Each id and address in the call that this is about, with its source or ""."""
        step = self.claim_step if self.link.kind == "argument" else self.step if self.link.kind == "action" else None
        links = self.arguments.get(step.event.id, []) if step else []
        return [
            (link.claim.quote(self.origins.episode), self.origins.of(link.evidence) if link.evidence else "")
            for link in links[:8]
        ]

    @property
    def excerpt(self) -> SafeString | None:
        span = self.link.evidence
        if span is None or span.pointer == "/tool":
            return None
        text, start, whole_end = quoting.in_context(span, self.origins.episode)
        end = min(whole_end, start + _LONGEST_EVIDENCE)
        first, last = max(0, start - _AROUND_EVIDENCE), end + _AROUND_EVIDENCE
        lead, tail = "…" if first else "", "…" if last < len(text) else ""
        is_whole_document = whole_end - start == len(text) > _AROUND_EVIDENCE
        marks = [] if is_whole_document else [markdown.Highlight(start, end, self.link.status)]
        has_true_offsets = not span.field and text == span.context(self.origins.episode)
        html = markdown.highlight(text[first:last], marks, placed=has_true_offsets, at=first)
        return format_html("{}{}{}", lead, html, tail) if text else SafeString("")


@dataclass(frozen=True)
class ShownFinding:
    finding: Finding
    exhibits: list[Exhibit]


@dataclass
class ShownMessage:
    step: Step
    message: Message
    marks: list[markdown.Highlight] = field(default_factory=list)
    doubted: bool = False
    length: int = LONGEST_SHOWN
    """How much of a long message is shown."""
    left_out: int = 0
    """How many messages just before it are not shown."""

    @property
    def cut(self) -> bool:
        return not self.doubted and len(self.message.text) > self.length

    def html(self, by_people: Sequence[markdown.Highlight] = ()) -> SafeString:
        """A long message is cut, unless that could hide a doubted claim."""
        cut = self.length if self.cut else None
        return markdown.render(self.message.text, [*self.marks, *by_people], placed=True, cut=cut)

    def mark(self, exhibit: Exhibit) -> bool:
        """Findings are marked first, and keep their place. Only a sentence shares its own, with what lies inside it."""
        link = exhibit.link
        new = markdown.Highlight(
            link.claim.start, link.claim.end, link.status, exhibit.id, is_sentence=link.kind == "text"
        )
        overlapping = (mark for mark in self.marks if mark.start < new.end and new.start < mark.end)
        if new.start == new.end or not all(_holds(mark, new) or _holds(new, mark) for mark in overlapping):
            return False
        self.marks.append(new)
        return True


def _holds(outer: markdown.Highlight, inner: markdown.Highlight) -> bool:
    is_shorter = inner.end - inner.start < outer.end - outer.start
    return outer.is_sentence and is_shorter and outer.start <= inner.start and inner.end <= outer.end


class Screen:
    """Of a very long run it shows a part, and says so, unless it is asked for the `whole`."""

    def __init__(self, run: Run, *, whole: bool = False) -> None:
        self.whole = whole
        origins, numbers = Origins(run.episode), count(1)
        self.steps = origins.steps
        links = run.links
        arguments: dict[str, list[Link]] = {}
        for link in links:
            arguments.setdefault(link.claim.event, []).append(link)

        def exhibit_of(link: Link) -> Exhibit:
            return Exhibit(str(next(numbers)), link, origins, arguments)

        findings = run.current_findings[: None if whole else _MOST_FINDINGS]
        self.findings_left_out = len(run.current_findings) - len(findings)
        self.objections = [ShownFinding(finding, list(map(exhibit_of, finding.links))) for finding in findings]
        stages = {each.agent for each in run.episode.of_kind(StageStart)}
        said = {
            step.event.id: ShownMessage(step, step.event)
            for step in self.steps
            if isinstance(step.event, Message) and _is_part_of_the_story(step.event, run.episode, stages)
        }
        if answers := run.episode.answers:
            said[answers[-1].id].length = markdown.LONGEST_MARKDOWN  # any of its words may be marked
        for objection in self.objections:
            for exhibit in objection.exhibits:
                if entry := said.get(exhibit.link.claim.event):
                    entry.mark(exhibit)
                    entry.doubted |= objection.finding.flags
        claims = [link for link in links if link.claim.event in said][-_MOST_OTHER_CLAIMS:]
        self.claims = [each for each in map(exhibit_of, claims) if said[each.link.claim.event].mark(each)]
        """Those that no finding is about."""
        self.statuses = {mark.status for message in said.values() for mark in message.marks}
        self.earlier, self.conversation = _split(list(said.values()) if whole else _abridged(list(said.values())))
        output = getattr(run, "output", None)
        self.must_replace_placeholder = output and run.delivers and holds_placeholder(output.original)


def _is_part_of_the_story(message: Message, episode: Episode, stages: set[str]) -> bool:
    """Of a pipeline's stages, that is what each handed on. The harness's own words are in the steps."""
    if message.role == "user":
        return bool(message.by) or (message.by is None and message.agent not in stages)
    return message.audience == "user" or message.id in episode.handed_on


def _abridged(said: list[ShownMessage]) -> list[ShownMessage]:
    """The beginning, the end, and each exchange with a doubted claim."""
    doubted = {near for index, entry in enumerate(said) if entry.doubted for near in (index - 1, index, index + 1)}
    shown = [
        index for index in range(len(said)) if index in doubted or min(index, len(said) - index - 1) < _AT_EACH_END
    ]
    for before, index in pairwise(shown):
        said[index].left_out = index - before - 1
    return [said[index] for index in shown]


def _split(said: list[ShownMessage]) -> tuple[list[ShownMessage], list[ShownMessage]]:
    """Open on the first exchange with a doubted claim, or else on the last answer. What came before is folded."""
    doubted = [index for index, entry in enumerate(said) if entry.doubted]
    answers = [index for index, entry in enumerate(said) if entry.message.role == "assistant"]
    start = doubted[0] if doubted else answers[-1] if answers else 0
    while start and said[start - 1].message.role == "user":
        start -= 1
    return said[:start], said[start:]
