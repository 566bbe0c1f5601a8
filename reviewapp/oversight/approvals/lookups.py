"""What a careful approver would look up: running totals, a call that this repeats, and the last ones to the payee."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from harness.analysis.evidence.language import words_in
from harness.common.json_schema import defaults
from harness.common.spec import spell_duration
from harness.policy.conditions import Path, Scope, Undecidable, figure_of
from harness.policy.rules import name_in_rules
from reviewapp.oversight.approvals import counting, current_rules
from reviewapp.oversight.approvals.models import Approval, CountedCall

_MOST_SHOWN = 5
_PAYEES = {"vendor", "payee", "supplier", "beneficiary", "recipient", "to", "customer", "account", "iban"}
"""Where no rule groups the calls, the first argument with such a name says who is on the other side."""
_SUBJECTS = {"id", "order", "invoice", "booking", "reference"}
"""Failing that, one with such a name says what the call is about."""


@dataclass(frozen=True)
class EarlierCall:
    run: int | None
    """Unless it has been erased."""
    at: datetime | None
    """Unless it still waits."""
    amounts: str

    @classmethod
    def of(cls, row: CountedCall) -> "EarlierCall":
        amounts = ", ".join(
            f"{json.loads(path)[-1]} {amount}" for path, amount in sorted(row.amounts.items()) if amount != "0"
        )
        return cls(row.run_id, None if row.at == counting.WAITING else row.at, amounts)


class Lookups:
    """It needs the true arguments, and shows none of them."""

    def __init__(self, approval: Approval) -> None:
        self._approval, self._run = approval, approval.run
        self._values = defaults(approval.spec.parameters) | approval.arguments
        rules = (rule for rule in current_rules.binding(self._run, approval) if rule.covers(approval.tool))
        self._scopes = list(dict.fromkeys(scope for rule in rules for scope in rule.scopes))

    @cached_property
    def totals(self) -> list[str]:
        past, found = current_rules.past_of(self._run, self._approval), []
        for scope in self._scopes:
            with suppress(Undecidable):
                figure = figure_of(scope, self._values, past)
                if scope.amount or figure > 1:
                    found.append(f"{_told(scope)}: {figure.normalize():,f}")
        return found

    @cached_property
    def repeated(self) -> tuple[str, EarlierCall] | None:
        """The latest call with all the same arguments, or with those that a rule counts by, and which those are."""
        groups = [((),), *(scope.per for scope in self._scopes if scope.per and not scope.amount)]
        earlier = ((paths, call) for paths in groups for call in self._with_same(paths, 1))
        return next(((_listed(paths) if paths[0] else "arguments", call) for paths, call in earlier), None)

    @cached_property
    def payee(self) -> tuple[str, list[EarlierCall]] | None:
        named = (
            ((name,),)
            for kinds in (_PAYEES, _SUBJECTS)
            for name in self._values
            if kinds.intersection(words_in(name[:80]))
        )
        paths = next((scope.per for scope in self._scopes if scope.per and scope.amount), None) or next(named, None)
        return (_listed(paths), self._with_same(paths, _MOST_SHOWN)) if paths else None

    def _with_same(self, paths: tuple[Path, ...], most: int) -> list[EarlierCall]:
        try:
            keys = [counting.key_of(self._run, path, self._values) for path in paths]
        except Undecidable:
            return []
        rows = counting.latest_with(self._run, self._approval.call_id, name_in_rules(self._approval.tool), keys, most)
        return list(map(EarlierCall.of, rows))


def _told(scope: Scope) -> str:
    what = f"Total {scope.amount[-1]}" if scope.amount else "Calls"
    group = f" with the same “{_listed(scope.per)}”" if scope.per else ""
    return f"{what}{group} {f'within {spell_duration(scope.within)}' if scope.within else 'so far'}"


def _listed(paths: tuple[Path, ...]) -> str:
    return " and ".join(str(path[-1]) for path in paths)
