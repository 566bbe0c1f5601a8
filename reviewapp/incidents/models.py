from datetime import timedelta

from django.db import models
from django.utils import timezone

from harness.episode import Episode
from reviewapp.accounts.models import Project
from reviewapp.core.fields import ExactJSONField
from reviewapp.runs.models import Observer, Run


class FailureClass(models.TextChoices):
    A = "A", "Environment quirk"
    B = "B", "Wrong assumption"
    C = "C", "Swallowed error"
    D = "D", "Fabrication"
    E = "E", "Omission or blind spot"


class Seam(models.TextChoices):
    """The boundary at which a failure hid."""

    TOOL_MODEL = "tool_model", "Tool to model"
    MODEL_TOOL = "model_tool", "Model to tool"
    MODEL_USER = "model_user", "Model to user"
    PROVIDER = "provider", "Provider"
    MEMORY = "memory", "Memory or context"
    HAND_OFF = "hand_off", "Agent to agent"
    SCHEDULE = "schedule", "Schedule"
    DELIVERY = "delivery", "Delivery"


class Incident(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="incidents")
    job = models.CharField(max_length=200, blank=True)
    title = models.CharField(max_length=200)
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    failure_class = models.CharField(max_length=1, choices=FailureClass)
    second_class = models.CharField(max_length=1, choices=FailureClass, blank=True)
    mast = ExactJSONField(default=list)
    seam = models.CharField(max_length=16, choices=Seam, blank=True)
    observer = models.CharField(max_length=16, choices=Observer)
    began_at = models.DateTimeField(null=True)
    noticed_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Incident {self.pk}"

    def get_absolute_url(self) -> str:
        return f"/p/{self.project.slug}/incidents/{self.pk}/"

    @property
    def silence(self) -> timedelta | None:
        return self.noticed_at - self.began_at if self.began_at else None


class Occurrence(models.Model):
    """A run in which the incident's failure happened."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="occurrences")
    run = models.ForeignKey(Run, models.CASCADE, related_name="occurrences")
    revision = models.PositiveIntegerField()
    length = models.PositiveIntegerField()
    observer = models.CharField(max_length=16, choices=Observer)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["incident", "run"], name="a_run_once_in_an_incident")]

    def __str__(self) -> str:
        return f"Run {self.run_id} in incident {self.incident_id}"

    @property
    def episode(self) -> Episode:
        return self.run.episode_at(self.revision, self.length)
