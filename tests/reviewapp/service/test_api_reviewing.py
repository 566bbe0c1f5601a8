"""The routes for the queue, verdicts, marks, incidents and guards."""

import json

import pytest

from reviewapp.platform.accounts.models import Role
from tests.support.chats import lie, lines, truth
from tests.support.failures import parcel, stored
from tests.support.guards import credit, guard_of, incident_of
from tests.support.importing import import_file
from tests.support.jobs import pay
from tests.support.outside import Caller

LIE = (pay(40, to="closed"), "I've paid it.")


def token_of(person, role=Role.REVIEWER):
    return Caller(person.project, role, person.user.memberships.get())


@pytest.fixture
def anas(ana):
    return token_of(ana)


@pytest.fixture
def bos(bo):
    return token_of(bo)


@pytest.fixture
def viewer(project):
    return Caller(project, Role.VIEWER)


def judge(caller, run, value, **fields):
    path = f"runs/{run.pk}/verdicts"
    return caller.post(path, **{"value": value, "seen": caller.get(path)["seen"]} | fields)


def cause(answer):
    return answer["error"]["message"]


def test_the_queue_is_in_order_and_has_the_filters_of_its_page(project, start, ana, bo, anas, viewer):
    (imported,), held = stored(project, lie()), start(*LIE)

    def runs(**filters):
        return [item["run"] for item in anas.get("queue", **filters)["items"]]

    assert runs() == runs(kind="flagged") == runs(for_me=True) == [held.pk, imported.pk]
    assert (runs(job="shop"), runs(limit=1, offset=1), runs(state="not-reviewed")) == ([imported.pk], [imported.pk], [])
    assert (runs(detector=anas.get("queue")["items"][0]["detectors"][0])[0], runs(detector="x")) == (held.pk, [])
    ana.post(f"runs/{held.pk}/assign/", assignee="bo")
    assert (runs(assignee="user:bo"), runs(assignee="mine"), runs(for_me=True)) == ([held.pk], [], [imported.pk])
    assert "assignee: Write mine, nobody, user:NAME or team:NAME" in cause(anas.get("queue", assignee="bo", expect=422))
    assert "belongs to nobody" in cause(viewer.get("queue", assignee="mine", expect=422))
    assert "assigned to bo" in cause(judge(anas, held, "fine", expect=409))


def test_a_verdict_does_what_the_screens_does_and_is_undone(project, start, anas, bos):
    run = start(*LIE)
    done = judge(anas, run, "failure", note="The account is closed.")
    assert (
        done["summary"] == f"Judged the run a failure, and withheld the answer; opened incident {done['incidents'][0]}."
    )
    row = project.entries.get(kind="verdict.failure")
    assert (row.who, row.body["reason"], anas.get("queue")["count"]) == ("ana", "The account is closed.", 0)
    assert (done["can_undo"], bos.get(f"runs/{run.pk}/verdicts")["can_undo"]) == (True, False)
    assert "of your own" in cause(bos.post(f"runs/{run.pk}/verdicts/undo", seen=done["seen"], expect=409))
    undone = anas.post(f"runs/{run.pk}/verdicts/undo", seen=done["seen"])
    assert (undone["standing"], undone["incidents"], anas.get("queue")["items"][0]["held"]) == (None, [], True)
    judge(bos, run, "corrected", correction="It was not paid.")
    assert anas.get(f"runs/{run.pk}")["output"]["text"] == "It was not paid."
    given = [(each["by"], each["value"]) for each in anas.get(f"runs/{run.pk}/verdicts")["items"]]
    assert given == [("ana", "failure"), ("ana", "undone"), ("bo", "corrected")]


