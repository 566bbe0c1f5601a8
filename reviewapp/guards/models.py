from django.db import models
from django.utils import timezone

from reviewapp.accounts.models import Project
from reviewapp.incidents.models import Incident
from reviewapp.runs.models import Linked, Run


class Mode(models.TextChoices):
    OFF = "off"
    SHADOW = "shadow"
    FLAG = "flag"
    HOLD = "hold"
    BLOCK = "block"


class Guard(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="guards")
    incident = models.ForeignKey(Incident, models.PROTECT, related_name="guards")
    name = models.CharField(max_length=64)
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.SHADOW)
    fault = models.TextField(blank=True)
    """Why its last proof failed."""

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/p/{self.project.slug}/guards/{self.pk}/"


class Hit(Linked):
    """A guard fired on a run."""

    guard = models.ForeignKey(Guard, models.CASCADE, related_name="hits")
    run = models.ForeignKey(Run, models.CASCADE, related_name="hits")
    mode = models.CharField(max_length=16, choices=Mode)
    stopped = models.BooleanField(default=False)
    """The output or the call did not go out unseen."""
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.guard} on run {self.run_id}"
