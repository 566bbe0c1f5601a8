"""Who has an item. A lease lasts while its page is open, and an assignment until the verdict."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviewapp.core.errors import Refusal
from reviewapp.execution.runs.models import Run
from reviewapp.oversight.review import routing
from reviewapp.oversight.review.models import Item
from reviewapp.oversight.review.models.items import UNROUTED, Routes
from reviewapp.platform.accounts.models import Member, Team, User
from reviewapp.platform.accounts.roster import spoken
from reviewapp.platform.ledger.models import Kind
from reviewapp.platform.ledger.record import record

TERM = timedelta(minutes=2)
"""Browsers let a tab in the background renew once a minute."""
_AS_GOOD_AS_NEW = TERM - timedelta(seconds=5)


def renew(item: Item, member: Member) -> bool:
    """Lease the item if it is free, or the member's already. Of several who try at once, one succeeds."""
    if item.assignee_id not in (None, member.pk) or not item.is_fit_for(member) or _other_team(item, member.user):
        return False
    # No join here: PostgreSQL checks the conditions again after waiting for the row, but not those of a subquery.
    as_read = Item.objects.filter(pk=item.pk, open=True, kind=item.kind, assignee=item.assignee_id)
    return bool(as_read.free(unless_with=member).update(leased_to=member.user, leased_until=timezone.now() + TERM))


def take(item: Item, member: Member) -> bool:
    """As `renew`, and give back whatever else the member had."""
    left = item.leased_until - timezone.now() if item.leased_until else timedelta()
    if item.leased_to_id == member.user_id and left > _AS_GOOD_AS_NEW:
        return True  # the screen of an item that was just served needs no write
    if taken := renew(item, member):
        member.project.queue.filter(leased_to=member.user).exclude(pk=item.pk).release()
    return taken


def release(member: Member) -> None:
    member.project.queue.filter(leased_to=member.user).release()


def obstacle(item: Item, user: User) -> str:
    """Says who else has the item, if anyone does."""
    if not item.open or _is_own_work(item, user):
        return ""
    if item.leased_to_id != user.pk and item.reader:
        return f"{item.reader} is reviewing this."
    if item.assignee and item.assignee.user_id != user.pk:
        return f"This is assigned to {item.assignee.user}."
    return f"This is for team {team}." if (team := _other_team(item, user)) else ""


def _other_team(item: Item, user: User) -> Team | None:
    routes = Routes(item.project_id)
    team = None if item.assignee_id else routes.team_of(item.job, item.kind, item.team_id)
    return team if team and user.pk not in routes.reviewers[team] else None


def _is_own_work(item: Item, user: User) -> bool:
    """A second review must not keep the first reviewer from taking a verdict back."""
    return item.kind == Item.Kind.SECOND and user.verdicts.filter(run=item.run_id, second=False).exists()


def locked(run: Run) -> Item | None:
    """Leases change without the run's lock, so whoever decides by one, or saves the whole item, takes this as well."""
    return Item.objects.select_for_update(no_key=True).filter(run=run).first()


@transaction.atomic
def take_over(run: Run, member: Member) -> None:
    item = _open_item(run, member)
    other = item.reader or (item.assignee.user if item.assignee else None)
    Item.objects.filter(pk=item.pk).update(leased_to=member.user, leased_until=timezone.now() + TERM)
    if team := _other_team(item, member.user):
        _reassign(item, member, member.user, f"Took the review over from team {team}")
    elif item.assignee not in (None, member) or other not in (None, member.user):
        _reassign(item, member if item.assignee else item.team, member.user, f"Took the review over from {other}")


@transaction.atomic
def assign(run: Run, to: Member | Team | None, by: User) -> str:
    """Returns a sentence that says what was done."""
    member, team = (to if isinstance(to, Member) else None), (to if isinstance(to, Team) else None)
    item, name = _open_item(run, member), _name_of(to)
    if team and item.kind in UNROUTED:
        raise Refusal("This needs someone who has not judged the run, so assign it to a person.")
    if name:
        summary = f"Assigned the review to {spoken(name)}"
    else:
        usual = Routes(item.project_id).team_of(item.job, item.kind)
        summary = f"Left the review to team {usual}" if usual else "Left the review to anyone"
    if (item.assignee, item.team) != (member, team):
        if to:
            Item.objects.filter(pk=item.pk).exclude(leased_to=member.user_id if member else None).release()
        item.skips.filter(member=member).delete()
        _reassign(item, to, by, summary)
        if name and name != by.username:
            routing.tell_assigned(item, name, by.username)
    return summary


def _open_item(run: Run, for_member: Member | None) -> Item:
    item = locked(run.locked())
    if not (item and item.open):
        raise Refusal("This run is not waiting for a review.")
    if for_member and not item.is_fit_for(for_member):
        needs: dict[str, str] = {
            Item.Kind.DISPUTED: "an impartial admin",
            Item.Kind.SECOND: "a reviewer who has not judged it",
        }
        raise Refusal(f"{for_member.user} cannot review this: it needs {needs.get(item.kind, 'a reviewer')}.")
    return item


def _name_of(owner: Member | Team | None) -> str | None:
    if isinstance(owner, Member):
        return owner.user.username
    return Team.PREFIX + owner.name if owner else None


def _reassign(item: Item, to: Member | Team | None, by: User, summary: str) -> None:
    before, after = ({"assignee": _name_of(owner)} for owner in (item.assignee or item.team, to))
    item.assignee, item.team = (to if isinstance(to, Member) else None), (to if isinstance(to, Team) else None)
    item.save(update_fields=["assignee", "team"])
    subject = f"run:{item.run_id}"
    record(
        item.project,
        Kind.ASSIGNED,
        by,
        summary,
        subject=subject,
        job=item.job,
        run=item.run_id,
        before=before,
        after=after,
    )
