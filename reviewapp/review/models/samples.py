from django.db import models

from reviewapp.runs.models import Run


class Sample(models.Model):
    """An unflagged run that was drawn for review."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    probability = models.FloatField()

    def __str__(self) -> str:
        return f"Run {self.pk}, drawn with probability {self.probability}"
