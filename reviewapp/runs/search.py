"""Finding runs. The page and the API share the filters."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet

from harness.episode import Episode
from harness.events import Message, ModelAttempt, ToolCall, ToolResult
from harness.ladder.outcome import outcome_of
from harness.reliability.decay import rounds_in
from harness.text import as_text, clean, shorten
from reviewapp.accounts.models import Project
from reviewapp.runs.models import Run

_MOST_TOOLS = 50
_LONGEST_PART = 4_000
_LONGEST_TEXT = 100_000


def summarise(run: Run) -> None:
    """Bring the columns that lists show and search up to date with the episode. The caller saves them."""
    episode = run.episode
    run.title = shorten(episode.task or ", ".join(dict.fromkeys(call.tool for call in episode.calls.values())), 200)
    run.replayed = any(attempt.replayed for attempt in episode.of_kind(ModelAttempt))
    run.outcome = ending[0].value if (ending := outcome_of(episode)) else ""
    usage, tools = episode.usage, list(dict.fromkeys(call.tool for call in episode.calls.values()))[:_MOST_TOOLS]
    run.profile = {"cost": usage.cost, "tokens": usage.tokens, "rounds": rounds_in(episode), "tools": tools}
    parts = [run.name, run.source_id, run.conversation, *(part[:_LONGEST_PART] for part in _searchable(episode))]
    run.search_text = "\n".join(parts)[:_LONGEST_TEXT].casefold()  # SQLite folds the case of ASCII only


def _searchable(episode: Episode) -> Iterator[str]:
    """What was said comes first, so that long results cannot crowd it out."""
    yield from (message.text for message in episode.of_kind(Message) if message.role != "system")
    yield from (f"{call.tool} {as_text(call.arguments)}" for call in episode.of_kind(ToolCall))
    yield from (result.text for result in episode.of_kind(ToolResult))


def matching(
    project: Project, *, q: str = "", job: str = "", status: str = "", check: str = "", output: str = ""
) -> QuerySet[Run]:
    """Newest first. Every word of `q` must occur."""
    filters = {"name": job, "status": status, "check_status": check, "output__state": output}
    words = [Q(search_text__contains=word) for word in clean(q).casefold().split()[:10]]
    runs = project.runs.filter(
        *words, joined=None, **{field: clean(value) for field, value in filters.items() if value}
    )
    return runs.select_related("output").defer("search_text").order_by("-pk")
