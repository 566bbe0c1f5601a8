"""From an incident's run to drafts, and to the clean runs that could prove them."""

from dataclasses import dataclass, replace
from functools import cached_property
from glob import escape
from itertools import count, islice

from django.urls import reverse

import harness.analysis.guards
from harness.analysis.findings import CheckReport
from harness.analysis.guards import Guard as GuardRule
from harness.analysis.guards.drafting import PastRuns, drafts, drafts_of_pattern
from harness.analysis.guards.proof import reaches, with_answer
from harness.analysis.learning.features import describe, features_of
from harness.analysis.learning.model import key_of
from harness.record.episode import Episode
from reviewapp.core.errors import Invalid
from reviewapp.execution.runs.models import Run
from reviewapp.execution.runs.search import with_episodes
from reviewapp.feedback.guards import backtest
from reviewapp.feedback.guards.models import Specimen
from reviewapp.feedback.incidents.faults import Fault, faults_of
from reviewapp.feedback.incidents.models import Incident, Occurrence
from reviewapp.feedback.learning.learners import learnt_for

_RANKED_ON = 100
_LOOKED_AT = 100


@dataclass(frozen=True)
class DraftSubject:
    """Something wrong in one of an incident's runs."""

    occurrence: Occurrence
    summary: str
    wrong: Fault | str
    """A mark or a finding, or else a feature of the run that verdicts have shown to be a pattern."""
    number: int
    """The fault's place among those of the run, or the pattern's key."""

    @classmethod
    def of_pattern(cls, occurrence: Occurrence, feature: str) -> "DraftSubject":
        return cls(occurrence, describe(feature), feature, key_of(feature))

    def get_absolute_url(self) -> str:
        incident, kind = self.occurrence.incident, "fault" if isinstance(self.wrong, Fault) else "pattern"
        page = reverse("guards:draft", args=[incident.project.slug, incident.pk])
        return f"{page}?run={self.occurrence.run_id}&{kind}={self.number}"

    @property
    def specimen(self) -> Specimen:
        return Specimen.of(self.occurrence.run, self.occurrence.episode, failing=True)

    @cached_property
    def drafts(self) -> list[GuardRule]:
        """The best back-test first, each under a name that is free."""
        taken = set(self.occurrence.run.project.guards.values_list("name", flat=True))
        return [_renamed(each, taken) for each in self.drafts_given(past_runs(self.occurrence))]

    def drafts_given(self, past: PastRuns) -> list[GuardRule]:
        run, episode = self.occurrence.run, self.occurrence.episode
        if isinstance(self.wrong, str):
            return drafts_of_pattern(episode, self.wrong, past, escape(run.name))
        output, links = getattr(run, "output", None), self.wrong.links
        if output and output.right_answer and links[0].claim.event not in episode.calls:
            past = replace(past, fine=[*past.fine, with_answer(episode, output.right_answer)])
        return drafts(episode, links, past, escape(run.name))


def past_runs(occurrence: Occurrence) -> PastRuns:
    others = backtest.runs_of(occurrence.run.project, occurrence.run.name).exclude(pk=occurrence.run_id)

    def latest(**conditions: object) -> list[Episode]:
        return [each.episode for each in with_episodes(others.filter(**conditions)[:_RANKED_ON])]

    return PastRuns(
        fine=latest(label__failed=False, label__in_group=False),
        unreviewed=latest(label=None, occurrences=None, check_status=Run.Check.CLEAN),
        failures=latest(occurrences__incident=occurrence.incident_id),
    )


def sources(incident: Incident, run_id: int | None = None) -> list[DraftSubject]:
    """The faults of the incident's first runs, or of one run. Marks come before findings."""
    occurrences = incident.occurrences.select_related("run__output").order_by("pk")
    found = [
        (fault.marked, DraftSubject(occurrence, fault.summary, fault, number))
        for occurrence in (occurrences.filter(run=run_id) if run_id else occurrences[:3])
        for number, fault in enumerate(faults_of(occurrence.run, occurrence.episode, occurrence.revision), 1)
        if fault.links and harness.analysis.guards.GUARD not in fault.kinds and not fault.is_learnt
    ]
    return [source for _, source in sorted(found, key=lambda each: not each[0])]


def pattern_source(incident: Incident, run_id: int | None, key: int) -> DraftSubject | None:
    """It is looked for in the run, so that a draft's address outlasts the next fit of the model."""
    if not (occurrence := incident.occurrences.filter(run=run_id).first()):
        return None
    learnt = learnt_for(incident.project, occurrence.run.name)
    names = learnt.with_departures(features_of(occurrence.episode, CheckReport()))
    return next((DraftSubject.of_pattern(occurrence, name) for name in names if key_of(name) == key), None)


def counterparts(incident: Incident, rule: GuardRule) -> list[Run]:
    """Runs that the rule looks at and that nobody has faulted. Whether it fires on them plays no part in the choice."""
    runs = backtest.runs_of(incident.project, rule.job).filter(occurrences=None, marks=None)
    runs = runs.exclude(item__open=True, item__kind="reported")
    likely = [
        *runs.filter(label__failed=False, label__in_group=False)[:_LOOKED_AT],
        *runs.filter(label=None, check_status="clean")[:_LOOKED_AT],
    ]
    return list(islice((run for run in with_episodes(likely) if reaches(rule, run.episode)), 4))


def counterpart(incident: Incident, failing: Specimen, run_id: int | None, answer: str) -> Specimen | None:
    """The clean side of a proof: another run, or else the failing one with a person's answer."""
    if run_id is None:
        answer = incident.project.redact(answer.strip())
        return _put_right(failing, answer) if answer and failing.episode.answers else None
    run = incident.project.runs.select_related("label").filter(pk=run_id).first()
    if run is None:
        raise Invalid(f"There is no run {run_id}.")
    label = getattr(run, "label", None)
    if label and label.failed:
        raise Invalid(f"Run {run_id} was judged a failure, so it is no good example.")
    return Specimen.of(run, label.episode if label else run.episode, failing=False)


def _put_right(failing: Specimen, answer: str) -> Specimen:
    episode: Episode = with_answer(failing.episode, answer)
    events = episode.model_dump_json(exclude_none=True)
    source = {"run_id": failing.run_id, "job": failing.job, "from_file": failing.from_file}
    return Specimen(failing=False, answer=answer, events=events, **source)


def _renamed(rule: GuardRule, taken: set[str]) -> GuardRule:
    names = (f"{rule.name}-{number}" if number > 1 else rule.name for number in count(1))
    return rule.model_copy(update={"name": next(name for name in names if name not in taken)})