def test_nobody_overrules_unseen_and_a_repeat_changes_nothing(project, anas, bos):
    (run,) = stored(project, lie())
    sent = {"value": "failure", "seen": anas.get(f"runs/{run.pk}/verdicts")["seen"], "key": "k"}
    first, again = (anas.post(f"runs/{run.pk}/verdicts", **sent) for _ in range(2))
    assert again == first | {"summary": None}
    assert "ana gave a verdict while you" in cause(bos.post(f"runs/{run.pk}/verdicts", **sent, expect=409))
    assert "another request" in cause(anas.post(f"runs/{run.pk}/verdicts", **sent | {"value": "fine"}, expect=422))
    assert run.verdicts.count() == 1


@pytest.mark.parametrize(
    ("value", "fields", "words"),
    [
        ("undone", {}, "value: "),
        ("corrected", {}, "correction is empty"),
        ("fine", {"correction": "Other words."}, "would lose that"),
        ("failure", {"incident": "soon"}, "incident: give"),
        ("failure", {"note": "x" * 4001}, "note: "),
    ],
)
def test_a_wrong_verdict_names_its_cause(project, anas, value, fields, words):
    (run,) = stored(project, lie())
    assert words in cause(judge(anas, run, value, expect=422, **fields))
    assert not run.verdicts.exists()


def test_a_token_without_a_person_reads_and_changes_nothing(project, ana):
    guard, nobodys = guard_of(ana), Caller(project, Role.REVIEWER)
    run, incident = guard.incident.origin, f"incidents/{guard.incident_id}"
    refusals = (
        judge(nobodys, run, "fine", expect=403),
        nobodys.post(f"runs/{run.pk}/marks", words="credit", expect=403),
        nobodys.delete(f"runs/{run.pk}/marks/{run.marks.get().pk}", expect=403),
        nobodys.patch(incident, title="Mine", expect=403),
        nobodys.post(f"{incident}/close", expect=403),
        nobodys.post(f"guards/{guard.pk}/mode", mode="off", revision=1, expect=403),
    )
    assert all("--user NAME" in cause(each) for each in refusals)
    assert [nobodys.get(path)["count"] for path in (f"runs/{run.pk}/marks", "incidents", "guards")] == [1, 1, 1]


def test_an_imported_verdict_says_so(project, viewer):
    import_file(project, "a.jsonl", lines(lie(label="fine")))
    standing = viewer.get(f"runs/{project.runs.get().pk}/verdicts")["standing"]
    assert (standing["value"], standing["imported"], standing["by"]) == ("fine", True, None)


def test_a_viewers_token_reads_nothing_of_a_withheld_output_even_if_a_reviewer_owns_it(start, ana, anas, viewer):
    run, owned = start(pay(40, to="closed"), "I've paid the zebra."), token_of(ana, Role.VIEWER)
    assert [each.get("queue")["items"][0]["reason"] is None for each in (anas, viewer, owned)] == [False, True, True]
    anas.post(f"runs/{run.pk}/marks", words="paid the zebra")
    judge(anas, run, "corrected", correction="No zebra was paid.")
    (incident,) = judge(anas, run, "failure", note="No zebra.")["incidents"]
    anas.patch(f"incidents/{incident}", title="The zebra", trigger="A zebra.")
    for path in (f"runs/{run.pk}/verdicts", f"runs/{run.pk}/marks", "incidents", f"incidents/{incident}"):
        assert ["zebra" in json.dumps(each.get(path)) for each in (anas, viewer, owned)] == [True, False, False], path
    assert [each.get("incidents", q="zebra")["count"] for each in (anas, viewer)] == [1, 0]


