"""Who has an item."""

from collections import Counter

from django.db import connection
from django.utils import timezone

from reviewapp.oversight.review import verdicts
from reviewapp.oversight.review.serving import ReviewerQueue
from reviewapp.platform.accounts import people
from reviewapp.platform.accounts.models import Role
from tests.support.people import Form, Person
from tests.support.queueing import arrive, ask, flood, press, shown, work_through
from tests.support.rows import at_once, kinds


def expire(project):
    project.queue.exclude(leased_until=None).update(leased_until=timezone.now())


def renew(person, page):
    seen = Form(page.text, "verdict").fields["seen"]
    return person.post(f"runs/{shown(page).pk}/lease/", seen=seen).text.strip()


def test_eight_reviewers_drain_the_queue_with_nothing_lost_or_given_twice(project):
    runs = flood(project, 500 if connection.vendor == "postgresql" else 48)
    by_id = {run.pk: run for run in runs}
    members = [people.add_member(project, f"reviewer-{number}", Role.REVIEWER) for number in range(8)]

    def drain(member):
        given, item = [], ReviewerQueue(member).begin()
        while item:
            given.append(run := by_id[item.run_id])
            verdicts.give(run, member.user, verdicts.Value.FINE, seen=f"{run.revision}-{run.length}-0-0")
            item = ReviewerQueue(member).move_on()
        return given

    shares = at_once(*(lambda member=member: drain(member) for member in members))
    assert all(isinstance(share, list) for share in shares), shares
    assert Counter(run for share in shares for run in share) == Counter(runs)
    assert sum(map(bool, shares)) > 1
    judged = project.entries.filter(kind="verdict.fine").values_list("run", "actor")
    given = [(run.pk, member.user.actor) for member, share in zip(members, shares, strict=True) for run in share]
    assert (sorted(judged), project.queue.waiting().count()) == (sorted(given), 0)


def test_the_empty_page_tells_done_from_taken(project, ana, bo):
    (run,) = arrive(project)
    page = ana.get("queue/")
    assert all(words in bo.get("queue/").text for words in ("Others have the rest", "ana has it open"))
    assert work_through(ana, page) == [run]
    assert "Nothing needs a second look" in bo.get("queue/").text


def test_a_lease_expires_unless_renewed_and_is_checked_again_on_submit(project, ana, bo):
    (run,) = arrive(project)
    page = ana.get("queue/")
    expire(project)
    assert (renew(ana, page), shown(bo.get("queue/"))) == ("", None)
    expire(project)
    theirs = bo.get("queue/")
    assert "bo is reviewing this" in renew(ana, page)
    refused = press(ana, page, "verdict", value="fine", note="My long note")
    assert (refused.status_code, "My long note" in refused.text, run.verdicts.count()) == (409, True, 0)
    assert work_through(bo, theirs) == [run]
    assert "has been judged" in renew(ana, page)


def test_opening_another_item_gives_the_first_back(project, ana, bo):
    first, second = arrive(project, 2)
    ana.get("queue/")
    ana.get(second.item)
    assert shown(bo.get("queue/")) == first


def test_an_item_that_someone_has_can_be_taken_over(project, ana, bo):
    (run,) = arrive(project)
    page = ana.get("queue/")
    assert all(words in bo.get(run.item).text for words in ("ana is reviewing this", "Take it over"))
    form = bo.form(run.item, "verdict")
    taken = bo.post(f"runs/{run.pk}/take-over/", **form.fields | {"note": "Half a thought"})
    assert ("Take it over" in taken.text, "Half a thought" in taken.text) == (False, True)
    assert "bo is reviewing this" in press(ana, page, "verdict", value="fine").text
    assert project.entries.get().body["summary"] == "Took the review over from ana"


def test_an_assigned_item_goes_only_to_its_assignee(project, ana, bo):
    given, other = arrive(project, 2)
    assert work_through(ana, press(ana, ana.get("queue/"), "assignment", assignee="bo")) == [other]
    row = project.entries.get(run=given.pk)
    assert (row.kind, row.who, row.body["after"]) == ("queue.assigned", "ana", {"assignee": "bo"})
    assert "This is assigned to bo" in ana.judge(given, "fine").text
    assert work_through(bo, bo.get("queue/", assignee="mine")) == [given]


def test_only_a_waiting_item_can_be_assigned_and_only_to_a_reviewer(project, ana):
    (run,) = arrive(project)
    Person(project, "vi", Role.VIEWER)
    for name in ("vi", "nobody"):
        assert f"no reviewer called {name}" in ana.post(f"runs/{run.pk}/assign/", assignee=name).text
    assert ana.post(f"runs/{run.pk}/assign/", assignee="a\x00").status_code == 409
    ana.judge(run, "fine")
    assert "not waiting for a review" in ana.post(f"runs/{run.pk}/assign/", assignee="ana").text
    assert kinds(run) == ["verdict.fine"]


def test_asking_again_clears_the_lease_and_an_assignment_that_would_strand_the_item(project, ana, bo):
    (run,) = arrive(project)
    press(ana, ana.get("queue/"), "assignment", assignee="ana")
    ask(run, "sample")
    assert (project.queue.get().reader, project.queue.get().assignee.user) == (None, ana.user)
    ask(run, "disputed")
    assert shown(Person(project, "cy", Role.ADMIN).get("queue/")) == run


def test_the_preview_shows_the_next_item_without_taking_it_and_only_to_someone_alone(project, ana, bo):
    first, second, _ = arrive(project, 3)
    page = ana.get("queue/")
    assert (shown(page), shown(ana.get(f"runs/{first.pk}/review/next/"))) == (first, second)
    assert shown(bo.get("queue/")) == second
    assert ana.get(f"runs/{first.pk}/review/next/").status_code == 204
