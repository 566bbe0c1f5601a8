"""Replacing a former member's name with one that says nothing. What they decided stays, under the new name."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django.apps import apps
from django.db import models, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from harness.common.text import clean
from reviewapp.alerts.models import Alert, Channel
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.execution.runs import episode_cache
from reviewapp.execution.runs.models import Run, Segment
from reviewapp.execution.runs.search import summarise
from reviewapp.platform.accounts import people
from reviewapp.platform.accounts.models import Project, Token, User
from reviewapp.platform.ledger import chain
from reviewapp.platform.ledger.models import Entry, Kind
from reviewapp.platform.ledger.record import Actor, erase_bodies
from reviewapp.platform.team.members import has_been_in
from reviewapp.platform.team.models import Invitation
from reviewapp.service.erasure.earlier_secrets import move_links
from reviewapp.service.erasure.mentions import Mention, rules_with
from reviewapp.service.erasure.removal import (
    OnEnd,
    OnProgress,
    chunks,
    drop_old_pages,
    ignore,
    overwrite_freed_space,
    require_ended,
)

_WRITTEN = (
    # The model, the way to its project, and the fields that name people or hold their notes.
    ("runs.Run", "project", ("requested_by",)),
    ("runs.Mark", "run__project", ("note",)),
    ("runs.Label", "run__project", ("answers",)),
    ("observations.Comment", "run__project", ("text",)),
    ("review.Verdict", "run__project", ("note", "found", "answers")),
    ("review.Item", "project", ("reason", "why")),
    ("approvals.Approval", "project", ("notes", "requested_by")),
    ("approvals.Guidance", "run__project", ("text",)),
    ("approvals.Question", "project", ("answer",)),
    ("approvals.UnknownOutcome", "project", ("reason",)),
    ("approvals.Grant", "project", ("voters",)),
    ("approvals.Override", "project", ("by", "reason")),
    ("slack.Post", "approval__project", ("heading",)),
    ("incidents.Incident", "project", ("title", "trigger", "amplifier", "concealer", "notes")),
    ("cases.Case", "project", ("content",)),
    ("ladder.Lesson", "project", ("text", "origin")),
    ("jobs.Job", "project", ("paused",)),
    ("jobs.Version", "job__project", ("rejected",)),
    ("schedules.Slot", "job__project", ("cause",)),
    ("trials.Batch", "project", ("stopped", "recordings")),
    ("integrity.Check", "project", ("detail",)),
    ("alerts.Alert", "channel__project", ("title", "text", "error")),
    ("erasure.Order", "project", ("reason",)),
    ("guards.Specimen", "guard__project", ("events",)),
    ("trials.Trial", "batch__project", ("events",)),
)
_AS_A_ROLE = re.compile(r"\b(?:as|from|made|Made \S+|role|an?) (?:admin|reviewer|viewer)\b")
"""The first account is called admin, and "Added bo as admin" is not about it."""


@dataclass
class Renaming:
    """An account is shared by all projects, so an admin can rename one only if no other project has known it."""

    project: Project
    text: str
    by_operator: bool = False

    def __post_init__(self) -> None:
        self.text = clean(self.text).strip()
        user = people.named(self.text)
        self._projects = [each for each in Project.objects.all() if user and has_been_in(each, user)]
        if not user or self.project not in self._projects:
            raise Invalid(f"Nobody called {self.text} has been a member of {self.project}.")
        if user.memberships.filter(project=self.project).exists():
            raise Refusal(f"{user} is still a member. Remove them under Settings first.")
        if user.memberships.exists():
            raise Refusal(f"{user} is still a member of another project, which needs the name.")
        if len(self._projects) > 1 and not self.by_operator:
            raise Refusal(f"{user} was in other projects too. The operator can use `secondlook erase --member`.")
        self._user, self.alias = user, f"former-member-{user.pk}"
        while User.objects.filter(username__iexact=self.alias).exclude(pk=user.pk).exists():
            self.alias += "x"
        if user.username == self.alias:
            raise Refusal("That is a replacement already.")
        full_name = user.get_full_name() if user.first_name and user.last_name else ""
        self._names = [Mention(self.project, each, user) for each in (user.email, full_name, user.username) if each]

    @cached_property
    def runs(self) -> list[int]:
        """Those that they dealt with. In any other, the same word is taken for a customer's name."""
        user, runs = self._user, Run.objects.filter(project__in=self._projects)
        started = runs.filter(Q(started_by=user) | Q(requested_by__iexact=user.username))
        found = {
            *started.values_list("pk", flat=True),
            *self._rows.filter(actor=user.actor).values_list("run", flat=True),
        }
        segments = Segment.objects.filter(run__project__in=self._projects)
        for chunk in chunks(self._among(segments, "events")):
            texts = Segment.objects.filter(pk__in=chunk).values_list("run", "events")
            found |= {run for run, events in texts if self._in_events(events) != events}
        return sorted(pk for pk in found if pk)

    @cached_property
    def ledger_rows(self) -> list[int]:
        """A body cannot change without breaking its digest, so these lose theirs."""
        found, runs = set(self._rows.filter(actor=self._user.actor).values_list("pk", flat=True)), set(self.runs)
        likely = {pk for name in self._names for pk in name.likely(self._rows, "body").values_list("pk", flat=True)}
        for chunk in chunks(sorted(likely - found)):
            for row in Entry.objects.filter(pk__in=chunk).exclude(salt=""):
                is_theirs = row.run is None or row.run in runs
                said = _texts(row.body) if is_theirs else _peoples_words(row)
                if any(self._is_in(_AS_A_ROLE.sub("", text)) for text in said):
                    found.add(row.pk)
        return sorted(found)

    @property
    def left_alone(self) -> list[str]:
        return [rule for project in self._projects for rule in rules_with(project, self._names[-1])]

    def check(self, reason: str) -> None:
        if self._is_in(reason):
            raise Invalid("The reason is kept for ever, so it must not name the member. Give the request's number.")
        for chunk in chunks(self.runs):
            require_ended(chunk, "Nothing was changed.")

    def carry_out(self, by: Actor, reason: str, on_progress: OnProgress = ignore, on_end: OnEnd = ignore) -> str:
        """The account comes last, so that an attempt which is interrupted can be repeated with the same name."""
        self.check(reason)
        for chunk in chunks(self.ledger_rows):
            for project in self._projects:
                self._empty(project, chunk, by, reason)
        done = 0
        for chunk in chunks(self.runs):
            with transaction.atomic():
                overwrite_freed_space()
                runs = list(Run.objects.filter(pk__in=chunk).select_for_update(no_key=True).order_by("pk"))
                require_ended(chunk, "Only earlier runs were changed.")
                for run in runs:
                    self._rewrite(run)
            on_progress(done := done + len(chunk))
        for label, way, fields in _WRITTEN:
            self._replace_in(apps.get_model(label)._base_manager.filter(**{f"{way}__in": self._projects}), fields)
        outcome = f"Replaced a former member's name with {self.alias}."
        with transaction.atomic():
            overwrite_freed_space()
            self._close_account()
            for project in self._projects:
                project.digests.all().delete()
                erase_bodies(project, [], by, outcome.removesuffix("."), reason, account=self._user.actor)
            on_end(outcome)
        drop_old_pages()
        return outcome

    @property
    def _rows(self) -> QuerySet[Entry]:
        return Entry.objects.filter(project__in=self._projects)

    @transaction.atomic
    def _empty(self, project: Project, ids: list[int], by: Actor, reason: str) -> None:
        """An erasure's own row accounts for other missing bodies, so the new row takes over what that one said."""
        overwrite_freed_space()
        rows = list(project.entries.filter(pk__in=ids))
        for row in (row for row in rows if row.actor == self._user.actor):
            row.body["person"] = self.alias
        Entry.objects.bulk_update([row for row in rows if not row.salt], ["body"])
        if whole := [row for row in rows if row.salt]:
            earlier = [row for row in whole if row.kind == Kind.ERASED]
            ranges = chain.as_ranges(row.number for row in whole)
            ranges += [each for row in earlier for each in row.body["context"]["rows"]]
            said = [
                {"row": row.number, **row.body["context"]}
                | {name: self._replace(row.body[name]) for name in ("summary", "reason")}
                for row in earlier
            ]
            summary = f"Erased the bodies of ledger rows that named a former member: {len(whole)}"
            erase_bodies(
                project, whole, by, summary, reason, rows=sorted(ranges), earlier=said, account=self._user.actor
            )

    def _rewrite(self, run: Run) -> None:
        before = run.episode
        answered = {*run.questions.values_list("call_id", flat=True)}
        answered |= {*run.unknown_outcomes.values_list("call_id", flat=True)}
        for segment in run.segments.all():
            texts = {name: self._in_events(getattr(segment, name), answered) for name in ("events", "unredacted")}
            if texts != {"events": segment.events, "unredacted": segment.unredacted}:
                Segment.objects.filter(pk=segment.pk).update(**texts)
        run.episode = run.episode_at(run.revision, run.length)
        if run.episode != before:
            summarise(run)
            episode_cache.outdate(run)
            run.save(update_fields=["title", "search_text", "fence"])
            move_links(run, before, self._replace, only_current=True)

    def _replace_in(self, rows: QuerySet[Any], fields: tuple[str, ...]) -> None:
        for field in fields:
            longest = rows.model._meta.get_field(field).max_length
            likely = {pk for name in self._names for pk in name.likely(rows, field).values_list("pk", flat=True)}
            for chunk in chunks(sorted(likely)):
                with transaction.atomic():
                    overwrite_freed_space()
                    for pk, old in rows.filter(pk__in=chunk).select_for_update(of=["self"]).values_list("pk", field):
                        new = self._in_events(old) if field == "events" else self._in_data(old, is_note=True)
                        if new != old:
                            rows.filter(pk=pk).update(**{field: new[:longest] if longest else new})

    def _close_account(self) -> None:
        """Whatever would go if the account were deleted goes, such as its sign-in identities and its devices."""
        user = User.objects.select_for_update().get(pk=self._user.pk)
        if user.memberships.exists():
            raise Refusal("They have become a member again, so their account keeps its name.")
        link: Any
        for link in User._meta.get_fields(include_hidden=True):
            is_owned = isinstance(link, models.ManyToOneRel) and link.on_delete is models.CASCADE
            if is_owned and link.related_model is not Token:
                link.related_model._base_manager.filter(**{link.field.name: user}).delete()
        for token in user.tokens.all():  # traces name theirs
            user.tokens.filter(pk=token.pk).update(
                name=f"{self.alias}-{token.pk}", revoked_at=token.revoked_at or timezone.now()
            )
        own = Channel._base_manager.filter(owner=user)
        Alert.objects.filter(channel__in=own).delete()
        own.update(removed=True, name=self.alias, url="", secret="", label="", error="")
        Invitation.objects.filter(project__in=self._projects, name__iexact=user.username).delete()
        for name in self._names:
            for log in (AccessAttempt, AccessFailureLog, AccessLog):
                log.objects.filter(username__iexact=name.text).delete()
        user.username, user.email, user.first_name, user.last_name = self.alias, "", "", ""
        user.is_active, user.last_login = False, None
        user.set_unusable_password()
        user.save()

    def _in_events(self, stored: str, answered: Collection[str] = ()) -> str:
        old = json.loads(stored or "[]")
        new = self._in_data(old, answered=answered)
        return stored if new == old else json.dumps(new, ensure_ascii=False, separators=(",", ":"))

    def _in_data(self, data: Any, *, is_note: bool = False, answered: Collection[str] = ()) -> Any:
        """Only who did a thing, and what people wrote. What agents, tools and customers said is evidence."""
        if isinstance(data, list):
            return [self._in_data(each, is_note=is_note, answered=answered) for each in data]
        if not isinstance(data, dict):
            return self._replace(data) if is_note else data
        is_from_people = data.get("by") or data.get("status") == "blocked" or str(data.get("parent")) in answered
        notes = ("by", "reason", "note", "why", *(["text"] if is_from_people else []))
        if data.get("kind") == "stop":  # its reason is one of a few fixed words
            notes = ("detail",)
        elif data.get("form") == "text":  # what a reviewer typed in answer to one of the job's questions
            notes = ("answer",)
        return {
            key: each if key in ("arguments", "terms") else self._in_data(each, is_note=key in notes, answered=answered)
            for key, each in data.items()
        }

    def _replace(self, value: Any) -> Any:
        for name in self._names:
            value = name.cut_from(value, self.alias)
        return value

    def _is_in(self, text: str) -> bool:
        return any(name.is_in(text) for name in self._names)

    def _among(self, rows: QuerySet[Any], field: str) -> list[int]:
        return sorted({pk for name in self._names for pk in name.among(rows, field)})


def _peoples_words(row: Entry) -> list[str]:
    typed = [each["answer"] for each in row.body["context"].get("answers", ()) if each["form"] == "text"]
    return [row.body["summary"], row.body["reason"] or "", *typed]


def _texts(data: Any) -> Iterator[str]:
    """A list of approvers holds only ids, roles and teams."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from _texts([each for key, each in data.items() if not (key == "approvers" and isinstance(each, dict))])
    elif isinstance(data, list):
        for each in data:
            yield from _texts(each)
