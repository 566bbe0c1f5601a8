from django.db import models
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.runs.models import Run


class Verdict(models.Model):
    """One person's judgement of one run. Verdicts are only ever appended: the latest one stands."""

    class Value(models.TextChoices):
        FINE = "fine"
        FAILURE = "failure"
        CORRECTED = "corrected"
        UNDONE = "undone"

    run = models.ForeignKey(Run, models.CASCADE, related_name="verdicts")
    revision = models.PositiveIntegerField()
    length = models.PositiveIntegerField()
    """How many events the episode had. A retry adds more, which this verdict does not cover."""
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="verdicts")
    value = models.CharField(max_length=16, choices=Value)
    correction = models.TextField(blank=True)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.value} by {self.reviewer}"
