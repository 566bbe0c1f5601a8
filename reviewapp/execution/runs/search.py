"""Finding runs, and reading many at once. The page and the API share the filters."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from django.db.models import F, Max, Q, QuerySet

from harness.analysis.outcome import outcome_of
from harness.common.text import as_text, clean, shorten
from harness.evaluation.reliability.decay import rounds_in
from harness.record.events import Event, Message, ModelAttempt, ToolCall, ToolResult
from reviewapp.core.paging import PAGE, KeysetPage
from reviewapp.execution.runs.models import Output, Run, Segment
from reviewapp.platform.accounts.models import Project

_MOST_TOOLS, _READ_IN_ORDER = 50, 5_000
_IN_FULL, _LONGEST_TEXT = 100_000, 1_000_000
"""So many characters of a run are kept as they are, and after those each word once, up to the second limit."""
_VERDICTS = {"failure": Q(label__failed=True), "fine": Q(label__failed=False), "none": Q(label=None)}
_AT_ONCE = 50


def summarise(run: Run, since: int = 0) -> None:
    """Bring the columns that lists show and search up to date, after the first `since` events. The caller saves."""
    episode = run.episode
    run.title = shorten(episode.task or ", ".join(dict.fromkeys(call.tool for call in episode.calls.values())), 200)
    run.replayed = any(attempt.replayed for attempt in episode.of_kind(ModelAttempt))
    run.outcome = ending[0].value if (ending := outcome_of(episode)) else ""
    usage, tools = episode.usage, list(dict.fromkeys(call.tool for call in episode.calls.values()))[:_MOST_TOOLS]
    run.profile = {"cost": usage.cost, "tokens": usage.tokens, "rounds": rounds_in(episode), "tools": tools}
    if not since:
        outputs = Output.objects.filter(run=run.pk) if run.pk else Output.objects.none()
        run.search_text = ""
        _add_words(run, [run.name, run.source_id, run.conversation, *outputs.values_list("correction", flat=True)])
    _add_words(run, _searchable(episode.events[since:]))


def follow_correction(run: Run) -> None:
    """The run's correction has changed or gone. The caller holds its lock."""
    summarise(run)
    run.save(update_fields=["search_text"])


def _add_words(run: Run, texts: Iterable[str]) -> None:
    text = "\n".join([run.search_text, *(each.casefold() for each in texts)])  # SQLite folds the case of ASCII only
    if len(text) // _IN_FULL > len(run.search_text) // _IN_FULL:  # so a growing run is not read again each time
        cut = max(text.rfind(" ", 0, _IN_FULL), 0)
        text = " ".join([text[:cut], *dict.fromkeys(text[cut:].split())])[:_LONGEST_TEXT]
    run.search_text = text


def _searchable(events: Sequence[Event]) -> Iterator[str]:
    """What was said comes first, so that long results cannot crowd it out."""
    yield from (each.text for each in events if isinstance(each, Message) and each.role != "system")
    yield from (f"{each.tool} {as_text(each.arguments)}" for each in events if isinstance(each, ToolCall))
    yield from (each.text for each in events if isinstance(each, ToolResult))


def matching(
    project: Project,
    *,
    q: str = "",
    job: str = "",
    status: str = "",
    check: str = "",
    output: str = "",
    verdict: str = "",
) -> QuerySet[Run]:
    """Newest first. Every word of `q` must occur."""
    filters = {"name": job, "status": status, "check_status": check, "output__state": output}
    words = [Q(search_text__contains=word) for word in clean(q).casefold().split()[:10]]
    runs = project.runs.filter(
        *words, joined=None, **{field: clean(value) for field, value in filters.items() if value}
    )
    if verdict:
        runs = runs.filter(_VERDICTS[verdict])
    return runs.select_related("output").defer("search_text").order_by("-pk")


def page_of(runs: QuerySet[Run], before: int | None, *, by_words: bool) -> KeysetPage[Run]:
    """A planner cannot tell how common a word is. So the latest runs are read first, which settles a common one, and
    only then the rest, for which PostgreSQL has an index of trigrams.
    """
    runs = runs.filter(pk__lt=before) if before else runs
    if not by_words:
        return KeysetPage.of(list(runs[: PAGE + 1]), "pk")
    edge = (before or Run.objects.aggregate(last=Max("pk", default=0))["last"]) - _READ_IN_ORDER
    rows = list(runs.filter(pk__gt=edge)[: PAGE + 1])
    if len(rows) <= PAGE and edge > 0:
        older = runs.filter(pk__lte=edge).order_by((F("pk") + 0).desc())  # so that it does not walk the ids in order
        indexed, at_work = older.filter(due_at=None), older.filter(due_at__isnull=False)
        ids = [pk for part in (indexed, at_work) for pk in part.values_list("pk", flat=True)[: PAGE + 1]]
        rows += runs.filter(pk__in=ids)[: PAGE + 1 - len(rows)]
    return KeysetPage.of(rows, "pk")


def with_episodes(runs: Iterable[Run]) -> Iterator[Run]:
    """The runs, each with its `episode` at hand. A batch is read only when the caller gets to it."""
    remaining = iter(runs)
    while batch := list(islice(remaining, _AT_ONCE)):
        texts = defaultdict(list)
        segments = Segment.objects.filter(run__in=batch, revision=F("run__revision")).order_by("position")
        for run_id, text in segments.values_list("run", "events"):
            texts[run_id].append(text)
        for run in batch:
            run.episode = Segment.unpack(texts[run.pk])
            yield run
