"""Choosing ledger rows. The page and the command line share the form."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from functools import reduce
from operator import or_
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from django import forms
from django.db.models import Q, QuerySet
from django.utils import timezone

from harness.common.text import suggest
from reviewapp.core.middleware import zone_named
from reviewapp.core.paging import distinct
from reviewapp.platform.accounts.models import Member, Project, User
from reviewapp.platform.ledger import chain
from reviewapp.platform.ledger.models import Entry, Kind
from reviewapp.platform.ledger.withholding import withheld_from

ANY_PERSON = "*"
_KIND_GROUPS = {
    "approval": "Any approval",
    "verdict": "Any verdict",
    "call": "Any call",
    "run": "Anything done to a run",
    "incident": "Any incident",
    "guard": "Any guard",
    "case": "Any case",
    "job": "Anything done to a job",
    "project": "Any change to the project",
}
_ALSO_COUNTS: dict[str, list[str]] = {Kind.APPROVED: [Kind.EDITED], Kind.FAILURE: [Kind.CORRECTED]}
"""Whoever asks for all that was approved, or judged a failure, means these too."""


def matching(project: Project, selection: chain.Selection, reader: Member | None = None) -> QuerySet[Entry]:
    """A text search gives whole stories: a payment's id is in the call's result, and its approval comes along."""
    entries = project.entries.all()
    if selection.text:
        spellings = {selection.text.casefold(), project.redact(selection.text).casefold()}
        if amount := re.fullmatch(r"[$€£]?(\d[\d,]*\.\d+)", selection.text):  # $1,212.50 is stored as 1212.5
            spellings.add(amount[1].replace(",", "").rstrip("0").rstrip("."))
        found = project.entries.filter(reduce(or_, (Q(search_text__contains=each) for each in sorted(spellings))))
        entries = entries.filter(subject__in=found.exclude(withheld_from(reader)).values("subject"))
    actor = "actor__startswith" if selection.actor == chain.PEOPLE else "actor"
    filters = {"time__gte": selection.since, "time__lt": selection.until, "job": selection.job, actor: selection.actor}
    kinds = (Q(kind=kind) | Q(kind__startswith=f"{kind}.") for kind in selection.kinds)
    entries = entries.filter(reduce(or_, kinds, Q()))
    return entries.filter(**{lookup: value for lookup, value in filters.items() if value})


def stories(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Rows about the same subject, oldest first, in the order in which the subjects appear."""
    by_subject: dict[str, list[Entry]] = {}
    for entry in entries:
        by_subject.setdefault(entry.subject, []).append(entry)
    return [sorted(story, key=lambda entry: entry.number) for story in by_subject.values()]


class _Choice(forms.ChoiceField):
    def validate(self, value: str) -> None:
        if value and not self.valid_value(value):
            known = [str(key) for key, _ in self.widget.choices if key]
            raise forms.ValidationError(f"There is no '{value}'. {suggest(value, known)}")


class SelectionForm(forms.Form):
    q = forms.CharField(required=False, max_length=200, label="Search")
    since = forms.CharField(required=False, label="From", widget=forms.DateInput({"type": "date"}))
    until = forms.CharField(required=False, label="To", widget=forms.DateInput({"type": "date"}))
    zone = forms.CharField(required=False, label="Time zone", widget=forms.TextInput({"list": "zones"}))
    job = _Choice(required=False)
    person = _Choice(required=False)
    kind = _Choice(required=False, choices=[("", "All kinds"), *_KIND_GROUPS.items(), *Kind.choices])

    def __init__(self, project: Project, data: dict[str, Any]) -> None:
        super().__init__({**data, "zone": data.get("zone") or timezone.get_current_timezone_name()})
        actors = (each.removeprefix(chain.PEOPLE) for each in distinct(Entry, project.pk, "actor"))
        past_or_present = Q(pk__in=[int(each) for each in actors if each.isdecimal()]) | Q(memberships__project=project)
        self._actors = {user.username: user.actor for user in User.objects.filter(past_or_present)}
        jobs = distinct(Entry, project.pk, "job")
        people = [("", "Anyone"), (ANY_PERSON, "People only"), *((n, n) for n in sorted(self._actors))]
        self.fields["job"] = _Choice(required=False, choices=[("", "All jobs"), *((job, job) for job in jobs)])
        self.fields["person"] = _Choice(required=False, choices=people)

    def clean_zone(self) -> ZoneInfo:
        name = self.cleaned_data["zone"]
        if zone := zone_named(name):
            return zone
        hint = suggest(name, available_timezones())
        raise forms.ValidationError(
            f"There is no time zone '{name}'. {hint if len(hint) < 80 else 'Try Europe/Madrid.'}"
        )

    def clean(self) -> None:
        for name in ("since", "until"):
            if (text := self.cleaned_data.get(name)) and "zone" in self.cleaned_data:
                try:
                    self.cleaned_data[name] = _instant(text, self.cleaned_data["zone"], whole_day=name == "until")
                except (ValueError, OverflowError):
                    self.add_error(name, f"'{text}' is not a date. Write it like 2026-03-31 or 2026-03-31T17:00.")
        if not self.errors and "" < self.cleaned_data["until"] <= self.cleaned_data["since"]:
            self.add_error("until", "The period ends before it begins.")

    @property
    def selection(self) -> chain.Selection:
        data = self.cleaned_data
        actor = chain.PEOPLE if data["person"] == ANY_PERSON else self._actors.get(data["person"], "")
        kind = ",".join([data["kind"], *_ALSO_COUNTS.get(data["kind"], [])])
        return chain.Selection(data["since"], data["until"], data["job"], actor, kind, data["q"])


def _instant(text: str, zone: ZoneInfo, *, whole_day: bool) -> str:
    """A bare date at the end of a period includes that day."""
    try:
        when = datetime.combine(date.fromisoformat(text) + timedelta(days=whole_day), time())
    except ValueError:
        when = datetime.fromisoformat(text)
    return chain.stamp(when.replace(tzinfo=when.tzinfo or zone).astimezone(UTC))
