from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property

from harness.analysis.guards import Guard as GuardRule
from harness.record.episode import Episode
from reviewapp.core.fields import ExactJSONField
from reviewapp.execution.runs.models import Run
from reviewapp.feedback.incidents.models import Incident
from reviewapp.platform.accounts.models import Member, Project, User


class Mode(models.TextChoices):
    OFF = "off"
    SHADOW = "shadow", "Watch only"
    FLAG = "flag"
    HOLD = "hold"
    BLOCK = "block"

    def is_below(self, other: str) -> bool:
        return Mode.values.index(self) < Mode.values.index(other)


ENFORCING = (Mode.FLAG, Mode.HOLD, Mode.BLOCK)
"""A guard is in one of these modes only while its proof holds."""
JUDGED_FINE = models.Q(run__label__failed=False, run__occurrences=None)
"""Of what was made from a failed run: the verdict that now stands is that the run was fine."""
_MEANINGS = {
    Mode.OFF: ("It does not look at all.",) * 2,
    Mode.SHADOW: ("What it would catch is listed here, and nothing else happens.",) * 2,
    Mode.FLAG: ("The run is flagged, as by a detector.", "The call goes ahead, and the run is flagged."),
    Mode.HOLD: ("The answer waits for a reviewer, whatever its job says.", "The call waits for approval."),
    Mode.BLOCK: ("The answer is withheld at once. A reviewer can still release it.", "The call is denied."),
}
"""For a guard on answers, and for one on calls."""


class GuardQuerySet(models.QuerySet["Guard"]):
    def dead(self) -> "GuardQuerySet":
        return self.exclude(proven_at=None).exclude(fault="").exclude(mode=Mode.OFF)

    def with_doubts(self) -> "GuardQuerySet":
        """Fills in `overruled` for all of them with one query."""
        overruled = models.Prefetch("specimens", Specimen.objects.overruled(), to_attr="overruled")
        return self.prefetch_related(overruled)  # type: ignore[no-redef]  # Django fills a cached property


class Guard(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="guards", db_index=False)
    incident = models.ForeignKey(Incident, models.PROTECT, related_name="guards")
    name = models.CharField(max_length=64)
    content = ExactJSONField()
    revision = models.PositiveIntegerField(default=0)
    """How often it has been saved. A form carries this, so that nobody acts on a rule that they have not seen."""
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.SHADOW)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    """Nobody, if it came from a file."""
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(default=timezone.now)
    """When a person last changed it, other than through its file."""

    proven_at = models.DateTimeField(null=True)
    """When its proof last held. Nothing, if it has not held for the present rule."""
    fault = models.TextField(blank=True)
    """What its last proof found wrong."""
    shape = ExactJSONField(default=list)
    """The fields that the results it reads had when it was saved."""
    due_at = models.DateTimeField(null=True, db_index=True)
    """When it is proved again."""

    objects = GuardQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_guard_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("guards:detail", args=[self.project.slug, self.pk])

    @cached_property
    def rule(self) -> GuardRule:
        return GuardRule.model_validate(self.content)

    @property
    def subject(self) -> str:
        return f"guard:{self.pk}"

    @property
    def enforcing(self) -> bool:
        return self.mode in ENFORCING

    def hides_rule_from(self, member: Member) -> bool:
        """Its rule, its proof and its fault may quote the runs of its incident."""
        return not member.can_review and self.incident.hides_analysis_from(member)

    def meaning_of(self, mode: Mode) -> str:
        meaning, origin = _MEANINGS[mode][bool(self.rule.call)], self.incident.origin
        if mode in (Mode.HOLD, Mode.BLOCK) and origin and origin.outside:
            return f"{meaning} This agent runs elsewhere, so that works only if it asks Second Look first."
        return meaning

    @property
    def dead(self) -> bool:
        """It was proven, and is not any more."""
        return bool(self.proven_at and self.fault and self.mode != Mode.OFF)

    @cached_property
    def overruled(self) -> list["Specimen"]:
        return list(self.specimens.overruled())

    @property
    def doubt(self) -> str:
        """What verdicts now say against its proof. It is never stored, so that an undo takes it away."""
        return " ".join(
            f"Run {each.run_id}, which it was made from, has since been judged fine."
            if each.failing
            else f"Run {each.run_id}, its good example, has since been judged a failure."
            for each in self.overruled
        )


class SpecimenQuerySet(models.QuerySet["Specimen"]):
    def overruled(self) -> "SpecimenQuerySet":
        """Those whose run now has the opposite verdict. One with a person's answer is not the run as it was judged."""
        faulted = models.Q(failing=False, answer="", run__label__failed=True)
        return self.filter((models.Q(failing=True) & JUDGED_FINE) | faulted).defer("events").distinct()


class Specimen(models.Model):
    """One of the two episodes of a guard's proof. It is a copy, so that the proof outlasts the run."""

    guard = models.ForeignKey(Guard, models.CASCADE, related_name="specimens", db_index=False)
    failing = models.BooleanField()
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    job = models.CharField(max_length=200, blank=True)
    """The job or agent of that run."""
    answer = models.TextField(blank=True)
    """A person's answer, which stands in for the run's own."""
    events = models.TextField()
    from_file = models.BooleanField(default=False)

    objects = SpecimenQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["guard", "failing"], name="one_specimen_a_side")]

    def __str__(self) -> str:
        gone = "a run from its proof file" if self.from_file else "a run that has been removed"
        name = f"run {self.run_id}" if self.run_id else gone
        return f"{name} with its answer put right" if self.answer else name

    @classmethod
    def of(cls, run: Run, episode: Episode, *, failing: bool) -> "Specimen":
        return cls(run=run, job=run.name, failing=failing, events=episode.model_dump_json(exclude_none=True))

    @cached_property
    def episode(self) -> Episode:
        return Episode.model_validate_json(self.events)

    @property
    def is_erased(self) -> bool:
        """A guard whose file came without a proof has an empty specimen too, but one of no job."""
        return not self.episode.events and (bool(self.job) or not self.from_file)


class Hit(models.Model):
    """A guard fired on a run."""

    guard = models.ForeignKey(Guard, models.CASCADE, related_name="hits", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="hits")
    mode = models.CharField(max_length=16, choices=Mode)
    stopped = models.BooleanField(default=False)
    """The output or the call did not go out unseen."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["guard", "run"], name="one_hit_a_run")]
        indexes = [models.Index(fields=["guard", "-id"])]

    def __str__(self) -> str:
        return f"{self.guard} on run {self.run_id}"