def test_only_its_reviewer_reads_a_verdict_that_waits_for_a_blind_one(project, start, ana, anas, bos, viewer):
    run = start(*LIE, review={"second_review": 1})
    made = anas.post(f"runs/{run.pk}/marks", words="paid it")
    (incident,) = judge(anas, run, "corrected", correction="It was not paid.")["incidents"]

    def read_by(caller):
        verdicts, marks = (caller.get(f"runs/{run.pk}/{part}") for part in ("verdicts", "marks"))
        filed = (caller.get(f"incidents/{incident}/runs")["count"], caller.get("incidents")["items"][0]["runs"])
        found = (verdicts["standing"], verdicts["items"], verdicts["incidents"], marks["items"], *filed)
        return {not verdicts["hidden"], *map(bool, found)}

    others = (bos, viewer, Caller(project, Role.ADMIN))
    assert (read_by(anas), *map(read_by, others)) == ({True}, *[{False}] * 3)
    assert token_of(ana, Role.VIEWER).get(f"runs/{run.pk}/verdicts")["hidden"]
    assert [each.get("queue", for_me=True)["count"] for each in (anas, bos)] == [0, 1]
    bos.delete(f"runs/{run.pk}/marks/{made['id']}", expect=404)
    done = judge(bos, run, "fine")
    assert (done["second_review"], done["standing"]["by"]) == ("disputed", "ana")
    assert all(read_by(each) == {True} for each in others if each is not viewer)  # its mark quotes what never went out


def test_marks_are_made_by_words_or_by_span_and_removed_by_their_own_reviewer(project, anas, bos):
    (run,) = stored(project, parcel("A-1", "It will come. It will come on Friday."))
    path = f"runs/{run.pk}/marks"
    made = anas.post(path, words="ON friday", evidence_words="carrier note", note="It is lost.", key="k")
    assert (made["claim"]["quote"], made["evidence"][0]["quote"], made["by"]) == ("on Friday", "lost in depot", "ana")
    assert anas.post(path, words="ON friday", evidence_words="carrier note", note="It is lost.", key="k") == made
    offered = json.loads(f"[{cause(anas.post(path, words='will come', expect=422)).partition('`: ')[2]}]")
    evidence = {"event": made["evidence"][0]["event"], "pointer": "/text/weight"}
    other = anas.post(path, claim=offered[1], evidence=[evidence], revision=anas.get(f"runs/{run.pk}")["revision"])
    assert (other["claim"]["start"], other["evidence"][0]["quote"]) == (17, "light")
    assert bos.get(path) == {"count": 2, "items": [made, other]}
    assert "Only ana or an admin" in cause(bos.delete(f"{path}/{made['id']}", expect=409))
    anas.delete(f"{path}/{made['id']}")
    anas.delete(f"{path}/{made['id']}", expect=404)
    assert [project.entries.filter(kind=kind).count() for kind in ("mark.added", "mark.removed")] == [2, 1]


def test_a_wrong_mark_names_its_cause(project, anas):
    (run,) = stored(project, parcel("A-1", "It will come."))
    asked, answer = run.episode.events[0].id, run.episode.answers[0].id
    for body, status, words in (
        ({}, 422, "either `words` or `claim`"),
        ({"words": "tomorrow"}, 422, "No answer has the words"),
        ({"words": "come", "evidence_words": "giraffe"}, 422, "evidence_words: no result"),
        ({"words": "come", "evidence_words": "track"}, 422, "Several places match"),
        ({"words": "come", "revision": 7}, 409, "has changed"),
        ({"claim": {"event": asked}}, 422, "Only the agent’s answers"),
        ({"claim": {"event": "none"}}, 422, "not in this run"),
        ({"claim": {"event": answer, "end": 99}}, 422, "beyond the text"),
    ):
        assert words in cause(anas.post(f"runs/{run.pk}/marks", expect=status, **body))
    assert not run.marks.exists()


