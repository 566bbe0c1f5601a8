"""The queue's items, the random sample, and the tally of each detector."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_

from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, When
from django.urls import reverse
from django.utils import timezone

from reviewapp.core.fields import ExactJSONField
from reviewapp.execution.jobs.models import Job
from reviewapp.execution.runs.models import Run
from reviewapp.oversight.review.models.verdicts import SecondReview, Verdict
from reviewapp.platform.accounts.models import Member, Place, Project, Role, Team, User

ALIKE = "all"
"""The likeness of items that have only their job and kind to tell them apart."""
UNROUTED = ("second", "disputed")
"""These need someone other than the first reviewer, whom the job's team may not have."""
MINE, NOBODY, PERSON = "mine", "nobody", "user:"
"""How a filter names whose items it wants. A team is named as in rules."""


class Tier(models.IntegerChoices):
    """No rank lifts an item above those of an earlier tier. Samples are served in slots of their own."""

    REPORTED = 0
    HELD = 1
    RANKED = 2
    SAMPLE = 3


ORDINARY = Q(tier=Tier.RANKED) & ~Q(kind__in=["disputed", "integrity"])
"""What a budget can put off, and what can age out."""


def _must_stand_aside(admin: Member) -> Exists:
    """From a dispute to which they are a party, unless every admin is."""
    admins = Member.objects.filter(project=admin.project_id, role=Role.ADMIN, user__is_active=True)
    impartial = admins.exclude(user=OuterRef("first__reviewer")).exclude(user=OuterRef("second__reviewer"))
    party = Q(first__reviewer=admin.user_id) | Q(second__reviewer=admin.user_id)
    return Exists(SecondReview.objects.filter(party, Exists(impartial), run=OuterRef("run")))


class Routes:
    """Which team has an item that no person has: the one that it was given to, or else its job's.

    What would go to a team without a reviewer is anyone's. It does not see changes after it was made.
    """

    def __init__(self, project_id: int) -> None:
        places = Place.objects.filter(team__project=project_id, member__in=Member.objects.reviewing())
        self.reviewers: dict[Team, set[int]] = {}
        """Each team that has any, with their users' ids."""
        for team_id, name, user_id in places.values_list("team", "team__name", "member__user"):
            self.reviewers.setdefault(Team(pk=team_id, project_id=project_id, name=name), set()).add(user_id)
        named = {team.name: team for team in self.reviewers}
        jobs = Job.objects.filter(project=project_id, review_team__in=named).values_list("name", "review_team")
        self._of_job = {job: named[team] for job, team in jobs}

    def team_of(self, job: str, kind: str, given_to: int | None = None) -> Team | None:
        if given_to:
            return next((team for team in self.reviewers if team.pk == given_to), None)
        return None if kind in UNROUTED else self._of_job.get(job)

    def to(self, is_wanted: Callable[[Team], bool]) -> Q:
        """As `team_of`, for a query."""
        teams = [team for team in self.reviewers if is_wanted(team)]
        jobs = [job for job, team in self._of_job.items() if team in teams]
        return Q(team__in=teams) | (Q(team=None, job__in=jobs) & ~Q(kind__in=UNROUTED)) if teams else Q(pk__in=[])


class ItemQuerySet(models.QuerySet["Item"]):
    def waiting(self) -> "ItemQuerySet":
        """In the order in which they are reviewed. A run that is being retried is left out until it is checked."""
        unchecked = Run.objects.filter(pk=OuterRef("run"), check_status=Run.Check.PENDING)
        return self.filter(~Exists(unchecked), open=True).order_by("tier", "-rank", "pk")

    def not_reviewed(self) -> "ItemQuerySet":
        return self.filter(aged_out_at__isnull=False).order_by("-aged_out_at")

    def fit_for(self, member: Member) -> "ItemQuerySet":
        """A second review needs a fresh pair of eyes, and a dispute an admin."""
        own = Verdict.objects.filter(run=OuterRef("run"), reviewer=member.user_id, second=False)
        fit = self.filter(~Q(kind=Item.Kind.SECOND) | ~Exists(own))
        undisputed = ~Q(kind=Item.Kind.DISPUTED)
        return fit.filter(undisputed | ~_must_stand_aside(member) if member.is_admin else undisputed)

    def offered_to(self, member: Member) -> "ItemQuerySet":
        routes = Routes(member.project_id)
        of_others = routes.to(lambda team: member.user_id not in routes.reviewers[team])
        return self.fit_for(member).filter(Q(assignee=member) | (Q(assignee=None) & ~of_others))

    def of_member(self, member: Member) -> "ItemQuerySet":
        routes = Routes(member.project_id)
        of_own_teams = routes.to(lambda team: member.user_id in routes.reviewers[team])
        return self.filter(Q(assignee=member) | (Q(assignee=None) & of_own_teams))

    def of_team(self, project: Project, name: str) -> "ItemQuerySet":
        return self.filter(Routes(project.pk).to(lambda team: team.name == name), assignee=None)

    def of_nobody(self, project: Project) -> "ItemQuerySet":
        return self.filter(~Routes(project.pk).to(lambda _: True), assignee=None)

    def overdue(self, jobs: Iterable[Job]) -> "ItemQuerySet":
        now = timezone.now()
        late = (Q(job=job.name, created_at__lte=now - job.review_due) for job in jobs if job.review_due)
        return self.filter(reduce(or_, late, Q(pk=None)))

    def free(self, unless_with: Member | None = None) -> "ItemQuerySet":
        free = Q(leased_until=None) | Q(leased_until__lte=timezone.now())
        return self.filter(free | Q(leased_to=unless_with.user_id) if unless_with else free)

    def release(self) -> None:
        self.update(leased_to=None, leased_until=None)


