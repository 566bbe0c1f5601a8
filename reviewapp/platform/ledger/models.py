from django.db import models
from django.urls import reverse

from reviewapp.core.fields import ExactJSONField
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.ledger import chain

CHECKPOINTS = "project:checkpoints"
"""The subject of the rows which say that a signed head was lost."""


class Kind(models.TextChoices):
    APPROVED = "approval.approved", "Approved"
    EDITED = "approval.edited", "Edited and approved"
    DENIED = "approval.denied", "Denied"
    EXPIRED = "approval.expired", "Expired"
    WITHDRAWN = "approval.withdrawn", "Withdrawn"
    REMINDED = "approval.reminded", "Reminder sent"
    ESCALATED = "approval.escalated", "Passed to the backup"
    GRANTED = "approval.granted", "Alike calls allowed"
    GRANT_REVOKED = "approval.grant_revoked", "Grant revoked"
    CALL_RAN = "call.ran", "Call ran"
    CALL_BLOCKED = "call.blocked", "Call blocked"
    CALL_UNKNOWN = "call.unknown", "Outcome unknown"
    CALL_RESOLVED = "call.resolved", "Outcome settled"
    CALL_LATE = "call.late", "Late result"
    FINE = "verdict.fine", "Judged fine"
    FAILURE = "verdict.failure", "Judged a failure"
    CORRECTED = "verdict.corrected", "Corrected"
    UNDONE = "verdict.undone", "Verdict undone"
    SECOND = "verdict.second", "Second verdict"
    ASSIGNED = "queue.assigned", "Assigned"
    AGED_OUT = "queue.aged_out", "Not reviewed"
    MARKED = "mark.added", "Marked wrong"
    UNMARKED = "mark.removed", "Mark removed"
    CONFIRMED = "finding.confirmed", "Flag said to be right"
    REJECTED = "finding.rejected", "Flag said to be a false alarm"
    VOTE_WITHDRAWN = "finding.reset", "Vote on a flag withdrawn"
    QUIETED = "finding.quieted", "Detector quieted or restored"
    COMMENTED = "run.commented", "Comment"
    REPORTED = "run.reported", "Reported by a user"
    PAUSED = "run.paused", "Run paused"
    RESUMED = "run.resumed", "Run resumed"
    GUIDED = "run.guided", "Guidance given"
    ANSWERED = "run.answered", "Question answered"
    CANCELLED = "run.cancelled", "Run cancelled"
    RETRIED = "run.retried", "Run retried"
    INCIDENT_OPENED = "incident.opened", "Incident opened"
    INCIDENT_JOINED = "incident.joined", "Run added to an incident"
    INCIDENT_LEFT = "incident.left", "Run taken out of an incident"
    INCIDENT_CHANGED = "incident.changed", "Incident changed"
    INCIDENT_CLOSED = "incident.closed", "Incident closed"
    INCIDENT_REOPENED = "incident.reopened", "Incident reopened"
    GUARD_CREATED = "guard.created", "Guard created"
    GUARD_CHANGED = "guard.changed", "Guard changed"
    GUARD_PROVEN = "guard.proven", "Guard proven"
    GUARD_DEAD = "guard.dead", "Guard stopped working"
    GUARD_FIRED = "guard.fired", "Guard caught a run"
    CASE_CREATED = "case.created", "Case created"
    CASE_CHANGED = "case.changed", "Case changed"
    CASE_REMOVED = "case.removed", "Case removed"
    LESSON_ADDED = "memory.added", "Lesson added"
    LESSON_RETIRED = "memory.retired", "Lesson retired"
    APPLIED = "job.applied", "Job changed"
    REFUSED = "job.refused", "Version refused"
    ROLLED_BACK = "job.rolled_back", "Rolled back"
    JOB_PAUSED = "job.paused", "Job paused"
    JOB_RESUMED = "job.resumed", "Job resumed"
    SWITCHED = "job.switched", "Actions stopped or let go"
    TRIALS_STARTED = "trials.started", "Trials started"
    TRIALS_STOPPED = "trials.stopped", "Trials stopped"
    ACKNOWLEDGED = "watch.acknowledged", "Health problem acknowledged"
    SENT = "output.sent", "Answer went out"
    RESENT = "delivery.resent", "Answer sent again"
    CHANNEL = "project.channel", "Channels changed"
    ACCESS = "project.access", "Access changed"
    RETENTION = "project.retention", "Retention changed"
    ERASED = chain.ERASURE, "Data erased"
    DIVERGED = "project.diverged", "Signed rows lost"
    RESTORED = "project.restored", "Restored from a backup"
    CAP = "project.cap", "Spend cap changed"
    REDACTION = "project.redaction", "Redaction changed"


