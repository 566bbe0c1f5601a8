"""A run's traces as one episode. Each trace keeps what it added to those before it, so that it is mapped only once.

An addition names the batches that it was read from and the additions that came before it. If either has changed, as
after a late span or a turn that came out of order, the trace is read again. So none ever has to be withdrawn.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from importlib.metadata import version
from itertools import islice

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from pydantic import BaseModel
from pydantic_core import to_json

from harness.formats.merge import beginning, merge
from harness.record.episode import Episode
from harness.record.events import Event
from reviewapp.oversight.intake.models import Batch, Trace
from reviewapp.oversight.intake.turns import Turn, read_turns

_RELEASE = version("secondlook")
"""The digests begin with it, so that what a later release reads better is read again."""
Redact = Callable[[Sequence[Event]], Sequence[Event]]
_Splice = tuple[int, int, list[Event]]
"""A stretch of the events so far, and what takes its place."""


class _Addition(BaseModel):
    batches: frozenset[int]
    order: tuple[datetime, str]
    before: str
    after: str
    """Digests of all additions up to this one, without it and with it."""
    splices: list[_Splice]

    def store(self, trace_id: int) -> None:
        Trace.objects.filter(pk=trace_id).update(addition=self.model_dump_json(exclude_none=True))


def episode_of(rows: QuerySet[Trace], turns: Sequence[Turn], redact: Redact) -> tuple[Episode, set[int]]:
    """What `join_turns` makes of these traces, and the batches behind it. `turns` are those that have been read."""
    read = {turn.row.pk: turn for turn in turns}
    kept, unknown = _kept(rows.exclude(pk__in=read))
    read |= {turn.row.pk: turn for turn in read_turns(list(Trace.objects.filter(pk__in=unknown)))}
    _redact_again(kept, redact)
    order = {pk: each.order for pk, each in kept.items()} | {pk: beginning(turn.trace) for pk, turn in read.items()}
    events, so_far, batches = list[Event](), _RELEASE, set[int]()
    for pk in sorted(order, key=lambda pk: (order[pk], pk)):
        addition = kept.get(pk)
        if not addition or addition.before != so_far:
            # One at a time, since each may hold the whole history.
            for turn in [read[pk]] if pk in read else read_turns(list(Trace.objects.filter(pk=pk))):
                if beginning(turn.trace) != order[pk]:  # as when it could not be read the last time
                    return episode_of(rows, [*read.values(), turn], redact)
                addition = _addition(turn, events, so_far, redact)
                addition.store(pk)
        if addition and addition.before == so_far:
            for start, end, new in reversed(addition.splices):
                events[start:end] = new
            so_far = addition.after
            batches |= addition.batches
    return Episode.model_construct(events=tuple(events)), batches


def _kept(rows: QuerySet[Trace]) -> tuple[dict[int, _Addition], list[int]]:
    """The additions of the traces that have got no spans since, and the other traces."""
    texts = dict(rows.values_list("pk", "addition"))
    batches = defaultdict(set)
    chains = Trace.objects.filter(Q(pk__in=rows) | Q(first__in=rows))
    for trace, pk in Batch.objects.filter(trace__in=chains).values_list(Coalesce("trace__first", "trace"), "pk"):
        batches[trace].add(pk)
    stored = ((pk, _Addition.model_validate_json(text)) for pk, text in texts.items() if text)
    kept = {pk: addition for pk, addition in stored if addition.batches == batches[pk]}
    return kept, [pk for pk in texts if pk not in kept]


def _redact_again(kept: dict[int, _Addition], redact: Redact) -> None:
    """The run may have learnt of a secret since, or the project of a pattern."""
    stretches = [(pk, events) for pk, addition in kept.items() for _, _, events in addition.splices]
    redacted, changed = iter(redact([event for _, events in stretches for event in events])), set()
    for pk, events in stretches:
        if (new := list(islice(redacted, len(events)))) != events:
            events[:] = new
            changed.add(pk)
    for pk in changed:
        kept[pk].store(pk)


def _addition(turn: Turn, events: Sequence[Event], before: str, redact: Redact) -> _Addition:
    merged = Episode.model_construct(events=tuple(redact(turn.trace.episode.events)))
    if events:
        merged = merge(Episode.model_construct(events=tuple(events)), merged)
    splices = list(_splices(events, merged.events))
    after = hashlib.sha256(before.encode() + to_json(splices)).hexdigest()
    order = beginning(turn.trace)
    return _Addition.model_construct(batches=turn.batches, order=order, before=before, after=after, splices=splices)


def _splices(old: Sequence[Event], new: Sequence[Event]) -> Iterator[_Splice]:
    """Merging leaves most events as the very same objects, and in their order."""
    places, start, added = {id(event): place for place, event in enumerate(old)}, 0, list[Event]()
    for event in new:
        if (place := places.get(id(event), -1)) < start:
            added.append(event)
            continue
        if added or place > start:
            yield start, place, added
            added = []
        start = place + 1
    if added or start < len(old):
        yield start, len(old), added
