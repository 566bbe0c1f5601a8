"""What people have laid down for calls that are yet to come."""

from django.db import models
from django.utils import timezone

from harness.common.spec import spell_duration
from reviewapp.core.fields import ExactJSONField
from reviewapp.oversight.approvals.models.approval import Approval
from reviewapp.platform.accounts.models import Project, User


class GrantQuerySet(models.QuerySet["Grant"]):
    def in_force(self) -> "GrantQuerySet":
        return self.filter(until__gt=timezone.now(), revoked_by=None).order_by("pk")


class Grant(models.Model):
    """Leave for calls like an approved one. It is only proposed until all who approve that call have agreed to it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="grants", db_index=False)
    approval = models.OneToOneField(Approval, models.CASCADE, related_name="grant")
    job = models.CharField(max_length=200)
    tool = models.CharField(max_length=200)
    names = ExactJSONField()
    """Of all the arguments. A call with others is not alike."""
    same = ExactJSONField()
    """For each argument that must stay as it is, the key of its value."""
    limits = ExactJSONField()
    """For some numbers, what they may add up to over all the calls, as decimal text."""
    seconds = models.FloatField()
    wording = models.TextField()
    """Which calls it covers, redacted."""
    voters = ExactJSONField(default=list)
    lifts = ExactJSONField(default=list)
    """A digest of each rule whose asking it answers."""
    until = models.DateTimeField(null=True)
    revoked_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    objects = GrantQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "until"])]

    def __str__(self) -> str:
        return f"{self.wording}, for {spell_duration(self.seconds)}"

    @property
    def is_in_force(self) -> bool:
        return bool(self.until and self.until > timezone.now() and not self.revoked_by_id)


class Override(models.Model):
    """The switch that makes every side effect of one job or agent ask, or stops them all, whatever its rules allow."""

    class Mode(models.TextChoices):
        ASK = "ask", "Every action needs approval"
        STOP = "stop", "Every action is stopped"

    project = models.ForeignKey(Project, models.CASCADE, related_name="overrides", db_index=False)
    job = models.CharField(max_length=200)
    mode = models.CharField(max_length=8, choices=Mode)
    by = models.CharField(max_length=150)
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "job"], name="one_override_a_job")]

    def __str__(self) -> str:
        return self.get_mode_display()
