from django.db import models
from django.urls import reverse
from django.utils import timezone

from reviewapp.accounts.models import Project
from reviewapp.core.fields import ExactJSONField
from reviewapp.runs.models import Run


class ItemQuerySet(models.QuerySet["Item"]):
    def waiting(self) -> "ItemQuerySet":
        """In the order in which they are reviewed. A run that is being retried is left out until it is checked."""
        return self.filter(open=True).exclude(run__check_status=Run.Check.PENDING).order_by("-rank", "pk")

    def before(self, item: "Item") -> "ItemQuerySet":
        return self.filter(models.Q(rank__gt=item.rank) | models.Q(rank=item.rank, pk__lt=item.pk))

    def after(self, item: "Item") -> "ItemQuerySet":
        return self.filter(models.Q(rank__lt=item.rank) | models.Q(rank=item.rank, pk__gt=item.pk))


class Item(models.Model):
    """Something that needs a second look. It may have no run, as when a run never happened."""

    class Kind(models.TextChoices):
        """Why it is there."""

        REPORTED = "reported", "Reported by a user"
        DISPUTED = "disputed", "Reviewers disagree"
        FLAGGED = "flagged"
        FAILED = "failed"
        UNCHECKED = "unchecked", "Could not check"
        ROUTINE = "routine", "Every output is held"
        SECOND = "second", "Second review"
        SAMPLE = "sample", "Random sample"

    project = models.ForeignKey(Project, models.CASCADE, related_name="queue")
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="item")
    job = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind)
    held = models.BooleanField(default=False)
    """An output waits for this verdict."""
    reason = models.TextField()
    scores = ExactJSONField(default=dict)
    """For each kind of finding that flags the run, its highest score."""
    rank = models.FloatField(default=0)
    why = models.TextField(blank=True)
    """What the rank is made of, for people."""
    open = models.BooleanField(default=True)
    judged = ExactJSONField(default=list)
    """The concerns that the last verdict covered. A conversation that goes on comes back only for others."""
    created_at = models.DateTimeField(default=timezone.now)

    objects = ItemQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "-rank", "id"], condition=models.Q(open=True), name="queue_order")]

    def __str__(self) -> str:
        return self.reason

    def get_absolute_url(self) -> str:
        return reverse("review:screen", args=[self.project.slug, self.run_id])
