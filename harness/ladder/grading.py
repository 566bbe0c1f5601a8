"""How far up the ladder a job or an agent is, and what to add next."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.episode import Episode
from harness.events import Brief, Level
from harness.job import Job
from harness.ladder.outcome import Outcome, outcome_of
from harness.ladder.signs import evidence_in, provided_by
from harness.responsibilities import Responsibility

R = Responsibility
_RUNGS: dict[Level, set[Responsibility]] = {
    "H1": {R.TOOL_ACCESS},
    "H2": {R.CONTEXT_SELECTION, R.PROJECT_MEMORY, R.TASK_STATE},
    "H3": {R.VERIFICATION, R.FAILURE_ATTRIBUTION},
}
_REMEDIES = {
    R.OBSERVABILITY: "Record every call with its whole result.",
    R.TOOL_ACCESS: "Give it tools that are made for its steps, at level H1 or above.",
    R.PERMISSIONS: "Send its calls through the gate, and write rules for those with side effects.",
    R.INTERVENTION_RECORDING: "Have people approve and guide it here, so that their help is in the ledger.",
    R.TASK_SPECIFICATION: "List what must be true at the end, under 'requirements'.",
    R.VERIFICATION: "Give each requirement a check that the harness can run.",
    R.CONTEXT_SELECTION: "Name its guides under 'context', at level H2 or above.",
    R.PROJECT_MEMORY: "Write down what the team knows under 'memory', or turn an incident into a lesson.",
    R.TASK_STATE: "Have it keep notes on its progress: level H2 gives it a tool for that.",
    R.FAILURE_ATTRIBUTION: "Run it at level H3, with checks, so that each failing one gets a cause.",
    R.ENTROPY_AUDITING: "If it changes code, give it a 'workspace', so that its patch is audited.",
}
"""In the order in which they usually pay."""


@dataclass(frozen=True)
class Row:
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
        self.evidence.update(evidence_in(episode))
        self.blamed.update(missing)
        self.levels.update(brief.level for brief in episode.of_kind(Brief)[:1])
        if ending := outcome_of(episode):
            self.outcomes[ending[0]] += 1

    @property
    def met(self) -> set[Responsibility]:
        if not self.runs:
            return provided_by(self.job) if self.job else set()
        return {each for each, count in self.evidence.items() if count >= self.runs / 2}

    @property
    def level(self) -> Level:
        """The one that most runs were given, or else the highest that they have all the evidence of."""
        if self.levels.total() > self.runs / 2:
            return self.levels.most_common(1)[0][0]
        if self.job and self.job.rung and not self.runs:
            return self.job.rung
        reached: Level = "H0"
        for level, needs in _RUNGS.items():
            if not needs <= self.met:
                break
            reached = level
        return reached

    @property
    def rows(self) -> list[Row]:
        met = self.met
        return [Row(each, self.evidence[each], each in met, self.blamed[each]) for each in Responsibility]

    @property
    def next_steps(self) -> list[Row]:
        """What is missing, or is there and was blamed all the same. What cost people the most comes first."""
        wanting = (row for row in self.rows if row.interventions or not row.is_met)
        return sorted(wanting, key=lambda row: (-row.interventions, list(_REMEDIES).index(row.responsibility)))

    @property
    def intervention_rate(self) -> float | None:
        return self.blamed.total() / self.runs if self.runs else None

    @property
    def judged(self) -> int:
        return self.outcomes.total()

    @property
    def autonomous_rate(self) -> float | None:
        """Of the runs that the harness judged."""
        return self.outcomes[Outcome.AUTONOMOUS] / self.outcomes.total() if self.outcomes else None
