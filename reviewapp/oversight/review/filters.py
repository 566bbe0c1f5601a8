"""The part of the queue that someone is working on. It lives in the address, and goes from one item to the next."""

import json
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import TextField
from django.db.models.functions import Cast
from django.http import QueryDict

from harness.analysis.findings import name_of
from reviewapp.oversight.review.grouping import MOST_LISTED
from reviewapp.oversight.review.models import Item
from reviewapp.oversight.review.models.items import MINE, NOBODY, PERSON, ItemQuerySet
from reviewapp.platform.accounts.models import Member, Team


class Filters(forms.Form):
    job = forms.CharField(required=False, strip=False)
    kind = forms.ChoiceField(required=False, label="Why it is here", choices=[("", "Any reason"), *Item.Kind.choices])
    detector = forms.CharField(required=False, label="Kind of flag")
    assignee = forms.RegexField(
        f"^({MINE}|{NOBODY}|{PERSON}.+|{Team.PREFIX}.+)$",
        required=False,
        label="Assigned to",
        error_messages={"invalid": f"Write {MINE}, {NOBODY}, {PERSON}NAME or {Team.PREFIX}NAME."},
    )
    state = forms.ChoiceField(required=False, choices=[("", "Waiting"), ("not-reviewed", "Not reviewed")])
    overdue = forms.BooleanField(required=False, widget=forms.HiddenInput)
    like = forms.CharField(required=False, widget=forms.HiddenInput)
    anyway = forms.BooleanField(required=False, widget=forms.HiddenInput)
    """Go on beyond the daily budgets."""

    def __init__(self, member: Member, data: QueryDict | None = None) -> None:
        super().__init__(data or {})
        self.member = member
        self.full_clean()
        self.chosen: dict[str, Any] = {name: value for name, value in self.cleaned_data.items() if value}

    def items(self) -> ItemQuerySet:
        """In order. A filter that cannot be read matches nothing."""
        chosen, items = self.chosen, self._in_state()
        columns = {"job": "job", "kind": "kind", "like": "likeness"}
        items = items.filter(**{column: chosen[name] for name, column in columns.items() if name in chosen})
        if detector := chosen.get("detector"):
            items = items.filter(scores__contains=f"{json.dumps(detector, ensure_ascii=False)}:")
        if "overdue" in chosen:
            items = items.overdue(self.member.project.jobs.exclude(review_due=None))
        if assignee := chosen.get("assignee"):
            items = self._assigned(items, assignee)
        return items.none() if self.errors else items

    def _assigned(self, items: ItemQuerySet, to: str) -> ItemQuerySet:
        project = self.member.project
        if to == MINE:
            return items.of_member(self.member)
        if to.startswith(Team.PREFIX):
            return items.of_team(project, to.removeprefix(Team.PREFIX).casefold())
        if to == NOBODY:
            return items.of_nobody(project)
        return items.filter(assignee__user__username=to.removeprefix(PERSON))

    def _in_state(self) -> ItemQuerySet:
        queue = Item.objects.filter(project=self.member.project)
        return queue.not_reviewed() if "state" in self.chosen else queue.waiting()

    @property
    def narrowed(self) -> bool:
        return bool(self.errors or self.chosen.keys() - {"anyway"})

    def query(self, **changes: Any) -> str:
        """What follows the path of an address."""
        values = {name: value for name, value in (self.chosen | changes).items() if value}
        return f"?{urlencode(values)}" if values else ""

    def offer_choices(self, reviewers: list[Member]) -> None:
        """The jobs and detectors that the list holds, and whatever is chosen now."""
        as_text = self._in_state().values_list("job", Cast("scores", TextField()))  # most are alike: parse each once
        rows = [(job, json.loads(scores)) for job, scores in set(as_text[:MOST_LISTED])]
        others = [(f"{PERSON}{each.user}", str(each.user)) for each in reviewers if each != self.member]
        self._offer("job", "All jobs", sorted({(job, job) for job, _ in rows}))
        self._offer("detector", "Any flag", sorted({(kind, name_of(kind)) for _, scores in rows for kind in scores}))
        teams = [(f"{Team.PREFIX}{team}", f"Team {team}") for team in self.member.project.teams.all()]
        mine = (MINE, "Me or my teams" if teams else "Me")
        self._offer("assignee", "Anyone", [mine, (NOBODY, "Nobody"), *teams, *others])

    def _offer(self, name: str, everything: str, choices: list[tuple[str, str]]) -> None:
        value = self.chosen.get(name, "")
        self.fields[name].widget = forms.Select(
            choices=list({value: value, **dict([("", everything), *choices])}.items())
        )
