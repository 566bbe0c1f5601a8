"""The eleven things that a harness owes its agent (Zhong and Zhu, arXiv 2605.13357), and what a person says of them."""

from dataclasses import dataclass
from enum import StrEnum


class Responsibility(StrEnum):
    """The values are stored and exported, so they never change."""

    TASK_SPECIFICATION = "task_specification"
    CONTEXT_SELECTION = "context_selection"
    TOOL_ACCESS = "tool_access"
    PROJECT_MEMORY = "project_memory"
    TASK_STATE = "task_state"
    OBSERVABILITY = "observability"
    FAILURE_ATTRIBUTION = "failure_attribution"
    VERIFICATION = "verification"
    PERMISSIONS = "permissions"
    ENTROPY_AUDITING = "entropy_auditing"
    INTERVENTION_RECORDING = "intervention_recording"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()

    @property
    def plain(self) -> str:
        """For screens, where `label` is the paper's term."""
        return _PLAIN[self]

    @property
    def symptom(self) -> str:
        """What its absence looks like to the person who steps in."""
        return _SYMPTOMS[self]


_PLAIN = {
    Responsibility.TASK_SPECIFICATION: "A clear goal",
    Responsibility.CONTEXT_SELECTION: "The right background",
    Responsibility.TOOL_ACCESS: "The right tools",
    Responsibility.PROJECT_MEMORY: "What the team knows",
    Responsibility.TASK_STATE: "Notes on its progress",
    Responsibility.OBSERVABILITY: "A full record of its calls",
    Responsibility.FAILURE_ATTRIBUTION: "A cause for each check that fails",
    Responsibility.VERIFICATION: "Checks of its work",
    Responsibility.PERMISSIONS: "Rules for its actions",
    Responsibility.ENTROPY_AUDITING: "A review of its code changes",
    Responsibility.INTERVENTION_RECORDING: "A record of people’s help",
}
_SYMPTOMS = {
    Responsibility.TASK_SPECIFICATION: "the goal or its limits were unclear",
    Responsibility.CONTEXT_SELECTION: "it was not shown what it needed",
    Responsibility.TOOL_ACCESS: "a tool was missing or did not work",
    Responsibility.PROJECT_MEMORY: "it lacked what the team already knows",
    Responsibility.TASK_STATE: "it lost track of its own progress",
    Responsibility.OBSERVABILITY: "it could not see logs, outputs or errors",
    Responsibility.FAILURE_ATTRIBUTION: "it misread why something failed",
    Responsibility.VERIFICATION: "nothing checked its work",
    Responsibility.PERMISSIONS: "a rule was too loose or too tight",
    Responsibility.ENTROPY_AUDITING: "nothing noticed the mess that it left",
    Responsibility.INTERVENTION_RECORDING: "earlier help was not kept",
}


@dataclass(frozen=True)
class Assessment:
    """What a person says about their own intervention. `None` is "did not say"."""

    avoidable: bool | None = None
    missing: Responsibility | None = None

    def __bool__(self) -> bool:
        return self.avoidable is not None or self.missing is not None


UNASSESSED = Assessment()
