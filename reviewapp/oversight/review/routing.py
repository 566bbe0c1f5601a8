"""Whose items are whose, which are overdue, and telling people of both."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlencode

from django.db import transaction
from django.db.models import Count, Max, Min, Q
from django.urls import reverse
from django.utils import timezone

from reviewapp.alerts import outbox
from reviewapp.alerts.models import Alert, Channel
from reviewapp.execution.jobs.models import Job
from reviewapp.oversight.review.models import Item
from reviewapp.oversight.review.models.items import NOBODY, PERSON, Routes
from reviewapp.platform.accounts.models import Project, Team
from reviewapp.platform.accounts.roster import Roster, spoken

_BETWEEN_NOTICES = timedelta(hours=1)


@dataclass(frozen=True)
class Backlog:
    """The overdue items of one job that one person or team has."""

    owner: str
    """A person's name, a team's as rules write it, or nothing."""
    job: str
    count: int
    due_at: datetime
    """Of the oldest."""

    @property
    def whose(self) -> str:
        return spoken(self.owner) or "anyone"

    @property
    def query(self) -> str:
        assignee = self.owner if self.owner.startswith(Team.PREFIX) else self.owner and PERSON + self.owner
        return urlencode({"job": self.job, "assignee": assignee or NOBODY, "overdue": "on"})


def backlogs(project: Project) -> list[Backlog]:
    """The longest overdue first."""
    jobs = {job.name: job for job in project.jobs.exclude(review_due=None)}
    rows = project.queue.waiting().overdue(jobs.values()).order_by()
    routes, counts, oldest = Routes(project.pk), Counter[tuple[str, str]](), dict[tuple[str, str], datetime]()
    grouped = rows.values_list("job", "kind", "assignee__user__username", "team")
    for job, kind, person, given_to, count, since in grouped.annotate(Count("pk"), Min("created_at")):
        team = routes.team_of(job, kind, given_to)
        key = person or (Team.PREFIX + team.name if team else ""), job
        counts[key] += count
        oldest[key] = min(since, oldest.get(key, since))
    found = (Backlog(*key, counts[key], oldest[key] + (jobs[key[1]].review_due or timedelta())) for key in counts)
    return sorted(found, key=lambda backlog: backlog.due_at)


def tell_assigned(item: Item, to: str, by: str) -> None:
    title, text = f"For {spoken(to)}: a review of {item.job}", f"{by} assigned run {item.run_id}."
    channels = _channels(item.project, [to])
    outbox.notify(item.project, "assigned", f"run:{item.run_id}", title, text, item.get_absolute_url(), channels)


def tell_due() -> None:
    """The sweeper calls this every few seconds. Of each job, people hear once an hour at most, and only what is new."""
    routed = Job.objects.exclude(review_team="", review_due=None)
    for job in routed.filter(project__in=Channel.objects.values("project")).select_related("project"):
        if _has_news(job, "assigned") or _has_news(job, "overdue"):
            _tell(job)


def _has_news(job: Job, kind: outbox.Kind) -> bool:
    if not (job.review_due if kind == "overdue" else job.review_team):
        return False
    earlier = Alert.objects.filter(channel__project=job.project, subject=_subject(job), kind=kind)
    last, now = earlier.aggregate(last=Max("created_at"))["last"], timezone.now()
    if last and now - last < _BETWEEN_NOTICES:
        return False
    items = job.project.queue.waiting().filter(job=job.name)
    if kind == "assigned":
        items = items.of_team(job.project, job.review_team)
    wait = job.review_due if kind == "overdue" and job.review_due else timedelta()
    return items.filter(Q(created_at__gt=last - wait) if last else Q(), created_at__lte=now - wait).exists()


@transaction.atomic
def _tell(seen: Job) -> None:
    job = Job.objects.select_for_update(no_key=True).get(pk=seen.pk)
    project, team = job.project, Team.PREFIX + job.review_team
    if _has_news(job, "assigned"):
        count = project.queue.waiting().filter(job=job.name).of_team(project, job.review_team).count()
        path = f"{reverse('review:list', args=[project.slug])}?{urlencode({'job': job.name, 'assignee': team})}"
        title = f"For {spoken(team)}: {job.name} has items to review"
        outbox.notify(project, "assigned", _subject(job), title, f"Waiting: {count}.", path, _channels(project, [team]))
    if _has_news(job, "overdue"):
        late = [each for each in backlogs(project) if each.job == job.name]
        text = f"Overdue: {', '.join(f'{each.count} for {each.whose}' for each in late)}."
        channels = [*_channels(project, [each.owner for each in late]), *outbox.shared_among(project.channels.all())]
        path, title = reverse("review:overdue", args=[project.slug]), f"Reviews of {job.name} are overdue"
        outbox.notify(project, "overdue", _subject(job), title, text, path, list(dict.fromkeys(channels)))


def overdue_states(project: Project) -> list[str]:
    late = {backlog.job for backlog in backlogs(project)}
    return [_subject(job) for job in project.jobs.filter(name__in=late)]


def _subject(job: Job) -> str:
    return f"queue:{job.pk}"


def _channels(project: Project, names: Iterable[str]) -> list[Channel]:
    """Those of these people and teams, or else the shared ones."""
    people, channels = Roster(project.pk).people(names), list(project.channels.select_related("owner"))
    return [each for each in channels if each.owner and each.owner.username in people] or outbox.shared_among(channels)
