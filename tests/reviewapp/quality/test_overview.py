import re
from datetime import timedelta
from html import unescape
from itertools import count

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.utils.html import strip_tags

from reviewapp.core.charts import percent
from reviewapp.execution.runs.models import Label
from reviewapp.platform.accounts import people
from reviewapp.platform.accounts.models import Role
from tests.support.chats import lie, lines, truth
from tests.support.importing import import_file
from tests.support.people import Person
from tests.support.watching import webhook

_ids = count()


@pytest.fixture
def viewer(project):
    return Person(project, "vi", Role.VIEWER)


def words(person, **filters):
    return " ".join(unescape(strip_tags(person.get("overview/", **filters).text.replace("<", " <"))).split())


def ago(**span):
    return timezone.now() - timedelta(**span)


def arrive(project, make, job="shop"):
    import_file(project, "runs.jsonl", lines(make(id=f"r{next(_ids)}")), job)
    return project.runs.latest("pk")


def incident(project, **fields):
    return project.incidents.create(**{"title": "It lied", "failure_class": "D", "observer": "reviewer"} | fields)


def test_without_data_nothing_is_claimed(project, viewer):
    arrive(project, lie)
    other = people.create_project("other")
    incident(other, began_at=ago(days=1))
    Label.objects.create(run=arrive(other, lie), revision=1, length=4, failed=True, observer="detector")
    page = words(viewer)
    assert "Failures found 0" in page
    assert "Time until noticed Unknown" in page
    assert "Failures that get no flag Unknown" in page
    assert "100%" not in page


def test_three_things_to_mend_come_first(project, ana, viewer):
    def titles(**filters):
        return [each.title for each in viewer.get("overview/", **filters).context["priorities"]]

    assert "Nothing is known to need mending" in words(viewer)
    runs = [arrive(project, lie) for _ in range(4)]
    assert titles() == ["4 runs wait for a verdict"]
    for run in runs[:3]:
        ana.judge(run, "failure")
    incident(project, title="Rare")
    assert titles() == [project.incidents.earliest("pk").title, "Rare", "shop went wrong in 3 of its last 4 runs"]
    assert "It happened 3 times." in words(viewer)
    project.incidents.update(status="closed")
    assert titles() == ["shop went wrong in 3 of its last 4 runs", "1 run waits for a verdict"]


def test_a_new_project_leads_its_admin_through_four_steps(project, ana, oversee, serve):
    root = Person(project, "root", Role.ADMIN)

    def done():
        return root.get("queue/all/").text.count("✓ Done")

    assert [("Four steps" in each.get("queue/all/").text) for each in (root, ana)] == [True, False]
    run = arrive(project, truth)
    assert done() == 1
    ana.judge(run, "fine")
    oversee()
    webhook(project, serve(), "crm", use="outputs")
    assert done() == 2
    oversee({"tool": "refund", "then": "ask"})
    assert done() == 3
    webhook(project, serve())
    assert "Four steps" not in root.get("queue/all/").text


def test_verdicts_give_finders_precision_and_the_miss_rate(project, ana, viewer, oversee):
    oversee(review={"sample": 1})
    for make, value in [(lie, "failure")] * 3 + [(lie, "fine"), (truth, "failure"), (truth, "fine")]:
        ana.judge(arrive(project, make), value)
    for _ in range(2):
        ana.judge(arrive(project, lie, job="<b>blog"), "fine")
    page = words(viewer)
    assert "People 1 25% Automatic flags 3 75% Guards 0 0%" in page
    assert "<b>blog False claim of success 0% 0% to 84% 0 of 2" in page
    assert "shop False claim of success 75% 19% to 99.4% 3 of 4" in page
    assert "Failures that get no flag 25%" in page
    assert "0 of 2" not in words(viewer, job="shop")


