"""Handing a reviewer one item after another, and listing what is left for them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.core.paginator import Paginator
from django.db.models import F, Q
from django.http import QueryDict
from django.utils import timezone

from harness.job.monitoring import ReviewPolicy
from reviewapp.oversight.review import budgets, grouping, leases
from reviewapp.oversight.review.filters import Filters
from reviewapp.oversight.review.models import Item
from reviewapp.oversight.review.models.items import ORDINARY, ItemQuerySet, Routes, Seat, Tier
from reviewapp.platform.accounts.access import MemberRequest
from reviewapp.platform.accounts.models import Member

SAMPLE_EVERY = 10
SKIP_FOR = timedelta(hours=1)
_MOST_COUNTED = 999
_TRIED_AT_ONCE = 10
_ROWS_A_PAGE = 50


def count(items: ItemQuerySet) -> str:
    """Empty if there are none. Every page shows a count, so it must not cost more as the queue grows."""
    found = items[: _MOST_COUNTED + 1].count()  # the order stays, or SQLite would read the closed items too
    return f"{_MOST_COUNTED}+" if found > _MOST_COUNTED else str(found or "")


class ReviewerQueue:
    """The queue as one member has it, through their filters."""

    def __init__(self, member: Member, filters: Filters | None = None) -> None:
        self.member, self.filters = member, filters or Filters(member)

    @cached_property
    def spent(self) -> dict[str, ReviewPolicy]:
        return {} if "anyway" in self.filters.chosen else budgets.spent(self.member.project)

    def put_off(self) -> ItemQuerySet:
        return self._offered.filter(self._over_budget)

    def due(self) -> ItemQuerySet:
        """What this member may review today, though a colleague may be at it just now."""
        return self._offered.exclude(self._over_budget) if self.spent else self._offered.all()

    def available(self) -> ItemQuerySet:
        return self.due().free(unless_with=self.member)

    def ahead(self) -> ItemQuerySet:
        """What is left of this pass through the queue."""
        return self.available().exclude(pk__in=self.member.skips.filter(until__gt=timezone.now()).values("item"))

    def begin(self) -> Item | None:
        """Lease the first item. If only skipped ones are left, another pass begins."""
        if item := self._serve():
            return item
        deleted, _ = self.member.skips.filter(item__in=self.available().values("pk")).delete()
        return self._serve() if deleted else None

    def move_on(self) -> Item | None:
        """Lease the next item. At the end of a pass there is none: it never starts again by itself."""
        if not Seat.objects.filter(member=self.member).update(passed=F("passed") + 1):
            Seat.objects.get_or_create(member=self.member, defaults={"passed": 1})
        return self._serve()

    def skip(self, item: Item) -> None:
        now = timezone.now()
        self.member.skips.filter(until__lte=now).delete()
        self.member.skips.update_or_create(item=item, defaults={"until": now + SKIP_FOR})
        leases.release(self.member)

    def likely_next(self, after: Item) -> Item | None:
        """What `move_on` would lease. That cannot be told while a colleague takes items too."""
        others = self.member.project.queue.filter(leased_to__isnull=False, leased_until__gt=timezone.now())
        if others.exclude(leased_to=self.member.user).exists():
            return None
        return next(filter(None, (items.exclude(pk=after.pk).first() for items in self._in_turn(later_by=1))), None)

    def _serve(self) -> Item | None:
        for items in self._in_turn():
            refused: list[int] = []
            while candidates := list(items.exclude(pk__in=refused)[:_TRIED_AT_ONCE]):
                if item := next((each for each in candidates if leases.take(each, self.member)), None):
                    return item
                refused += [each.pk for each in candidates]
        return None

    def _in_turn(self, later_by: int = 0) -> tuple[ItemQuerySet, ItemQuerySet]:
        passed = Seat.objects.filter(member=self.member).values_list("passed", flat=True).first() or 0
        ahead = self.ahead()
        ranked, samples = ahead.filter(tier__lt=Tier.SAMPLE), ahead.filter(tier=Tier.SAMPLE)
        return (samples, ranked) if (passed + later_by + 1) % SAMPLE_EVERY == 0 else (ranked, samples)

    @cached_property
    def _offered(self) -> ItemQuerySet:
        return self.filters.items().filter(open=True).offered_to(self.member)

    @property
    def _over_budget(self) -> Q:
        return ORDINARY & Q(job__in=list(self.spent))


def queue_of(request: MemberRequest, query: QueryDict) -> ReviewerQueue:
    """A page and its navigation share one, since its queries take longer to build than to run."""
    queues: dict[str, ReviewerQueue] = vars(request).setdefault("_queues", {})
    if (key := query.urlencode()) not in queues:
        queues[key] = ReviewerQueue(request.member, Filters(request.member, query))
    return queues[key]


@dataclass(frozen=True)
class QueueRow:
    item: Item
    count: int
    title: str
    query: str
    """The filters that lead to this row's items."""
    whose: str
    due_at: datetime | None

    @property
    def is_overdue(self) -> bool:
        return bool(self.due_at and self.due_at <= timezone.now())


class QueueListing:
    def __init__(self, own_queue: ReviewerQueue, page: str | None) -> None:
        self._queue, filters = own_queue, own_queue.filters
        groups = grouping.groups(filters.items(), apart="like" in filters.chosen)
        self.total = sum(group.count for group in groups)
        self.cut = self.total == grouping.MOST_LISTED
        self.page = Paginator(groups, _ROWS_A_PAGE).get_page(page)
        related = own_queue.member.project.queue.select_related("run__output", "assignee__user", "team", "leased_to")
        items = related.defer("run__search_text").in_bulk(group.first for group in self.page)
        self._jobs = {job.name: job for job in own_queue.member.project.jobs.exclude(review_due=None)}
        self._routes = Routes(own_queue.member.project_id)
        self.overdue = (
            count(own_queue.member.project.queue.waiting().overdue(self._jobs.values())) if self._jobs else ""
        )
        self.rows = [self._row(items[group.first], group.count) for group in self.page if group.first in items]

        reviewing = own_queue.member.can_review and "state" not in filters.chosen and self.total
        self.available = count(own_queue.available()) if reviewing else ""
        self.only_skipped = self.available and not own_queue.ahead().exists()
        put_off = (
            own_queue.put_off().values_list("job", flat=True)[: grouping.MOST_LISTED]
            if reviewing and own_queue.spent
            else ()
        )
        self.put_off = {job: own_queue.spent[job] for job in sorted(set(put_off))}
        self.with_others = reviewing and not (self.available or self.put_off)

    def _row(self, item: Item, size: int) -> QueueRow:
        hidden = item.run and item.run.hides_output_from(self._queue.member)  # a reason may quote the answer
        group = {"job": item.job, "kind": item.kind, "like": item.likeness} if size > 1 else {}
        job = self._jobs.get(item.job) if item.open else None
        team = self._routes.team_of(item.job, item.kind) if item.open else None
        return QueueRow(
            item,
            size,
            "Not shown, since its answer is not released" if hidden else item.reason,
            self._queue.filters.query(**group),
            item.whose if size == 1 and item.whose else f"team {team}" if team else "",
            item.created_at + job.review_due if job and job.review_due else None,
        )
