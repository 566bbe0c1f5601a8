"""One attempt at a stage, seen as an episode of its own. Its events are stored in the pipeline's."""

from collections.abc import Sequence

from harness.episode import Call, Episode
from harness.events import Decision, Event, Message, Resolution, StageEnd, StageStart, Stop, ToolResult
from harness.journal import Journal
from harness.ladder.memory import Entry
from harness.ladder.outcome import standings
from harness.policy import Rule


class StageJournal:
    def __init__(self, whole: Journal, start: StageStart) -> None:
        self._whole, self._start = whole, start
        position = whole.episode.events.index(start)
        self.before = Episode.model_construct(events=whole.episode.events[:position])
        # The stages share one workspace.
        inherited = [each for each in self.before.events if each.kind == "snapshot"][-1:]
        self.episode = Episode.model_construct(events=(*inherited, *whole.episode.events[position:]))

    def append(self, *events: Event) -> None:
        events = tuple(each.model_copy(update={"agent": self._start.agent}) for each in events)
        episode = self.episode.extended(*events)
        self._whole.append(*(_as_stored(each, episode) for each in events))
        self.episode = episode

    def guidance(self) -> list[Message]:
        """While a person decides on the gate, there is no agent to hear it."""
        return [] if self._start.way == "ask" else self._whole.guidance()

    def decision(self, call: Call) -> Decision | None:
        return self._whole.decision(call)

    def resolution(self, call: Call) -> Resolution | None:
        return self._whole.resolution(call)

    def answer(self, call: Call) -> ToolResult | None:
        return self._whole.answer(call)

    def memory(self) -> Sequence[Entry]:
        return self._whole.memory()

    def paused(self) -> bool:
        return self._whole.paused()

    def guard_rules(self, call: Call) -> Sequence[Rule]:
        return self._whole.guard_rules(call)

    def cancelled(self) -> bool:
        return self._whole.cancelled()


def _as_stored(event: Event, stage: Episode) -> Event:
    """A stage's answer goes to its gate, and its end is not the run's."""
    if event.audience == "user":
        return event.model_copy(update={"audience": "model"})
    if isinstance(event, Stop) and event.reason == "providers_failed":
        return StageEnd(agent=event.agent, at=event.at, status="failed", detail=f"No model answered. {event.detail}")
    if isinstance(event, Stop) and event.reason == "budget":
        return event.model_copy(update={"detail": f"The stage {event.agent} had what the others left. {event.detail}"})
    return _gate(stage, event) if isinstance(event, Stop) and event.reason == "finished" else event


def _gate(stage: Episode, stop: Stop) -> StageEnd:
    answer, unmet = stage.answers[-1], [each for each in standings(stage) if each.status != "verified"]
    return StageEnd(
        parent=answer.id,
        agent=stop.agent,
        at=stop.at,
        status="failed" if any(each.status == "failed" for each in unmet) else "unverified" if unmet else "passed",
        detail="\n".join(f"R{each.number}, {each.status}: {each.text} ({each.why})" for each in unmet),
        result=answer.text,
    )
