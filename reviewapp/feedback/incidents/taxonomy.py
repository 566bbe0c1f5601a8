"""The words in which a failure is classified."""

from django.db import models


class FailureClass(models.TextChoices):
    A = "A", "Environment quirk"
    B = "B", "Wrong assumption"
    C = "C", "Swallowed error"
    D = "D", "Fabrication"
    E = "E", "Omission or blind spot"
    F = "F", "Wrong action"


NO_CLASS = "Kind not chosen yet"

CLASS_HELP = {
    "A": "The platform behaved oddly: a client cut a long message, or a program was missing.",
    "B": "The design counted on something untrue: a tool’s contract changed, or output came in another shape.",
    "C": "An error happened and was lost or watered down before it reached anyone.",
    "D": "The agent told something plausible and false: work that was not done, or a value that nothing gave.",
    "E": "Something never happened or could not be seen: a job that did not run, or stale data taken as fresh.",
    "F": "The agent did the wrong thing, even if it said so truthfully: it paid an invoice that should have waited.",
    "": "Nobody has said yet what kind of failure this is.",
}


class Severity(models.TextChoices):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class Seam(models.TextChoices):
    """The boundary at which a failure hid."""

    TOOL_MODEL = "tool_model", "Between a tool and the agent"
    MODEL_TOOL = "model_tool", "In what the agent sent to a tool"
    MODEL_USER = "model_user", "In what the agent told the user"
    PROVIDER = "provider", "At the model’s provider"
    MEMORY = "memory", "In its memory or background"
    HAND_OFF = "hand_off", "Between two agents"
    SCHEDULE = "schedule", "In the schedule"
    DELIVERY = "delivery", "In the delivery"


ANALYSIS = {
    "trigger": "What set it off",
    "amplifier": "What let it spread",
    "concealer": "What kept it hidden",
    "notes": "Notes",
}

MAST = {
    "1.1": "Disobey task specification",
    "1.2": "Disobey role specification",
    "1.3": "Step repetition",
    "1.4": "Loss of conversation history",
    "1.5": "Unaware of termination conditions",
    "2.1": "Conversation reset",
    "2.2": "Fail to ask for clarification",
    "2.3": "Task derailment",
    "2.4": "Information withholding",
    "2.5": "Ignored other agent’s input",
    "2.6": "Reasoning-action mismatch",
    "3.1": "Premature termination",
    "3.2": "No or incomplete verification",
    "3.3": "Incorrect verification",
}
"""The failure modes of the Multi-Agent System Failure Taxonomy (arXiv 2503.13657)."""
