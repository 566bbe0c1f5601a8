import pytest

import harness
from harness.agent.journal import MemoryJournal
from harness.agent.loop import Halt
from harness.agent.running import advance
from harness.record.episode import Episode
from harness.record.events import CallStart, Decision, Resolution, Retry, ToolResult
from tests.support.jobs import call, endpoint, pay
from tests.support.server import openai_reply


def begin(job):
    journal = MemoryJournal(job.opening({}))
    advance(job, journal)
    return journal


def decide(job, journal, index, outcome="approved", reason="", **edits):
    asked = list(journal.episode.calls.values())[index]
    arguments = {**asked.arguments, **edits} if outcome == "approved" else None
    journal.decisions[asked.id] = Decision(outcome=outcome, arguments=arguments, by="ana", reason=reason)
    return advance(job, journal)


def statuses(episode):
    return [call.result and call.result.status for call in episode.calls.values()]


def test_a_job_runs_its_tools_and_answers(folder):
    episode = harness.run(folder.job(call("balance", account="a"), pay(40), "Paid {{ paid }}."))
    assert episode.stop.reason == "finished"
    assert [answer.text for answer in episode.answers] == ["Paid 40.0."]
    assert folder.amounts == [40]


def test_an_episode_survives_json(folder):
    episode = harness.run(folder.job(pay(40), pay(500)))
    assert Episode.model_validate_json(episode.model_dump_json()).events == episode.events


def test_resuming_runs_nothing_again(folder):
    job = folder.job([pay(40), pay(500)], "Done.")
    journal = begin(job)
    assert advance(job, journal) is Halt.NEEDS_PERSON
    assert decide(job, journal, 1) is Halt.STOPPED
    assert folder.amounts == [40, 500]


def test_a_whole_batch_is_classified_before_any_of_it_runs_and_then_runs_in_order(folder):
    job = folder.job([pay(500), pay(40), pay(600)], "Done.")
    journal = begin(job)
    assert [call.ruling.action for call in journal.episode.calls.values()] == ["ask", "allow", "ask"]
    decide(job, journal, 2)
    assert folder.amounts == []
    decide(job, journal, 0)
    assert folder.amounts == [500, 40, 600]


def test_one_denial_leaves_the_calls_beside_it_and_each_has_one_result(folder):
    job = folder.job([pay(500), pay(600), pay(5000), call("nothing")], "Done.")
    journal = begin(job)
    decide(job, journal, 0, "denied", "Wrong invoice")
    decide(job, journal, 1)
    assert folder.amounts == [600]
    assert statuses(journal.episode) == ["blocked", "ok", "blocked", "error"]
    assert len(journal.episode.of_kind(ToolResult)) == 4


@pytest.mark.parametrize(
    ("decision", "told"),
    [
        ({"outcome": "denied", "reason": "Wrong invoice"}, "Their reason: Wrong invoice"),
        ({"outcome": "expired"}, "before its deadline"),
        ({"amount": 150}, "amount from 500 to 150"),
    ],
)
def test_the_model_is_told_what_a_person_did_and_cannot_ask_again(folder, serve, decision, told):
    request = ("pay", {"to": "ana", "amount": 500})
    repeat = ("pay", {"amount": 500.0, "to": "ana"})
    model = serve(openai_reply(calls=[request]), openai_reply(calls=[repeat]), openai_reply("Done."))
    job = folder.job(providers={"main": endpoint(model)})
    journal = begin(job)
    assert decide(job, journal, 0, **decision) is Halt.STOPPED
    assert told in model.requests[1].json["messages"][-1]["content"]
    assert "The same call" in model.requests[2].json["messages"][-1]["content"]
    assert 500 not in folder.amounts


def test_an_edited_call_is_not_repeated_under_a_rule_that_allows_its_new_form(folder):
    job = folder.job(pay(500), pay(50), "Done.")
    decide(job, begin(job), 0, amount=50)
    assert folder.amounts == [50]


def test_calls_get_their_own_ids_when_the_models_are_repeated(folder, serve):
    batch = [("pay", {"to": "ana", "amount": 1}), ("pay", {"to": "bo", "amount": 2})]
    model = serve(openai_reply(calls=batch), openai_reply("Done."))
    episode = harness.run(folder.job(providers={"main": endpoint(model)}))
    *_, turn, first, second = model.requests[1].json["messages"]
    ids = [call["id"] for call in turn["tool_calls"]]
    assert (ids, len(set(ids)), len(episode.calls)) == ([first["tool_call_id"], second["tool_call_id"]], 2, 2)


