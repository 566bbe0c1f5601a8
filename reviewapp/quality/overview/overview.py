"""The overview's figures. They count every run of their period, so for a large project a worker draws them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Q
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from harness.common.statistics import share
from reviewapp.core.celery import Task, wake
from reviewapp.core.charts import Range
from reviewapp.oversight.review import sampling, second_review
from reviewapp.quality.overview import answers
from reviewapp.quality.overview.failures import Failures
from reviewapp.quality.overview.models import Digest
from reviewapp.quality.overview.scope import Scope

LARGE = 10_000
_FRESH_FOR, _ASK_AGAIN_AFTER = timedelta(minutes=5), timedelta(minutes=1)
_MOST_ROWS = 40


@dataclass(frozen=True)
class Overview:
    html: SafeString
    drawn_at: datetime | None = None
    is_coming: bool = False
    """A worker has been asked for a newer one."""


def overview(scope: Scope) -> Overview:
    if not scope.project.runs.order_by("-pk")[LARGE:].exists():
        return Overview(_draw(scope))
    now, zone = timezone.now(), timezone.get_current_timezone_name()
    digest, _ = scope.project.digests.get_or_create(job=scope.job, days=scope.days or 0, zone=zone)
    is_stale = digest.drawn_at is None or digest.drawn_at < now - _FRESH_FOR
    unasked = Digest.objects.filter(Q(asked_at=None) | Q(asked_at__lt=now - _ASK_AGAIN_AFTER), pk=digest.pk)
    if is_stale and unasked.update(asked_at=now):
        wake(Task.DIGEST, digest.pk)
    return Overview(SafeString(digest.html), digest.drawn_at, is_stale)


def refresh(digest_id: int) -> None:
    digest, began = Digest.objects.select_related("project").get(pk=digest_id), timezone.now()
    with timezone.override(digest.zone):
        html = _draw(Scope(digest.project, digest.job, digest.days or None))
    Digest.objects.filter(pk=digest_id).update(html=html, drawn_at=began)


def _draw(scope: Scope) -> SafeString:
    estimate = sampling.estimate(scope.project, job=scope.job, since=scope.since)
    filters = QueryDict(mutable=True)
    filters.update({"job": scope.job} if scope.job else {})
    context = {
        "project": scope.project,
        "scope": scope,
        "filters": filters,
        "failures": Failures(scope),
        "precision": precision(scope),
        "answers": answers.by_job(scope),
        "estimate": estimate,
        "unflagged_failures": Range(estimate.failure_rate) if estimate else None,
        "missed": Range(estimate.missed_share) if estimate and estimate.missed_share else None,
        "agreement": second_review.agreement(scope.project, job=scope.job, since=scope.since),
    }
    return render_to_string("quality/overview/_figures.html", context)


@dataclass
class DetectorRow:
    right: int
    judged: int
    waiting: int = 0

    @property
    def precision(self) -> Range:
        return Range(share(self.right, self.judged))


@dataclass(frozen=True)
class PrecisionTable:
    jobs: list[tuple[str, list[tuple[str, DetectorRow]]]]
    left_out: int


def precision(scope: Scope) -> PrecisionTable:
    """By job and kind of finding that has a verdict. If there are too many, those that reviewers meet most."""
    rows: dict[tuple[str, str], DetectorRow] = {}
    tallies = scope.project.tallies.filter(scope.about("job"), scope.during("created_at")).values_list("job", "kind")
    for job, kind, upheld, judged in tallies.annotate(upheld=Count("pk", filter=Q(right=True)), judged=Count("pk")):
        rows[job, kind] = DetectorRow(upheld, judged)
    items = scope.project.queue.filter(scope.about("job"), open=True).values_list("job", "scores")
    for job, scores, number in items.annotate(Count("pk")):
        for kind in (kind for kind in scores if (job, kind) in rows):
            rows[job, kind].waiting += number
    busiest = sorted(rows, key=lambda key: (-rows[key].judged, -rows[key].waiting, key))[:_MOST_ROWS]
    jobs = defaultdict(list)
    for job, kind in busiest:
        jobs[job].append((kind, rows[job, kind]))
    return PrecisionTable(sorted(jobs.items()), left_out=len(rows) - len(busiest))
