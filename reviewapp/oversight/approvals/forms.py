"""The forms on cards and on a running agent. An approval has one field an argument, typed by the tool's schema."""

import json
import math
import re
from collections import Counter
from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import JsonValue

from harness.common.json_schema import Schema, faults, properties
from harness.common.text import digest
from harness.record.events import Arguments, ToolCall
from harness.record.responsibilities import Assessment, Responsibility
from reviewapp.core.stopwatch import read_stopwatch, start_stopwatch
from reviewapp.oversight.approvals.models import Approval
from reviewapp.oversight.approvals.steering import SteeringAction

_ABSENT: Any = object()
KEPT = {"autocomplete": "off", "data-draft": True}
"""A browser restores some fields after Back and not others, so it is told to restore none, and drafts.js does all."""


class ArgumentField(forms.CharField):
    """An argument that the person leaves alone keeps its exact value, whatever the browser did to its text."""

    def __init__(self, name: str, schema: Schema, value: JsonValue) -> None:
        self.original = value
        self.origins: list[dict[str, str]] = []
        types = {option.get("type") for option in schema.get("anyOf", [schema]) if isinstance(option.get("type"), str)}
        self.is_text = isinstance(value, str) or (value is _ABSENT and "string" in types)
        shown = "" if value is _ABSENT else self._spell(value)
        choices = [True, False] if isinstance(value, bool) else schema.get("enum")
        widget: forms.Widget
        if choices and value in choices and all(isinstance(choice, str) == self.is_text for choice in choices):
            widget = forms.Select(choices=[(self._spell(choice),) * 2 for choice in choices])
        elif re.search("[\r\n]", shown) or len(shown) > 36:
            widget = forms.Textarea({"rows": min(14, shown.count("\n") + len(shown) // 40 + 1)})
        else:
            numeric = {"inputmode": "decimal"} if isinstance(value, int | float) else {}
            widget = forms.TextInput({"placeholder": "not given" if value is _ABSENT else "", **numeric})
        widget.attrs |= {**KEPT, "spellcheck": "false", "data-original": shown}
        super().__init__(
            label=name,
            help_text=schema.get("description", ""),
            initial=shown,
            widget=widget,
            required=False,
            strip=False,
        )

    def _spell(self, value: JsonValue) -> str:
        return str(value) if self.is_text else json.dumps(value, indent=2, ensure_ascii=False)

    def clean(self, value: Any) -> Any:
        if value is None or _unix_lines(text := super().clean(value)) == _unix_lines(self.initial):
            return self.original
        if self.is_text:
            return _unix_lines(text)
        if not text.strip():
            return _ABSENT
        if re.fullmatch(r"-?[1-9]\d{0,2}\.\d\d0", number := text.strip()):
            raise forms.ValidationError(f"Is that {number.replace('.', '')} or {float(number):g}? Write one of those.")
        if re.fullmatch(r"-?\d+,\d\d?", number):
            raise forms.ValidationError(f"Write it with a point: {number.replace(',', '.')}")
        parsed, malformed = ToolCall.read_arguments(f'{{"value": {text}}}')
        if malformed or list(parsed) != ["value"] or _is_not_finite(text):
            example = "only a number, like 1500 or 99.5" if isinstance(self.original, int | float) else "valid JSON"
            raise forms.ValidationError(f"Write {example}.")
        return parsed["value"]


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _fingerprint(text: str) -> str:
    return digest(_unix_lines(text))[:16]


def _is_not_finite(text: str) -> bool:
    try:
        return not math.isfinite(float(text))
    except ValueError:
        return False


class AssessedForm(forms.Form):
    """The two optional questions that come with any intervention."""

    avoidable = forms.NullBooleanField(
        label="Could a better set-up of the agent have avoided this?",
        widget=forms.Select(KEPT, choices=[("", "Not said"), ("true", "Yes, it was avoidable"), ("false", "No")]),
        required=False,
    )
    missing = forms.TypedChoiceField(
        label="What was wrong with its set-up?",
        choices=[("", "Not said"), *((each.value, each.symptom.capitalize()) for each in Responsibility)],
        widget=forms.Select(KEPT),
        coerce=Responsibility,
        empty_value=None,
        required=False,
    )

    @property
    def assessment(self) -> Assessment:
        return Assessment(self.cleaned_data["avoidable"], self.cleaned_data["missing"])


class SteeringForm(AssessedForm):
    action = forms.TypedChoiceField(
        choices=[(each.value, each.value) for each in SteeringAction], coerce=SteeringAction
    )
    guidance = forms.CharField(
        required=False,
        max_length=4000,
        widget=forms.Textarea({**KEPT, "rows": 3}),
        help_text="The model reads it at its next step. Calls that it has already proposed go ahead first.",
    )

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, auto_id="steer_%s")  # it shares pages with a card's form


class AnswerForm(AssessedForm):
    """What every answer to a card carries."""

    reason = forms.CharField(required=False, max_length=4000, widget=forms.Textarea({**KEPT, "rows": 2}))
    stopwatch = forms.CharField(required=False, initial=start_stopwatch, widget=forms.HiddenInput)
    digest = forms.CharField(required=False)
    events_seen = forms.IntegerField(required=False, min_value=1)
    guidance_seen = forms.IntegerField(required=False, min_value=0)

    @property
    def seconds(self) -> float | None:
        return read_stopwatch(self.cleaned_data["stopwatch"])


class ArgumentsForm(forms.Form):
    """It may be sent after someone else has edited the call. What its sender left alone then follows that edit."""

    def __init__(self, approval: Approval, data: QueryDict | None = None) -> None:
        super().__init__(None if data is None else data.copy(), prefix="argument")
        self._schema, schemas = approval.spec.parameters, properties(approval.spec.parameters)
        # Fields go by number, since an argument's name is the agent's text. An edit does not change the numbers.
        self._names = list({**approval.proposed, **schemas, **approval.arguments})
        for index, name in enumerate(self._names):
            field = ArgumentField(name, schemas.get(name, {}), approval.arguments.get(name, _ABSENT))
            field.origins = [origin for origin in approval.standing_origins if origin["argument"] == name]
            self.fields[str(index)] = field
        shown = self.data.get("arguments_shown", "").split()
        for (number, each), before in zip(self.fields.items(), shown, strict=False):
            if _fingerprint(self.data.get(self.add_prefix(number), "")) == before:
                self.data[self.add_prefix(number)] = each.initial  # type: ignore[index]

    def clean(self) -> None:
        """`decide` refuses these too, but could not say so beside the field."""
        for fault in () if self.errors else faults(self._schema, self.arguments):
            if len(fault.path) == 1 and fault.path[0] in self._names:
                self.add_error(str(self._names.index(fault.path[0])), f"This {fault.problem}.")

    @property
    def shown(self) -> str:
        """What the page sends back as `arguments_shown`, to tell which fields were typed in."""
        return " ".join(_fingerprint(field.initial) for field in self.fields.values())

    @property
    def typed(self) -> dict[str, str]:
        """The fields that were sent with another text than the call has."""
        sent = (each for each in self if each.data is not None)
        return {str(each.label): each.data for each in sent if _unix_lines(each.data) != _unix_lines(each.initial)}

    @property
    def arguments(self) -> Arguments:
        values = {name: self.cleaned_data[str(index)] for index, name in enumerate(self._names)}
        return {name: value for name, value in values.items() if value is not _ABSENT}


class _Chosen(forms.MultipleChoiceField):
    """Each value is an approval's id and the digest that was shown."""

    def valid_value(self, value: str) -> bool:
        return bool(re.fullmatch(r"\d{1,18}:\w+", value))


class SelectionForm(forms.Form):
    chosen = _Chosen(error_messages={"required": "Tick the calls to decide."})
    decision = forms.ChoiceField(choices=[("approve", "approve"), ("deny", "deny")])
    reason = forms.CharField(required=False, max_length=4000, widget=forms.Textarea({**KEPT, "rows": 2}))

    def clean_chosen(self) -> list[tuple[int, str]]:
        return [
            (int(number), shown) for number, _, shown in (each.partition(":") for each in self.cleaned_data["chosen"])
        ]

    def clean(self) -> None:
        if self.cleaned_data.get("decision") == "deny" and not self.data.get("reason", "").strip():
            self.add_error("reason", "Give a reason for the denial. The agent reads it, and can then do better.")

    @property
    def approves(self) -> bool:
        return bool(self.cleaned_data["decision"] == "approve")

    @property
    def ticked(self) -> list[str]:
        return self["chosen"].value() or []


class ApprovalFilterForm(forms.Form):
    agent = forms.CharField(required=False, strip=False)
    tool = forms.CharField(required=False, strip=False)

    def offer(self, name: str, counts: Counter[str]) -> None:
        """The chosen value stays on offer when nothing of it waits any more."""
        values = sorted({*counts, self.cleaned_data.get(name, "")} - {""})
        choices = [("", f"All {name}s"), *((value, f"{value} ({counts[value]:,})") for value in values)]
        self.fields[name].widget = forms.Select(choices=choices)
