"""From one stage to the next. As in the loop, what comes next is a function of the events so far."""

from collections.abc import Iterator
from contextlib import closing

from harness.agent.journal import Cancelled, Journal, Steered
from harness.agent.levels.work import Work
from harness.agent.loop import Halt, abort, record, take_turns
from harness.agent.models.chain import Models
from harness.agent.pipeline import asking
from harness.agent.pipeline.journal import StageJournal
from harness.agent.tools.base import ToolUnavailable
from harness.agent.tools.toolbox import Toolbox
from harness.analysis.outcome import standings
from harness.common.text import fill
from harness.job.definition import Job, Stage
from harness.record.episode import Episode
from harness.record.events import Brief, Event, HandOff, Message, StageEnd, StageStart, Stop, Verification, Way


class Pipeline:
    def __init__(self, job: Job, journal: Journal, toolbox: Toolbox, models: Models | None) -> None:
        self._job, self._journal, self._toolbox, self._models = job, journal, toolbox, models
        self._stages = {stage.name: stage for stage in job.stages}

    def advance(self) -> Halt:
        while not self._journal.episode.stop:
            try:
                if (halt := self._step(self._journal.episode)) not in (None, Halt.STOPPED):
                    return halt
            except (Cancelled, Steered):
                continue
            except ToolUnavailable as error:
                abort(self._journal, self._job.scrub(str(error)))
        return Halt.STOPPED

    def _step(self, episode: Episode) -> Halt | None:
        last = next((each for each in reversed(episode.events) if isinstance(each, StageStart | StageEnd)), None)
        if isinstance(last, StageStart):
            return self._work(self._stages[last.agent], last)
        if self._journal.cancelled():
            record(self._journal, Stop(reason="cancelled"))
        elif self._journal.paused():
            return Halt.NEEDS_PERSON
        elif last is None:
            record(self._journal, *self._begin(self._job.stages[0]))
        else:
            record(self._journal, *(self._go_on(last) if last.is_through else self._after_failure(last)))
        return None

    def _work(self, stage: Stage, start: StageStart) -> Halt | None:
        journal = StageJournal(self._journal, start)
        if start.way == "ask":
            return asking.hear(self._job, journal)
        job = self._job_of(stage, start.way, journal)
        return take_turns(job, journal, self._toolbox, self._models, only=stage.tools)

    def _job_of(self, stage: Stage, way: Way, journal: StageJournal) -> Job:
        """The gate, and not the level, says what follows a failed check. The budget is the whole pipeline's."""
        job, workspace = self._job, self._job.workspace
        if workspace and (brief := journal.before.last(Brief)):
            workspace = workspace.model_copy(update={"commit": brief.commit})
        retried = len(journal.whole.since_retry.events) < len(journal.whole.events) - len(journal.before.events)
        spent = Episode() if retried else journal.before.since_retry
        changes = {
            "chain": stage.fallback if way == "fallback" else stage.model or job.chain,
            "level": job.effective_level,
            "requirements": stage.gate,
            "workspace": workspace,
            "budget": job.budget.less(spent.usage).model_copy(update={"returns": 0}),
        }
        return job.model_copy(update=changes)

    def _go_on(self, end: StageEnd) -> list[Event]:
        names = list(self._stages)
        if end.agent != names[-1]:
            following = self._stages[names[names.index(end.agent) + 1]]
            received = self._task_of(following)
            hand_off = HandOff(
                parent=end.parent, agent=end.agent, to=following.name, sent=end.result, received=received
            )
            return [hand_off, *self._begin(following)]
        if self._journal.guidance():  # it came after the last stage's answer, and that stage must hear it
            return [StageStart(agent=end.agent, way="retry")]
        answer = Message(role="assistant", text=end.result, audience="user")
        return [*self._checked_again(), answer, Stop(reason="finished")]

    def _checked_again(self) -> Iterator[Verification]:
        """A later stage may have broken what an earlier gate found in the workspace."""
        episode = self._journal.episode
        changed = max((index for index, each in enumerate(episode.events) if each.kind == "snapshot"), default=0)
        finals = {each.stage: each.verification for each in standings(episode) if each.verification}
        for name, final in finals.items():
            if episode.events.index(final) < changed:
                job = self._job.model_copy(update={"requirements": self._stages[name].gate})
                with closing(Work(job, "H0", self._journal)) as work:
                    fresh = {(each.requirement, each.method): each for each in work.verify("before").results}
                results = tuple(fresh.get((each.requirement, each.method), each) for each in final.results)
                yield from [Verification(agent=name, phase="final", results=results)] if fresh else []

    def _after_failure(self, end: StageEnd) -> list[Event]:
        """What could not be verified goes to a person, who has the last word."""
        stage, episode = self._stages[end.agent], self._journal.episode
        failures = sum(
            each.agent == stage.name and not each.is_through for each in episode.since_retry.of_kind(StageEnd)
        )
        if not failures:  # a person has retried the run
            way: Way | None = "retry"
        elif episode.of_kind(StageStart)[-1].way == "ask":
            way = None
        else:
            way = "ask" if end.status == "unverified" else next(iter(stage.on_failure[failures - 1 :]), None)
        if way is None:
            return [
                Stop(reason="gate", detail=f"The stage “{stage.name}” did not meet its requirements.\n{end.detail}")
            ]
        start = StageStart(agent=stage.name, way=way)
        if way == "ask":
            return [start, *asking.question(end)]
        return [start, Message(agent=stage.name, role="user", by="", text=self._note(end), audience="model")]

    def _note(self, end: StageEnd) -> str:
        """What the checks found belongs to H3. Below it, the agent hears only which requirements are unmet."""
        unmet = (
            each for each in standings(self._journal.episode) if each.stage == end.agent and each.status == "failed"
        )
        why = (
            end.detail
            if self._job.effective_level == "H3"
            else "\n".join(f"R{each.number}. {each.text}" for each in unmet)
        )
        return f"This stage is not done yet. Go on, and mend it or say why you cannot.\n\n{why}".strip()

    def _begin(self, stage: Stage) -> list[Event]:
        first = self._journal.episode.events[0]
        shared = first.text if isinstance(first, Message) and first.role == "system" else ""
        instructions = f"{shared}\n\n{stage.instructions}".strip()
        said = [Message(agent=stage.name, role="system", text=instructions, audience="model")] if instructions else []
        task = Message(agent=stage.name, role="user", text=self._task_of(stage), audience="model")
        return [StageStart(agent=stage.name), *said, task]

    def _task_of(self, stage: Stage) -> str:
        episode = self._journal.episode
        results = {
            each.agent: each.result
            for each in episode.of_kind(StageEnd)
            if each.is_through and each.agent != stage.name
        }
        return fill(stage.task, {"task": episode.task, **results}) or [episode.task, *results.values()][-1]
