"""Erasing all that mentions one customer: their runs, the ledger's bodies about those, and the copies."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from harness.episode import Episode
from harness.text import clean
from reviewapp.accounts.models import Project
from reviewapp.alerts.models import Alert
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.erasure.removal import AT_ONCE, UNFINISHED, erasable, remove
from reviewapp.guards.models import Specimen
from reviewapp.incidents.models import Occurrence
from reviewapp.jobs.models import Version
from reviewapp.ledger.models import Kind
from reviewapp.ledger.record import Actor
from reviewapp.runs.models import Run
from reviewapp.trials.models import Trial

_SHORTEST = 4
_OF_A_RUN = (
    *("search_text", "conversation", "inputs", "segments__events", "output__correction", "verdicts__note"),
    *("marks__note", "comments__text", "reports__text"),
)
_OF_AN_INCIDENT = ("title", "trigger", "amplifier", "concealer", "notes", "signatures")


@dataclass
class Erasure:
    """`text` is an address, an id or a name. It counts only as a whole word, in any letter case."""

    project: Project
    text: str

    def __post_init__(self) -> None:
        self.text = clean(self.text).strip()
        if len(self.text) < _SHORTEST:
            raise Invalid(f"Give at least {_SHORTEST} characters, such as an e-mail address or a customer's id.")

    @cached_property
    def runs(self) -> list[int]:
        """With those that are gone already, and of which the ledger still tells."""
        found = {pk for field in _OF_A_RUN for pk in self._among(self.project.runs.all(), field)}
        found |= set(self._among(erasable(self.project), "body", key="run"))
        for chunk in _chunks(sorted(found)):
            wholes = self.project.runs.filter(pk__in=chunk).exclude(joined=None).values_list("joined", flat=True)
            found |= {*wholes, *self.project.runs.filter(joined__in=[*chunk, *wholes]).values_list("pk", flat=True)}
        return sorted(found)

    @property
    def preview(self) -> QuerySet[Run]:
        return self.project.runs.filter(pk__in=self.runs[-20:]).defer("search_text").order_by("-pk")

    @property
    def left_alone(self) -> list[str]:
        """Rules that people wrote, and that a replacement could change the meaning of."""
        versions = Version.objects.filter(job__project=self.project)
        found = [*versions.filter(pk__in=self._among(versions, "content"))]
        guards = self.project.guards.filter(pk__in=self._among(self.project.guards.all(), "content"))
        return [*map(str, found), *(f"the guard {each}" for each in guards)]

    def carry_out(self, by: Actor, reason: str) -> str:
        """It goes a stretch at a time, and can be repeated if it is interrupted."""
        if self._pattern.search(reason):
            raise Invalid("The reason is kept for ever, so it must not name the customer. Give the request's number.")
        for chunk in _chunks(self.runs):
            if going := self.project.runs.filter(UNFINISHED, pk__in=chunk).first():
                raise Refusal(f"{going} is still going. Cancel it or let it end, and try again. Nothing was erased.")
        runs = rows = 0
        for chunk in _chunks(self.runs):
            with transaction.atomic():
                self._erase_copies_of(chunk)
                done = remove(
                    self.project,
                    self.project.runs.filter(pk__in=chunk),
                    erasable(self.project).filter(run__in=chunk),
                    by,
                    reason,
                )
            runs, rows = runs + done[0], rows + done[1]
        with transaction.atomic():
            self._erase_mentions()
            others = self.project.entries.exclude(salt="").exclude(kind=Kind.ERASED)
            rows += remove(
                self.project, Run.objects.none(), others.filter(pk__in=self._among(others, "body")), by, reason
            )[1]
        return f"Erased runs: {runs}. Erased bodies of ledger rows: {rows}."

    def _erase_copies_of(self, runs: list[int]) -> None:
        self.project.cases.filter(run__in=runs).delete()
        _blank(Specimen.objects.filter(run__in=runs))

    def _erase_mentions(self) -> None:
        project = self.project
        specimens, trials = (
            Specimen.objects.filter(guard__project=project),
            Trial.objects.filter(batch__project=project),
        )
        _blank(specimens.filter(pk__in=self._among(specimens, "events", "answer")))
        batches = self._among(project.batches.all(), "tasks", "recordings") + self._among(trials, "events", key="batch")
        project.batches.filter(pk__in=batches).delete()
        project.cases.filter(pk__in=self._among(project.cases.all(), "content", "name")).delete()
        for rows, fields in (
            (project.incidents.all(), _OF_AN_INCIDENT),
            (Occurrence.objects.filter(incident__project=project), ("signature",)),
            (project.lessons.all(), ("text",)),
            (project.queue.filter(run=None), ("reason",)),
            (project.checks.all(), ("detail",)),
            (Alert.objects.filter(channel__project=project), ("title", "text", "error")),
        ):
            for row in rows.filter(pk__in=self._among(rows, *fields)):
                rows.filter(pk=row.pk).update(**{field: self._without(getattr(row, field)) for field in fields})

    def _among(self, rows: QuerySet[Any], *fields: str, key: str = "pk") -> list[int]:
        """The database narrows them down by a plain search, and whole words are told apart here."""
        found: list[int] = []
        for field in fields:
            texts = rows.annotate(words=Cast(field, TextField()))
            likely = texts.filter(reduce(or_, (Q(words__icontains=piece) for piece in self._pieces)))
            found += (pk for pk, words in likely.values_list(key, "words").iterator(100) if self._pattern.search(words))
        return found

    @cached_property
    def _forms(self) -> set[str]:
        """As it is, as it was redacted, and as JSON writes it within JSON."""
        plain = {self.text, self.text.casefold(), self.project.redact(self.text)}
        escaped = {json.dumps(each, ensure_ascii=ascii_only)[1:-1] for each in plain for ascii_only in (True, False)}
        return plain | escaped | {json.dumps(each, ensure_ascii=False)[1:-1] for each in escaped}

    @cached_property
    def _pieces(self) -> set[str]:
        """SQLite folds only the case of ASCII, so it is asked for the longest stretch of that, if there is one."""
        return {max(re.findall(r"[ -~]{3,}", each), key=len, default=each) for each in self._forms}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Scripts without spaces have no word boundaries, so only Latin letters and digits make one."""
        forms = "|".join(map(re.escape, sorted(self._forms, key=len, reverse=True)))
        before = r"(?:(?<![0-9a-zà-ÿ])(?<![0-9a-z][._+-])|(?<=\\[nrt]))"
        return re.compile(rf"{before}(?:{forms})(?![0-9a-zà-ÿ]|[._-][0-9a-z])", re.IGNORECASE)

    def _without(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._without(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._without, value))
        return self._pattern.sub("[…]", value) if isinstance(value, str) else value


def _blank(specimens: QuerySet[Specimen]) -> None:
    """The guard's next proof then fails, and says so."""
    specimens.update(events=Episode().model_dump_json(), answer="")


def _chunks(ids: list[int]) -> Iterator[list[int]]:
    return (ids[start : start + AT_ONCE] for start in range(0, len(ids), AT_ONCE))
