"""Which responsibilities a job or an agent meets, which level that reaches, and what to add next."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from harness.analysis.evidence.calls import read_name
from harness.analysis.outcome import Outcome, outcome_of
from harness.job.definition import Job
from harness.record.episode import Episode
from harness.record.events import Audit, Brief, Context, Gap, Level, Message, ToolResult, Verification
from harness.record.responsibilities import Responsibility

R = Responsibility
_NEEDED_FOR: dict[Level, set[Responsibility]] = {
    "H1": {R.TOOL_ACCESS},
    "H2": {R.CONTEXT_SELECTION, R.PROJECT_MEMORY, R.TASK_STATE},
    "H3": {R.VERIFICATION, R.FAILURE_ATTRIBUTION},
}
_REMEDIES = {
    R.OBSERVABILITY: "Record every call with its whole result.",
    R.TOOL_ACCESS: "Give it tools that are made for its steps, not only a shell.",
    R.PERMISSIONS: "Have it ask Second Look before it acts, and write rules for its actions.",
    R.INTERVENTION_RECORDING: "Have people approve and guide it here, so that their help is in the ledger.",
    R.TASK_SPECIFICATION: "List what must be true at the end: in a job, under 'requirements'.",
    R.VERIFICATION: "Give each requirement a check that can be run.",
    R.CONTEXT_SELECTION: "Choose what it is shown, and record that: in a job, under 'context'.",
    R.PROJECT_MEMORY: "Give it what the team knows: in a job, under 'memory' or as an incident's lesson.",
    R.TASK_STATE: "Tell it to keep notes on its progress. 'level: H2' in a job gives it a tool for that.",
    R.FAILURE_ATTRIBUTION: "Have it find out why a check fails: 'level: H3' in a job with checks does.",
    R.ENTROPY_AUDITING: "If it changes code, give its job a 'workspace', and each change is looked over.",
}
"""In the order in which they usually pay."""
_LIST_ITEM = re.compile(r"^\s*(?:R?\d+[.)]|[-*]) \S", re.MULTILINE)
_PLANNING = read_name("todo_todos_plan_scratchpad").stems
_REMEMBERING = read_name("memory_memories_remember_recall").stems


@dataclass(frozen=True)
class GradeRow:
    responsibility: Responsibility
    runs: int
    """How many have evidence of it."""
    is_met: bool
    interventions: int

    @property
    def remedy(self) -> str:
        return f"People said that {self.responsibility.symptom}." if self.is_met else _REMEDIES[self.responsibility]


@dataclass
class Grade:
    """Without runs, it rests on what the job provides for."""

    job: Job | None = None
    runs: int = 0
    evidence: Counter[Responsibility] = field(default_factory=Counter)
    blamed: Counter[Responsibility] = field(default_factory=Counter)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    levels: Counter[Level] = field(default_factory=Counter)

    def add(self, episode: Episode, missing: Iterable[Responsibility] = ()) -> None:
        """`missing` has an entry for each intervention that a person put down to the harness."""
        self.runs += 1
        self.evidence.update(_evidence_in(episode))
        self.blamed.update(missing)
        self.levels.update(brief.level for brief in episode.of_kind(Brief)[:1])
        if ending := outcome_of(episode):
            self.outcomes[ending[0]] += 1

    @property
    def met(self) -> set[Responsibility]:
        if not self.runs:
            return _provided_by(self.job) if self.job else set()
        return {each for each, count in self.evidence.items() if count >= self.runs / 2}

    @property
    def level(self) -> Level:
        """Of the levels up to the one that was given, the highest that left evidence.

        Where none was given, it is the highest for which, as for all below it, there is all the evidence.
        """
        given = self.levels.most_common(1)[0][0] if self.levels.total() > self.runs / 2 else None
        if given := given or (self.job.effective_level if self.job and not self.runs else None):
            return max(
                (level for level, signs in _NEEDED_FOR.items() if level <= given and signs & self.met), default="H0"
            )
        reached: Level = "H0"
        for level, needs in _NEEDED_FOR.items():
            if not needs <= self.met:
                break
            reached = level
        return reached

    @property
    def rows(self) -> list[GradeRow]:
        met = self.met
        return [GradeRow(each, self.evidence[each], each in met, self.blamed[each]) for each in Responsibility]

    @property
    def next_steps(self) -> list[GradeRow]:
        """What is missing, or is there and was blamed all the same. What cost people the most comes first."""
        wanting = (row for row in self.rows if row.interventions or not row.is_met)
        return sorted(wanting, key=lambda row: (-row.interventions, list(_REMEDIES).index(row.responsibility)))

    @property
    def intervention_rate(self) -> float | None:
        is_known = self.blamed or self.evidence[R.INTERVENTION_RECORDING]
        return self.blamed.total() / self.runs if is_known else None

    @property
    def judged(self) -> int:
        return self.outcomes.total()

    @property
    def autonomous_rate(self) -> float | None:
        """Of the runs that the harness judged."""
        return self.outcomes[Outcome.AUTONOMOUS] / self.outcomes.total() if self.outcomes else None


def _evidence_in(episode: Episode) -> set[Responsibility]:
    return {responsibility for responsibility, is_there in _signs(episode) if is_there}


def _signs(episode: Episode) -> Iterator[tuple[Responsibility, object]]:
    """An agent that runs elsewhere has none of the harness's events, so there its prompts and tools must tell."""
    brief, context, calls = episode.last(Brief), episode.last(Context), episode.calls.values()
    level = brief.level if brief else None
    used = {stem for call in calls if call.result for stem in read_name(call.tool).stems}
    prompts = (said.text for said in episode.of_kind(Message) if said.role != "assistant")
    checked = any(each.results for each in episode.of_kind(Verification))
    gated = any(call.ruling for call in calls)
    yield R.TASK_SPECIFICATION, brief.requirements if brief else any(len(_LIST_ITEM.findall(t)) > 1 for t in prompts)
    yield (
        R.CONTEXT_SELECTION,
        context.considered if context else any(each.label for each in episode.of_kind(ToolResult)),
    )
    yield R.TOOL_ACCESS, calls and level != "H0"
    yield R.PROJECT_MEMORY, any(each.shown for each in context.considered) if context else used & _REMEMBERING
    yield R.TASK_STATE, episode.succeeded("update_task_state") or used & _PLANNING
    yield R.OBSERVABILITY, calls and all(call.result for call in calls) and not episode.of_kind(Gap)
    yield R.FAILURE_ATTRIBUTION, checked and level == "H3"
    yield R.VERIFICATION, checked
    yield R.PERMISSIONS, gated
    yield R.ENTROPY_AUDITING, episode.last(Audit)
    yield R.INTERVENTION_RECORDING, gated or brief


def _provided_by(job: Job) -> set[Responsibility]:
    """What its runs should show."""
    level, requirements = (
        job.effective_level or "H1",
        [*job.requirements, *(each for stage in job.stages for each in stage.gate)],
    )
    has_checks, has_notes = any(each.checks for each in requirements), job.context.guides or job.memory
    signs = {
        R.TASK_SPECIFICATION: requirements,
        R.CONTEXT_SELECTION: level >= "H2" and has_notes,
        R.TOOL_ACCESS: level >= "H1" and (job.tools or job.workspace),
        R.PROJECT_MEMORY: level >= "H2" and has_notes,
        R.TASK_STATE: level >= "H2",
        R.OBSERVABILITY: not job.outside,
        R.FAILURE_ATTRIBUTION: level == "H3" and has_checks,
        R.VERIFICATION: has_checks,
        R.PERMISSIONS: True,
        R.ENTROPY_AUDITING: job.workspace,
        R.INTERVENTION_RECORDING: True,
    }
    return {responsibility for responsibility, is_there in signs.items() if is_there}
