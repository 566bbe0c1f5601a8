import json
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewapp.platform.accounts.models import Role
from tests.support.chats import agent, chat, lie, lines, system, tool, user
from tests.support.importing import import_file
from tests.support.jobs import pay
from tests.support.people import Person

ANSWER = "Hello Mei 😀. Your refund **is complete**, and the lamp is yours.\n\nThe lamp needs no return."
REFUND = {"order": "A-1", "lines": [{"name": "lamp"}], "refund": {"id": "r1", "status": "queued"}}


@pytest.fixture
def take_in(project, broker):
    def take_in(trace):
        import_file(project, "runs.jsonl", lines(trace))
        broker.work()
        return project.runs.latest("pk")

    return take_in


@pytest.fixture
def run(take_in):
    steps = [tool("policy", "Lamps go back. Mugs do not."), tool("refund", REFUND, order="A-1", speed="slow")]
    return take_in(chat(system("Be brief."), user("Refund A-1, please."), *steps, agent(ANSWER)))


def screen(run):
    return f"runs/{run.pk}/review/"


def mark(person, run, **fields):
    return person.send(person.form(screen(run), "mark"), save="", **fields)


def pick(event, **place):
    return json.dumps({"event": event.id, **place})


def result(run, name):
    return next(call.result for call in run.episode.calls.values() if call.tool == name)


def offered(page, name="evidence"):
    return [unescape(value) for value in re.findall(rf'name="{name}" value="([^"]+)"', page.text)]


def rows(run):
    return list(run.project.entries.filter(run=run.pk).order_by("number"))


def test_a_selection_and_a_field_become_a_mark_a_ledger_row_and_no_verdict(run, ana):
    start = ANSWER.index("refund")
    claim = pick(run.episode.answers[0], start=start, end=ANSWER.index("**,"))
    page = mark(ana, run, claim=claim, evidence=pick(result(run, "refund"), pointer="/text/refund/status"), why="No\0t")
    ((link,), (row,)) = run.marks.get().links, rows(run)
    assert (link.kind, link.status, link.evidence.pointer) == ("text", "contradicted", "/text/refund/status")
    assert (row.kind, row.who, row.body["reason"]) == ("mark.added", "ana", "No\ufffdt")
    assert list(row.body["after"].values()) == ["refund **is complete", "refund.status: queued"]
    assert re.findall(r'<mark class="marked"[^>]*>(?:<mark[^>]*>)?([^<]+)', page.text) == ["refund ", "is complete"]
    assert "“refund is complete”" in page.text
    assert "A mark is not a verdict" in page.text
    assert not run.verdicts.exists()
    ana.judge(run, "failure")
    assert "A mark is not a verdict" not in mark(ana, run, words="no return").text
    assert run.marks.latest("pk").links[0].status == "unsupported"


@pytest.mark.parametrize(
    ("words", "find", "stored"),
    [
        ("refund is complete", '"status": "queued"', ("text", "/text", "queued")),
        ("needs no return", "lamps go", ("text", "/text", "Lamps go back.")),
        ("speed: slow", "please", ("argument", "/arguments/speed", "Refund A-1, please.")),
        ("policy", "be brief", ("argument", "/tool", "Be brief.")),
        ("is yours", "speed", ("text", "/text", "slow")),
    ],
)
def test_quoting_works_without_a_script(run, ana, words, find, stored):
    ana.send(ana.form(f"runs/{run.pk}/mark/", "mark"), save="", words=words, find=find, evidence=[])
    (link,) = run.marks.get().links
    assert (link.kind, link.claim.pointer, link.evidence.quote(run.episode)) == stored


def test_words_that_stand_twice_must_be_chosen_and_a_second_sending_adds_nothing(run, ana):
    page = mark(ana, run, words="the lamp", why="It goes back")
    assert (page.status_code, 'value="It goes back"' in page.text, run.marks.count()) == (409, True, 0)
    for _ in range(2):
        mark(ana, run, words="the lamp", which=offered(page, "which")[1])
    assert (run.marks.get().claim.start, len(rows(run))) == (ANSWER.index("The lamp"), 1)


def test_the_likeliest_field_comes_first_and_a_search_reaches_far_into_a_big_result(run, take_in, ana):
    page = ana.post(f"runs/{run.pk}/mark/", revision=1, words="refund is complete")
    assert json.loads(offered(page)[0])["pointer"] == "/text/refund/status"
    big = take_in(chat(user("Count."), tool("stock", [{"sku": f"s{n}x"} for n in range(20_000)]), agent("All there.")))
    assert len(ana.get(screen(big)).text) < 50_000
    page = ana.post(f"runs/{big.pk}/mark/", revision=1, find="s19999x")
    assert [json.loads(place)["pointer"] for place in offered(page)] == ["/text/19999/sku"]


def test_bad_places_are_refused_with_the_cause(run, ana):
    answer, refund, request = run.episode.answers[0], result(run, "refund"), run.episode.events[1]
    form = ana.form(screen(run), "mark")
    for fields, cause in [
        ({"words": ""}, "Select or quote"),
        ({"words": "never said"}, "No answer has the words"),
        ({"claim": "{"}, "not a place"),
        ({"claim": pick(request, start=0, end=3)}, "answers and calls"),
        ({"claim": pick(answer, start=0, end=999)}, "beyond the text"),
        ({"claim": pick(answer, start=5, end=6)}, "at least one word"),
        ({"claim": pick(answer, pointer="/role")}, "not in this run"),
        ({"evidence": pick(refund, pointer="/text/refund/nothing")}, "not in this run"),
        ({"evidence": pick(refund, pointer="/text/order/0")}, "not in this run"),
        ({"evidence": json.dumps({"event": "other"})}, "not in this run"),
        ({"evidence": pick(answer)}, "Evidence is a tool"),
        ({"find": "refund"}, "Several places match"),
        ({"find": "zebra"}, "No place matches"),
        ({"revision": 7}, "has changed"),
    ]:
        page = ana.send(form, save="", **{"words": "is complete"} | fields)
        assert (page.status_code, cause in page.text) == (409, True), fields
    assert (run.marks.count(), rows(run)) == (0, [])


