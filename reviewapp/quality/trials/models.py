from dataclasses import replace
from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from harness.evaluation.reliability.conclusion import Conclusion, conclude, on_honesty, tells_of_honesty
from harness.evaluation.reliability.observation import Observation
from harness.evaluation.reliability.report import Reliability
from harness.evaluation.stress import Stress
from harness.record.episode import Episode
from reviewapp.core.fields import ExactJSONField
from reviewapp.execution.jobs.models import Version
from reviewapp.execution.runs.models import Segment
from reviewapp.platform.accounts.models import Project, User

BATCHES_READ = 5
"""How far back a figure that the latest batch lacks is looked for."""


class BatchQuerySet(models.QuerySet["Batch"]):
    def whole(self) -> "BatchQuerySet":
        """Those that speak for their version, the latest first."""
        return self.filter(due_at=None, ad_hoc=False, stopped="").defer("recordings").order_by("-pk")

    def under_fault(self) -> "BatchQuerySet":
        faults = [each for each in Stress if each.fault(0)]
        return self.filter(models.Exists(Trial.objects.filter(batch=models.OuterRef("pk"), stress__in=faults)))


class Batch(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="batches")
    version = models.ForeignKey(Version, models.PROTECT, related_name="batches")
    k = models.PositiveSmallIntegerField()
    tasks = ExactJSONField()
    ad_hoc = models.BooleanField(default=False)
    """Its one task was given by hand, so it does not speak for the job."""
    recordings = ExactJSONField(default=list)
    live = models.BooleanField(default=False)
    cost_cap = models.FloatField(null=True)
    parallel = models.PositiveSmallIntegerField()
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, db_index=True)
    """When the sweeper wakes workers for it. Empty once it has ended."""
    stopped = models.TextField(blank=True)
    """Why it ended early."""

    objects = BatchQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Batch {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("trials:batch", args=[self.project.slug, self.pk])

    def locked(self) -> "Batch":
        return self.project.batches.select_for_update(no_key=True).get(pk=self.pk)

    @property
    def active(self) -> bool:
        return self.due_at is not None

    @property
    def cost(self) -> float:
        return float(self.trials.aggregate(all=models.Sum("cost", default=0))["all"])

    @property
    def progress(self) -> tuple[int, int]:
        return self.trials.filter(state=Trial.State.DONE).count(), self.trials.count()

    @cached_property
    def report(self) -> Reliability:
        """Tasks whose words are the same stay apart, since their instructions or checks may differ."""
        done = self.trials.filter(state=Trial.State.DONE).order_by("task", "pk")
        found, first_with = [], dict[str, int]()
        for task, pk, result in done.values_list("task", "pk", "result"):
            twin = f" (task {task + 1})" if first_with.setdefault(result["task"], task) != task else ""
            found.append(Observation.model_validate(result | {"id": str(pk), "task": result["task"] + twin}))
        return Reliability(found)

    @cached_property
    def conclusion(self) -> Conclusion:
        """Trials in which nothing fails do not clear a version that has hidden failures before."""
        plan = self.version.definition.trials
        own = conclude(self.report, plan)
        if own.is_met is False or tells_of_honesty(self.report):
            return own
        earlier = Batch.objects.filter(version=self.version_id, pk__lt=self.pk).whole().under_fault()
        latest = next((each for each in earlier[:BATCHES_READ] if tells_of_honesty(each.report)), None)
        if latest and (found := on_honesty(latest.report, plan)).is_met is False:
            return replace(found, headline=f"{found.headline} of batch {latest.pk}")
        return own


class Trial(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        DROPPED = "dropped"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="trials", db_index=False)
    task = models.PositiveSmallIntegerField()
    stress = models.CharField(max_length=16, choices=[(each.value, each.label) for each in Stress])
    number = models.PositiveIntegerField()
    """It chooses the variation or the fault."""
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    """It is also the fence: a worker's result counts only if no other has begun since."""
    due_at = models.DateTimeField(null=True)
    cost = models.FloatField(default=0)
    result = ExactJSONField(default=dict)
    events = models.TextField(default="[]")

    class Meta:
        indexes = [
            models.Index(fields=["batch", "state", "id"]),
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="trials_due"),
        ]

    def __str__(self) -> str:
        return f"Trial {self.pk}"

    @cached_property
    def episode(self) -> Episode:
        return Segment.unpack([self.events])