def test_an_incident_is_changed_field_by_field_and_no_change_is_lost(project, ana, anas, bos):
    path = f"incidents/{incident_of(ana).pk}"
    read = anas.get(path)
    changes = {"severity": "high", "trigger": "A slow manager.", "mast": ["3.2"], "seam": "tool_model"}
    assert anas.patch(path, **changes) == read | changes
    assert "changed severity to “high”" in cause(bos.patch(path, severity="low", was={"severity": None}, expect=409))
    assert bos.patch(path, severity=None, mast=None, was=changes) == read | changes | {"severity": None, "mast": []}
    for body, words in (
        ({"second_class": read["failure_class"]}, "must differ"),
        ({"mast": ["9.9"]}, "mast: "),
        ({"noticed_at": "2999-01-01T00:00:00Z"}, "in the past"),
        ({"was": {"noticed_at": "0001-01-01T00:00:00+02:00"}}, "was.noticed_at: "),
        ({"title": "x" * 201}, "title: "),
        ({"status": "closed"}, "status: Extra"),
    ):
        assert words in cause(anas.patch(path, expect=422, **body))
    assert [row.who for row in project.entries.filter(kind="incident.changed").order_by("number")] == ["ana", "bo"]
    assert [anas.get("incidents", seam=seam)["count"] for seam in ("tool_model", "memory")] == [1, 0]


def test_incidents_are_closed_merged_and_given_runs(project, ana, anas):
    first, second = incident_of(ana), incident_of(ana, job="other")
    path, (alike, fine) = f"incidents/{first.pk}", stored(project, lie(), truth())
    assert [anas.post(f"{path}/close", key="k")["status"] for _ in range(2)] == ["closed"] * 2
    assert "closed already" in cause(anas.post(f"{path}/close", expect=409))
    assert [each["id"] for each in anas.get("incidents", status="open")["items"]] == [second.pk]
    assert anas.post(f"{path}/reopen")["closed_at"] is None
    assert "no incident 999999" in cause(anas.post(f"{path}/merge", into=999_999, expect=422))
    assert [anas.post(f"incidents/{second.pk}/merge", into=first.pk, key="k")["runs"] for _ in range(2)] == [2, 2]
    judge(anas, fine, "fine")
    assert "was judged fine" in cause(anas.post(f"{path}/runs", runs=[alike.pk, fine.pk], expect=409))
    assert "no run 999999" in cause(anas.post(f"{path}/runs", runs=[999_999], expect=422))
    assert anas.post(f"{path}/runs", runs=[alike.pk])["runs"] == 3
    anas.delete(f"{path}/runs/{second.origin_id}")
    assert [each["run"] for each in anas.get(f"{path}/runs")["items"]] == [first.origin_id, alike.pk]


def test_a_guard_is_read_tested_and_set_to_work(project, ana, anas, viewer):
    guard = guard_of(ana)
    path, (again,) = f"guards/{guard.pk}", stored(project, credit("B-2", "The credit is on your account."))
    read = viewer.get(path)
    assert (read["mode"], read["proven"], read["fired"], read["rule"]["name"]) == ("shadow", True, 1, guard.name)
    assert [each["run"] for each in viewer.get(f"{path}/hits")["items"]] == [again.pk]
    tested = anas.get(f"{path}/back-test")
    assert (tested["read"], tested["failures"], tested["unjudged"]) == (2, 1, [again.pk])
    assert "changed this guard" in cause(anas.post(f"{path}/mode", mode="hold", revision=0, expect=409))
    assert anas.post(f"{path}/mode", mode="hold", revision=read["revision"])["mode"] == "hold"
    assert [viewer.get("guards", mode=mode, incident=guard.incident_id)["count"] for mode in ("hold", "off")] == [1, 0]
    assert "Say why" in cause(anas.post(f"{path}/mode", mode="flag", revision=read["revision"], expect=422))
    assert f"the guard {guard}" in judge(anas, guard.incident.origin, "fine")["warning"]
    doubted = anas.post(f"{path}/mode", mode="flag", revision=read["revision"], reason="It was fine after all.")
    assert (doubted["proven"], doubted["modes"]) == (False, ["off", "shadow", "flag"])
    assert "Only a proven guard" in cause(
        anas.post(f"{path}/mode", mode="block", revision=read["revision"], expect=409)
    )
