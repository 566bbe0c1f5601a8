"""Who finds failures, what they are like, and how many guards keep from recurring.

These read incidents, labels and guards' hits, and reach runs only by their ids.
"""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from statistics import median

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone
from django.utils.dateformat import format as format_date

from reviewapp.core.charts import Bars, Columns, Point, percent
from reviewapp.execution.runs.models import Label, Observer
from reviewapp.feedback.guards.models import Hit
from reviewapp.feedback.incidents.forms import WITHOUT_CLASS
from reviewapp.feedback.incidents.models import Incident, Occurrence
from reviewapp.feedback.incidents.taxonomy import NO_CLASS, FailureClass, Seam
from reviewapp.quality.overview.scope import Scope, Unit

_FINDERS = {
    "People": (Observer.END_USER, Observer.REVIEWER, Observer.SAMPLE),
    "Automatic flags": (Observer.DETECTOR,),
    "Guards": (Observer.GUARD,),
}
_SILENT_FROM = {
    "Under an hour": timedelta(),
    "1 to 24 hours": timedelta(hours=1),
    "1 to 7 days": timedelta(days=1),
    "7 to 30 days": timedelta(days=7),
    "30 days or more": timedelta(days=30),
}


@dataclass
class Failures:
    scope: Scope

    @cached_property
    def observers(self) -> Counter[str]:
        """Runs that were judged a failure or are in an incident, and incidents without a run, by what noticed them.

        An imported label does not say who noticed.
        """
        failures = Label.objects.filter(failed=True).exclude(observer=Label.ELSEWHERE)
        labels = failures.filter(self._of_a_run_in_scope, self.scope.during("created_at"))
        by_hand = self._incidents.exclude(Exists(Occurrence.objects.filter(incident=OuterRef("pk"))))
        unjudged = (
            Occurrence.objects.filter(self._of_a_run_in_scope, self.scope.during("created_at"))
            .exclude(Exists(Occurrence.objects.filter(run=OuterRef("run"), pk__lt=OuterRef("pk"))))
            .exclude(Exists(failures.filter(run=OuterRef("run"))))
        )
        return _count(labels, "observer") + _count(unjudged, "observer") + _count(by_hand, "observer")

    @cached_property
    def by_finder(self) -> Bars:
        points = [Point(name, sum(self.observers[each] for each in group)) for name, group in _FINDERS.items()]
        return Bars(points + _remainder(Observer.OTHER.label, self.observers[Observer.OTHER]))

    @property
    def share_by_people(self) -> str:
        return percent(self.by_finder.points[0].value / self.by_finder.total) if self.by_finder else ""

    @cached_property
    def by_class(self) -> Bars:
        counts = _count(self._incidents, "failure_class")
        points = [Point(name, counts[key], self._link(failure_class=key)) for key, name in FailureClass.choices]
        without = Point(NO_CLASS, counts[""], self._link(failure_class=WITHOUT_CLASS))
        return Bars([*points, without] if without.value else points)

    @cached_property
    def by_seam(self) -> Bars:
        counts = _count(self._incidents, "seam")
        points = [
            Point(Seam(seam).label, number, self._link(seam=seam)) for seam, number in counts.most_common() if seam
        ]
        return Bars(points + _remainder("Not given", counts[""]))

    @cached_property
    def silences(self) -> list[timedelta]:
        incidents = self._incidents.only("project", "began_at", "noticed_at")
        return [each.silence for each in incidents if each.silence is not None]

    @property
    def median_silence(self) -> float | None:
        return median(each.total_seconds() for each in self.silences) if self.silences else None

    @cached_property
    def by_silence(self) -> Bars:
        counts = Counter(bisect_right(list(_SILENT_FROM.values()), silence) for silence in self.silences)
        points = [Point(label, counts[number]) for number, label in enumerate(_SILENT_FROM, start=1)]
        return Bars(points + _remainder("Start not known", self.by_class.total - len(self.silences)))

    @cached_property
    def blocked(self) -> tuple[Unit, Columns]:
        """A run counts once, on the day of its first stop, and not at all if a reviewer judged it fine."""
        stops = Hit.objects.filter(stopped=True)
        firsts = (
            stops.filter(self._of_a_run_in_scope, self.scope.during("created_at"))
            .exclude(Exists(stops.filter(run=OuterRef("run"), pk__lt=OuterRef("pk"))))
            .exclude(Exists(Label.objects.filter(run=OuterRef("run"), failed=False)))
        )
        daily: dict[date, int] = dict(firsts.values_list(TruncDate("created_at")).annotate(Count("pk")).order_by())
        unit, starts = self.scope.calendar(min(daily, default=timezone.localdate()))
        totals: Counter[date] = Counter()
        for day, start in starts.items():
            totals[start] += daily.get(day, 0)
        style = "M Y" if unit == "month" else "j M"
        return unit, Columns([Point(format_date(start, style), number) for start, number in totals.items()])

    def _link(self, **filters: str) -> str:
        return self.scope.link("incidents:index", **filters)

    @property
    def _incidents(self) -> QuerySet[Incident]:
        return self.scope.project.incidents.filter(self.scope.about("job"), self.scope.during("noticed_at"))

    @property
    def _of_a_run_in_scope(self) -> Exists:
        """With a join, SQLite would start from the runs, which are far more."""
        return Exists(self.scope.project.runs.filter(self.scope.about("name"), pk=OuterRef("run"), joined=None))


def _count(rows: QuerySet[Incident] | QuerySet[Label] | QuerySet[Occurrence], field: str) -> Counter[str]:
    return Counter(dict(rows.values_list(field).annotate(Count("pk")).order_by(field)))


def _remainder(label: str, number: int) -> list[Point]:
    return [Point(label, number, muted=True)] if number else []
