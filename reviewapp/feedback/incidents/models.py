from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from harness.record.episode import Episode
from reviewapp.core.fields import ExactJSONField
from reviewapp.execution.runs.models import Observer, Run
from reviewapp.feedback.incidents.taxonomy import CLASS_HELP, MAST, NO_CLASS, FailureClass, Seam, Severity
from reviewapp.platform.accounts.models import Member, Project

__all__ = ["FailureClass", "Incident", "Occurrence", "Seam"]


class IncidentQuerySet(models.QuerySet["Incident"]):
    def released(self) -> "IncidentQuerySet":
        """Those that viewers may read in full: what people wrote about an incident may quote any of its runs."""
        unseen = Run.objects.filter(occurrences__incident=models.OuterRef("pk")).unreleased()
        return self.exclude(Run.objects.is_unreleased("origin")).exclude(models.Exists(unseen))


class Incident(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="incidents", db_index=False)
    job = models.CharField(max_length=200, blank=True)
    title = models.CharField(max_length=200)
    """It may quote a withheld output, so a page that viewers can open shows `title_for`."""
    origin = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    """The run whose verdict opened it, and which the title quotes."""
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    failure_class = models.CharField("class", max_length=1, choices=FailureClass, blank=True)
    second_class = models.CharField(max_length=1, choices=FailureClass, blank=True)
    mast = ExactJSONField("MAST modes", default=list)
    severity = models.CharField(max_length=16, choices=Severity, blank=True)
    seam = models.CharField(max_length=16, choices=Seam, blank=True)
    trigger = models.TextField(blank=True)
    amplifier = models.TextField(blank=True)
    concealer = models.TextField(blank=True)
    notes = models.TextField(blank=True)
    observer = models.CharField("noticed by", max_length=16, choices=Observer)
    began_at = models.DateTimeField(null=True)
    """`began_by_hand`, or else the time of the earliest run."""
    began_by_hand = models.DateTimeField("began", null=True, blank=True)
    noticed_at = models.DateTimeField("noticed", default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    active_at = models.DateTimeField(default=timezone.now)
    """When it was opened, or last got a run."""
    signatures = ExactJSONField(default=list)
    """Those of its first runs, kept here so that one query finds what to suggest."""
    touched = models.BooleanField(default=False)
    """Someone has worked on it, so it outlives its last run."""

    objects = IncidentQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "-active_at"]),
            models.Index(fields=["project", "job", "-active_at"]),
        ]

    def __str__(self) -> str:
        return f"Incident {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("incidents:detail", args=[self.project.slug, self.pk])

    @property
    def subject(self) -> str:
        return f"incident:{self.pk}"

    @property
    def closed(self) -> bool:
        return self.status == self.Status.CLOSED

    @property
    def silence(self) -> timedelta | None:
        return max(self.noticed_at - self.began_at, timedelta()) if self.began_at else None

    @property
    def class_label(self) -> str:
        return self.get_failure_class_display() or NO_CLASS

    @property
    def class_help(self) -> str:
        return CLASS_HELP[self.failure_class]

    @property
    def mast_modes(self) -> list[str]:
        return [f"{code} {name}" for code, name in MAST.items() if code in self.mast]

    @property
    def plain_title(self) -> str:
        """A name that quotes nothing."""
        kind = self.get_failure_class_display() or "Failure"
        return f"{kind} in {self.job}" if self.job else kind

    def title_for(self, member: Member) -> str:
        """For many incidents, select `origin__output` with them."""
        hidden = not member.can_review and self.origin and self.origin.hides_output_from(member)
        return self.plain_title if hidden else self.title

    def hides_analysis_from(self, member: Member) -> bool:
        return not (member.can_review or Incident.objects.released().filter(pk=self.pk).exists())


class Occurrence(models.Model):
    """A run in which the incident's failure happened."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="occurrences")
    run = models.ForeignKey(Run, models.CASCADE, related_name="occurrences")
    revision = models.PositiveIntegerField()
    length = models.PositiveIntegerField()
    observer = models.CharField(max_length=16, choices=Observer)
    by_verdict = models.BooleanField(default=False)
    """A verdict put it here, so taking that back takes it out."""
    reopened_from = models.DateTimeField(null=True)
    """When the incident had been closed, if this run opened it again."""
    signature = ExactJSONField(null=True)
    happened_at = models.DateTimeField(default=timezone.now)
    """The run's own time, which for an imported trace is earlier than its row."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["incident", "run"], name="a_run_once_in_an_incident")]
        indexes = [models.Index(fields=["incident", "happened_at"])]

    def __str__(self) -> str:
        return f"Run {self.run_id} in incident {self.incident_id}"

    @property
    def episode(self) -> Episode:
        return self.run.episode_at(self.revision, self.length)
