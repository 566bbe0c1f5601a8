from django.db import models

from reviewapp.runs.models.run import Run


class Output(models.Model):
    """What a run delivers to a person."""

    class State(models.TextChoices):
        HELD = "held"
        RELEASED = "released"
        WITHHELD = "withheld"

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    original = models.TextField()
    correction = models.TextField(blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.HELD)
    gated = models.BooleanField(default=True)
    """Whether a verdict decides its release. Otherwise it went out unreviewed, and cannot be called back."""

    class Meta:
        indexes = [
            models.Index(fields=["state", "-run"], condition=~models.Q(state="released"), name="outputs_kept_back")
        ]

    def __str__(self) -> str:
        return f"Output of run {self.pk}"

    @property
    def deliverable(self) -> str | None:
        """The only text that a delivery route may return."""
        return (self.correction or self.original) if self.state == self.State.RELEASED else None
