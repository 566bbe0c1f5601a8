"""An incident as one member may read it. The page and the post-mortem both tell this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import QuerySet

from reviewapp.feedback.incidents.faults import Fault, faults_of
from reviewapp.feedback.incidents.models import Incident, Occurrence
from reviewapp.feedback.incidents.patterns import SharedPattern, patterns_in
from reviewapp.feedback.incidents.taxonomy import ANALYSIS
from reviewapp.platform.accounts.models import Member
from reviewapp.platform.ledger.models import Entry, Kind

COLUMNS = 40
_HEIGHT = 40
_MOST_CHARTED = 10_000


@dataclass(frozen=True)
class Column:
    x: int
    start: datetime
    known: int
    found: int
    unit: float

    @property
    def heights(self) -> tuple[int, int]:
        """Of the known runs alone, and with the found ones on top. Whole numbers, which no locale rewrites."""
        known, found = (max(3, round(count * self.unit)) if count else 0 for count in (self.known, self.found))
        return known, known + found


@dataclass(frozen=True)
class Timeline:
    start: datetime
    end: datetime
    columns: list[Column]
    known: int
    found: int


def timeline(known: Sequence[datetime], found: Sequence[datetime] = ()) -> Timeline | None:
    """`known` are the times of runs in the incident, and `found` those of runs like them. One run makes no chart."""
    if len(times := [*known, *found]) < 2:
        return None
    start, end = min(times), max(times)
    width = max((end - start) / (COLUMNS - 1), timedelta(seconds=1))
    old, new = (Counter(round((time - start) / width) for time in each) for each in (known, found))
    both = old + new
    unit = _HEIGHT / max(both.values())
    columns = [Column(index * 10, start + index * width, old[index], new[index], unit) for index in sorted(both)]
    return Timeline(start, end, columns, len(known), len(found))


@dataclass(frozen=True)
class IncidentDetails:
    incident: Incident
    member: Member

    @property
    def title(self) -> str:
        return self.incident.title_for(self.member)

    @property
    def occurrences(self) -> QuerySet[Occurrence]:
        """The earliest first."""
        rows = self.incident.occurrences.select_related("run__output").defer("run__search_text")
        return rows.order_by("happened_at", "pk")

    @cached_property
    def example(self) -> Occurrence | None:
        """The run that was filed first."""
        return self.occurrences.order_by("pk").first()

    @property
    def hides_example(self) -> bool:
        return bool(self.example and self.example.run.hides_output_from(self.member))

    @cached_property
    def faults(self) -> list[Fault]:
        """Read afresh, so that a mark made after the verdict shows."""
        if not self.example or self.hides_example:
            return []
        faults = faults_of(self.example.run, self.example.episode, self.example.revision)[:3]
        return [fault for fault in faults if not fault.hint] or faults

    @cached_property
    def pattern(self) -> SharedPattern | None:
        """What the job's verdicts say that its runs have in common. It may quote a value of any of them."""
        return None if self.hides_analysis else next(iter(patterns_in(self.incident)), None)

    @cached_property
    def hides_analysis(self) -> bool:
        return self.incident.hides_analysis_from(self.member)

    @property
    def analysis(self) -> list[tuple[str, str, str]]:
        """Each text that was written, with its term for the report and its question for the page."""
        texts = {} if self.hides_analysis else {name: getattr(self.incident, name) for name in ANALYSIS}
        return [(name.capitalize(), ANALYSIS[name], text) for name, text in texts.items() if text]

    @cached_property
    def times(self) -> list[datetime]:
        return list(self.occurrences.values_list("happened_at", flat=True)[:_MOST_CHARTED])

    @property
    def timeline(self) -> Timeline | None:
        return timeline(self.times)

    @property
    def history(self) -> list[Entry]:
        """Its latest ledger rows, but for the coming and going of runs, which have their own list."""
        subjects = [self.incident.subject, *(guard.subject for guard in self.incident.guards.all())]
        rows = self.incident.project.entries.filter(subject__in=subjects).exclude(kind=Kind.GUARD_FIRED)
        return list(rows.exclude(kind__in=[Kind.INCIDENT_JOINED, Kind.INCIDENT_LEFT]).order_by("-number")[:20])[::-1]