class Item(models.Model):
    """Something that needs a second look. It may have no run, as when a run never happened."""

    class Kind(models.TextChoices):
        """Why it is there."""

        REPORTED = "reported", "Reported by a user"
        DISPUTED = "disputed", "Reviewers disagree"
        FLAGGED = "flagged"
        FAILED = "failed", "Did not finish"
        INTEGRITY = "integrity", "Health problem"
        UNDELIVERED = "undelivered", "Delivery unconfirmed"
        UNCHECKED = "unchecked", "Could not check"
        ROUTINE = "routine", "Every answer is held"
        SECOND = "second", "Second review"
        SAMPLE = "sample", "Random sample"
        TEACHING = "teaching", "Chosen to teach"
        SUSPECTED = "suspected", "Now looks wrong"

    project = models.ForeignKey(Project, models.CASCADE, related_name="queue")
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="item")
    job = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind)
    held = models.BooleanField(default=False)
    """An output waits for this verdict."""
    reason = models.TextField()
    scores = ExactJSONField(default=dict)
    """For each kind of finding that flags the run, its highest score."""
    chance = models.FloatField(null=True)
    """Of a failure, by what the job's verdicts have taught."""
    likeness = models.CharField(max_length=16, default=ALIKE)
    """Items of one job and kind that share this are a group."""
    reply = models.CharField(max_length=64, blank=True)
    """For a reply that was sent for checking, a digest by which its trace finds this item."""
    traced_in = models.PositiveBigIntegerField(null=True)
    """The run of that trace."""
    observer = models.CharField(max_length=16, blank=True)
    """Who was first, once `kind` no longer tells."""

    tier = models.GeneratedField(
        expression=Case(
            When(kind=Kind.REPORTED.value, then=Tier.REPORTED.value),
            When(held=True, then=Tier.HELD.value),
            When(kind=Kind.SAMPLE.value, then=Tier.SAMPLE.value),
            default=Tier.RANKED.value,
        ),
        output_field=models.SmallIntegerField(),
        db_persist=True,
    )
    rank = models.FloatField(default=0)
    why = models.TextField(blank=True)
    """What the rank is made of, for people."""

    assignee = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    """Whom someone gave it to, in place of its job's team."""
    leased_to = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    leased_until = models.DateTimeField(null=True)

    open = models.BooleanField(default=True)
    judged = ExactJSONField(default=list)
    """The concerns that the last verdict covered. A conversation that goes on comes back only for others."""
    created_at = models.DateTimeField(default=timezone.now)
    """When it last entered the queue."""
    judged_at = models.DateTimeField(null=True)
    aged_out_at = models.DateTimeField(null=True)
    """It was closed without a verdict, which says nothing of the run."""

    objects = ItemQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "reply"], condition=~Q(reply=""), name="queue_replies"),
            models.Index(fields=["project", "tier", "-rank", "id"], condition=Q(open=True), name="queue_order"),
            models.Index(fields=["project", "tier", "created_at"], condition=Q(open=True), name="queue_age"),
            models.Index(fields=["leased_to", "project"], condition=Q(leased_to__isnull=False), name="queue_leased"),
            models.Index(fields=["project", "judged_at"], condition=Q(judged_at__isnull=False), name="queue_judged"),
            models.Index(fields=["project", "aged_out_at"], condition=Q(aged_out_at__isnull=False), name="queue_aged"),
        ]

    def __str__(self) -> str:
        return self.reason

    def get_absolute_url(self) -> str:
        if self.run_id is None:
            return reverse("watch:item", args=[self.project.slug, self.pk])
        return reverse("review:screen", args=[self.project.slug, self.run_id])

    @property
    def reader(self) -> User | None:
        """Whoever has it open now."""
        return self.leased_to if self.leased_until and self.leased_until > timezone.now() else None

    @property
    def whose(self) -> str:
        """Whom someone gave it to, if anyone did."""
        return str(self.assignee.user) if self.assignee else f"team {self.team}" if self.team else ""

    def is_fit_for(self, member: Member) -> bool:
        for_anyone = self.kind not in (Item.Kind.SECOND, Item.Kind.DISPUTED)
        return member.can_review and (for_anyone or Item.objects.filter(pk=self.pk).fit_for(member).exists())


class Seat(models.Model):
    """A reviewer's count of the items that they have judged or skipped, which places their sample slots."""

    member = models.OneToOneField(Member, models.CASCADE, primary_key=True, related_name="+")
    passed = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"Seat of {self.member}"


class Skip(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="skips", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="skips")
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "member"], name="one_skip_a_person")]

    def __str__(self) -> str:
        return f"Skipped by {self.member}"


class Sample(models.Model):
    """An unflagged run that was drawn for review."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="samples")
    probability = models.FloatField()

    def __str__(self) -> str:
        return f"Run {self.pk}, drawn with probability {self.probability}"


class Tally(models.Model):
    """Whether one detector was right about one run."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tallies", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="tallies")
    job = models.CharField(max_length=200)
    kind = models.CharField(max_length=64)
    right = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "job", "-id"]), models.Index(fields=["project", "created_at"])]

    def __str__(self) -> str:
        return f"{self.kind} on run {self.run_id}"
