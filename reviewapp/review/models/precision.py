from django.db import models

from reviewapp.accounts.models import Project
from reviewapp.runs.models import Run


class Tally(models.Model):
    """Whether one detector was right about one run."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tallies")
    run = models.ForeignKey(Run, models.CASCADE, related_name="tallies")
    job = models.CharField(max_length=200)
    kind = models.CharField(max_length=64)
    right = models.BooleanField()

    def __str__(self) -> str:
        return f"{self.kind} on run {self.run_id}"
