"""Rules that allow a call, deny it, or ask a person. The strictest rule that applies wins."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from harness.conditions import Condition, Undecidable
from harness.events import Action, Arguments, Ruling, ToolSpec
from harness.schema import defaults
from harness.spec import Duration, Spec

DEFAULT_DEADLINE = 86400.0
_STRICTNESS = {"allow": 0, "ask": 1, "deny": 2}

_WORDING = {"allow": "is allowed", "ask": "needs approval", "deny": "is forbidden"}


class Rule(Spec):
    tool: str
    when: str | None = None
    invented: bool = False
    """The rule applies only to a call with an id or address that nothing supplied."""
    then: Action
    reason: str = ""
    deadline: Duration = DEFAULT_DEADLINE
    approvers: Annotated[int, Field(ge=1, le=9)] = 1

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

    @cached_property
    def condition(self) -> Condition | None:
        return Condition(self.when) if self.when else None

    def covers(self, tool: str) -> bool:
        return fnmatchcase(name_in_rules(tool), self.tool)

    def __str__(self) -> str:
        wording = f"{'Any tool' if self.tool == '*' else self.tool} {_WORDING[self.then]}" + (
            f" when {self.when}" if self.when else ""
        )
        wording += " if an id or address was invented" if self.invented else ""
        return f"{wording}: {self.reason}" if self.reason else wording


def name_in_rules(tool: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", tool)


def rule_on(rules: Iterable[Rule], tool: ToolSpec, arguments: Arguments, *, invented: bool = False) -> Ruling:
    side_effect = tool.side_effect is not False
    values = defaults(tool.parameters) | arguments
    covering = [rule for rule in rules if rule.covers(tool.name) and (invented or not rule.invented)]
    rulings = [ruling for rule in covering if (ruling := _apply(rule, values, side_effect))]
    if rulings:
        return max(rulings, key=lambda ruling: (_STRICTNESS[ruling.action], ruling.approvers))
    if side_effect:
        wording = f"No rule allows {tool.name}, and it may have a side effect"
        return Ruling(action="ask", rule=wording, side_effect=True, deadline=DEFAULT_DEADLINE)
    return Ruling(action="allow", rule=f"{tool.name} is read-only", side_effect=False)


def doubts(rules: Iterable[Rule], tool: ToolSpec, arguments: Arguments) -> set[str]:
    """Why restricting rules cannot be decided for these arguments."""
    found = set()
    for rule in rules:
        try:
            if rule.covers(tool.name) and rule.condition and rule.then != "allow":
                rule.condition.holds(defaults(tool.parameters) | arguments)
        except Undecidable as doubt:
            found.add(str(doubt))
    return found


def _apply(rule: Rule, arguments: Arguments, side_effect: bool) -> Ruling | None:
    action, wording = rule.then, str(rule)
    try:
        if rule.condition and not rule.condition.holds(arguments):
            return None
    except Undecidable as doubt:
        if action == "allow":
            return None
        action, wording = "ask", f"{wording} (could not be checked: {doubt})"
    if action != "ask":
        return Ruling(action=action, rule=wording, side_effect=side_effect)
    return Ruling(action="ask", rule=wording, side_effect=side_effect, deadline=rule.deadline, approvers=rule.approvers)
