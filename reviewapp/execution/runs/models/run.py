from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING

from django.db import models
from django.urls import reverse
from django.utils import timezone
from pydantic import TypeAdapter
from pydantic_core import to_json

from harness.analysis.evidence.links import Link
from harness.analysis.outcome import Outcome
from harness.record.episode import Episode
from harness.record.events import Event
from harness.record.redaction import Redactor, holds_placeholder
from reviewapp.core.fields import ExactJSONField
from reviewapp.execution.jobs.models import Version
from reviewapp.execution.runs import episode_cache
from reviewapp.platform.accounts.models import Member, Project, User

if TYPE_CHECKING:
    from reviewapp.execution.runs.models.findings import Finding

_EVENTS = TypeAdapter(list[Event])
HARNESS = "harness"
TRIAL = "trial"
"""The source of a trial that a person has kept as a run. It says nothing of how its job does at work."""
REPLY = "reply"
"""The source of a run that is one reply, sent for checking. Its other events are a copy of the conversation."""
DELIVERING = (HARNESS, REPLY)
UNSEEN = ("held", "withheld")
"""Only those who could release an output in these states may read it. A withdrawn one had already gone out."""


class RunQuerySet(models.QuerySet["Run"]):
    """Their indexes leave out empty values, and SQLite uses such an index only if the query says so too."""

    def with_fingerprint(self, *fingerprints: str) -> "RunQuerySet":
        return self.filter(fingerprint__in=fingerprints).exclude(fingerprint="")

    def of_conversation(self, *conversations: str) -> "RunQuerySet":
        return self.filter(conversation__in=conversations).exclude(conversation="")

    def unreleased(self) -> "RunQuerySet":
        """Those whose output `is_unreleased`, and those that turned out to be a part of one."""

        def holds_of(run: str) -> models.Q:
            corrected = models.Q((f"{run}output__correction__gt", ""), (f"{run}source__in", DELIVERING))
            went_out = models.Q((f"{run}sent_texts__correction", ""))
            return models.Q((f"{run}output__state__in", UNSEEN)) | (corrected & ~went_out)

        return self.filter(holds_of("") | holds_of("joined__"))

    def is_unreleased(self, field: str) -> models.Exists:
        """For another query, whose field holds a run's id."""
        return models.Exists(self.filter(pk=models.OuterRef(field)).unreleased())


