"""Erasing all that mentions one customer: their runs, the ledger's bodies about those, and the copies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db import connection, transaction
from django.db.models import QuerySet

from harness.episode import Episode
from harness.text import clean
from reviewapp.accounts.models import Project
from reviewapp.alerts.models import Alert
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.erasure.mentions import Mention
from reviewapp.erasure.removal import AT_ONCE, UNFINISHED, erasable, remove
from reviewapp.guards.models import Specimen
from reviewapp.incidents.models import Occurrence
from reviewapp.intake.models import Batch
from reviewapp.jobs.models import Version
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
    """`text` is an address, an id or a name."""

    project: Project
    text: str

    def __post_init__(self) -> None:
        self.text = clean(self.text).strip()
        if len(self.text) < _SHORTEST:
            raise Invalid(f"Give at least {_SHORTEST} characters, such as an e-mail address or a customer's id.")
        self._mention = Mention(self.project, self.text)

    @cached_property
    def runs(self) -> list[int]:
        """With those that are gone already, and of which the ledger still tells."""
        found = {pk for field in _OF_A_RUN for pk in self._mention.among(self.project.runs.all(), field)}
        found |= set(self._mention.among(erasable(self.project), "body", key="run"))
        found |= {run for run in self._traces.values() if run}
        for chunk in _chunks(sorted(found)):
            wholes = self.project.runs.filter(pk__in=chunk).exclude(joined=None).values_list("joined", flat=True)
            found |= {*wholes, *self.project.runs.filter(joined__in=[*chunk, *wholes]).values_list("pk", flat=True)}
        return sorted(found)

    @cached_property
    def _traces(self) -> dict[int, int | None]:
        """Each with its run, if it has one."""
        found = sorted(self._mention.among_spans(Batch.objects.filter(trace__project=self.project)))
        rows = (self.project.traces.filter(pk__in=chunk).values_list("pk", "run") for chunk in _chunks(found))
        return {trace: run for chunk in rows for trace, run in chunk}

    @cached_property
    def other_rows(self) -> list[int]:
        """Those of the ledger that are about no run. Who had access, and what was erased, stays on record."""
        rows = self.project.entries.filter(run=None).exclude(salt="").exclude(kind__startswith="project.")
        likely = rows.filter(pk__in=self._mention.among(rows, "search_text"))
        in_summary = (row.pk for row in likely if self._mention.is_in(row.body["summary"]))
        return sorted({*self._mention.among(rows, "body"), *in_summary})

    @property
    def preview(self) -> QuerySet[Run]:
        return self.project.runs.filter(pk__in=self.runs[-20:]).defer("search_text").order_by("-pk")

    @property
    def left_alone(self) -> list[str]:
        """Rules that people wrote, and that a replacement could change the meaning of."""
        versions = Version.objects.filter(job__project=self.project)
        found = [*versions.filter(pk__in=self._mention.among(versions, "content"))]
        guards = self.project.guards.filter(pk__in=self._mention.among(self.project.guards.all(), "content"))
        return [*map(str, found), *(f"the guard {each}" for each in guards)]

    def carry_out(self, by: Actor, reason: str) -> str:
        """It goes a stretch at a time, and can be repeated if it is interrupted."""
        if self._mention.is_in(reason):
            raise Invalid("The reason is kept for ever, so it must not name the customer. Give the request's number.")
        for chunk in _chunks(self.runs):
            self._check_ended(chunk, "Nothing was erased.")
        traces = [self.project.traces.filter(pk__in=chunk) for chunk in _chunks(list(self._traces))]
        if any(chunk.exclude(due_at=None).exists() for chunk in traces):
            raise Refusal("Spans that mention it have only just come. Try again in a minute. Nothing was erased.")
        runs = rows = 0
        for chunk in _chunks(self.runs):
            with transaction.atomic():
                doomed = self.project.runs.filter(pk__in=chunk)
                list(doomed.select_for_update().values("pk"))
                self._check_ended(chunk, "Only earlier runs were erased.")
                self._erase_copies_of(chunk)
                done = remove(self.project, doomed, erasable(self.project).filter(run__in=chunk), by, reason)
            runs, rows = runs + done[0], rows + done[1]
        with transaction.atomic():
            for spans in traces:
                spans.delete()
            self._erase_mentions()
            others = self.project.entries.filter(pk__in=self.other_rows).exclude(salt="")
            rows += remove(self.project, Run.objects.none(), others, by, reason)[1]
        if connection.vendor == "sqlite":
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log holds old pages
        return f"Erased runs: {runs}. Erased bodies of ledger rows: {rows}."

    def _check_ended(self, runs: list[int], so_far: str) -> None:
        if going := self.project.runs.filter(UNFINISHED, pk__in=runs).first():
            raise Refusal(f"{going} is still going. Cancel it or let it end, and try again. {so_far}")

    def _erase_copies_of(self, runs: list[int]) -> None:
        self.project.cases.filter(run__in=runs).delete()
        _blank(Specimen.objects.filter(run__in=runs))

    def _erase_mentions(self) -> None:
        project = self.project
        specimens, trials = (
            Specimen.objects.filter(guard__project=project),
            Trial.objects.filter(batch__project=project),
        )
        _blank(specimens.filter(pk__in=self._mention.among(specimens, "events", "answer")))
        batches = self._mention.among(project.batches.all(), "tasks", "recordings") + self._mention.among(
            trials, "events", key="batch"
        )
        project.batches.filter(pk__in=batches).delete()
        project.cases.filter(pk__in=self._mention.among(project.cases.all(), "content", "name")).delete()
        for rows, fields in (
            (project.incidents.all(), _OF_AN_INCIDENT),
            (Occurrence.objects.filter(incident__project=project), ("signature",)),
            (project.lessons.all(), ("text",)),
            (project.queue.filter(run=None), ("reason",)),
            (project.checks.all(), ("detail",)),
            (Alert.objects.filter(channel__project=project), ("title", "text", "error")),
        ):
            for row in rows.filter(pk__in=self._mention.among(rows, *fields)):
                rows.filter(pk=row.pk).update(
                    **{field: self._mention.cut_from(getattr(row, field)) for field in fields}
                )


def _blank(specimens: QuerySet[Specimen]) -> None:
    """The guard keeps its mode, and asks for a new proof."""
    specimens.update(events=Episode().model_dump_json(), answer="")


def _chunks(ids: list[int]) -> Iterator[list[int]]:
    return (ids[start : start + AT_ONCE] for start in range(0, len(ids), AT_ONCE))
