"""Taking an end user's report."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from harness.common.text import clean, shorten
from reviewapp.alerts.outbox import notify
from reviewapp.core.errors import TooMany
from reviewapp.core.quoting import reading_of
from reviewapp.execution.runs.models import Label, Run
from reviewapp.oversight.reports.links import checksum
from reviewapp.oversight.reports.models import Report
from reviewapp.oversight.review import queue
from reviewapp.oversight.review.models import Item
from reviewapp.platform.ledger.models import Kind
from reviewapp.platform.ledger.record import record

LONGEST = 2_000
MOST_FOR_A_RUN, MOST_FOR_A_PROJECT = 5, 200
_WINDOW = timedelta(hours=1)


@transaction.atomic
def report(run: Run, text: str, answer: int | None = None) -> Report:
    """`answer` is the checksum of the one that is meant, where that is known. The same report twice counts once."""
    run = run.locked()
    answers = {checksum(each.text): each.text for each in run.episode.answers}
    answer = latest_answer(run) if answer is None else answer
    fields = {"text": run.redact(clean(text).strip()), "answer": answer}
    recent = run.project.reports.filter(created_at__gt=timezone.now() - _WINDOW)
    if same := recent.filter(run=run, **fields).first():
        return same
    if run.reports.filter(answer=answer).exists():  # other people's flood must not cost an answer its only report
        _keep_to(MOST_FOR_A_RUN, recent.filter(run=run))
        _keep_to(MOST_FOR_A_PROJECT, recent)
    about = shorten(reading_of(answers.get(answer, "")).text, 200)
    stored = run.reports.create(project=run.project, about=about, **fields)
    is_known = Label.objects.filter(run=run, failed=True, revision=run.revision, length=run.length).exists()
    is_known &= answer == latest_answer(run) and not run.verdicts.exclude(correction="").exists()
    if not (is_known or Item.objects.filter(run=run, open=True, kind=Item.Kind.REPORTED).exists()):
        queue.ask_for(run, Item.Kind.REPORTED, "A user says that this looks wrong")
        title = f"A user says that an answer of {run.name} looks wrong"
        notify(run.project, "report", f"run:{run.pk}", title, "It is at the top of the queue.", run.get_absolute_url())
    summary, subject = "A user reported the answer", f"run:{run.pk}"
    record(
        run.project, Kind.REPORTED, "end_user", summary, subject=subject, job=run.name, run=run.pk, reason=stored.text
    )
    return stored


def latest_answer(run: Run) -> int:
    output = getattr(run, "output", None)
    return checksum(output.original if output else "")


def _keep_to(limit: int, recent: QuerySet[Report]) -> None:
    for oldest in recent.order_by("-created_at")[limit - 1 : limit]:
        wait = oldest.created_at + _WINDOW - timezone.now()
        raise TooMany("There have been many reports in the last hour. Try again later.", wait)
