"""A run's answer. Which text stands and which texts have gone out are two facts, and the verdict is a third."""

from django.db import models
from django.utils import timezone

from harness.record.redaction import holds_placeholder, secrets_given_away
from reviewapp.execution.runs.models.run import TRIAL, UNSEEN, Run


class Output(models.Model):
    """What a run delivers to a person."""

    class State(models.TextChoices):
        HELD = "held"
        RELEASED = "released"
        WITHHELD = "withheld"
        WITHDRAWN = "withdrawn"

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    original = models.TextField()
    correction = models.TextField(blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.HELD)
    gated = models.BooleanField(default=True)
    """Whether it had to wait for a person. Otherwise it was released unreviewed."""

    class Meta:
        indexes = [
            models.Index(fields=["state", "-run"], condition=~models.Q(state="released"), name="outputs_kept_back")
        ]

    def __str__(self) -> str:
        return f"Output of run {self.pk}"

    @property
    def text(self) -> str:
        return self.correction or self.original

    @property
    def is_unreleased(self) -> bool:
        """The agent's own words are held, withheld, or were corrected before they went out."""
        is_replaced = bool(self.correction) and self.run.delivers and self.original not in self.received
        return self.state in UNSEEN or is_replaced

    @property
    def deliverable(self) -> str | None:
        """The only text that a delivery route may return."""
        return self.text if self.state == self.State.RELEASED else None

    def for_its_reader(self, text: str) -> str:
        """A deliverable text with its true values, if a person released it or they are all the user's own."""
        if self.run.outside or text != self.original or not holds_placeholder(text):
            return text
        is_cleared = self.gated or not secrets_given_away(self.run.episode)
        return self.run.true_episode.answers[-1].text if is_cleared else text

    @property
    def right_answer(self) -> str:
        """The correction, unless that was judged a failure too."""
        return self.correction if self.state == self.State.RELEASED else ""

    @property
    def received(self) -> list[str]:
        """The texts that have gone out, in order. An agent that runs elsewhere has sent its own."""
        if self.run.delivers:
            return [each.correction or self.original for each in self.run.sent_texts.all()]
        return [] if self.run.source == TRIAL else [self.original]

    @property
    def last_received(self) -> str | None:
        return next(reversed(self.received), None)


class SentText(models.Model):
    """An output left the server with a text other than the one that had left last."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="sent_texts")
    correction = models.TextField(blank=True)
    """Empty for the agent's own answer."""
    way = models.CharField(max_length=300)
    """Such as "fetched by the token crm"."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{'A correction' if self.correction else 'The agent’s answer'} was {self.way}"
