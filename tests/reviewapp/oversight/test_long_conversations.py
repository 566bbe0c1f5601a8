"""A turn costs what is new in it, and the result is that of reading and checking everything from the start."""

import json
import random

import pytest
from django.db import connection

import harness
from harness.analysis.detectors import report_on
from harness.formats.merge import join_turns, rebase
from reviewapp.execution.runs import search
from reviewapp.oversight.intake import turns
from reviewapp.oversight.review import resuming
from tests.reviewapp.oversight.test_intake import after_a_quiet_time
from tests.reviewapp.oversight.test_log_records import CHAT, codex
from tests.support.outside import stored_text, story
from tests.support.spans import agent_run, asks, log, logs, model, request, returns, says, user

RESULTS = ("Refunded.", "Error: gateway timeout", '{"total": 12.5, "status": "done"}')
ANSWERS = ("I've refunded it.", "That failed, sorry.", "It was $12.50 for A-1001.", "Your reference is RF-99812.")


def conversation(dice, length):
    """For each turn, what to ask the gate, if anything, and its batches."""
    history = []
    for number in range(1, length + 1):
        way = dice.choice(["spans", "spans", "gated", "records", "chained"])
        order, result, answer = {"order": f"A-100{dice.randrange(3)}"}, dice.choice(RESULTS), dice.choice(ANSWERS)
        question, call_id, at = dice.choice(["yes", f"Refund {order['order']}."]), f"c{number}-1", 2000 * number
        said = [user(question), asks((call_id, "refund", order)), returns(call_id, result), says(answer)]
        shown = [{"role": "system", "content": f"Rules {dice.randrange(2)}"}, *history[dice.choice([0, 0, -4]) :]]
        if way == "records":
            batches = []
            for step in (1, 3):
                texts = {"gen_ai.input.messages": [*shown, *said[:step]], "gen_ai.output.messages": [said[step]]}
                fields = CHAT | texts | {"gen_ai.conversation.id": "t"}
                name = "gen_ai.client.inference.operation.details"
                batches.append(logs(log(name, at + step, fields, within=step, trace=number)))
        elif way == "chained":
            batches = []
            for step, earlier in ((1, None), (3, f"resp_{number}_1")):
                ids = {"output.value": f'{{"id": "resp_{number}_{step}"}}', "session.id": "t"}
                ids["llm.invocation_parameters"] = json.dumps({"previous_response_id": earlier})
                call = model(step, [said[step - 1]], said[step], ids, parent=None)
                batches.append(request(call, trace=100 * number + step, later=at))
        else:
            options = {"answer": answer, "history": shown, "conversation": "t", "call_prefix": f"c{number}-"}
            spans = agent_run(question, ("refund", order, result), **options)
            late = [spans.pop(dice.randrange(3))] if dice.random() < 0.4 else []
            batches = [request(*some, trace=number, later=at) for some in (spans, late) if some]
        yield (order, call_id, result) if way == "gated" else None, batches
        history += said


@pytest.mark.parametrize("seed", range(4))
def test_it_is_as_if_read_and_checked_from_the_start(agent, oversee, project, broker, monkeypatch, seed):
    monkeypatch.setattr(resuming, "_FEWEST_EVENTS", 0)
    oversee({"tool": "*", "then": "allow"})
    dice, held_up = random.Random(seed), []

    def deliver(batch):
        before = search.matching(project).first()
        stored = before.episode if before else harness.Episode()
        agent.send(batch)
        after_a_quiet_time(project, broker)
        run = search.matching(project).get()
        whole = join_turns(turn.trace for turn in turns.read_turns(list(run.traces.all()))).episode
        assert run.episode.events == rebase(whole, stored).events
        report = harness.check(run.episode)
        assert (set(run.links), run.unchecked) == (set(report.links), list(report.unchecked))
        assert [each.summary for each in run.current_findings] == [each.summary for each in report.findings]

    for gated, batches in conversation(dice, 7):
        if gated:
            agent.run(agent.ask(arguments=gated[0], call_id=gated[1], conversation="t"), gated[2])
        for batch in batches:
            (held_up.append if dice.random() < 0.25 else deliver)(batch)
    for batch in held_up:
        deliver(batch)