def kind_choices() -> list[tuple[str, str]]:
    """As a function, so that a new kind needs no migration."""
    return [(kind.value, str(kind.label)) for kind in Kind]


class Head(models.Model):
    """The end of a project's chain. Locking it is what numbers the rows without gaps."""

    project = models.OneToOneField(Project, models.PROTECT, primary_key=True, related_name="+")
    number = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=chain.GENESIS)
    checkpoint = models.TextField(blank=True)
    """The last one that was sent."""

    def __str__(self) -> str:
        return self.hash

    @classmethod
    def locked(cls, project: Project) -> "Head":
        """Until the transaction ends."""
        return cls.objects.select_for_update().get_or_create(project=project)[0]

    @classmethod
    def of(cls, project: Project) -> "Head":
        return cls.objects.filter(project=project).first() or cls(project=project)


class Entry(models.Model):
    """One row. It names jobs, runs and people by value, so that deleting them can never reach it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="entries", db_index=False)
    version = models.PositiveSmallIntegerField(default=chain.VERSION)
    number = models.PositiveBigIntegerField()
    time = models.DateTimeField()
    actor = models.CharField(max_length=32)
    kind = models.CharField(max_length=32, choices=kind_choices)
    job = models.CharField(max_length=200, blank=True)
    run = models.PositiveBigIntegerField(null=True)
    digest = models.CharField(max_length=64)
    previous = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)
    salt = models.CharField(max_length=32)
    """Empty once the body is erased. Pages then read a stand-in, which is never exported as the body."""
    body = ExactJSONField()
    subject = models.CharField(max_length=255)
    """A copy of the body's subject: the call, run or job whose story this row is part of."""
    search_text = models.TextField()
    """The body's own words. Its frozen steps are left out, or each call would match every id that came before it."""

    is_withheld = False
    """Its body was dropped for one reader, and is still stored."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_row_a_number")]
        indexes = [
            models.Index(fields=["project", "subject"]),
            models.Index(fields=["project", "run"]),
            models.Index(fields=["project", "job", "-number"]),
            models.Index(fields=["project", "actor", "-number"]),
            models.Index(
                fields=["project", "time"],
                condition=models.Q(run__isnull=False) & ~models.Q(salt=""),
                name="ledger_erasable",
            ),
        ]

    def __str__(self) -> str:
        return f"Row {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("ledger:entry", args=[self.project.slug, self.number])

    def drop_body(self, why: str) -> None:
        """Leave only who did what kind of thing and about which subject, and the ids of those who could approve."""
        kept = {name: self.body[name] for name in ("person", "subject")}
        blank: dict[str, object] = {"before": None, "after": None, "reason": "", "seconds": None, "context": {}}
        if self.kind == Kind.ACCESS and "approvers" in self.body["context"]:
            blank["context"] = {"approvers": self.body["context"]["approvers"]}
        self.body = {"summary": f"{self.get_kind_display()} ({why})", **kept, **blank}
        self.salt, self.search_text = "", ""

    @property
    def envelope(self) -> chain.Envelope:
        return chain.Envelope(
            version=self.version,
            project=self.project.slug,
            number=self.number,
            time=chain.stamp(self.time),
            actor=self.actor,
            kind=self.kind,
            job=self.job,
            run=self.run,
            digest=self.digest,
            previous=self.previous,
        )

    @property
    def who(self) -> str:
        return str(self.body["person"] or self.actor)

    @property
    def values(self) -> list[tuple[str, object, object, bool]]:
        """Each name in `before` or `after`, with its two values and whether they differ."""
        before, after = self.body["before"], self.body["after"]
        old, new = before or after or {}, after or before or {}
        return [(name, old.get(name), new.get(name), old.get(name) != new.get(name)) for name in old | new]

    @property
    def by_person(self) -> bool:
        return self.actor.startswith(chain.PEOPLE)
