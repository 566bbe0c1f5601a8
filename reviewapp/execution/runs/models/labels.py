"""What people have said about a run, in the form that incidents, guards and the ranking learn from."""

from collections.abc import Sequence

from django.db import models
from django.utils import timezone

from harness.analysis.evidence.links import Link, Span
from harness.record.episode import Episode
from reviewapp.core.fields import ExactJSONField
from reviewapp.execution.runs.models.findings import Linked
from reviewapp.execution.runs.models.run import Run
from reviewapp.platform.accounts.models import User


class Observer(models.TextChoices):
    """Who or what first noticed a failure."""

    END_USER = "end_user", "An end user"
    REVIEWER = "reviewer", "A reviewer"
    SAMPLE = "sample", "A reviewer, in the random sample"
    DETECTOR = "detector", "A detector"
    GUARD = "guard", "A guard"
    OTHER = "other", "Something else"


class Label(models.Model):
    """The verdict that stands, and the part of the episode that it covers. A corrected answer counts as failed."""

    ELSEWHERE = Observer.OTHER
    """The observer of an imported label, and of no other."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    revision = models.PositiveIntegerField()
    length = models.PositiveIntegerField()
    failed = models.BooleanField()
    observer = models.CharField(max_length=16, choices=Observer)
    """What brought the run before a reviewer."""
    answers = ExactJSONField(default=list)
    """To the job's own questions. Each has the question's `name`, `ask` and `form`, and the `answer`."""
    in_group = models.BooleanField(default=False)
    """It was given to a group of alike runs. Nobody read this one, so no figure of accuracy may rest on it."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["failed", "-run"])]

    def __str__(self) -> str:
        return "failure" if self.failed else "fine"

    @property
    def is_current(self) -> bool:
        """Otherwise the run has gone on since it was judged."""
        return (self.revision, self.length) == (self.run.revision, self.run.length)

    @property
    def episode(self) -> Episode:
        return self.run.episode_at(self.revision, self.length)


class Mark(Linked):
    """Words of an answer, or a part of a call, that a reviewer says is wrong.

    Its links share one claim. Each has a piece of the evidence; a mark without evidence has one link, with none.
    """

    MOST_ON_A_RUN = 100
    MOST_PLACES = 20
    LONGEST_NOTE = 4000

    run = models.ForeignKey(Run, models.CASCADE, related_name="marks")
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    """Nobody, if it came with an imported label."""
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Mark by {self.author}"

    @staticmethod
    def links_between(claim: Span, evidence: Sequence[Span]) -> list[Link]:
        return [
            Link(
                kind="text" if claim.pointer == "/text" else "argument",
                status="contradicted" if span else "unsupported",
                claim=claim,
                evidence=span,
            )
            for span in evidence or (None,)
        ]

    @property
    def author(self) -> str:
        return str(self.reviewer or "an imported label")

    @property
    def claim(self) -> Span:
        return self.links[0].claim

    @property
    def evidence(self) -> list[Span]:
        return [link.evidence for link in self.links if link.evidence]


class Vote(models.Model):
    """A reviewer's word on one finding. Findings are written anew by each check, so it names its own by content."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="votes")
    kind = models.CharField(max_length=64)
    summary = models.TextField()
    confirmed = models.BooleanField()
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"{'Right' if self.confirmed else 'A false alarm'}, says {self.reviewer}"
