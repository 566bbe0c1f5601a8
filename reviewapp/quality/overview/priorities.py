"""What to mend next."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.urls import reverse

from harness.common.text import shorten
from reviewapp.feedback.guards.models import ENFORCING
from reviewapp.feedback.incidents.models import Occurrence
from reviewapp.oversight.review import serving
from reviewapp.platform.accounts.models import Member
from reviewapp.quality.overview import job_table
from reviewapp.quality.overview.scope import Scope
from reviewapp.quality.watch.models import Status

_SHOWN, _MOST_OF_A_KIND = 3, 2
_INCIDENTS_READ, _MOST_COUNTED = 10, 500
_OFTEN, _FEWEST_FAILURES = 0.1, 3


@dataclass(frozen=True)
class Priority:
    title: str
    advice: str
    path: str


class _CountOf(Subquery):
    """Unlike `Count`, it stops at the end of a slice."""

    template = "(SELECT COUNT(*) FROM (%(subquery)s) AS counted)"


def priorities(scope: Scope, member: Member) -> list[Priority]:
    """What is broken now comes first, then what is known to recur, and then what nobody has looked at."""
    kinds = (_broken(scope), _unguarded(scope, member), _unreliable(scope), _unreviewed(scope), _unheard(scope, member))
    return list(islice(chain.from_iterable(islice(each, _MOST_OF_A_KIND) for each in kinds), _SHOWN))


def _broken(scope: Scope) -> Iterator[Priority]:
    for check in scope.project.checks.filter(scope.about("job"), status=Status.FAIL).order_by("since"):
        title = f"{check.job or 'This installation'} has a problem: {str(check).lower()}"
        yield Priority(title, shorten(check.detail, 200), check.get_absolute_url())
    for guard in scope.project.guards.dead().filter(scope.about("incident__job")).order_by("pk"):
        yield Priority(f"The guard {guard} has stopped working", "Edit it to mend it.", guard.get_absolute_url())


def _unguarded(scope: Scope, member: Member) -> Iterator[Priority]:
    incidents = scope.project.incidents.filter(scope.about("job"), status="open").exclude(guards__mode__in=ENFORCING)
    runs = _CountOf(Occurrence.objects.filter(incident=OuterRef("pk")).values("pk")[:_MOST_COUNTED])
    latest: QuerySet[Any] = incidents.annotate(runs=runs).order_by("-active_at")[:_INCIDENTS_READ]
    for incident in sorted(latest, key=lambda each: -each.runs):
        special = {0: "", 1: "It happened once. ", _MOST_COUNTED: f"It happened {_MOST_COUNTED} times or more. "}
        times = special.get(incident.runs, f"It happened {incident.runs} times. ")
        advice = f"{times}It needs a guard that is set to flag, hold or block. If its cause is mended, close it."
        yield Priority(shorten(incident.title_for(member), 120), advice, incident.get_absolute_url())


def _unreliable(scope: Scope) -> Iterator[Priority]:
    for row in sorted(job_table.rows_about(scope.project, scope.job), key=lambda row: -row.failed):
        if row.batch and (found := row.batch.conclusion).is_met is False:
            yield Priority(f"{row.name} is not reliable", f"{found.basis} {found.advice}", row.batch.get_absolute_url())
        elif row.failed >= max(_FEWEST_FAILURES, _OFTEN * row.runs):
            title = f"{row.name} went wrong in {row.failed} of its last {row.runs} runs"
            path = reverse("teaching:learnt", args=[scope.project.slug, row.name])
            yield Priority(title, "See what its failures have in common.", path)


def _unreviewed(scope: Scope) -> Iterator[Priority]:
    if count := serving.count(scope.project.queue.waiting().filter(scope.about("job"))):
        title = "1 run waits for a verdict" if count == "1" else f"{count} runs wait for a verdict"
        yield Priority(title, "Until someone has judged them, they teach nothing.", scope.link("review:list"))


def _unheard(scope: Scope, member: Member) -> Iterator[Priority]:
    if member.is_admin and not scope.project.channels.shared().exists():
        path = reverse("alerts:channels", args=[scope.project.slug])
        yield Priority("Nobody is alerted when something goes wrong", "Add a channel, such as e-mail or Slack.", path)
