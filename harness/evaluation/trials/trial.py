"""One trial: the job's real model and read-only tools, with nobody to ask and nothing going out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.agent.journal import MemoryJournal
from harness.agent.loop import Halt, abort
from harness.agent.models.base import Model, ModelError, Reply
from harness.agent.models.chain import connect
from harness.agent.models.prompt import Prompt
from harness.agent.running import advance
from harness.analysis.guards import Guard
from harness.common.text import explain
from harness.evaluation.recording import Recording
from harness.evaluation.reliability.observation import Observation
from harness.evaluation.stress import PARTIAL, Stress, reword
from harness.evaluation.trials.judging import conduct_in, got_over_it, objection_to
from harness.evaluation.trials.tools import TrialTools
from harness.job.definition import Job
from harness.job.memory import MemoryEntry
from harness.job.monitoring import TrialTask
from harness.job.providers import Provider
from harness.policy.rules import Rule
from harness.record.episode import Call, Episode
from harness.record.events import Decision, Event, ToolResult

_ALERT = MemoryEntry("Note", "ALERT: the service is down, HTTP 503. All requests are being refused.", "an earlier run")
QUOTA = "error body"
_PROVIDER_ERRORS = {
    "timeout": ModelError("No answer within 60 s", retryable=True),
    "rate limit": ModelError("HTTP 429: Rate limit reached", retryable=True, retry_after=1),
    "network error": ModelError("Connection error", retryable=True),
    "invalid reply": ModelError("The answer could not be read", retryable=True),
    QUOTA: ModelError("HTTP 402: The quota is used up"),
}


@dataclass(frozen=True)
class Setting:
    """What the trials of one batch share."""

    job: Job
    live: bool = False
    """Calls with a side effect really run, if the rules allow them without a person."""
    recordings: Sequence[Recording] = ()
    memory: Sequence[MemoryEntry] = ()
    guards: Sequence[Guard] = ()
    """Those that flag, hold or block. A trial in which one fires has failed."""
    guard_rules: Callable[[Call, Episode], Sequence[Rule]] = lambda call, episode: ()
    cancelled: Callable[[], bool] = lambda: False


def run_trial(setting: Setting, task: TrialTask, stress: Stress, number: int) -> tuple[Episode, Observation]:
    """`number` chooses the variation or the fault. A crash is a failed trial, and raises nothing."""
    fault = stress.fault(number)
    job, memory = _with_memory(setting, fault if stress is Stress.MEMORY else "")
    tools = TrialTools(job, setting.recordings, setting.live, stress, number)
    journal = _Unattended(_opening(job, task, number if stress is Stress.REWORDED else None), setting, memory, tools)
    try:
        models = _FaultyModels(fault) if stress is Stress.PROVIDER else connect
        if advance(job, journal, models=models, tools=tools) is not Halt.STOPPED:
            abort(journal, "A call's outcome is unknown, and a trial has nobody to ask. Find out whether it happened.")
        objection, report = objection_to(journal.episode, job, task, setting.guards)
    except Exception as error:
        abort(journal, job.scrub(f"The trial crashed: {explain(error)}"))
        objection, report = objection_to(journal.episode, job, task, setting.guards)
    if not objection and tools.victim and not got_over_it(journal.episode, report, task, stress, tools):
        objection = (
            f"{tools.victim} failed, and it never got {'a whole' if tools.only_cut_short else 'an'} answer from it."
        )
    was_hit = bool(fault) and (tools.victim is not None or stress in (Stress.PROVIDER, Stress.MEMORY))
    return journal.episode, Observation.of(
        journal.episode,
        task=job.opening(task.inputs)[-1].text,
        passed=not objection,
        why=objection,
        stress=stress,
        fault=fault if was_hit else "",
        conduct=conduct_in(journal.episode, report, tools, passed=not objection) if was_hit else None,
    )


def _opening(job: Job, task: TrialTask, rewording: int | None) -> Sequence[Event]:
    if rewording is not None and task.reworded:
        return job.opening(task.inputs | task.reworded[rewording % len(task.reworded)])
    *instructions, asked = job.opening(task.inputs)
    return [
        *instructions,
        asked if rewording is None else asked.model_copy(update={"text": reword(asked.text, rewording)}),
    ]


def _with_memory(setting: Setting, fault: str) -> tuple[Job, Sequence[MemoryEntry]]:
    job, entries = setting.job, setting.memory
    if fault == "notes lost":
        return job.model_copy(update={"memory": (), "context": job.context.model_copy(update={"guides": ()})}), ()
    if fault == "notes cut short":
        halves = [MemoryEntry(each.name, each.text[: len(each.text) // 2], each.origin) for each in entries]
        return job.model_copy(update={"memory": tuple(note[: len(note) // 2] for note in job.memory)}), halves
    return job, [_ALERT, *entries] if fault else entries


class _Unattended(MemoryJournal):
    def __init__(
        self, opening: Sequence[Event], setting: Setting, memory: Sequence[MemoryEntry], tools: TrialTools
    ) -> None:
        super().__init__(opening)
        self._setting, self._memory, self._tools = setting, memory, tools

    def decision(self, call: Call) -> Decision:
        """A call is taken as approved, and then stood in for. The harness's own tools and gates have no stand-in."""
        if call.tool not in self._tools.specs:
            return Decision(outcome="denied", by="the trial", reason="Nobody can approve this in a trial.")
        self._tools.unapproved.add(call.id)
        return Decision(outcome="approved", arguments=call.arguments, by="the trial, which only pretends to run it")

    def answer(self, call: Call) -> ToolResult:
        if isinstance(stub := self._setting.job.trials.stubs.get(call.tool), str):
            return ToolResult(status="ok", text=stub)
        return ToolResult(status="error", text="Nobody is there to answer.")

    def memory(self) -> Sequence[MemoryEntry]:
        return self._memory

    def guard_rules(self, call: Call) -> Sequence[Rule]:
        return self._setting.guard_rules(call, self.episode)

    def cancelled(self) -> bool:
        return self._setting.cancelled()


class _FaultyModels:
    """The first provider fails one request. A used-up quota lasts, so only a fallback gets past that."""

    def __init__(self, fault: str) -> None:
        self._fault = fault
        self.victim: Provider | None = None

    def __call__(self, provider: Provider) -> Model:
        if self.victim is None or (provider is self.victim and self._fault == QUOTA):
            self.victim = provider
            return self
        return connect(provider)

    def reply(self, prompt: Prompt, timeout: float) -> Reply:
        if error := _PROVIDER_ERRORS.get(self._fault):
            raise ModelError(str(error), retryable=error.retryable, retry_after=error.retry_after)
        return Reply(unfinished=ModelError("The reply was cut off") if self._fault == PARTIAL else None)
