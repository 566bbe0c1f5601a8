"""Storing jobs as versions, and comparing versions."""

import difflib
import io
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from ruamel.yaml import YAML

import harness.job.definition
from harness.common.text import digest
from harness.job.monitoring import ReviewPolicy
from reviewapp.core.celery import Task, wake
from reviewapp.execution.jobs.models import Job, Version
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.ledger.models import Kind
from reviewapp.platform.ledger.record import Actor, record

RESOLVED = "Its models and rules in full"
_TRIED_AFTER = 100
"""With fewer runs, a version does not replace the baseline."""


@transaction.atomic
def store(project: Project, definition: harness.job.definition.Job) -> Version:
    """A version to try, which becomes the current one only if the job is new."""
    job, _ = Job.objects.select_for_update(no_key=True).get_or_create(project=project, name=definition.name)
    return _version_of(job, definition) if job.current else apply(project, definition)[0]


def _version_of(job: Job, definition: harness.job.definition.Job) -> Version:
    latest = job.versions.order_by("number").last()
    for version in filter(None, (job.current, latest, *job.versions.exclude(rejected="").order_by("-number")[:10])):
        if version.definition.model_dump() == definition.model_dump():
            return version
    return job.versions.create(number=latest.number + 1 if latest else 1, content=definition.model_dump(mode="json"))


@transaction.atomic
def apply(project: Project, definition: harness.job.definition.Job, reason: str = "") -> tuple[Version, Version | None]:
    """Make this the job's current version, with no questions. Returns it, and the one that was current before."""
    job, _ = Job.objects.select_for_update(no_key=True).get_or_create(project=project, name=definition.name)
    previous, version = job.current, _version_of(job, definition)
    if version != previous:
        job.versions.filter(pk=version.pk).update(rejected="", rolled_back=False)
        if previous and not (job.baseline and (job.paused or not previous.runs.all()[_TRIED_AFTER - 1 :].exists())):
            job.baseline = previous
        switch(job, version, Kind.APPLIED, "operator", f"Applied version {version.number} of {job.name}", reason)
    return version, previous


def switch(job: Job, version: Version, kind: Kind, by: Actor, summary: str, reason: str) -> None:
    """The caller holds the job's lock."""
    previous, schedule, now = job.current, version.definition.schedule, timezone.now()
    if not (previous and _timing(previous.definition) == _timing(version.definition)):
        job.scheduled_since = now if schedule else None
        job.next_slot_at = next(schedule.after(now), None) if schedule and not version.definition.outside else None
    review = version.definition.review
    job.review_team, job.review_due = review.team, timedelta(seconds=review.due) if review.due else None
    job.current, job.since_run = version, last_run(job)
    job.save()
    record(
        job.project,
        kind,
        by,
        summary,
        subject=job.subject,
        job=job.name,
        before=_essentials(previous) if previous else None,
        after=_essentials(version),
        reason=reason,
        context={"job_version": version.number, "job_digest": digest(version.content)},
    )
    if previous and previous.content.get("review") != version.content.get("review"):
        wake(Task.RANK, job.pk)


def last_run(job: Job) -> int:
    return job.project.runs.filter(name=job.name).order_by("-pk").values_list("pk", flat=True).first() or 0


def _timing(definition: harness.job.definition.Job) -> object:
    return definition.schedule and (definition.schedule.cron, definition.schedule.zone, definition.outside)


def _essentials(version: Version) -> dict[str, object]:
    return {
        "version": version.number,
        "rules": list(map(str, version.definition.rules)),
        "hold": version.definition.hold,
    }


def texts(version: Version) -> dict[str, str]:
    """The version's files, and what it took from the project file."""
    shared = {"providers", "chain", "rules", "folder"}
    yaml, stream = YAML(), io.StringIO()
    yaml.dump(version.definition.model_dump(mode="json", include=shared, exclude_defaults=True), stream)
    return {**version.definition.files, RESOLVED: stream.getvalue()}


@dataclass(frozen=True)
class DiffLine:
    change: str
    text: str


def differences(old: Version, new: Version) -> dict[str, list[DiffLine]]:
    before, after = texts(old), texts(new)
    changes = {"+": "added", "-": "removed", "@": "gap", " ": "same"}
    files = {
        name: list(
            difflib.unified_diff(before.get(name, "").splitlines(), after.get(name, "").splitlines(), lineterm="")
        )
        for name in after | before
    }
    return {name: [DiffLine(changes[line[0]], line) for line in lines[2:]] for name, lines in files.items() if lines}


def review_policy(project: Project, job: str) -> ReviewPolicy:
    """As the job of this name has it now. It is about the team's time, so it also holds for runs of older versions."""
    content = project.jobs.filter(name=job).values_list("current__content", flat=True).first() or {}
    return ReviewPolicy.model_validate(content.get("review", {}))
