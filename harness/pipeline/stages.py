"""From one stage to the next. As in the loop, what comes next is a function of the events so far."""

from harness.episode import Episode
from harness.events import Brief, Event, HandOff, Message, StageEnd, StageStart, Stop, Way
from harness.job import Job
from harness.journal import Cancelled, Journal, Steered
from harness.loop import Halt, record, take_turns
from harness.pipeline import asking
from harness.pipeline.config import Stage
from harness.pipeline.journal import StageJournal
from harness.text import fill
from harness.tools.toolbox import Toolbox


class Pipeline:
    def __init__(self, job: Job, journal: Journal, toolbox: Toolbox, use_model: bool) -> None:
        self._job, self._journal, self._toolbox, self._use_model = job, journal, toolbox, use_model
        self._stages = {stage.name: stage for stage in job.stages}

    def advance(self) -> Halt:
        while not self._journal.episode.stop:
            try:
                if (halt := self._step(self._journal.episode)) not in (None, Halt.STOPPED):
                    return halt
            except (Cancelled, Steered):
                continue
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
            record(self._journal, *self._begin(self._job.stages[0], "first"))
        else:
            record(self._journal, *(self._go_on(last) if last.is_through else self._after_failure(last)))
        return None

    def _work(self, stage: Stage, start: StageStart) -> Halt | None:
        journal = StageJournal(self._journal, start)
        if start.way == "ask":
            return asking.hear(self._job, journal)
        job = self._job_of(stage, start.way, journal)
        return take_turns(job, journal, self._toolbox, use_model=self._use_model, only=stage.tools)

    def _job_of(self, stage: Stage, way: Way, journal: StageJournal) -> Job:
        """The gate, and not the level, says what follows a failed check. The budget is the whole pipeline's."""
        job, workspace = self._job, self._job.workspace
        if workspace and (brief := journal.before.last(Brief)):
            workspace = workspace.model_copy(update={"commit": brief.commit})
        spent = Episode() if journal.episode.since_retry is not journal.episode else journal.before.since_retry
        changes = {
            "chain": stage.fallback if way == "fallback" else stage.model or job.chain,
            "level": job.rung,
            "requirements": stage.gate,
            "workspace": workspace,
            "budget": job.budget.less(spent.usage).model_copy(update={"returns": 0}),
        }
        return job.model_copy(update=changes)

    def _go_on(self, end: StageEnd) -> list[Event]:
        names = list(self._stages)
        if end.agent != names[-1]:
            following = self._stages[names[names.index(end.agent) + 1]]
            said = self._journal.episode.by_id.get(end.parent or "")
            sent, received = said.text if isinstance(said, Message) else "", self._task_of(following)
            hand_off = HandOff(parent=end.parent, agent=end.agent, to=following.name, sent=sent, received=received)
            return [hand_off, *self._begin(following, "first")]
        if self._journal.guidance():  # it came too late for the last stage, which must hear it
            return self._begin(self._stages[end.agent], "retry")
        return [Message(role="assistant", text=end.result, audience="user"), Stop(reason="finished")]

    def _after_failure(self, end: StageEnd) -> list[Event]:
        """What could not be verified goes to a person, who has the last word."""
        stage, episode = self._stages[end.agent], self._journal.episode.since_retry
        tried = [each.way for each in episode.of_kind(StageStart) if each.agent == stage.name]
        left = () if "ask" in tried else ("ask",) if end.status == "unverified" else stage.on_failure[len(tried) - 1 :]
        if end.id not in episode.by_id:  # a person has retried the run
            left = ("retry",)
        if not left:
            return [Stop(reason="gate", detail=f"The gate of {stage.name} did not pass.\n{end.detail}")]
        if left[0] == "ask":
            return [StageStart(agent=stage.name, way="ask"), *asking.question(end)]
        note = f"An earlier attempt did not pass the gate. Mend this, or say why you cannot.\n\n{end.detail}"
        return [
            *self._begin(stage, left[0]),
            Message(agent=stage.name, role="user", by="", text=note, audience="model"),
        ]

    def _begin(self, stage: Stage, way: Way) -> list[Event]:
        shared = [
            said.text
            for said in self._journal.episode.events[:1]
            if isinstance(said, Message) and said.role == "system"
        ]
        instructions = "\n\n".join([*shared, stage.instructions]).strip()
        said = [Message(agent=stage.name, role="system", text=instructions, audience="model")] if instructions else []
        task = Message(agent=stage.name, role="user", text=self._task_of(stage), audience="model")
        return [StageStart(agent=stage.name, way=way), *said, task]

    def _task_of(self, stage: Stage) -> str:
        episode = self._journal.episode
        results = {
            each.agent: each.result
            for each in episode.of_kind(StageEnd)
            if each.is_through and each.agent != stage.name
        }
        return fill(stage.task, {"task": episode.task, **results}) or [episode.task, *results.values()][-1]
