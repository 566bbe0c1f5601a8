"""Joining traces to what is already known: earlier turns of their conversation, and their calls at the gate."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from pydantic_core import to_json

from harness.formats.merge import rebase
from harness.record.episode import Call, Episode
from harness.record.events import Event
from reviewapp.execution.runs import outside, search
from reviewapp.execution.runs.models import Run
from reviewapp.oversight.gate.models import Ticket
from reviewapp.oversight.intake import additions
from reviewapp.oversight.intake.models import Batch, Trace
from reviewapp.oversight.intake.turns import SOURCE, Turn
from reviewapp.oversight.review import queue
from reviewapp.oversight.review.models import Item
from reviewapp.platform.accounts.models import Project

_RECENT = timedelta(days=1)


def join(project: Project, turns: Sequence[Turn]) -> bool:
    """Store turns that share a fingerprint. Returns false, with nothing stored, if their runs changed meanwhile."""
    tickets = tickets_of(project, turns)
    blank = turns[0].blank_run()
    related = {ticket.run_id for each in tickets.values() for ticket in each} | {turn.row.run_id for turn in turns}
    runs = {run.pk: run for run in (each.whole for each in project.runs.filter(pk__in=filter(None, related)))}
    thread = outside.find(blank)
    if thread.pk and not any(_is_full(run) for run in runs.values() if run.name == blank.name):
        runs = {thread.pk: thread} | runs
    rows = Trace.objects.filter(Q(run__in=runs) | Q(pk__in=[turn.row.pk for turn in turns]))
    episode, read = additions.episode_of(rows, turns, _redacting(runs.values(), turns))

    with transaction.atomic():
        locked = {pk: runs[pk].locked() for pk in sorted(runs)}
        run = next((locked[pk] for pk in runs if locked[pk].name == blank.name), None) or outside.take(blank)
        parts = [locked[pk] for pk in runs if pk != run.pk]
        stored = Batch.objects.filter(Q(trace__in=rows) | Q(trace__run=run)).values_list("pk", flat=True)
        if any(pk != each.pk for pk, each in locked.items()) or not read.issuperset(stored):
            transaction.set_rollback(True)
            return False
        for each in (run, *parts):
            if (earlier := runs.get(each.pk)) and (earlier.revision, earlier.length) == (each.revision, each.length):
                each.episode = earlier.episode
            episode = rebase(episode, each.episode)
        for part in parts:
            _absorb(run, part)
        rows.update(run=run)
        for turn in turns:
            Ticket.objects.filter(pk__in=[each.pk for each in tickets.get(turn.row.pk, ())]).update(
                trace_id=turn.row.trace_id
            )
        _adopt(run, blank, episode)
    return True


def tickets_of(project: Project, turns: Sequence[Turn]) -> dict[int, list[Ticket]]:
    """The gated calls of each trace that has some: those of its agent that named it, or that it names by id."""
    by_id = {(turn.agent, trace_id): turn for turn in turns for trace_id in (turn.row.trace_id, *turn.chained)}
    found: dict[int, list[Ticket]] = defaultdict(list)
    own = project.tickets.filter(run__name=F("agent"))
    for ticket in own.filter(trace_id__in={trace_id for _, trace_id in by_id}):
        if named := by_id.get((ticket.agent, ticket.trace_id)):
            found[named.row.pk].append(ticket)
    loose = own.filter(trace_id="", created_at__gt=timezone.now() - _RECENT)
    if not loose.exists():
        return found
    calls = defaultdict(list)
    for turn in turns:
        for call in turn.trace.episode.calls.values():
            if call.request.given_id and call.request.at:
                calls[call.request.given_id].append((turn, call))
    for ticket in loose.filter(given_id__in=calls).order_by("created_at"):
        if match := next((each for each in calls[ticket.given_id] if _is_of(ticket, *each)), None):
            calls[ticket.given_id].remove(match)
            found[match[0].row.pk].append(ticket)
    return found


def _is_of(ticket: Ticket, turn: Turn, call: Call) -> bool:
    """Some models repeat their ids, so an id alone is not enough."""
    if ticket.agent != turn.agent:
        return False
    if ticket.conversation and turn.trace.conversation:
        return (ticket.conversation, ticket.tool) == (turn.trace.conversation, call.tool)
    return ticket.digest == call.proposed_digest


def _redacting(runs: Iterable[Run], turns: Sequence[Turn]) -> additions.Redact:
    """A secret that a new turn gives away may stand in an earlier one as a bare word."""
    learnt = " ".join(placeholder for turn in turns for placeholder in turn.trace.episode.placeholders)
    redactors = [run.redact.knowing(learnt) for run in runs]

    def redact(events: Sequence[Event]) -> Sequence[Event]:
        for each in redactors:
            events = each.events(events) if each.may_find(to_json(events)) else events
        return events

    return redact


def _is_full(run: Run) -> bool:
    """Its conversation has gone on in another run."""
    return bool(run.conversation and not run.fingerprint)


def _absorb(run: Run, part: Run) -> None:
    for rows in (part.tickets, part.approvals, part.unknown_outcomes, part.traces, part.reports, part.comments):
        rows.update(run=run)
    part.parts.update(joined=run)
    if part.name != run.name:  # what its agent sends next must not follow it
        Run.objects.filter(Q(pk=part.pk) | Q(joined=run, name=part.name)).update(fingerprint="")
    if reported := Item.objects.filter(run=part, open=True, kind=Item.Kind.REPORTED).first():
        queue.ask_for(run, Item.Kind.REPORTED, reported.reason)
    Item.objects.filter(run=part).delete()
    Run.objects.filter(pk=part.pk).update(
        joined=run, due_at=None, status=Run.Status.FINISHED, check_status=Run.Check.CLEAN
    )


def _adopt(run: Run, blank: Run, episode: Episode) -> None:
    """The conversation's id may be on the root span alone, which comes last."""
    names = run.conversation, run.source_id
    is_free = not run.project.runs.with_fingerprint(blank.fingerprint).exists()
    if blank.conversation and not run.conversation and is_free:
        run.conversation, run.fingerprint = blank.conversation, blank.fingerprint
    run.source, run.source_id = SOURCE, run.source_id or blank.source_id
    run.version = outside.version_for(run.project, run.name)
    if names != (run.conversation, run.source_id):
        search.summarise(run)
    run.save()
    outside.update(run, _sharing(episode, run.episode))


def _sharing(episode: Episode, stored: Episode) -> Episode:
    """With the stored objects for the events that are as they were, since comparing two models is slow."""
    shared = [old if vars(old) == vars(new) else new for old, new in zip(stored.events, episode.events, strict=False)]
    return Episode.model_construct(events=(*shared, *episode.events[len(shared) :]))
