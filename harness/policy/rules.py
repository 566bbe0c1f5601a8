"""Rules that allow a call, deny it, or ask a person. The strictest rule that applies wins."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise
from typing import Annotated, NamedTuple, Protocol, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator, model_validator

from harness.common.json_schema import defaults
from harness.common.spec import Duration, Spec, spell_duration
from harness.policy.conditions import Condition, Past, Scope, Undecidable
from harness.record.events import Action, Arguments, Ruling, Terms, ToolSpec

DEFAULT_DEADLINE = 86400.0
_STRICTNESS = {"allow": 0, "ask": 1, "deny": 2}

_WORDING = {"allow": "is allowed", "ask": "needs approval", "deny": "is forbidden"}
_TEAM_OPTIONS = [name for name in Terms.model_fields if name != "rule"]

_People = Annotated[
    tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    AfterValidator(lambda names: tuple(dict.fromkeys(names))),
]


class Rule(Spec):
    tool: str
    when: str | None = None
    invented: bool = False
    """The rule applies only to a call with an id or address that nothing supplied."""
    then: Action
    reason: str = ""
    deadline: Duration = DEFAULT_DEADLINE
    approvers: Annotated[int, Field(ge=1, le=9)] = 1
    by: _People = ()
    """The user names of those who may approve, or `team:NAME`. Without any, every reviewer may."""
    not_starter: bool = False
    remind_after: Duration | None = None
    backup: _People = ()
    """They may approve too, once `backup_after` has passed."""
    backup_after: Duration | None = None

    @field_validator("tool")
    @classmethod
    def _could_match(cls, pattern: str) -> str:
        if (possible := re.sub(r"[^A-Za-z0-9_*?-]", "_", pattern)) != pattern:
            raise ValueError(f"No tool can have this name: other characters become '_'. Write '{possible}'.")
        return pattern

    @field_validator("when")
    @classmethod
    def _parse(cls, text: str | None) -> str | None:
        if text is not None:
            Condition(text)
        return text

    @model_validator(mode="after")
    def _invention_is_no_merit(self) -> Self:
        if self.invented and self.then == "allow":
            raise ValueError("A rule with 'invented' can only ask or deny.")
        return self

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.then != "ask" and self.team_options:
            raise ValueError(f"'{self.team_options[0]}' is about approvals, so it needs 'then: ask'.")
        if self.by and self.approvers > len(self.by) and not any(":" in name for name in self.by):
            raise ValueError(f"It needs {self.approvers} approvers, and 'by' names only {len(self.by)}.")
        if bool(self.backup) != bool(self.backup_after):
            raise ValueError("'backup' and 'backup_after' go together: who steps in, and when.")
        if self.backup and not self.by:
            raise ValueError("'backup' needs 'by'. Without it, every reviewer may approve from the start.")
        for name in sorted(set(self.backup) & set(self.by)):
            raise ValueError(f"{name} is in 'by' already, and so cannot be the backup.")
        times = [(name, time) for name in ("remind_after", "backup_after", "deadline") if (time := getattr(self, name))]
        for (name, time), (later, limit) in pairwise(times):
            if time >= limit:
                raise ValueError(
                    f"'{name}' ({spell_duration(time)}) must be shorter than '{later}' ({spell_duration(limit)})."
                )
        return self

    @property
    def team_options(self) -> list[str]:
        """Those that are switched on."""
        return [name for name in _TEAM_OPTIONS if getattr(self, name) != Rule.model_fields[name].default]

    @cached_property
    def condition(self) -> Condition | None:
        return Condition(self.when, tools=self.tool) if self.when else None

    @property
    def scopes(self) -> list[Scope]:
        return self.condition.scopes if self.condition else []

    def holds(self, arguments: Arguments, past: Past | None = None) -> bool:
        """Raises `Undecidable`. Doubt about a wildcard never weakens a rule that restricts a call as it is written."""
        try:
            return self.condition is None or self.condition.holds(arguments, past)
        except Undecidable:
            with suppress(Undecidable):
                if (
                    self.when
                    and self.then != "allow"
                    and Condition(self.when, tools=self.tool, literal=True).holds(arguments, past)
                ):
                    return True
            raise

    def covers(self, tool: str) -> bool:
        return fits(tool, self.tool)

    def __str__(self) -> str:
        wording = f"{'Any tool' if self.tool == '*' else self.tool} {_WORDING[self.then]}" + (
            f" when {self.when}" if self.when else ""
        )
        wording += " if an id or address was invented" if self.invented else ""
        return f"{wording}: {self.reason}" if self.reason else wording


def name_in_rules(tool: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", tool)


def fits(tool: str, pattern: str) -> bool:
    return fnmatchcase(name_in_rules(tool), pattern)


class Grant(NamedTuple):
    """People's leave for alike calls, given ahead of them."""

    id: int
    wording: str


