from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

import harness.guards
from harness.episode import Episode
from reviewapp.accounts.models import Project, User
from reviewapp.core.fields import ExactJSONField
from reviewapp.incidents.models import Incident
from reviewapp.runs.models import Run


class Mode(models.TextChoices):
    OFF = "off"
    SHADOW = "shadow"
    FLAG = "flag"
    HOLD = "hold"
    BLOCK = "block"


ENFORCING = (Mode.FLAG, Mode.HOLD, Mode.BLOCK)
"""A guard is in one of these modes only while its proof holds."""
_MEANINGS = {
    Mode.OFF: ("It does not look at all.",) * 2,
    Mode.SHADOW: ("It is only noted here.",) * 2,
    Mode.FLAG: ("The run is flagged, as by a detector.", "The call goes ahead, and the run is flagged."),
    Mode.HOLD: ("The output waits for a reviewer, whatever its job says.", "The call waits for approval."),
    Mode.BLOCK: ("The output is withheld at once. A reviewer can still release it.", "The call is denied."),
}
"""For a guard on answers, and for one on calls."""


class GuardQuerySet(models.QuerySet["Guard"]):
    def dead(self) -> "GuardQuerySet":
        return self.exclude(proven_at=None).exclude(fault="").exclude(mode=Mode.OFF)


class Guard(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="guards", db_index=False)
    incident = models.ForeignKey(Incident, models.PROTECT, related_name="guards")
    name = models.CharField(max_length=64)
    content = ExactJSONField()
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.SHADOW)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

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
    def rule(self) -> harness.guards.Guard:
        return harness.guards.Guard.model_validate(self.content)

    @property
    def subject(self) -> str:
        return f"guard:{self.pk}"

    @property
    def enforcing(self) -> bool:
        return self.mode in ENFORCING

    def meaning_of(self, mode: Mode) -> str:
        return _MEANINGS[mode][bool(self.rule.call)]

    @property
    def dead(self) -> bool:
        """It was proven, and is not any more."""
        return bool(self.proven_at and self.fault and self.mode != Mode.OFF)


class Specimen(models.Model):
    """One of the two episodes of a guard's proof. It is a copy, so that the proof outlasts the run."""

    guard = models.ForeignKey(Guard, models.CASCADE, related_name="specimens", db_index=False)
    failing = models.BooleanField()
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    answer = models.TextField(blank=True)
    """A person's answer, which stands in for the run's own."""
    events = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["guard", "failing"], name="one_specimen_a_side")]

    def __str__(self) -> str:
        name = f"run {self.run_id}" if self.run_id else "a run that has been removed"
        return f"{name} with its answer put right" if self.answer else name

    @classmethod
    def of(cls, run: Run, episode: Episode, *, failing: bool, answer: str = "") -> "Specimen":
        return cls(run=run, failing=failing, answer=answer, events=episode.model_dump_json(exclude_none=True))

    @cached_property
    def episode(self) -> Episode:
        return Episode.model_validate_json(self.events)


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
