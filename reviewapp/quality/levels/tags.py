from dataclasses import dataclass
from functools import cached_property

from django import template
from pydantic import JsonValue

from harness.analysis.outcome import Standing, doubts_in_patch, outcome_of, standings
from harness.evaluation.attribution import Attribution, attributions
from harness.record.episode import Episode
from harness.record.events import Audit, Brief, Burden, Considered, Context
from reviewapp.execution.runs.models import Run
from reviewapp.feedback.incidents.models import Incident
from reviewapp.quality.levels import packages, patches
from reviewapp.quality.levels.models import Lesson

register = template.Library()
register.filter("lesson_hidden_from", Lesson.is_hidden_from)
_WORDS = {
    "verified": "Met",
    "passed": "Met",
    "failed": "Not met",
    "unverified": "Not checked",
    "waived": "Let through by a person",
    "H0": "only its task and its own tools",
    "H1": "its task, and tools with advice on their use",
    "H2": "tools, guides and a memory",
    "H3": "tools, guides, a memory, and checks that it can run itself",
}


@register.filter
def in_words(code: str) -> str:
    """The state of a requirement, or what a level gives the agent."""
    return _WORDS.get(code, code)


@dataclass
class WorkReport:
    """What the harness found about a run that has a level."""

    episode: Episode
    brief: Brief

    @property
    def reason(self) -> str:
        return ending[1] if (ending := outcome_of(self.episode)) else ""

    @cached_property
    def requirements(self) -> list[Standing]:
        return standings(self.episode)

    @cached_property
    def attributions(self) -> list[Attribution]:
        return sorted(attributions(self.episode), key=lambda each: each.phase != "final")

    @cached_property
    def doubts(self) -> list[Burden]:
        return doubts_in_patch(self.episode)

    @property
    def audit(self) -> Audit | None:
        return self.episode.last(Audit)

    @cached_property
    def files(self) -> list[patches.ShownFile]:
        burdens: tuple[Burden, ...] = self.audit.burdens if self.audit else ()
        return list(patches.shown(self.episode.patch, burdens))

    @property
    def considered(self) -> list[Considered]:
        return list({each.source: each for one in self.episode.of_kind(Context) for each in one.considered}.values())

    @property
    def task_state(self) -> list[tuple[str, JsonValue]]:
        latest = self.episode.succeeded("update_task_state")[-1:]
        return [(name.replace("_", " "), lines) for call in latest for name, lines in call.arguments.items() if lines]


@register.filter
def work_of(run: Run) -> WorkReport | None:
    return WorkReport(run.episode, brief) if (brief := run.episode.last(Brief)) else None


@register.filter
def level_of_job(incident: Incident) -> str | None:
    """Nothing if the harness does not run it."""
    job = incident.project.jobs.filter(name=incident.job).first()
    definition = job.current.definition if job and job.current else None
    return definition.effective_level or "" if definition and not definition.outside else None


@register.filter
def package_head(run: Run) -> str:
    return packages.package_of(run).head