class Precedents(Past, Protocol):
    """The past, with the grants that are in force."""

    def grant(self, arguments: Arguments, asking: Collection[Rule | None]) -> Grant | None:
        """One that covers the call and lifts all of these rules. `None` among them is the default of asking."""


def rule_on(
    rules: Iterable[Rule],
    tool: ToolSpec,
    arguments: Arguments,
    *,
    invented: bool = False,
    past: Precedents | None = None,
) -> Ruling:
    found = rulings_on(rules, tool, arguments, invented=invented, past=past)
    ruling = strictest([each.ruling for each in found])
    asking = [each for each in found if each.ruling.action == "ask"]
    is_liftable = ruling.action == "ask" and not any(each.is_doubt for each in asking)
    values = defaults(tool.parameters) | arguments
    if is_liftable and past and (grant := past.grant(values, [each.rule for each in asking])):
        ruling = Ruling(action="allow", rule=grant.wording, side_effect=ruling.side_effect, grant=grant.id)
    return ruling.model_copy(update={"contained": tool.contained})


class Applied(NamedTuple):
    rule: Rule | None
    ruling: Ruling
    is_doubt: bool = False


def rulings_on(
    rules: Iterable[Rule], tool: ToolSpec, arguments: Arguments, *, invented: bool = False, past: Past | None = None
) -> list[Applied]:
    """That of each rule which applies, or else the default."""
    side_effect = tool.side_effect is not False
    values = defaults(tool.parameters) | arguments
    covering = [rule for rule in rules if rule.covers(tool.name) and (invented or not rule.invented)]
    if found := [applied for rule in covering if (applied := _apply(rule, values, side_effect, past))]:
        return found
    if side_effect:
        wording = f"No rule allows {tool.name}, and it may change something"
        return [Applied(None, Ruling(action="ask", rule=wording, side_effect=True, deadline=DEFAULT_DEADLINE))]
    wording = f"{tool.name} {'stays inside the run' if tool.contained else 'is read-only'}"
    return [Applied(None, Ruling(action="allow", rule=wording, side_effect=False))]


def strictest(rulings: Sequence[Ruling]) -> Ruling:
    """If that is to ask, it keeps the terms of all that ask, and the earliest of their deadlines."""
    winner = max(rulings, key=lambda ruling: (_STRICTNESS[ruling.action], ruling.approvers, bool(ruling.terms)))
    if winner.action != "ask":
        return winner
    asking = [ruling for ruling in rulings if ruling.action == "ask"]
    deadline = min(ruling.deadline or DEFAULT_DEADLINE for ruling in asking)
    terms = tuple(dict.fromkeys(terms for ruling in asking for terms in ruling.terms))
    return winner.model_copy(update={"deadline": deadline, "terms": terms})


def doubts(rules: Iterable[Rule], tool: ToolSpec, arguments: Arguments, past: Past | None) -> set[str]:
    """Why restricting rules cannot be decided for these arguments."""
    found = set()
    for rule in rules:
        try:
            if rule.covers(tool.name) and rule.then != "allow":
                rule.holds(defaults(tool.parameters) | arguments, past)
        except Undecidable as doubt:
            found.add(str(doubt))
    return found


def _apply(rule: Rule, arguments: Arguments, side_effect: bool, past: Past | None) -> Applied | None:
    action, wording, is_doubt = rule.then, str(rule), False
    try:
        if not rule.holds(arguments, past):
            return None
    except Undecidable as doubt:
        if action == "allow":
            return None
        action, wording, is_doubt = "ask", f"{wording} (could not be checked: {doubt})", True
    if action != "ask":
        return Applied(rule, Ruling(action=action, rule=wording, side_effect=side_effect))
    options = {name: getattr(rule, name) for name in rule.team_options}
    terms = (Terms(rule=str(rule), **options),) if options else ()
    asks = Ruling(
        action="ask",
        rule=wording,
        side_effect=side_effect,
        deadline=rule.deadline,
        approvers=rule.approvers,
        terms=terms,
    )
    return Applied(rule, asks, is_doubt)
