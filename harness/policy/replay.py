"""What other rules would have made of a job's past calls."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from harness.analysis.evidence.calls import AnalysedCall
from harness.common.json_schema import defaults
from harness.common.text import counted, suggest
from harness.policy.conditions import Scope, Sum, Undecidable, added, share_of
from harness.policy.gate import is_invented
from harness.policy.past import RunPast, counts, group_of
from harness.policy.rules import Rule, fits, rule_on
from harness.policy.sources import USER
from harness.record.episode import Call, Episode
from harness.record.events import Arguments, Ruling, ToolSpec

_WORDINGS = {
    "denied": "{} that people denied would have run",
    "edited": "{} that people changed would have run unchanged",
    "forbidden": "{} more would have been forbidden",
    "asked": "{} more would have asked",
    "unforbidden": "{} that {was} forbidden would not have been",
    "others": "{} would have needed other approvers",
    "unasked": "{} more would have run without asking",
}
"""The gravest first."""


class PastCall(NamedTuple):
    run: int
    call: Call
    episode: Episode
    at: datetime

    @property
    def tool(self) -> ToolSpec:
        """A trace that never came through the gate tells a side effect only by the tool's name."""
        call = self.call
        writes = call.ruling.side_effect if call.ruling else AnalysedCall(call).effect != "reads"
        offered = self.episode.every_tool.get(call.tool)
        return ToolSpec(name=call.tool, parameters=offered.parameters if offered else {}, side_effect=writes)


class Difference(NamedTuple):
    past: PastCall
    rule: str


@dataclass
class RuleChange:
    calls: int = 0
    doubts: list[str] = field(default_factory=list)
    """Names in the new rules that no past call has, which are likely misspelt."""
    differences: dict[str, list[Difference]] = field(default_factory=lambda: defaultdict(list))

    @property
    def groups(self) -> list[tuple[str, list[Difference]]]:
        found = ((wording, self.differences.get(kind, [])) for kind, wording in _WORDINGS.items())
        return [
            (wording.format(f"{len(some):,}", was="were" if some[1:] else "was"), some)
            for wording, some in found
            if some
        ]

    def __str__(self) -> str:
        if not self.calls:
            return "There are no past calls to try the rules on."
        told = ", ".join(wording for wording, _ in self.groups) or "none would have gone otherwise"
        return f"Of {counted(self.calls, 'past call')}, {told}."


def replay(calls: Iterable[PastCall], old: Sequence[Rule], new: Sequence[Rule]) -> RuleChange:
    """Both sets of rules are replayed, so that guards and grants of the time make no difference."""
    change, before, after = RuleChange(), _Replay(old), _Replay(new)
    calls = sorted(calls, key=lambda each: each.at)
    change.doubts = list(dict.fromkeys(doubt for rule in new for doubt in _unknown_names(rule, calls)))
    for past in calls:
        was, now = before.rule_on(past), after.rule_on(past)
        change.calls += 1
        if kind := _kind_of(past.call, was, now):
            change.differences[kind].append(Difference(past, now.rule))
    return change


def _unknown_names(rule: Rule, calls: Sequence[PastCall]) -> Iterator[str]:
    tools = {past.call.tool for past in calls}
    known = {name for past in calls if rule.covers(past.call.tool) for name in past.call.arguments}
    if rule.condition and known:
        for name in sorted(rule.condition.names - known):
            yield f"No past call of {rule.tool} has the argument '{name}'. {suggest(name, known)}"
        for source in sorted(rule.condition.sources - {USER}):
            if not any(fits(tool, source) for tool in tools):
                yield f"No past call is of the tool '{source}'. {suggest(source, tools)}"


def _kind_of(call: Call, was: Ruling, now: Ruling) -> str:
    if was.action == now.action:
        people = [{(terms.approvers, terms.by, terms.not_starter) for terms in each.terms} for each in (was, now)]
        return "others" if people[0] != people[1] else ""
    if now.action == "deny" or was.action == "deny":
        return "forbidden" if now.action == "deny" else "unforbidden"
    if now.action == "ask":
        return "asked"
    return "denied" if call.decision and call.decision.outcome == "denied" else "edited" if call.edits else "unasked"


@dataclass
class _Window:
    calls: deque[tuple[datetime, Sum]] = field(default_factory=deque)
    total: Sum = field(default_factory=Sum)


_Windows = dict[tuple[Scope, tuple[str, ...]], _Window]


class _Replay:
    """A call counts if these rules let it run, or if they ask and it did go ahead."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules, self._scopes = rules, {scope for rule in rules for scope in rule.scopes}
        self._windows: _Windows = defaultdict(_Window)

    def rule_on(self, past: PastCall) -> Ruling:
        call, tool, rules = past.call, past.tool, self._rules
        invented = is_invented(call, past.episode, rules)
        ruling = rule_on(rules, tool, call.request.arguments, invented=invented, past=_Then(past, self._windows))
        has_failed = call.result and call.result.status == "error"
        went_ahead = counts(call) or not call.ruling
        if not has_failed and (ruling.action == "allow" or (ruling.action == "ask" and went_ahead)):
            ran = call.request.arguments if ruling.action == "allow" else call.arguments
            self._count(past, defaults(tool.parameters) | ran)
        return ruling

    def _count(self, past: PastCall, values: Arguments) -> None:
        for scope in (scope for scope in self._scopes if fits(past.call.tool, scope.tools)):
            with suppress(Undecidable):
                window = self._windows[scope, tuple(group_of(scope.per, values))]
                window.calls.append((past.at, share := share_of(scope, values)))
                window.total = added([window.total, share])


class _Then(RunPast):
    def __init__(self, past: PastCall, windows: _Windows) -> None:
        super().__init__(past.call, past.episode)
        self._at, self._windows = past.at, windows

    def others(self, scope: Scope, arguments: Arguments) -> Sum:
        window = self._windows[scope, tuple(group_of(scope.per, arguments))]
        while scope.within and window.calls and window.calls[0][0] < self._at - timedelta(seconds=scope.within):
            window.total = added([window.total], less=[window.calls.popleft()[1]])
        return window.total