@pytest.mark.parametrize(("edit", "why"), [({"amount": 5000}, "rule forbids"), ({"amount": "lots"}, "not accept")])
def test_an_edit_goes_through_schema_and_policy_again(folder, edit, why):
    job = folder.job(pay(500), "Done.")
    journal = begin(job)
    decide(job, journal, 0, **edit)
    assert why in journal.episode.of_kind(ToolResult)[0].text
    assert folder.amounts == []


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        (("pya", {}), "Did you mean 'pay'?"),
        (("pay", '{"to": "ana", '), "not a JSON object"),
        (("pay", "[1]"), "not a JSON object"),
        (("pay", {"to": "ana"}), "'amount' is a required property"),
        (("pay", {"to": "ana", "amount": "5"}), "amount: must be a number, and is '5'"),
        (("pay", '{"to": "ana", "amount": NaN}'), "must be a number"),
        (("pay", {"to": "ana", "amount": 5, "idempotency_key": "mine"}), "was unexpected"),
        (("pay", {"to": "closed", "amount": 5}), "The account is closed."),
    ],
)
def test_a_bad_call_reaches_the_model_and_the_record_as_a_failure(folder, serve, sent, told):
    model = serve(openai_reply(calls=[sent]), openai_reply("It failed."))
    episode = harness.run(folder.job(providers={"main": endpoint(model)}))
    report = model.requests[1].json["messages"][-1]["content"]
    assert report.startswith("ERROR")
    assert told in report
    assert statuses(episode) == ["error"]
    assert folder.amounts == []


def crashed_during_first_call(job):
    events = harness.run(job).events
    return MemoryJournal(events[: next(n for n, event in enumerate(events) if isinstance(event, CallStart)) + 1])


@pytest.mark.parametrize(("happened", "status"), [(True, "ok"), (False, "error")])
def test_an_interrupted_side_effect_waits_for_a_person_and_is_never_repeated(folder, happened, status):
    job = folder.job(pay(40), "Done.")
    journal = crashed_during_first_call(job)
    assert advance(job, journal) is Halt.NEEDS_PERSON
    (interrupted,) = journal.episode.calls.values()
    journal.resolutions[interrupted.id] = Resolution(happened=happened)
    assert advance(job, journal) is Halt.STOPPED
    assert statuses(journal.episode) == [status]
    assert folder.amounts == [40]


def test_an_interrupted_read_runs_again(folder):
    job = folder.job(call("balance", account="a"), "Done.")
    journal = crashed_during_first_call(job)
    assert advance(job, journal) is Halt.STOPPED
    assert statuses(journal.episode) == ["ok"]


def test_resuming_from_any_point_ends_the_same_way(folder):
    job = folder.job([call("balance", account="a"), pay(5000)], call("balance", account="b"), "Done.")

    class Recording(MemoryJournal):
        def append(self, *events):
            commits.append(self.episode.events)
            super().append(*events)

    commits = []
    advance(job, Recording(job.opening({})))
    assert len(commits) > 8
    for events in commits:
        journal = MemoryJournal(events)
        advance(job, journal)
        assert (statuses(journal.episode), journal.episode.answers[0].text) == (["ok", "blocked", "ok"], "Done.")


@pytest.mark.parametrize(
    ("budget", "requests", "why"),
    [
        ({"steps": 3}, 3, "all 3 steps"),
        ({"tokens": 200}, 2, "220 tokens"),
        ({"cost": 0.25}, 3, "$0.3600"),
        ({"denials": 1}, 2, "2 of its calls were denied"),
    ],
)
def test_a_budget_stops_the_run_and_a_retry_renews_it(folder, serve, budget, requests, why):
    model = serve(openai_reply(calls=[("pay", {"to": "ana", "amount": 5000})]))
    job = folder.job(providers={"main": endpoint(model, price={"input": 1000, "output": 2000})}, budget=budget)
    journal = begin(job)
    assert (journal.episode.stop.reason, len(model.requests)) == ("budget", requests)
    assert why in journal.episode.stop.detail
    assert journal.episode.answers == []
    journal.append(Retry())
    advance(job, journal)
    assert len(model.requests) == 2 * requests


def test_time_in_tools_counts_against_the_budget(folder):
    source = "import time\ndef nap():\n    time.sleep(0.3)"
    tools = [{"python": "tools.py:nap", "read_only": True}]
    episode = harness.run(folder.job(call("nap"), "Rested.", source=source, tools=tools, budget={"time": 0.3}))
    assert "time budget of 0.3s" in episode.stop.detail


def test_tokens_are_estimated_when_the_server_reports_none(folder, serve):
    model = serve(openai_reply(calls=[("balance", {"account": "a"})], usage=None))
    episode = harness.run(folder.job(providers={"main": endpoint(model)}, budget={"tokens": 300}))
    assert "tokens" in episode.stop.detail


def test_an_input_is_never_read_as_a_template(folder):
    job = folder.job("Hi.", task="{{ a }} {{ b }}", inputs={"a": {}, "b": {"default": "two"}})
    assert harness.run(job, {"a": "{{ b }}"}).task == "{{ b }} two"
