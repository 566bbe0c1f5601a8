import json

from harness.formats import read_traces
from reviewapp.execution.runs.models import Label
from reviewapp.feedback.cases.exporting import dataset_lines
from reviewapp.feedback.learning.examples import labels_of
from reviewapp.oversight.review import group_verdicts
from reviewapp.platform.accounts.models import Role
from tests.support.jobs import pay
from tests.support.outside import Caller
from tests.support.queueing import arrive, ask, press
from tests.support.rows import fresh


def group_of(run):
    item = fresh(run).item
    return {"job": item.job, "kind": item.kind, "like": item.likeness}


def unread():
    return sorted(Label.objects.filter(in_group=True).values_list("run", flat=True))


def test_it_is_offered_only_after_three_verdicts_that_agree(project, ana, bo):
    runs = arrive(project, 5)
    group = group_of(runs[0])
    for run in runs[:2]:
        ana.judge(run, "failure")
    assert "You have judged 2" in ana.get("queue/group/", **group).text
    ana.judge(runs[2], "failure")
    page = ana.get("queue/group/", **group)
    assert "Give 2 more runs the verdict “failure”" in " ".join(page.text.split())
    assert press(bo, page, "group").status_code == press(ana, page, "group", value="fine").status_code == 409
    ana.judge(runs[2], "fine")
    assert "verdicts in this group differ" in press(ana, page, "group").text
    assert unread() == []


def test_it_is_not_offered_against_a_colleagues_verdict(project, ana, bo):
    runs = arrive(project, 6)
    for person, run, value in [(bo, runs[3], "failure"), *((ana, run, "fine") for run in runs[:3])]:
        project.queue.all().release()
        person.judge(run, value)
    assert "verdicts in this group differ" in ana.get("queue/group/", **group_of(runs[0])).text


def test_it_covers_only_what_was_shown_and_counts_in_no_accuracy(project, ana, bo, monkeypatch):
    monkeypatch.setattr(group_verdicts, "MOST_AT_ONCE", 6)
    runs = arrive(project, 10)
    group = group_of(runs[0])
    for run in runs[:3]:
        ana.judge(run, "failure")
    page = ana.get("queue/group/", **group)
    shown = [item.run for item in page.context["offer"].items]
    assert (len(shown), page.context["offer"].left_out) == (6, 1)
    reported, assigned, opened, *covered = shown
    ask(reported, "reported")
    ana.post(f"runs/{assigned.pk}/assign/", assignee="bo")
    ana.get(f"runs/{covered[0].pk}/review/")
    bo.get(f"runs/{opened.pk}/review/")
    arrive(project)

    done = press(ana, page, "group", note="The mailbox")
    assert "Left out 3" in done.text
    assert unread() == sorted(run.pk for run in covered)
    assert press(ana, page, "group").status_code == 409
    assert project.incidents.get().occurrences.count() == 6
    assert (project.tallies.count(), labels_of(project, runs[0].name).count()) == (3, 3)
    row = project.entries.get(kind="verdict.failure", run=covered[0].pk)
    assert row.body["context"]["group"]["read"] == [run.pk for run in runs[:3]]
    assert "unread" in row.body["summary"]
    lines = list(dataset_lines(project))
    assert [json.loads(line)["in_group"] for line in lines] == [False] * 3 + [True] * 3
    assert [each.failed for each in read_traces(b"".join(lines), "set.jsonl")] == [True] * 3 + [None] * 3

    bo.judge(covered[0], "failure")
    assert project.tallies.count() == 4
    assert "No verdict of yours" in press(bo, done, "undo").text
    assert "Took back the verdict on 2 runs" in press(ana, done, "undo").text
    assert (unread(), [fresh(run).item.open for run in covered]) == ([], [False, True, True])
    assert press(ana, page, "group").status_code == 409


def test_held_outputs_are_released_unread_only_by_saying_so(start, project, ana, bo):
    review = {"second_review": 1, "questions": [{"name": "polite", "ask": "Polite?", "required": True}]}
    runs = [start(pay(40, to="closed"), "I've paid it.", review=review) for _ in range(5)]
    group, api = group_of(runs[0]), Caller(project, Role.REVIEWER, ana.user.memberships.get())
    for path in (f"runs/{run.pk}/verdicts" for run in runs[:3]):
        api.post(path, value="fine", seen=api.get(path)["seen"], answers={"polite": True})
    assert "This releases 2 held answers that nobody has read" in ana.get("queue/group/", **group).text
    offer = api.get("queue/group", **group)
    assert (offer["value"], offer["held"], offer["runs"]) == ("fine", 2, [run.pk for run in runs[3:]])
    api.post("queue/group/verdicts", (409,), value="fine", seen=offer["seen"])
    done = api.post("queue/group/verdicts", value="fine", seen=offer["seen"], release_unread=True)
    assert [(fresh(run).output.state, fresh(run).item.open) for run in runs[3:]] == [("released", False)] * 2
    assert api.get(f"runs/{runs[3].pk}/verdicts")["standing"]["group"] == done["id"]
    api.get(f"runs/{runs[3].pk}")
    assert "1 output had already gone out" in api.post("queue/group/verdicts/undo", id=done["id"])["summary"]
    assert fresh(runs[4]).output.state == "held"