@pytest.mark.parametrize("seed", range(4))
def test_evidence_goes_on_from_any_event_or_says_that_it_cannot(seed):
    dice = random.Random(seed)
    spans = [batches for _, batches in conversation(dice, 12) if "Trace" in type(batches[0]).__name__]
    events = join_turns(map(turns.trace_of, spans)).episode.events
    evidence, went_on = harness.Evidence(harness.Episode()), 0
    for end in sorted(dice.sample(range(len(events) + 1), len(events) // 2)):
        episode = harness.Episode(events=events[:end])
        if evidence.go_on(episode):
            went_on += 1
            assert report_on(evidence) == harness.check(episode)
        else:
            evidence = harness.Evidence(episode)
    assert went_on > 3


def send_turn(agent, broker, number, question="Hello", *calls):
    spans = agent_run(question, *calls, answer="Noted.", conversation="t")
    agent.send(request(*spans, trace=number, later=2000 * number))
    broker.work()


def test_one_more_turn_maps_one_trace_and_reads_one_answer(agent, project, broker, monkeypatch):
    monkeypatch.setattr(resuming, "_FEWEST_EVENTS", 0)
    for number in range(1, 4):
        send_turn(agent, broker, number)
    work, trace_of, read = [], turns.trace_of, harness.Evidence._read_answer
    monkeypatch.setattr(turns, "trace_of", lambda requests: work.append("trace") or trace_of(requests))
    monkeypatch.setattr(harness.Evidence, "_read_answer", lambda *given: work.append("answer") or read(*given))
    send_turn(agent, broker, 4)
    assert (work, len(story(project.runs.get())), project.runs.get().revision) == (["trace", "answer"], 8, 1)


def test_a_secret_of_one_turn_is_taken_out_of_what_the_others_added(agent, project, broker):
    send_turn(agent, broker, 1, "Try hunter2x9")
    send_turn(agent, broker, 2, "Log in", ("log_in", {"password": "hunter2x9"}, "ok"))
    send_turn(agent, broker, 3, "Was hunter2x9 right?")
    assert "hunter2x9" not in str([story(project.runs.get()), *project.traces.values_list("addition")])
    project.runs.all().delete()
    assert "Log in" not in stored_text(connection)


def test_a_long_session_of_codex_is_several_traces_of_one_run(agent, project, broker):
    told = []
    for second in (1, 300, 700, 900, 1400):
        asked = logs(codex("user_prompt", second, prompt=f"Q{second}"))
        for batch in (asked, logs(codex("agent_response", second + 9, response="Noted.")), asked):
            agent.send(batch)
        after_a_quiet_time(project, broker)
        told += [f"user: Q{second}", "assistant: Noted."]
    run = project.runs.get()
    assert (story(run), run.check_status, run.traces.count()) == (told, "clean", 3)


def test_a_turn_whose_history_is_redacted_still_meets_the_turn_that_it_repeats(agent, project, broker):
    send_turn(agent, broker, 1, "Try hunter2x9")
    history, call = [user("Try hunter2x9"), says("Noted.")], ("log_in", {"password": "hunter2x9"}, "ok")
    agent.send(
        request(*agent_run("Log in", call, answer="Done.", conversation="t", history=history), trace=2, later=4000)
    )
    broker.work()
    told = story(project.runs.get())
    assert ("hunter2x9" in str(told), sum(line.startswith("user: Try") for line in told)) == (False, 1)


def test_a_trace_that_once_could_not_be_read_gets_its_place_back(agent, project, broker, monkeypatch):
    send_turn(agent, broker, 1, "One")
    project.traces.update(addition="")
    readers = iter([turns.trace_of, lambda _: 1 / 0])  # the new trace is read first
    with monkeypatch.context() as patch:
        patch.setattr(turns, "trace_of", lambda requests: next(readers)(requests))
        send_turn(agent, broker, 2, "Two")
    assert project.runs.get().unchecked
    send_turn(agent, broker, 3, "Three")
    assert story(project.runs.get())[::2] == ["user: One", "user: Two", "user: Three"]


def test_a_conversation_is_found_by_an_id_that_came_late(agent, project, broker):
    *children, root = agent_run("Hello", answer="Noted.", conversation="ticket-9931")
    for spans in (children, [root]):
        agent.send(request(*spans))
        after_a_quiet_time(project, broker)
    assert search.matching(project, q="ticket-9931").count() == 1
