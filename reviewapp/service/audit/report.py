"""The pack's report: one page of HTML that needs no other file. Its long tables are written a batch at a time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from harness.common.text import digest
from reviewapp.core.charts import Range
from reviewapp.execution.jobs.models import Version
from reviewapp.feedback.incidents.models import Incident
from reviewapp.oversight.review import sampling
from reviewapp.platform.accounts.models import Member, User
from reviewapp.platform.ledger import chain
from reviewapp.platform.ledger.export import Export
from reviewapp.platform.ledger.models import CHECKPOINTS, Entry, Kind
from reviewapp.platform.ledger.withholding import withheld_from

_DECISIONS = (Kind.APPROVED, Kind.EDITED, Kind.DENIED)
_VERDICTS = (Kind.FINE, Kind.FAILURE, Kind.CORRECTED, Kind.UNDONE)
_RELEASES = (Kind.APPLIED, Kind.ROLLED_BACK)
_CONTROLS = (Kind.SWITCHED, Kind.GUARD_CREATED, Kind.GUARD_CHANGED, Kind.GRANTED, Kind.GRANT_REVOKED)
STANDING = (Kind.ACCESS, *_RELEASES, *_CONTROLS)
"""Kinds of row whose effect outlasts them, so that a period also needs those from before it."""
_TABLE = re.compile(r"<!-- rows: (\w+) -->")
_BATCH = 500


@dataclass
class Term:
    """A time in which one thing held: from the row that began it, to the row that ended it."""

    name: str
    what: Any
    row: int
    since: datetime
    until: datetime | None = None


@dataclass
class Report:
    export: Export
    fault: str
    """What is wrong with the ledger."""
    key: str

    def pieces(self) -> Iterator[bytes]:
        """Users' text is escaped, so it cannot pose as one of the template's comments."""
        tables = {
            "access": self._rows(self._until_the_end.filter(kind=Kind.ACCESS)),
            "controls": self._rows(self._until_the_end.filter(kind__in=_CONTROLS)),
            "interventions": self._rows(self._interventions),
            "incidents": self._incident_rows(),
        }
        for number, part in enumerate(_TABLE.split(self._render("report", report=self, export=self.export))):
            yield from (text.encode() for text in (tables[part] if number % 2 else [part]))

    @property
    def period(self) -> str:
        first, last = self.export.extent
        return f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} ({self.export.zone})"

    @property
    def for_viewer(self) -> bool:
        return bool(self.export.reader and not self.export.reader.can_review)

    @cached_property
    def withheld(self) -> int:
        return self._during.filter(withheld_from(self.export.reader)).count()

    @cached_property
    def counts(self) -> dict[str, int]:
        kinds = Counter(dict(self._during.values_list("kind").annotate(Count("pk")).order_by()))
        return {
            "interventions": self._interventions.count(),
            "decided": self._during.filter(kind__in=_DECISIONS).order_by().values("subject").distinct().count(),
            "approved": kinds[Kind.APPROVED] + kinds[Kind.EDITED],
            "denied": kinds[Kind.DENIED],
            "expired": kinds[Kind.EXPIRED],
            "ran": kinds[Kind.CALL_RAN],
            "blocked": kinds[Kind.CALL_BLOCKED],
            **self._verdicts(),
            "incidents": self._incidents.count(),
            "open": self._incidents.filter(status=Incident.Status.OPEN).count(),
            "access": self._until_the_end.filter(kind=Kind.ACCESS).count(),
            "controls": self._until_the_end.filter(kind__in=_CONTROLS).count(),
        }

    def _verdicts(self) -> dict[str, int]:
        """By run, as the period left each. An undo's row says which verdict stands again, if any."""
        standing: dict[int | None, tuple[str | None, bool]] = {}
        for entry in self._each(self._during.filter(kind__in=_VERDICTS)):
            if entry.kind != Kind.UNDONE:
                standing[entry.run] = entry.kind.removeprefix("verdict."), "group" in entry.body["context"]
            elif "verdict" in (after := entry.body["after"] or {"verdict": None}):
                standing[entry.run] = after["verdict"], "restores_unread" in entry.body["context"]
        values = Counter(value for value, _ in standing.values() if value)
        unread = sum(in_group for _, in_group in standing.values())
        judged, fine = values.total(), values["fine"]
        return {"judged": judged, "fine": fine, "failures": judged - fine, "unread": unread}

    @cached_property
    def breaks(self) -> list[Entry]:
        """Also those after the period, since each may have cost it rows."""
        breaks = self._ledger.filter(subject__in=[CHECKPOINTS, "project:backup"]).order_by("number")
        return list(breaks.filter(time__gte=self._since) if self._since else breaks)

    @property
    def has_lost_rows(self) -> bool:
        return any(each.kind == Kind.DIVERGED for each in self.breaks)

    @cached_property
    def misses(self) -> dict[str, Any] | None:
        if not (found := sampling.estimate(self.export.project, since=self._since, until=self.export.end)):
            return None
        share = Range(found.missed_share) if found.missed_share else None
        return {"share": share, "rate": Range(found.failure_rate), "estimate": found}

    @cached_property
    def approvers(self) -> dict[str, Any]:
        """From the list of approvers that each row about access holds. Rows of earlier releases have none."""
        terms: list[Term] = []
        current: dict[str, Term] = {}
        first = None
        for entry in self._each(self._until_the_end.filter(kind=Kind.ACCESS)):
            if (listed := entry.body["context"].get("approvers")) is None:
                continue
            first = first or entry
            for actor in [actor for actor, term in current.items() if listed.get(actor) != term.what]:
                current.pop(actor).until = entry.time
            for actor in listed.keys() - current.keys():
                terms.append(current.setdefault(actor, Term(actor, listed[actor], entry.number, entry.time)))
        terms = self._in_the_period(terms)
        users = User.objects.filter(pk__in={term.name.removeprefix(chain.PEOPLE) for term in terms})
        names = {user.actor: user.username for user in users}
        for term in terms:
            term.name = names.get(term.name, term.name)
        is_whole = first and (first.number == 1 or first.time <= self.export.start)
        return {"terms": sorted(terms, key=lambda term: (term.name, term.row)), "first": first, "is_whole": is_whole}

    @property
    def members(self) -> QuerySet[Member]:
        members = self.export.project.members.select_related("user").prefetch_related("teams")
        return members.order_by("user__username")

    @cached_property
    def releases(self) -> list[Term]:
        terms: list[Term] = []
        current: dict[str, Term] = {}
        for entry in self._each(self._until_the_end.filter(kind__in=_RELEASES)):
            if entry.job in current:
                current[entry.job].until = entry.time
            current[entry.job] = Term(entry.job, entry.body["context"], entry.number, entry.time)
            terms.append(current[entry.job])
        terms = self._in_the_period(terms)
        for term in terms:
            term.what = self._version(term.name, term.what)
        return sorted(terms, key=lambda term: (term.name, term.row))

    def _version(self, job: str, recorded: dict[str, Any]) -> dict[str, Any]:
        """Its rules are shown only if it is still what the ledger's row says that it was."""
        project, number = self.export.project, recorded.get("job_version", 0)
        version = Version.objects.filter(job__project=project, job__name=job, number=number).first()
        if not version or project.redact(digest(version.content)) != project.redact(recorded.get("job_digest")):
            return {"number": number}
        rules = [(project.redact(str(rule)), rule) for rule in version.definition.rules]
        return {"number": number, "is_known": True, "hold": version.definition.hold, "rules": rules}

    def _in_the_period(self, terms: Iterable[Term]) -> list[Term]:
        return [term for term in terms if not term.until or term.until > self.export.start]

    @property
    def _since(self) -> datetime | None:
        """Runs and incidents can be older than the ledger's first row."""
        return self.export.start if self.export.selection.since else None

    @property
    def _ledger(self) -> QuerySet[Entry]:
        return self.export.project.entries.filter(number__lte=self.export.head.number)

    @property
    def _until_the_end(self) -> QuerySet[Entry]:
        until = self.export.selection.until
        return self._ledger.filter(time__lt=until) if until else self._ledger

    @property
    def _during(self) -> QuerySet[Entry]:
        return self.export.chosen.filter(number__lte=self.export.head.number)

    @property
    def _interventions(self) -> QuerySet[Entry]:
        return self._during.exclude(actor="system").exclude(kind=Kind.ACCESS)

    @property
    def _incidents(self) -> QuerySet[Incident]:
        """Those that were open at some time in the period."""
        still_open = Q(closed_at=None) | Q(closed_at__gte=self._since) if self._since else Q()
        return self.export.project.incidents.filter(still_open, noticed_at__lt=self.export.end)

    def _each(self, entries: QuerySet[Entry]) -> Iterator[Entry]:
        return (entry for batch in self.export.batches(entries) for entry in batch)

    def _rows(self, entries: QuerySet[Entry]) -> Iterator[str]:
        return (self._render("_entries", entries=batch) for batch in self.export.batches(entries))

    def _incident_rows(self) -> Iterator[str]:
        incidents, last = self._incidents.annotate(runs=Count("occurrences")).order_by("pk"), 0
        while batch := list(incidents.filter(pk__gt=last)[:_BATCH]):
            readable = Incident.objects.filter(pk__in=[each.pk for each in batch])
            ids = set((readable.released() if self.for_viewer else readable).values_list("pk", flat=True))
            titles = [self.export.project.redact(each.title) if each.pk in ids else each.plain_title for each in batch]
            yield self._render("_incidents", incidents=zip(batch, titles, strict=True))
            last = batch[-1].pk

    def _render(self, template: str, **context: Any) -> str:
        with timezone.override(self.export.zone):
            return render_to_string(f"service/audit/{template}.html", context)
