"""Checks that compare a job's latest runs with each other."""

from collections.abc import Iterable

from harness.common.text import shorten
from harness.evaluation.reliability import changes
from harness.record.events import ModelAttempt
from reviewapp.execution.runs.models import Run
from reviewapp.quality.drift import releases
from reviewapp.quality.drift.history import JobHistory
from reviewapp.quality.watch.models import Status
from reviewapp.quality.watch.readings import CheckReading, Subject

_EQUAL_OUTPUTS, _RUNS_ON_FALLBACK = 3, 5


def unchanged(subject: Subject) -> CheckReading | None:
    definition = subject.definition
    if not (
        count := _EQUAL_OUTPUTS
        if definition.watch.unchanged is None and definition.schedule
        else definition.watch.unchanged
    ):
        return None
    latest = [run.episode.answers[-1].text for run in subject.runs if run.episode.answers][-count:]
    if len(latest) == count and len(set(latest)) == 1:
        return CheckReading(
            Status.FAIL, f"Its last {count} answers are the same, word for word. Its source may be stale."
        )
    return CheckReading(
        Status.PASS, "Its answers differ." if len(latest) == count else "It has too few answers to tell."
    )


def empty(subject: Subject) -> CheckReading:
    """A job with a schedule gives much the same each time. Any other may well give one short answer."""
    episodes = [run.episode for run in subject.runs]
    shrunk = changes.shrunk_answers(episodes, lasting=1 if subject.definition.schedule else 5)
    found = list(changes.gone_empty(episodes))
    return (
        _reading(found)
        or _reading(shrunk, "shrunk")
        or CheckReading(Status.PASS, "Answers and results have their usual size.")
    )


def tools(subject: Subject) -> CheckReading | None:
    if not any(run.episode.calls for run in subject.runs):
        return None
    runs = (
        subject.runs
        if subject.definition.outside
        else [r for r in subject.runs if r.version_id == subject.runs[-1].version_id]
    )
    episodes = [run.episode for run in runs]
    found = [*changes.schema_changes(episodes), *changes.shape_changes(episodes), *changes.always_failing(episodes)]
    return _reading(found) or CheckReading(Status.PASS, "Its tools work as they did.")


def fallback(subject: Subject) -> CheckReading | None:
    if not (subject.job and len(subject.job.definition.chain) > 1):
        return None
    failures = [_why_it_fell_back(run, subject.job.definition.chain[0]) for run in subject.runs[-_RUNS_ON_FALLBACK:]]
    if not (causes := list(filter(None, failures))):
        return CheckReading(Status.PASS, "No recent run needed a spare model.")
    status = Status.FAIL if len(causes) == _RUNS_ON_FALLBACK else Status.WARN
    return CheckReading(status, f"{len(causes)} of its last {len(failures)} runs needed a spare model. {causes[-1]}")


def drift(subject: Subject) -> CheckReading:
    history, job = JobHistory(subject.project, subject.name, subject.job), subject.job
    if releases.act_on(history) and job:
        job.refresh_from_db()
        history = JobHistory(subject.project, subject.name, job)
    if alarms := history.alarms:
        status = Status.FAIL if history.acts_on(alarms[0]) else Status.WARN
        return CheckReading(
            status, f"{alarms[0]}.{' The job is paused.' if job and job.paused else ''}", alarms[0].measure
        )
    if job and job.paused:
        return CheckReading(Status.WARN, f"The job is paused. {job.paused}")
    if job and (latest := job.rejected_version):
        what = "was rolled back" if latest.rolled_back else "was refused"
        return CheckReading(Status.WARN, f"Version {latest.number} {what}. {shorten(latest.rejected, 200)}")
    return CheckReading(
        Status.PASS, "It has too few runs to tell." if history.is_early else "No change shows in its latest runs."
    )


def _reading(found: Iterable[str], fault: str = "") -> CheckReading | None:
    found = list(dict.fromkeys(found))[:3]
    return CheckReading(Status.FAIL, " ".join(found), fault or found[0]) if found else None


def _why_it_fell_back(run: Run, first: str) -> str:
    """The first provider's own error, if another had to answer in its place."""
    error = ""
    for attempt in run.episode.of_kind(ModelAttempt):
        if attempt.provider == first:
            error = f"{first}: {shorten(attempt.failure, 200)}" if attempt.failure else ""
        elif error and not attempt.failure:
            return error
    return ""
