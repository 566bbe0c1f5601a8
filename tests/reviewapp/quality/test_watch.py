import pytest

from reviewapp.quality.watch import rounds
from reviewapp.quality.watch.models import CheckKind
from reviewapp.service.engine import health, watch_timer
from reviewapp.service.engine.models import Heartbeat
from tests.support.chats import agent as says
from tests.support.chats import chat, lines, tool, user
from tests.support.importing import import_file
from tests.support.jobs import endpoint, pay, replay
from tests.support.server import refusal
from tests.support.watching import backdate, failing, tick, titles, webhook


@pytest.fixture
def after(project, oversee, broker):
    """What fails once the agent has had these results and given these answers."""
    oversee()

    def runs(results, answers=(), **fields):
        first = project.runs.count()
        answers = answers or [f"Here is the report that you asked for, with all of its {len(results)} parts."] * len(
            results
        )
        records = [
            chat(user("Report."), tool("get_sales", result), says(answer), id=first + n, **fields)
            for n, (result, answer) in enumerate(zip(results, answers, strict=True))
        ]
        import_file(project, "log.jsonl", lines(*records), "shop")
        tick(broker)
        return failing(project)

    return runs


SALES = {"sales": {"total": 5}}


def test_a_result_that_loses_a_field_for_good(after):
    assert after([SALES] * 3 + [{"sales": {}, "note": "none"}, SALES, {**SALES, "new": 1}]) == {}
    assert after([SALES] * 25) == {}
    assert after([{"sales": {"total": "5"}}] * 30) == {
        "tools": "The results of get_sales no longer have 'sales.total' as a number."
    }


def test_a_tool_that_keeps_failing(after):
    assert after(["Error: no such table"] * 4) == {}
    assert "has failed in each of the last 5" in after(["Error: no such table"])["tools"]


def test_a_schema_that_changes(after):
    def offer(kind):
        return [
            {
                "type": "function",
                "function": {"name": "get_sales", "parameters": {"properties": {"day": {"type": kind}}}},
            }
        ]

    assert after([SALES], tools=offer("string")) == {}
    assert after([SALES], tools=offer("integer")) == {"tools": "The schema of get_sales changed, in day."}


def test_results_or_answers_that_go_empty(after):
    assert after([[SALES]] * 4 + [[]] * 2) == {}
    assert "now finds nothing" in after([[]])["empty"]
    after([[SALES]] * 25)
    assert "shrunk to 3 characters" in after([[SALES]] * 5, ["OK."] * 5)["empty"]


def test_an_output_that_never_changes(after, oversee):
    assert after([SALES] * 3) == {}
    oversee(watch={"unchanged": 3})
    assert set(after([])) == {"unchanged"}
    assert after([SALES], ["Today there is something else to say."]) == {}


def test_a_source_gone_quiet(after, oversee, project):
    oversee(watch={"quiet_after": "1h"})
    assert after([SALES]) == {}
    backdate(project.runs, "created_at", hours=2)
    assert set(after([])) == {"quiet"}


def test_a_stuck_run_but_not_one_that_waits_for_a_person(start, project, broker):
    fields = {"watch": {"stuck_after": 0.001}}
    start(pay(500), "Paid.", **fields)
    stuck = start(pay(500), "Paid.", work=False, **fields)
    broker.lose_everything()
    tick(broker)
    assert failing(project)["stuck"].startswith(f"{stuck} has been queued")


def test_a_job_living_on_its_fallback_keeps_the_cause(start, project, broker, serve):
    providers = {"main": endpoint(serve(refusal(402, "Your credit is used up"))), "spare": replay("Hi.")}
    for _ in range(5):
        assert failing(project) == {}
        assert start(providers=providers).output.deliverable == "Hi."
        tick(broker)
    assert failing(project)["fallback"].endswith("main: HTTP 402: Your credit is used up")


def test_a_failure_is_an_item_until_a_person_acknowledges_it(start, project, broker, ana, serve):
    webhook(project, phone := serve())
    run = start("Hi.", hold="always")
    backdate(project.queue, "created_at", days=3)
    tick(broker)
    page = ana.judge(run, "fine")
    assert "The oldest item has waited 3 d" in page.text
    tick(broker)
    item = project.queue.get(open=True)
    assert "Nothing waits for a review" in ana.get(item).text
    assert (
        "Nothing needs a second look" in ana.send(ana.form(item, "settle"), action="acknowledge", note="Holidays").text
    )
    assert (project.entries.last().body["reason"], titles(phone)) == (
        "Holidays",
        ["A check of bank failed: waiting reviews"],
    )
    assert "already" in ana.post(f"queue/{item.pk}/settle/", action="acknowledge").text


def test_a_check_that_crashes_fails_and_the_others_go_on(start, project, broker, ana, monkeypatch):
    start("Hi.")
    monkeypatch.setitem(rounds.OF_A_JOB, CheckKind.MISSED, lambda subject: 1 / 0)
    tick(broker)
    assert "ZeroDivisionError" in failing(project)["missed"]
    assert project.checks.filter(kind="drift").exists()
    form = ana.send(ana.form(project.queue.get(), "settle"), action="incident").context["form"]
    assert (form["job"].value(), form["failure_class"].value()) == ("bank", "E")


@pytest.mark.parametrize(
    ("silent", "words"),
    [
        (["beat", "agents", "calls", "outbox", "service"], "The clock has stopped"),
        (["calls"], "on the calls lane"),
        (["watch"], "not finished lately"),
    ],
)
def test_the_watch_is_watched_from_the_web_process_and_from_outside(project, ana, serve, settings, silent, words):
    webhook(project, phone := serve())
    settings.HEARTBEAT_URL = (outside := serve()).url
    for part in ("beat", "agents", "calls", "outbox", "service"):
        health.beat(part)
    watch_timer.go_round()
    backdate(Heartbeat.objects.filter(part__in=silent), "at", hours=1)
    for _ in range(2):
        watch_timer.look_from_outside()
    assert words in ana.get("runs/").text
    assert [words in each.json["data"]["text"] for each in phone.requests] == [True]
    watch_timer.go_round()
    assert len(outside.requests) == 1 + (silent == ["watch"])
