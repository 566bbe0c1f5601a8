"""The part of a card on which an approver allows alike calls."""

import re
from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict

from harness.analysis.evidence.language import is_an_amount
from harness.common.json_schema import defaults
from harness.common.spec import spell_duration
from harness.common.text import as_text, shorten
from reviewapp.oversight.approvals.forms import KEPT
from reviewapp.oversight.approvals.grants import GrantTerms, is_a_number
from reviewapp.oversight.approvals.models import Approval, Grant

_DURATIONS = {600: "10 minutes", 3600: "1 hour", 28800: "8 hours", 86400: "1 day"}


class _Limit(forms.DecimalField):
    default_error_messages = {"required": "Give the most that all those calls may add up to."}

    def to_python(self, value: Any) -> Any:
        """With commas only between thousands, as the pages write them."""
        is_grouped = re.fullmatch(r"\s*[1-9]\d{0,2}(,\d{3})+(\.\d+)?\s*", value or "")
        return super().to_python(value.replace(",", "") if is_grouped else value)


class GrantForm(forms.Form):
    """It opens with the terms that an earlier approver has proposed, and nothing is agreed until `wanted` says so."""

    wanted = forms.TypedChoiceField(
        label="Alike calls",
        choices=[("", "Ask each time"), ("yes", "Allow them as below")],
        coerce=bool,
        required=False,
        widget=forms.Select(KEPT),
    )

    def __init__(self, approval: Approval, data: QueryDict | None = None) -> None:
        super().__init__(
            data if data and data.get("grant-wanted") else None, prefix="grant", use_required_attribute=False
        )
        self.proposed = proposed = Grant.objects.filter(approval=approval, until=None).first()
        seconds = round(proposed.seconds) if proposed else 3600
        durations = {seconds: spell_duration(seconds)} | _DURATIONS
        self.fields["seconds"] = forms.TypedChoiceField(
            label="For", choices=sorted(durations.items()), coerce=int, initial=seconds, widget=forms.Select(KEPT)
        )
        values = defaults(approval.spec.parameters) | approval.arguments
        self._names = list({**approval.proposed, **values})  # fields go by number, since a name is the agent's text
        for number, name in enumerate(self._names):
            if name in values:
                self.fields[str(number)] = _field_for(name, values[name], proposed)

    def is_valid(self) -> bool:
        return not self.is_bound or super().is_valid()

    @property
    def terms(self) -> GrantTerms | None:
        if not self.is_bound:
            return None
        chosen = {name: self.cleaned_data.get(str(number)) for number, name in enumerate(self._names)}
        limits = {name: value for name, value in chosen.items() if isinstance(value, Decimal)}
        return GrantTerms(self.cleaned_data["seconds"], [name for name in chosen if chosen[name] == "any"], limits)


def _field_for(name: str, value: object, proposed: Grant | None) -> forms.Field:
    """An amount takes a limit, and anything else is either held or left free."""
    is_free = proposed and name not in proposed.same and name not in proposed.limits
    limit = proposed and proposed.limits.get(name)
    if limit or (is_an_amount(name) and is_a_number(value) and not is_free):
        widget = forms.TextInput({**KEPT, "inputmode": "decimal"})
        return _Limit(label=f"Limit on the total {name}", initial=limit, max_digits=20, widget=widget)
    choices = [("", f"Only {shorten(as_text(value), 40)}"), ("any", "Any")]
    return forms.ChoiceField(
        label=f"Which {name}",
        choices=choices,
        required=False,
        initial="any" if is_free else "",
        widget=forms.Select(KEPT),
    )
