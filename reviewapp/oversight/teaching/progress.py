"""What a job's page says of its model: how well it does, what it has found, and what would help most."""

from dataclasses import dataclass
from functools import cached_property

from harness.analysis.findings import name_of
from harness.analysis.learning.features import WORDS
from harness.analysis.learning.model import FEWEST, Learnt
from reviewapp.core.charts import ChartLine, Plot
from reviewapp.execution.runs.models import Observer, Run
from reviewapp.feedback.learning import comparing, examples, learners
from reviewapp.feedback.learning.models import Learner
from reviewapp.oversight.review import second_review
from reviewapp.oversight.review.models import Item
from reviewapp.oversight.teaching import offers, quieting
from reviewapp.platform.accounts.models import Member, Project

_MOST_PATTERNS = 6
_USUALLY_ENOUGH = 30
_ENOUGH_FAILURES = 15
_WORTH_GOING_ON = 0.02


@dataclass
class Progress:
    member: Member
    job: str

    @property
    def project(self) -> Project:
        return self.member.project

    @cached_property
    def learner(self) -> Learner | None:
        return self.project.learners.defer("learnt").filter(job=self.job).first()

    @cached_property
    def learnt(self) -> Learnt:
        return learners.learnt_for(self.project, self.job)

    @property
    def headline(self) -> str:
        learnt = self.learnt
        if not (learnt.is_proven and learnt.detectors):
            if self.project.learners.filter(job=self.job, fault="").exclude(due_at=None).exists():
                return "Second Look is learning from the verdicts"
            return "Second Look has not learnt to spot this agent’s failures yet"
        if (recall := learnt.curve[-1].recall) <= learnt.detectors.recall:
            return "Second Look has learnt enough to order the queue, but flags no more failures yet"
        return f"Second Look has learnt to spot {'most' if recall > 0.5 else 'some'} of this agent’s failures"

    @property
    def curve(self) -> Plot:
        curve = self.learnt.curve
        lines = [
            ChartLine("Failures flagged", [(each.verdicts, each.recall) for each in curve]),
            ChartLine("Fine runs flagged", [(each.verdicts, each.false_alarms) for each in curve], "second"),
        ]
        told = (
            f"after {each.verdicts}, {each.recall:.0%} of failures and {each.false_alarms:.0%} of fine runs"
            for each in curve
        )
        return Plot(lines, "Verdicts", f"Flagged {'; '.join(told)}")

    @cached_property
    def patterns(self) -> list[tuple[comparing.NamedPattern, Run | None]]:
        """Those with the same counts mostly say the same of the same runs. Single words are a last resort."""
        found = comparing.patterns_of(self.learnt) if self.learnt.is_proven else []
        distinct: dict[tuple[int, int, int], comparing.NamedPattern] = {}
        for each in [each for each in found if each.kind not in WORDS] or found:
            distinct.setdefault((each.pattern.failures, each.pattern.runs, each.pattern.example), each)
        shown = list(distinct.values())[:_MOST_PATTERNS]
        runs = self.project.runs.filter(pk__in=[each.pattern.example for each in shown]).select_related("item")
        known = {run.pk: run for run in runs if not second_review.is_blind(run, self.member)}  # each is a failure
        return [(each, known.get(each.pattern.example)) for each in shown]

    @cached_property
    def suspects(self) -> list[offers.Suspect]:
        return offers.suspects(self.project, self.job, self.learnt)

    @property
    def has_more_suspects(self) -> bool:
        return len(self.suspects) == offers.MOST_SUSPECTS

    @cached_property
    def can_teach(self) -> bool:
        waiting = offers.waiting(self.project, self.job, Item.Kind.TEACHING)
        return bool(waiting) or offers.candidates(self.project, self.job).exists()

    @cached_property
    def samples_wanted(self) -> int:
        """Until the figures rest on the random sample."""
        judged = examples.labels_of(self.project, self.job).filter(observer=Observer.SAMPLE)
        return examples.ENOUGH_SAMPLES - judged[: examples.ENOUGH_SAMPLES].count()

    @cached_property
    def samples_waiting(self) -> int:
        return offers.waiting(self.project, self.job, Item.Kind.SAMPLE)

    @property
    def advice(self) -> str:
        learnt, curve = self.learnt, self.learnt.curve
        verdicts = learnt.failures + learnt.fine
        if verdicts >= _USUALLY_ENOUGH and learnt.failures < FEWEST:
            return "Failures to learn from. If you know of a run that went wrong, find it among the runs and judge it."
        if verdicts >= FEWEST and learnt.fine < FEWEST <= learnt.failures:
            return "Verdicts on runs that went well, so that it can tell the difference."
        if learnt.failures < _ENOUGH_FAILURES:
            return (
                f"More verdicts, above all on failures. It has {learnt.failures} of those, and needs about five for "
                "each way in which the agent goes wrong."
            )
        if not learnt.is_proven:
            return "More verdicts, with a mark on the call or the field that made each failure wrong."
        if curve[1:] and curve[-1].auroc - curve[-2].auroc < _WORTH_GOING_ON:
            return "It has stopped improving quickly. Reviewing the queue as usual keeps it up to date."
        return "More verdicts on the runs that it is unsure about."

    @cached_property
    def noisy(self) -> list[quieting.Offer]:
        return quieting.offers(self.project, self.job)

    @cached_property
    def quiet(self) -> list[tuple[str, str]]:
        kinds = self.project.quiet_detectors.filter(job=self.job).order_by("kind").values_list("kind", flat=True)
        return [(kind, name_of(kind)) for kind in kinds]