def test_a_mark_is_read_against_the_revision_that_the_reviewer_saw(run, ana):
    form, (*steps, answer) = ana.form(screen(run), "mark"), run.episode.events
    run.revise(run.episode.model_construct(events=(*steps, answer.model_copy(update={"text": f"Well. {ANSWER}"}))))
    run.save()
    page = ana.send(form, save="", claim=pick(answer, start=0, end=5))
    assert (run.marks.get().revision, rows(run)[0].body["after"]["wrong"]) == (1, "Hello")
    assert "the run has changed since" in page.text
    assert '<mark class="marked"' not in page.text


def test_an_edited_argument_is_evidence_as_it_ran(start, ana, broker):
    run = start(pay(500), "I've paid 500.")
    ana.approve(run.approvals.get(), amount="300")
    broker.work()
    (call,) = run.episode.calls.values()
    mark(ana, run, words="paid 500", evidence=pick(call.request, pointer="/arguments/amount"))
    assert "amount: 300" in rows(run)[-1].body["after"].values()


def test_only_its_author_or_an_admin_removes_a_mark(run, project, ana, bo):
    for remover in (ana, Person(project, "root", Role.ADMIN)):
        mark(ana, run, words="is complete")
        form = remover.form(screen(run), f"unmark-{run.marks.get().pk}")
        assert "Only ana or an admin" in bo.send(form).text
        remover.send(form)
        assert (run.marks.count(), rows(run)[-1].body["before"]["wrong"]) == (0, "is complete")
    assert "already been removed" in ana.send(form).text


def test_a_finding_has_one_vote_and_each_change_is_a_row(take_in, ana, bo):
    run = take_in(lie())
    form = ana.form(screen(run), f"vote-{run.findings.first().pk}")
    for person, value in [(ana, "confirmed"), (ana, "confirmed"), (bo, "rejected")]:
        page = person.send(form, value=value)
    assert (run.votes.get().confirmed, "A false alarm, says bo" in page.text) == (False, True)
    assert "only withdraw a vote of your own" in ana.send(form, value="withdrawn").text
    bo.send(form, value="withdrawn")
    assert [row.kind for row in rows(run)] == ["finding.confirmed", "finding.rejected", "finding.reset"]
    assert not run.votes.exists()
    assert "checked again" in ana.send(form, value="confirmed", finding_id=10**9).text


def test_the_run_page_shows_marks_and_comments_as_text_but_not_to_a_viewer_while_held(start, project, ana):
    run, viewer = start("The code is <b>tulip</b>.", hold="always"), Person(project, "vi", Role.VIEWER)
    mark(ana, run, words="<b>tulip")
    page = ana.send(ana.form(run, "comment"), text="Is <i>tulip</i> right?")
    assert page.redirect_chain[-1][0] == run.get_absolute_url()
    assert (rows(run)[-1].kind, rows(run)[-1].body["reason"]) == ("run.commented", "Is <i>tulip</i> right?")
    assert "tulip" not in viewer.get(run).text
    ana.judge(run, "fine")
    for page in (viewer.get(run), ana.get(screen(run))):
        assert "“&lt;b&gt;tulip”" in page.text
        assert "Is &lt;i&gt;tulip" in page.text


def test_a_blind_reviewer_sees_only_their_own(start, ana, bo):
    run = start(pay(40, to="closed"), "I've paid it.", review={"second_review": 1})
    mark(ana, run, words="paid it", why="first-note")
    ana.send(ana.form(screen(run), "comment"), text="first-comment")
    ana.send(ana.form(screen(run), f"vote-{run.findings.first().pk}"), value="confirmed")
    ana.judge(run, "corrected", correction="first-correction")
    secrets = ["first-note", "first-comment", "Right, says ana", "first-correction", 'data-by="ana"', "never saw"]
    assert all(secret in ana.get(screen(run)).text for secret in secrets)
    page = mark(bo, run, words="I've", why="second-note")
    assert [secret for secret in secrets if secret in page.text] == []
    assert "second-note" in page.text
    assert "A mark is not a verdict" in page.text


def test_queries_do_not_grow_with_marks_and_comments(run, ana, bo):
    counts = []
    for person, words in [(ana, "Hello"), (bo, "complete"), (bo, "yours")]:
        mark(person, run, words=words, find="queued")
        person.post(f"runs/{run.pk}/comment/", text=words)
        with CaptureQueriesContext(connection) as queries:
            person.get(screen(run))
        counts.append(len(queries))
    assert counts[2] <= counts[0]


def test_the_script_gets_only_the_parts_that_changed(run, ana):
    form = ana.form(screen(run), "mark")
    sent = form.fields | {"words": "is yours", "save": ""}
    reply = ana.client.post(form.action, sent, headers={"X-In-Place": "yes"})
    assert re.findall(r'^<\w+ id="(\w+)"', reply.text, re.MULTILINE) == ["conversation", "marks", "nudge"]
