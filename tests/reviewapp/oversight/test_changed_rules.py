"""The job's current rules and guards bind every call that has not started."""

import pytest

from reviewapp.execution.jobs import versions
from reviewapp.execution.runs import lifecycle
from tests.reviewapp.feedback.test_guards_at_work import overdraft_guard
from tests.support.chats import chat, tool, user
from tests.support.jobs import BANK, RULES, call, pay
from tests.support.rows import fresh, kinds

ALLOW, ASK, DENY = ({"tool": "*", "then": then} for then in ("allow", "ask", "deny"))
TWO = ASK | {"approvers": 2}


@pytest.fixture
def change(project, folder):
    return lambda *rules: versions.apply(project, folder.job("New.", tools=BANK, policy=rules))


def claim(agent, call, expect=200):
    agent.post(f"calls/{call['id']}/claim", expect=expect)
    return agent.current(call)["state"]


@pytest.mark.parametrize(("rules", "state"), [([DENY], "denied"), ([ASK], "pending"), ([], "pending")])
def test_an_allowed_call_cannot_be_claimed_once_the_rules_no_longer_allow_it(agent, oversee, rules, state):
    oversee(ALLOW)
    call = agent.ask()
    oversee(*rules)
    assert claim(agent, call, 409) == state


def test_an_allowed_call_that_a_new_rule_asks_about_runs_once_approved(agent, oversee, ana):
    oversee(ALLOW)
    plain, secret = agent.ask(arguments={"amount": 50}), agent.ask(arguments={"password": "correct-horse-battery"})
    oversee(ASK)
    assert (claim(agent, plain, 409), claim(agent, secret, 409)) == ("pending", "withdrawn")
    ana.approve(agent.approval(plain), amount="40")
    assert agent.run(plain)["arguments"] == {"amount": 40}


def test_a_new_rule_sees_the_defaults_of_the_tools_schema(agent, oversee):
    oversee(ALLOW)
    call = agent.ask(parameters={"properties": {"currency": {"default": "EUR"}}})
    oversee(ALLOW, DENY | {"when": "currency == 'EUR'"})
    assert claim(agent, call, 409) == "denied"


def test_a_change_that_leaves_a_call_allowed_does_not_stop_it(agent, oversee):
    oversee(ALLOW)
    call = agent.ask(arguments={"amount": 5})
    oversee(ALLOW, DENY | {"when": "amount > 10"})
    assert claim(agent, call) == "started"


def test_an_approved_call_goes_back_to_people_for_what_a_new_rule_adds(agent, oversee, ana, bo):
    call = agent.ask(arguments={"amount": 50})
    ana.approve(agent.approval(call), amount="40")
    oversee(ASK | {"by": "ana"})
    assert agent.current(call)["state"] == "approved"
    oversee(TWO)
    assert claim(agent, call, 409) == "pending"
    bo.approve(agent.approval(call))
    claimed = agent.run(call)
    assert (claimed["arguments"], claimed["approved_by"]) == ({"amount": 40}, ["ana", "bo"])
    assert kinds(agent.approval(call).run) == ["approval.edited", "approval.escalated", "approval.approved", "call.ran"]


@pytest.mark.parametrize(("rules", "status"), [([DENY], "finished"), ([ASK], "waiting"), ([], "waiting")])
def test_a_run_that_began_earlier_obeys_the_current_rules(start, change, folder, broker, rules, status):
    run = start(pay(5), "Done.", work=False)
    change(*rules)
    broker.work()
    assert (fresh(run).status, folder.amounts) == (status, [])


@pytest.mark.parametrize(("rule", "paid"), [(DENY, [500]), (ASK, [500, 5])])
def test_an_allowed_call_that_waits_its_turn_is_ruled_on_again(start, change, ana, folder, broker, rule, paid):
    run = start([pay(500), pay(5)], "Done.")
    change(*RULES, rule | {"tool": "pay", "when": "amount < 10"})
    ana.approve(run.approvals.get())
    broker.work()
    assert folder.amounts == [500]
    for approval in run.approvals.waiting():
        ana.approve(approval)
    broker.work()
    assert (fresh(run).status, folder.amounts) == ("finished", paid)


def test_an_approved_call_of_a_run_needs_the_second_person_that_a_new_rule_names(
    start, change, ana, bo, folder, broker
):
    run = start(pay(500), "Done.")
    ana.approve(run.approvals.get(), amount="400")
    change(TWO)
    broker.work()
    assert (folder.amounts, run.approvals.get().status) == ([], "pending")
    bo.approve(run.approvals.get())
    broker.work()
    assert folder.amounts == [400]


def test_a_waiting_request_is_decided_under_the_current_rules(start, change, ana):
    approval = start(pay(500), "Done.").approvals.get()
    change(DENY)
    assert "A rule forbids" in ana.approve(approval).text
    assert "A rule forbids" in ana.approve(approval, amount="400").text
    change(TWO)
    assert "It still needs 1 more reviewer" in ana.approve(approval).text


def test_a_version_that_is_being_tried_has_its_own_rules(change, project, folder, broker):
    change(ASK)
    lifecycle.start(versions.store(project, folder.job(pay(5), "Done.")), {})
    broker.work()
    assert folder.amounts == [5]


@pytest.mark.parametrize(("mode", "state"), [("hold", "pending"), ("block", "denied")])
def test_a_new_guard_stops_an_allowed_call_at_the_gate(agent, oversee, ana, mode, state):
    oversee(ALLOW)
    messages = chat(user("Pay them."), tool("balance", {"balance": 400}))["messages"]
    asked = agent.ask("pay", {"amount": 950}, messages=messages)
    overdraft_guard(ana, mode, "shop")
    assert claim(agent, asked, 409) == state


def test_a_new_guard_blocks_an_approved_call_of_a_run(start, ana, folder, broker):
    run = start(call("balance", account="main"), pay(950), "Done.")
    overdraft_guard(ana, "block", "bank")
    ana.approve(run.approvals.get())
    broker.work()
    assert (folder.amounts, run.approvals.get().outcome) == ([], "not_run")