def test_incidents_by_class_seam_and_silence(project, viewer):
    incident(project, job="shop", seam="tool_model", began_at=ago(days=3))
    incident(project, job="shop", seam="tool_model", began_at=ago(days=40), failure_class="C", observer="guard")
    incident(project, job="blog", began_at=ago(minutes=5))
    incident(project, job="blog")
    incident(project, job="shop", noticed_at=ago(days=100), failure_class="A")
    page = words(viewer)
    assert "Failures found 4 75% of them first by people" in page
    assert "Time until noticed 3 d Typical of 3 incidents" in page
    assert "Environment quirk 0 0%" in page
    assert "Swallowed error 1 25% Fabrication 3 75%" in page
    assert "Between a tool and the agent 2 50% Not given 2 50%" in page
    assert "an hour 1 25% 1 to 24 hours 0 0% 1 to 7 days 1 25% 7 to 30 days 0 0% 30 days or more 1 25%" in page
    assert "Environment quirk 1 33%" in words(viewer, job="shop", days="all")


@pytest.mark.parametrize(("days", "unit", "total"), [("7", "day", 2), ("90", "week", 3), ("all", "month", 4)])
def test_a_blocked_run_counts_once_unless_it_was_fine(project, viewer, days, unit, total):
    fields = {"incident": incident(project), "content": {}, "mode": "off", "created_by": viewer.user}
    guard, other = (project.guards.create(name=name, **fields) for name in ("no-lies", "no-fibs"))

    def hit(run, age=0, stopped=True, by=guard):
        by.hits.create(run=run, mode="hold", stopped=stopped, created_at=ago(days=age))

    twice, fine, flagged = (arrive(project, truth) for _ in range(3))
    for age in (6, 7, 400):
        hit(arrive(project, truth), age)
    hit(twice)
    hit(twice, by=other)
    hit(fine)
    hit(flagged, stopped=False)
    Label.objects.create(run=fine, revision=1, length=4, failed=False, observer="guard")
    page = words(viewer, days=days)
    assert f"Repeats stopped {total} " in page
    assert f"held or blocked, by {unit}" in page
    assert "Repeats stopped 0 " in words(viewer, days=days, job="blog")


def test_agreement_and_its_disputes(project, ana, bo, viewer, oversee):
    oversee(review={"second_review": 1})
    for first, second in [("failure", "failure"), ("failure", "failure"), ("fine", "fine"), ("fine", "failure")]:
        run = arrive(project, lie)
        ana.judge(run, first)
        bo.judge(run, second)
    page = words(viewer)
    assert "same verdict on 75% of 4 runs" in page
    assert "0.50 on a scale" in page
    assert "wait for an admin: 1" in page


def test_links_lead_to_the_same_job(project, ana):
    wanted = incident(project, job="a & b", seam="memory")
    incident(project, job="blog", seam="memory")

    def follow(text):
        return ana.get(unescape(re.search(f'href="([^"]+)">{text}<', ana.get("overview/", job="a & b").text)[1]))

    assert list(follow("In its memory or background").context["page"]) == [wanted]


def test_more_data_takes_no_more_queries(project, ana, viewer, oversee):
    def queries_after_more():
        job = f"job{next(_ids)}"
        incident(project, job=job, began_at=ago(days=1))
        ana.judge(arrive(project, lie, job), "failure")
        ana.judge(arrive(project, truth), "failure")
        with CaptureQueriesContext(connection) as queries:
            viewer.get("overview/")
        return len(queries)

    oversee(review={"sample": 1})
    assert queries_after_more() == queries_after_more()


@pytest.mark.parametrize(
    ("filters", "cause"), [({"days": "3"}, "3 is not one of"), ({"job": "a\0"}, "Null characters")]
)
def test_a_bad_filter_is_named(viewer, filters, cause):
    response = viewer.get("overview/", **filters)
    assert (response.status_code, cause in response.text) == (400, True)


def test_rounding_keeps_few_apart_from_none():
    shares = (0, 1e-9, 0.004, 0.5, 0.996, 1 - 1e-9, 1)
    assert list(map(percent, shares)) == ["0%", "0.1%", "0.4%", "50%", "99.6%", "99.9%", "100%"]
