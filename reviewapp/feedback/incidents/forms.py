from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.core import signing
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.html import format_html

from reviewapp.execution.runs.models import Observer, Run
from reviewapp.feedback.incidents import editing
from reviewapp.feedback.incidents.models import Incident
from reviewapp.feedback.incidents.taxonomy import ANALYSIS, CLASS_HELP, MAST, NO_CLASS, FailureClass, Seam, Severity
from reviewapp.platform.accounts.models import Member, Project

WITHOUT_CLASS = "none"
"""In a filter, where the empty value means any class."""


class LongTextField(forms.CharField):
    def __init__(self, label: str, help_text: str, rows: int = 2) -> None:
        widget = forms.Textarea({"rows": rows, "data-draft": True})
        super().__init__(
            label=label, required=False, max_length=editing.LONGEST_TEXT, help_text=help_text, widget=widget
        )

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class PastTime(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, format="%Y-%m-%dT%H:%M:%S")

    def validate(self, value: datetime | None) -> None:
        super().validate(value)
        if value and not (value.year >= 1970 and value <= timezone.now() + timedelta(minutes=5)):
            raise forms.ValidationError("Give a time in the past, and after 1970.")


class IncidentForm(forms.Form):
    title = forms.CharField(required=False, max_length=200, widget=forms.TextInput({"data-draft": True}))
    job = forms.CharField(required=False, max_length=200, widget=forms.TextInput({"list": "jobs"}))
    failure_class = forms.ChoiceField(
        label="Kind of failure",
        required=False,
        widget=forms.RadioSelect,
        choices=[
            (letter, format_html('<span><b>{}</b> <span class="hint">{}</span></span>', name, CLASS_HELP[letter]))
            for letter, name in (*FailureClass.choices, ("", NO_CLASS))
        ],
    )
    second_class = forms.ChoiceField(
        label="A second kind", required=False, choices=[("", "None"), *FailureClass.choices]
    )
    severity = forms.ChoiceField(required=False, choices=[("", "Not set"), *Severity.choices])
    seam = forms.ChoiceField(label="Where it went wrong", required=False, choices=[("", "Not set"), *Seam.choices])
    mast = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=[(code, f"{code} {name}") for code, name in MAST.items()],
    )
    trigger = LongTextField(ANALYSIS["trigger"], "The outside event, such as a supplier’s outage.")
    amplifier = LongTextField(ANALYSIS["amplifier"], "The flaw that turned that event into harm.")
    concealer = LongTextField(ANALYSIS["concealer"], "The warning that nobody got.")
    observer = forms.ChoiceField(label="Noticed by", required=False, choices=Observer.choices)
    began_by_hand = PastTime(label="Began", required=False, help_text="If empty, its earliest run.")
    noticed_at = PastTime(label="Noticed", required=False, help_text="If empty, now.")
    notes = LongTextField(ANALYSIS["notes"], "What was done about it, and what is left to do.", rows=4)
    seen = forms.CharField(required=False, widget=forms.HiddenInput({"data-draft-base": True}))

    @classmethod
    def of(cls, incident: Incident, **changes: Any) -> "IncidentForm":
        seen = signing.dumps(editing.snapshot(incident), salt="incident", compress=True)
        return cls(initial={name: getattr(incident, name) for name in editing.LABELS} | changes | {"seen": seen})

    @property
    def changes(self) -> dict[str, Any]:
        return editing.changed(self.cleaned_data, self.cleaned_data["seen"])

    def clean_seen(self) -> dict[str, Any]:
        """A form that does not say what its sender saw counts as having seen nothing, and so overwrites nothing."""
        try:
            return dict(signing.loads(self.cleaned_data["seen"], salt="incident"))
        except signing.BadSignature:
            return dict.fromkeys(editing.LABELS)

    def clean_mast(self) -> list[str]:
        return sorted(set(self.cleaned_data["mast"]))

    def clean_observer(self) -> str:
        return str(self.cleaned_data["observer"] or Observer.REVIEWER)

    def clean_noticed_at(self) -> datetime:
        return self.cleaned_data["noticed_at"] or timezone.now()

    def clean(self) -> None:
        data = self.cleaned_data
        if not (data.get("title") or data.get("failure_class")):
            self.add_error("failure_class", "Choose a kind, or give it a title.")
        if data.get("second_class") and data["second_class"] == data.get("failure_class"):
            self.add_error("second_class", "The second kind must differ from the first.")
        if data.get("second_class") and data.get("failure_class") == "":
            self.add_error("second_class", "Choose a first kind before a second one.")
        if data.get("began_by_hand") and data.get("noticed_at") and data["began_by_hand"] > data["noticed_at"]:
            self.add_error("began_by_hand", "It cannot have begun after it was noticed.")


class IncidentFilterForm(forms.Form):
    q = forms.CharField(required=False)
    status = forms.ChoiceField(required=False, choices=[("", "Any status"), *Incident.Status.choices])
    job = forms.CharField(required=False)
    failure_class = forms.ChoiceField(
        label="Kind of failure",
        required=False,
        choices=[("", "Any kind"), *FailureClass.choices, (WITHOUT_CLASS, NO_CLASS)],
    )
    severity = forms.ChoiceField(required=False, choices=[("", "Any severity"), *Severity.choices])
    seam = forms.ChoiceField(label="Where", required=False, choices=[("", "Anywhere"), *Seam.choices])
    observer = forms.ChoiceField(label="Noticed by", required=False, choices=[("", "Anyone"), *Observer.choices])

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        names = project.incidents.exclude(job="").order_by("job").values_list("job", flat=True).distinct()
        self.fields["job"].widget = forms.Select(choices=[("", "All jobs"), *((name, name) for name in names)])

    def matching(self, member: Member) -> QuerySet[Incident]:
        if not self.is_valid():
            return Incident.objects.none()
        filters = {name: value for name, value in self.cleaned_data.items() if value}
        words = filters.pop("q", "").split()[:10]
        if filters.get("failure_class") == WITHOUT_CLASS:
            filters["failure_class"] = ""
        incidents = member.project.incidents.filter(**filters)
        for word in words:
            incidents = incidents.filter(title__icontains=word)
        # A match would give away what is hidden.
        return incidents.exclude(Run.objects.is_unreleased("origin")) if words and not member.can_review else incidents


class SearchForm(forms.Form):
    q = forms.CharField(label="Words that a run must hold", required=False, max_length=200)
    scope = forms.ChoiceField(label="Jobs", required=False, choices=[("", "This incident’s job"), ("all", "All jobs")])
    before = forms.IntegerField(required=False, min_value=1, max_value=2**62)
