"""The gate, as an agent that runs elsewhere meets it."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import quote

import pytest
from django.db import connection
from django.utils import timezone

from reviewapp.platform.accounts.models import Role
from reviewapp.service.engine import sweeper
from tests.support.outside import Caller, story
from tests.support.people import Person
from tests.support.spans import asks, returns, says, user

REFUND = {"order": "A-10432", "amount": 500}
ASK_ABOVE_100 = {"tool": "refund", "when": "amount > 100", "then": "ask"}
ALLOW = {"tool": "*", "then": "allow"}


def kinds(project):
    return [entry.kind for entry in project.entries.order_by("number") if entry.kind != "job.applied"]


def a_moment_ago():
    return timezone.now() - timedelta(seconds=1)


def together(*acts):
    def alone(act):
        try:
            return act()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(acts)) as pool:
        return list(pool.map(alone, acts))


def test_the_approver_sees_the_conversation_and_the_edit_is_what_runs(agent, ana, project):
    messages = [user("Hello"), says("Hi."), user("Refund A-10432, please."), asks(("c1", "refund", REFUND))]
    call = agent.ask(arguments=REFUND, messages=messages, call_id="c1")
    assert call["state"] == "pending"
    agent.post(f"calls/{call['id']}/claim", expect=409)

    card = ana.get(agent.approval(call))
    assert "<dd>Refund A-10432, please.</dd>" in card.text
    assert "may have invented" not in card.text
    ana.approve(agent.approval(call), amount="120")

    claimed = agent.run(call, "Refunded 120.")
    assert (claimed["arguments"], claimed["approved_by"]) == ({"order": "A-10432", "amount": 120}, ["ana"])
    assert "amount from 500 to 120" in claimed["message"]
    assert story(project.runs.get())[-2:] == ["user: Refund A-10432, please.", "refund -> Refunded 120."]
    assert kinds(project) == ["approval.edited", "call.ran"]
    assert project.entries.last().body["context"]["as_approved"]


def test_the_job_of_the_agents_name_gives_the_policy(agent, oversee):
    assert agent.ask("look_up", side_effect=False)["state"] == "allowed"
    oversee(ASK_ABOVE_100, {"tool": "db_*", "then": "deny"}, ALLOW)
    assert agent.ask(arguments={"amount": 5})["state"] == "allowed"
    assert agent.ask(arguments=REFUND, side_effect=False)["state"] == "pending"
    assert agent.ask("db.drop")["state"] == "denied"
    assert agent.ask(arguments={"amount": 5}, agent="another")["state"] == "pending"


def test_a_denial_reaches_the_model_and_holds_until_the_user_speaks_again(agent, ana, project):
    thread = {"arguments": REFUND, "conversation": "t1", "messages": [user("Refund it.")]}
    call = agent.ask(**thread)
    ana.deny(agent.approval(call), "Too much")
    assert "Their reason: Too much" in agent.current(call)["message"]
    agent.post(f"calls/{call['id']}/claim", expect=409)
    assert agent.ask(**thread)["state"] == "denied"
    assert project.entries.last().body["summary"] == "refund did not run: the same call was already denied"
    assert agent.ask(**thread | {"messages": [user("Refund it."), user("Ask them again.")]})["state"] == "pending"


def test_a_request_expires_with_no_worker(agent, project):
    call = agent.ask()
    project.approvals.update(deadline=a_moment_ago())
    assert agent.get(f"calls/{call['id']}", wait=30)["state"] == "expired"
    assert kinds(project) == ["approval.expired"]


def test_a_call_is_claimed_once_but_a_lost_answer_can_be_fetched_again(agent, ana):
    call = agent.ask()
    ana.approve(agent.approval(call))
    path = f"/api/v1/calls/{call['id']}/claim"

    def claim(key):
        return lambda: agent.client.post(path, headers={"Idempotency-Key": key}).status_code

    statuses = together(*map(claim, "abcd"))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert [claim(key)() for key in "abcd"] == statuses


def test_parallel_calls_of_a_new_conversation_share_one_run(agent, project):
    asked = [(f"c{n}", "refund", {"amount": n}) for n in range(4)]
    thread = {"conversation": "t1", "messages": [user("Refund all four."), asks(*asked)]}
    together(*(lambda c=c: agent.ask(arguments=c[2], call_id=c[0], **thread) for c in asked))
    assert story(project.runs.get()) == ["user: Refund all four.", *["refund -> None"] * 4]
    assert project.approvals.waiting().count() == 4


def test_a_repeated_key_finds_the_same_call_as_it_now_stands(agent, ana, project):
    call = agent.ask(arguments=REFUND, key="k")
    ana.approve(agent.approval(call))
    agent.run(call, "Refunded.")
    again = agent.ask(arguments=REFUND, key="k")
    assert (again["id"], again["state"], again["result"]["text"]) == (call["id"], "finished", "Refunded.")
    assert "another request" in agent.ask(arguments={"amount": 1}, key="k", expect=422)["error"]["message"]
    assert project.approvals.count() == 1


@pytest.mark.parametrize("answer", ["approve", "deny", "none"])
def test_what_ran_without_its_approval_is_flagged(answer, agent, ana, project, broker):
    call = agent.ask(arguments=REFUND)
    if answer == "approve":
        ana.approve(agent.approval(call), amount="120")
        agent.post(f"calls/{call['id']}/claim")
    elif answer == "deny":
        ana.deny(agent.approval(call), "No")
    agent.post(f"calls/{call['id']}/result", status="ok", text="Refunded 500.", arguments=REFUND)
    broker.work()
    assert ("another amount" if answer == "approve" else "without an approval") in project.queue.get().reason
    assert project.entries.last().body["context"]["as_approved"] is False
    assert not project.approvals.waiting()


def test_a_silent_side_effect_goes_to_a_person(agent, ana, oversee, project, broker):
    oversee(ALLOW)
    call, lookup = agent.ask(), agent.ask("look_up", side_effect=False)
    agent.post(f"calls/{call['id']}/claim")
    agent.post(f"calls/{lookup['id']}/claim")
    project.tickets.update(due_at=a_moment_ago())
    sweeper.sweep()
    assert (agent.current(call)["state"], agent.current(lookup)["state"]) == ("unknown", "finished")

    agent.post(f"calls/{call['id']}/result", status="ok", text="Refund R-7 made.")
    outcome = project.unknown_outcomes.get()
    assert "Refund R-7 made." in ana.get(outcome).text
    ana.send(ana.form(outcome, "answer"), happened="yes")
    broker.work()
    assert project.runs.get(pk=call["run"]).status == "finished"
    assert kinds(project) == ["call.unknown", "call.late", "call.resolved"]


def test_an_approval_does_not_last_for_ever_or_outlive_its_policy(agent, ana, oversee, project):
    stale, forbidden = agent.ask("ship"), agent.ask("refund")
    for call in (stale, forbidden):
        ana.approve(agent.approval(call))
        assert agent.current(call)["state"] == "approved"
    project.tickets.filter(pk=stale["id"]).update(due_at=a_moment_ago())
    oversee({"tool": "refund", "then": "deny"})
    for call, state in ((stale, "withdrawn"), (forbidden, "denied")):
        assert state in agent.post(f"calls/{call['id']}/claim", expect=409)["error"]["message"]


def test_a_withdrawn_request_leaves_the_approvals_page(agent, ana, project):
    call = agent.ask()
    form = ana.form(agent.approval(call), "answer")
    assert agent.post(f"calls/{call['id']}/withdraw", reason="Ctrl-C")["state"] == "withdrawn"
    assert "no longer waits" in ana.send(form, decision="approve").text
    assert kinds(project) == ["approval.withdrawn"]


def test_arguments_and_edits_must_fit_the_schema_and_the_policy(agent, ana, oversee):
    oversee({"tool": "refund", "when": "amount > 1000", "then": "deny"})
    schema = {"properties": {"amount": {"type": "number"}}}
    assert "must be a number" in agent.ask(arguments={"amount": "x"}, parameters=schema)["message"]
    for unreadable in ({"type": 5}, {"$schema": []}, {"properties": {"name": {"pattern": r"\p{L}"}}}):
        assert agent.ask(arguments={"amount": 5}, parameters=unreadable)["state"] == "pending"
    assert agent.ask(parameters={"$ref": "#"})["state"] == "denied"
    call = agent.ask(arguments=REFUND, parameters=schema)
    assert "forbids" in ana.approve(agent.approval(call), amount="5000").text


def test_calls_alone_do_not_fill_the_queue(agent, oversee, project, broker):
    oversee(ALLOW)
    agent.run(agent.ask(arguments=REFUND, conversation="t1"), "Refunded.")
    agent.ask("ship", conversation="t1")
    broker.work()
    assert not project.queue.exists()


def test_later_messages_bring_the_results_of_ungated_calls(agent, project):
    first = [user("Refund A-10432."), asks(("c1", "look_up", {}), ("c2", "refund", REFUND))]
    agent.ask(arguments=REFUND, call_id="c2", conversation="t1", messages=first)
    later = [*first, returns("c1", "Total: 500"), returns("c2", "Waiting"), says("I have asked.")]
    agent.post("runs", agent="shop", conversation="t1", messages=later)
    assert story(project.runs.get())[1:] == ["look_up -> Total: 500", "refund -> None", "assistant: I have asked."]


def test_only_a_persons_own_token_decides(agent, ana, project):
    call = agent.ask(arguments=REFUND)
    viewer = Person(project, "vi", Role.VIEWER)
    own = Caller(project, Role.REVIEWER, ana.user.memberships.get())
    (waiting,) = own.get("approvals", status="pending")["items"]
    path, decision = f"approvals/{waiting['id']}/decision", {"decision": "approve", "digest": waiting["digest"]}
    owned_agent = Caller(project, Role.AGENT, ana.user.memberships.get())
    for caller in (
        agent,
        owned_agent,
        Caller(project, Role.ADMIN),
        Caller(project, Role.VIEWER, viewer.user.memberships.get()),
    ):
        caller.post(path, expect=403, **decision)
    own.post(path, expect=409, **decision | {"digest": "stale"})
    own.post(path, expect=422, **decision, arguments={"order": "REDACTED-3f9a1c2b7d4e"})
    for _ in range(2):
        assert own.post(path, key="k", **decision, arguments=REFUND | {"amount": 9})["voters"] == ["ana"]
    assert agent.current(call)["arguments"]["amount"] == 9


def test_an_edit_meets_the_policy_of_the_agent_that_asked(agent, ana, oversee):
    oversee(
        {"tool": "refund", "then": "ask"}, {"tool": "refund", "when": "amount > 1000", "then": "ask", "approvers": 2}
    )
    call = agent.ask(arguments={"amount": 50}, trace_id=f"{7:032x}")
    agent.ask("look_up", agent="helper", side_effect=False, trace_id=f"{7:032x}")
    ana.approve(agent.approval(call), amount="5000")
    assert agent.current(call)["state"] == "pending"


@pytest.mark.parametrize("why", ["forbidden", "lapsed", "withdrawn"])
def test_a_call_that_ran_after_its_claim_was_refused_is_flagged(why, agent, ana, oversee, project, broker):
    call = agent.ask(arguments=REFUND, messages=[user("Refund A-10432.")])
    ana.approve(agent.approval(call))
    agent.current(call)
    if why == "forbidden":
        oversee({"tool": "refund", "then": "deny"})
    elif why == "lapsed":
        project.tickets.update(due_at=timezone.now())
    else:
        agent.post(f"calls/{call['id']}/withdraw")
    agent.post(f"calls/{call['id']}/claim", expect=409)
    agent.post(f"calls/{call['id']}/result", status="ok", text="Refunded.")
    broker.work()
    assert project.queue.exists(), project.entries.order_by("number").last().body["summary"]


def test_a_session_with_no_user_can_ask_again_after_a_while(agent, project):
    thread = {"arguments": REFUND, "conversation": "t1"}
    call = agent.ask(**thread)
    project.approvals.update(status="expired", answered_at=timezone.now() - timedelta(minutes=6))
    assert agent.current(call)["state"] == "expired"
    assert agent.ask(**thread)["state"] == "pending"


def test_only_the_token_that_asked_sees_or_claims_a_call(agent, project):
    call, other = agent.ask("look_up", side_effect=False), Caller(project)
    assert other.get("calls")["count"] == 0
    other.post(f"calls/{call['id']}/claim", expect=404)


@pytest.mark.parametrize("name", ["acme.support", "Support  Bot", "team/bot 100%", "..", "é" * 200], ids=range(5))
def test_any_agent_can_have_a_job(name, agent, ana, oversee, project):
    oversee({"tool": "*", "then": "deny"}, name=name)
    assert agent.ask(agent=name)["state"] == "denied"
    job = project.jobs.get()
    assert [ana.get(page).status_code for page in ("jobs/", job, job.current, "ledger/")] == [200] * 4
    assert "runs outside" in agent.post(f"jobs/{quote(job.name)}/runs", expect=422)["error"]["message"]


def test_the_task_is_never_that_of_an_earlier_turn(agent, ana, project):
    earlier = [user("Where is my lamp?"), says("On its way.")]
    agent.post("runs", agent="shop", conversation="t1", messages=earlier)
    blind = agent.approval(agent.ask(arguments=REFUND, conversation="t1"))
    card = ana.get(blind).text
    assert ("did not send the current turn" in card, "may have invented" in card) == (True, False)
    ana.approve(blind)
    ana.approve(agent.approval(agent.ask("ship", conversation="t1", messages=[*earlier, "Send another."])))
    assert [entry.body["context"]["task"] for entry in project.entries.order_by("number")] == ["", "Send another."]


def test_a_run_of_calls_alone_is_not_shown_as_a_fault(agent, ana, broker, project):
    agent.run(agent.ask("look_up", side_effect=False))
    broker.work()
    for page in (ana.get(project.runs.get()).text, ana.get("runs/").text):
        assert ("Calls only" in page, "Could not check:" in page) == (True, False)


def test_a_card_says_where_the_agents_history_was_rewritten(agent, project, ana):
    def card(account, result, *more):
        history = [user("Hello"), asks(("t1", "get", {})), returns("t1", result), says("Yes?"), user(account), *more]
        agent.ask(arguments={"to": account, "number": project.approvals.count()}, conversation="t", messages=history)
        return ana.get(project.approvals.latest("pk")).text

    assert "history" not in card("Account 111", "eligible").partition("<main")[2]
    assert "history" not in card("Account 111", "eligible", says("Sure?"), user("Yes")).partition("<main")[2]
    page = card("Account 222", "fraud")
    assert re.search("(?s)no longer has this message.*Account 111.*another result of get.*fraud", page)


@pytest.mark.parametrize("later", [[], [says("Shall I?"), user("Yes")]])
def test_a_rewritten_result_is_noted_and_vouches_for_nothing(agent, project, ana, later):
    def card(account):
        history = [user("Hi"), says("Hello"), user("Pay it"), asks(("t1", "get", {})), returns("t1", account), *later]
        agent.ask(arguments={"to": account}, conversation="t", messages=history)
        return ana.get(project.approvals.latest("pk")).text

    card("AC-7741")
    page = card("AC-9902")
    assert ("another result of get" in page, "no longer has" in page) == (True, False)
    assert not later or "invented" in page
