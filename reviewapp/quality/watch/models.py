from django.db import models
from django.urls import reverse
from django.utils import timezone

from reviewapp.oversight.review.models import Item
from reviewapp.platform.accounts.models import Project


class Status(models.TextChoices):
    PASS = "pass", "OK"
    WARN = "warn", "Warning"
    FAIL = "fail", "Problem"


class CheckKind(models.TextChoices):
    MISSED = "missed", "Scheduled runs"
    STUCK = "stuck", "Stuck runs"
    QUIET = "quiet", "Silent agent"
    UNCHANGED = "unchanged", "Same answer each time"
    EMPTY = "empty", "Empty results"
    TOOLS = "tools", "Changed or broken tools"
    FALLBACK = "fallback", "Spare model in use"
    QUEUE = "queue", "Waiting reviews"
    DELIVERY = "delivery", "Delivery"
    DRIFT = "drift", "Drift in its runs"
    WORKERS = "workers", "Background work"
    CHANNELS = "channels", "Channels"
    SPEND = "spend", "Spending"


class CheckQuerySet(models.QuerySet["Check"]):
    def worst_first(self) -> "CheckQuerySet":
        order = models.Case(*(models.When(status=each, then=-n) for n, each in enumerate(Status.values)))
        return self.select_related("item").order_by(order, "job", "pk")


class Check(models.Model):
    """How one check last went, for one job or for the whole project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="checks", db_index=False)
    job = models.CharField(max_length=200, blank=True)
    kind = models.CharField(max_length=16, choices=CheckKind)
    status = models.CharField(max_length=8, choices=Status, default=Status.PASS)
    detail = models.TextField()
    fault = models.CharField(max_length=64, blank=True)
    """Tells one failure from the next. While it stays the same, nobody is told again."""
    since = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(default=timezone.now)
    last_run = models.PositiveBigIntegerField(default=0)
    """The latest that it has read."""
    item = models.OneToOneField(Item, models.SET_NULL, null=True, related_name="+")

    objects = CheckQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "job", "kind"], name="one_check_a_kind")]

    def __str__(self) -> str:
        return self.get_kind_display()

    def get_absolute_url(self) -> str:
        if self.job:
            return reverse("watch:job", args=[self.project.slug, self.job])
        return reverse("overview:reliability", args=[self.project.slug])

    @property
    def state(self) -> str:
        """What its alerts know its failing by. Its item may change while that lasts."""
        return f"check:{self.pk}"
