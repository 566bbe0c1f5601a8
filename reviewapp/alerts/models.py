import secrets

from django.db import models
from django.utils import timezone

from reviewapp.platform.accounts.models import Project, User

SLACK_APP = "slack-app://"


class ChannelManager(models.Manager["Channel"]):
    def get_queryset(self) -> models.QuerySet["Channel"]:
        return super().get_queryset().filter(removed=False)

    def shared(self) -> models.QuerySet["Channel"]:
        """Those for which `is_shared` holds."""
        return self.filter(owner=None).exclude(use=Channel.Use.OUTPUTS)


class Channel(models.Model):
    """Somewhere that messages go: a Standard Webhooks receiver, a conversation in Slack, or a service of apprise."""

    class Use(models.TextChoices):
        ALERTS = "alerts"
        BACKUP = "backup", "Alerts that fail elsewhere"
        OUTPUTS = "outputs", "Outputs of jobs"

    project = models.ForeignKey(Project, models.CASCADE, related_name="channels", db_index=False)
    name = models.SlugField(max_length=40, db_index=False)
    use = models.CharField(max_length=16, choices=Use, default=Use.ALERTS)
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    """A member's own channel gets only the requests that they may approve. The others are shared."""
    url = models.TextField()
    """It often holds a secret, so only the label is ever shown."""
    label = models.CharField(max_length=100)
    secret = models.CharField(max_length=100, blank=True)
    """What a webhook is signed with."""
    worked_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    """Why its last message failed, if it did."""
    failures = models.PositiveIntegerField(default=0)
    """In a row."""
    summary_due_at = models.DateTimeField(null=True)
    """When it gets the next weekly summary, if it gets those."""
    removed = models.BooleanField(default=False)
    """The row stays, since a run's transaction may be adding an alert to it."""

    objects = ChannelManager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(removed=False), name="one_channel_a_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_shared(self) -> bool:
        """Whether it is for everyone's alerts."""
        return self.use != self.Use.OUTPUTS and not self.owner_id

    @property
    def conversation(self) -> str:
        """The id of a channel or a person in Slack, if the project's app posts there."""
        return self.url.removeprefix(SLACK_APP) if self.url.startswith(SLACK_APP) else ""


class SlackApp(models.Model):
    """A project's app in one workspace. Like a channel's URL, its secrets are never shown."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    team_id = models.CharField(max_length=32)
    team_name = models.CharField(max_length=100)
    bot_id = models.CharField(max_length=32, unique=True)
    """Slack hands a click to any one of an app's sockets, so two projects cannot share an app."""
    bot_token = models.TextField()
    app_token = models.TextField(blank=True)
    """For Socket Mode."""
    signing_secret = models.TextField(blank=True)
    """For clicks that come over HTTP. Without it, none is taken."""

    def __str__(self) -> str:
        return self.team_name


def message_id() -> str:
    return f"msg_{secrets.token_hex(16)}"


class Alert(models.Model):
    """One notification on its way to one channel. Those with the same title are repeats."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="alerts", db_index=False)
    key = models.CharField(max_length=40, default=message_id)
    """The same on every channel, and in every attempt."""
    kind = models.CharField(max_length=32)
    subject = models.CharField(max_length=100, db_index=True)
    state = models.CharField(max_length=255, blank=True, db_default="")
    """Names the lasting state that it tells of, until the channel has been told that this has ended."""
    title = models.CharField(max_length=300)
    text = models.TextField()
    url = models.TextField()
    repeats = models.PositiveIntegerField(default=0)
    """How many later ones it stands for."""
    counted_in = models.CharField(max_length=40, blank=True)
    """For a repeat, the key of the alert that stands for it."""
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, db_index=True)
    """When the next attempt may begin. Empty once it is sent, given up, dropped, or counted as a repeat."""
    tried_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "key"], name="an_alert_once_a_channel")]
        indexes = [
            models.Index(fields=["channel", "title", "tried_at"]),
            models.Index(fields=["counted_in"]),
            models.Index(fields=["channel"], condition=~models.Q(state=""), name="alerts_uncleared"),
        ]

    def __str__(self) -> str:
        return self.title