class Run(models.Model):
    """One execution of a job, or one trace or conversation of an agent that runs elsewhere."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting", "Waiting for a person"
        PAUSED = "paused"
        OPEN = "open", "A call is open"
        FINISHED = "finished"
        FAILED = "failed", "Did not finish"
        CANCELLED = "cancelled"

    class Check(models.TextChoices):
        PENDING = "pending", "Not checked yet"
        CLEAN = "clean", "Not flagged"
        FLAGGED = "flagged"
        UNCHECKED = "unchecked", "Could not check"

    ACTIVE = (Status.QUEUED, Status.RUNNING, Status.WAITING, Status.PAUSED)

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs", db_index=False)
    name = models.CharField(max_length=200)
    """The job's name, or that of the agent whose trace this is."""
    version = models.ForeignKey(Version, models.PROTECT, null=True, related_name="runs")
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    conversation = models.CharField(max_length=200, blank=True)
    inputs = ExactJSONField(default=dict)
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    requested_by = models.CharField(max_length=150, blank=True)
    """For whom a token or the operator says that it acts. It need not be a member's name."""
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    joined = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    """The run that this one turned out to be part of. It stays, because ledger rows and links name it."""

    source = models.CharField(max_length=32, default=HARNESS)
    source_id = models.CharField(max_length=200, blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)
    reward = models.FloatField(null=True)

    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    revision = models.PositiveIntegerField(default=1)
    length = models.PositiveIntegerField(default=0)
    """The number of events in the current revision."""
    title = models.CharField(max_length=200, blank=True)
    search_text = models.TextField(blank=True)
    replayed = models.BooleanField(default=False)
    outcome = models.CharField(max_length=32, blank=True, choices=[(each.value, each.label) for each in Outcome])
    """What the harness made of a run that has a level."""

    profile = ExactJSONField(default=dict)
    """Its cost, tokens, rounds and tools, so that a thousand runs can be compared without their episodes."""

    check_status = models.CharField(max_length=16, choices=Check, default=Check.PENDING)
    risk = models.FloatField(null=True)
    unchecked = ExactJSONField(default=list)
    judging_until = models.DateTimeField(null=True)
    judgement = ExactJSONField(default=dict)
    """The judge's report and a digest of what it was for, so that checking the run again costs nothing."""

    fence = models.PositiveIntegerField(default=0)
    """Goes up whenever the run changes hands. A worker's write counts only if it names the current value."""
    due_at = models.DateTimeField(null=True)
    """When the sweeper steps in: the end of the lease, or the time to send a lost message again."""
    woken = models.BooleanField(default=False)
    """A person answered since the worker took the run, so the worker must not leave it waiting."""
    cancel_requested = models.BooleanField(default=False)
    pause_requested = models.BooleanField(default=False)
    lost_leases = models.PositiveSmallIntegerField(default=0)

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "fingerprint"], condition=~models.Q(fingerprint=""), name="a_trace_once"
            )
        ]
        indexes = [
            models.Index(fields=["project", "-id"]),
            models.Index(fields=["project", "check_status", "-id"]),
            models.Index(fields=["project", "name", "-id"]),
            models.Index(fields=["project", "created_at"]),
            models.Index(
                fields=["project", "status", "-id"], condition=~models.Q(status="finished"), name="runs_unusual"
            ),
            models.Index(fields=["project", "conversation"], condition=~models.Q(conversation=""), name="runs_thread"),
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="runs_due"),
            models.Index(fields=["id"], condition=models.Q(check_status="pending"), name="runs_pending"),
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("runs:detail", args=[self.project.slug, self.pk])

    @cached_property
    def episode(self) -> Episode:
        if episode_cache.covers(self):
            return episode_cache.read(self, Segment.unpack)
        return self.episode_at(self.revision, self.length)

    def episode_at(self, revision: int, length: int | None = None) -> Episode:
        """The episode as it once was. An old revision is kept only while something that a person did names it."""
        segments = self.segments.filter(revision=revision).order_by("position")
        texts = (segments if length is None else segments.filter(position__lt=length)).values_list("events", flat=True)
        return Segment.unpack(texts)

    @cached_property
    def true_episode(self) -> Episode:
        """With its secrets, as the model must see it. Whatever a person or a client reads comes from `episode`."""
        events = list(self.episode.events)
        for position, true in self._true_segments:
            events[position : position + len(true)] = true
        return Episode.model_construct(events=tuple(events))

    @cached_property
    def _true_segments(self) -> list[tuple[int, tuple[Event, ...]]]:
        rows = self.segments.exclude(unredacted="").order_by("position").values_list("position", "unredacted")
        return [(position, Segment.unpack([text]).events) for position, text in rows]

    @cached_property
    def redact_true(self) -> Redactor:
        """For what comes from `true_episode`. It remembers each secret that the run has met."""
        redact = self.project.redact.remembering()
        for _, events in self._true_segments:
            redact.events(events)
        return redact

    def extend(self, events: Sequence[Event]) -> None:
        """Store more events. The caller holds the run's lock, and saves `length`.

        What comes from outside is redacted already.
        """
        shown = tuple(events) if self.outside else self.redact_true.events(events)
        segment = Segment(run=self, revision=self.revision, position=self.length, events=Segment.pack(shown))
        segment.unredacted = "" if shown == tuple(events) else Segment.pack(events)
        episode = self.episode.extended(*shown)
        segment.save()
        self.episode, self.length = episode, len(episode.events)
        if not segment.position and episode_cache.covers(self):  # a new revision need not be parsed again
            episode_cache.keep(self, episode, 0, segment.events, len(segment.events))

    def forget_secrets(self) -> None:
        """Once it has finished, no model needs them. An answer or a patch that holds one still does."""
        if not holds_placeholder([self.episode.patch, *(answer.text for answer in self.episode.answers[-1:])]):
            self.segments.exclude(unredacted="").update(unredacted="")

    def revise(self, episode: Episode) -> None:
        """Store the episode as it now reads. Unless it has only grown, that is a new revision."""
        if episode.events[: self.length] != self.episode.events:
            self.revision, self.length, self.episode = self.revision + 1, 0, Episode()
        if added := episode.events[self.length :]:
            self.extend(added)

    def locked(self) -> "Run":
        """A fresh copy, locked until the transaction ends. This lock comes before any other."""
        run = self.project.runs.select_for_update(no_key=True).get(pk=self.pk)
        return run.joined.locked() if run.joined else run

    @property
    def whole(self) -> "Run":
        return self.joined.whole if self.joined else self

    @property
    def outside(self) -> bool:
        return self.source != HARNESS

    @property
    def delivers(self) -> bool:
        """Whether its answer reaches its reader through us, so that a verdict can stop it."""
        return self.source in DELIVERING

    @property
    def redact(self) -> Redactor:
        """The project's redactor, which also knows again what was redacted in this run."""
        return (self.project.redact if self.outside else self.redact_true).knowing(" ".join(self.episode.placeholders))

    @property
    def active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def settled(self) -> bool:
        return not self.active and self.check_status != self.Check.PENDING

    @property
    def changing(self) -> bool:
        return not self.settled or self.status == self.Status.OPEN

    @property
    def can_steer(self) -> bool:
        return self.active and not self.cancel_requested

    @property
    def can_retry(self) -> bool:
        return not self.outside and self.status in (self.Status.FAILED, self.Status.CANCELLED)

    def hides_output_from(self, member: Member) -> bool:
        """Only those who can release an output may read it before that."""
        output = getattr(self, "output", None)
        return bool(output and not member.can_review and output.is_unreleased)

    @property
    def links(self) -> list[Link]:
        claims = self.claims.filter(revision=self.revision).first()
        return claims.links if claims else []

    @property
    def current_findings(self) -> "list[Finding]":
        """Sifted here, so that whoever needs them often can prefetch `findings`."""
        return sorted((each for each in self.findings.all() if each.revision == self.revision), key=attrgetter("pk"))


class Segment(models.Model):
    """Events that were appended together. An imported trace is one segment."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="segments", db_index=False)
    revision = models.PositiveIntegerField()
    position = models.PositiveIntegerField()
    events = models.TextField()
    unredacted = models.TextField(blank=True, db_default="")
    """The same events with their secrets, if they had any and the worker may still need them."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "revision", "position"], name="one_segment_a_position")]

    def __str__(self) -> str:
        return f"Events from {self.position}"

    @staticmethod
    def pack(events: Sequence[Event]) -> str:
        return to_json(events, exclude_none=True).decode()

    @staticmethod
    def unpack(texts: Iterable[str]) -> Episode:
        return Episode.model_construct(events=tuple(event for text in texts for event in _EVENTS.validate_json(text)))


class Unredacted(models.Model):
    """A run of release 0.1.0 whose secrets the upgrade has yet to take out."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)

    def __str__(self) -> str:
        return f"Run {self.pk}"
