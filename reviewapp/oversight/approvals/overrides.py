"""The switch that makes every side effect of an agent ask, or stops them all."""

from typing import Any

from django.db import transaction

from harness.policy.rules import Rule
from harness.record.events import ToolSpec
from reviewapp.alerts.outbox import notify
from reviewapp.core.errors import Refusal
from reviewapp.oversight.approvals.models import Override
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.ledger.models import Head, Kind
from reviewapp.platform.ledger.record import Actor, record

OFF = "off"
POSITIONS = (OFF, *Override.Mode.values)
"""From the laxest to the strictest."""
_RULES = {
    Override.Mode.ASK.value: Rule(tool="*", then="ask", reason="this agent’s switch is set to ask"),
    Override.Mode.STOP.value: Rule(tool="*", then="deny", reason="a person has stopped every action of this agent"),
}


def rules_on(project: Project, job: str, tool: ToolSpec | None) -> list[Rule]:
    modes = project.overrides.filter(job=job).values_list("mode", flat=True)
    return [_RULES[mode] for mode in modes] if tool and tool.side_effect is not False else []


def position(project: Project, job: str) -> str:
    return project.overrides.filter(job=job).values_list("mode", flat=True).first() or OFF


@transaction.atomic
def switch(
    project: Project, job: str, to: str, by: Actor, reason: str, *, may_loosen: bool, seen: str | None = None
) -> str:
    """Tightening it always works. Loosening it undoes someone's decision, so that must have been `seen`."""
    Head.locked(project)
    before = position(project, job)
    if to == before:
        raise Refusal("The switch is already there.")
    if POSITIONS.index(to) < POSITIONS.index(before):
        if not may_loosen:
            raise Refusal("Only an admin can loosen the switch.")
        if seen not in (None, before):
            raise Refusal("Someone moved the switch while you were reading. Look again.")
    project.overrides.filter(job=job).delete()
    if to != OFF:
        project.overrides.create(job=job, mode=to, by=str(by), reason=project.redact(reason))
    summary = {
        OFF: f"Let the rules of {job} decide again",
        "ask": f"Made every action of {job} need approval",
        "stop": f"Stopped every action of {job}",
    }[to]
    change: dict[str, Any] = {"before": {"switch": before}, "after": {"switch": to}}
    entry = record(project, Kind.SWITCHED, by, summary, subject=f"job:{job}", job=job, reason=reason, **change)
    notify(project, "guard", f"job:{job}", summary, f"By {by}.", entry.get_absolute_url())
    return summary
