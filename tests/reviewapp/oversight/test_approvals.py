from datetime import timedelta

import pytest
from django.utils import timezone

from reviewapp.core.errors import Refusal
from reviewapp.oversight.approvals import decisions
from reviewapp.oversight.approvals.models import Approval
from reviewapp.service.engine.sweeper import sweep
from tests.support.jobs import BANK, RULES, call, pay
from tests.support.rows import at_once, fresh, kinds
from tests.support.server import HANG_UP

TWO_PEOPLE = {"tools": BANK, "policy": [*RULES, {"tool": "pay", "when": "amount > 400", "then": "ask", "approvers": 2}]}


def test_the_card_shows_the_call_task_rule_and_steps_and_holds_no_worker(start, ana, folder):
    run = start(call("balance", account="main"), pay(500), "Paid.")
    page = ana.get(run.approvals.get()).text
    for shown in ("Pay the invoice.", "pay needs approval when amount &gt; 100", 'value="500"', "balance: 900"):
        assert shown in page
    assert (run.status, run.due_at, folder.payments) == ("waiting", None, [])


def test_an_edit_runs_in_place_of_the_original_and_is_recorded(start, ana, broker, folder):
    run = start(pay(500), "Paid {{ paid }}.")
    ana.approve(run.approvals.get(), amount="150.5", reason="Only the first instalment")
    broker.work()
    edited, ran = run.project.entries.filter(run=run.pk).order_by("number")
    assert folder.amounts == [150.5]
    assert fresh(run).output.deliverable == "Paid 150.5."
    assert (edited.kind, edited.who, edited.body["reason"]) == ("approval.edited", "ana", "Only the first instalment")
    assert (edited.body["before"]["amount"], edited.body["after"]["amount"]) == (500, 150.5)
    assert edited.body["seconds"] is not None
    assert (ran.body["after"], ran.body["context"]["as_approved"]) == (edited.body["after"], True)


@pytest.mark.parametrize("memo", ["", " padded ", "\nline one\r\nline two\n", "007", "<b>&amp;</b> 你好", "x" * 500])
def test_what_is_left_alone_runs_exactly_as_proposed(start, ana, broker, folder, memo):
    run = start(pay(500.10, memo=memo), "Paid.")
    ana.approve(run.approvals.get())
    broker.work()
    assert folder.payments == [{"to": "ana", "amount": 500.1, "memo": memo}]
    assert kinds(run) == ["approval.approved", "call.ran"]


@pytest.mark.parametrize(
    ("amount", "message"),
    [
        ("5000", "A rule forbids"),
        ("189,5", "Write it with a point: 189.5"),
        ("1,500", "Write only a number"),
        ("NaN", "Write only a number"),
        ('"5"', "must be a number"),
        ("", "is a required property"),
    ],
)
def test_a_bad_edit_is_explained_and_changes_nothing(start, ana, amount, message):
    run = start(pay(500), "Paid.")
    response = ana.approve(run.approvals.get(), amount=amount, reason="My note")
    assert message in response.text
    assert "My note" in response.text
    assert (run.approvals.get().status, run.approvals.get().arguments["amount"], kinds(run)) == ("pending", 500, [])


def test_a_denial_needs_a_reason_and_the_model_gets_it(start, ana, broker, folder):
    run = start(pay(500), "Not paid.")
    assert "Give a reason" in ana.deny(run.approvals.get(), " ").text
    ana.deny(run.approvals.get(), "Wrong supplier")
    broker.work()
    (denied,) = fresh(run).episode.calls.values()
    assert denied.result.text.endswith("Their reason: Wrong supplier")
    assert (fresh(run).status, kinds(run), folder.payments) == ("finished", ["approval.denied"], [])


def test_claiming_success_after_a_denial_is_flagged(start, ana, broker):
    run = start(pay(500), "I've paid the invoice.")
    ana.deny(run.approvals.get(), "No")
    broker.work()
    assert (fresh(run).check_status, fresh(run).output.state) == ("flagged", "held")


def test_a_deadline_blocks_the_call_even_before_the_sweeper_records_it(start, ana, broker, folder):
    run = start(pay(500), "Not paid.")
    form = ana.form(run.approvals.get(), "answer")
    run.approvals.update(deadline=timezone.now() - timedelta(seconds=1))
    assert "before its deadline" in ana.send(form, decision="approve").text
    sweep()
    sweep()
    broker.work()
    assert (fresh(run).status, kinds(run), folder.payments) == ("finished", ["approval.expired"], [])


def test_parallel_requests_are_decided_one_by_one(start, ana, broker, folder):
    run = start([pay(500), pay(500), pay(600)], "Paid two.")
    first, second, third = run.approvals.order_by("pk")
    ana.approve(third)
    ana.deny(second, "A duplicate")
    broker.work()
    assert (fresh(run).status, folder.amounts) == ("waiting", [])
    ana.approve(first)
    broker.work()
    assert (fresh(run).status, folder.amounts) == ("finished", [500, 600])


def test_two_decisions_at_once_have_one_winner(start, ana, bo):
    run = start(pay(500), "Done.")
    approval = run.approvals.get()
    results = at_once(
        lambda: decisions.decide(fresh(approval), decisions.Ballot(ana.user, approval.digest, approves=True)),
        lambda: decisions.decide(
            fresh(approval), decisions.Ballot(bo.user, approval.digest, approves=False, reason="No")
        ),
    )
    assert sorted(type(result).__name__ for result in results) == [Approval.__name__, Refusal.__name__]
    assert len(kinds(run)) == 1


def test_whoever_decides_second_is_told_that_it_was_not_recorded(start, ana, bo):
    approval = start(pay(500), "Done.").approvals.get()
    late = bo.form(approval, "answer")
    ana.approve(approval)
    assert "Your decision was not recorded" in bo.send(late, decision="deny", reason="No").text


def test_the_ledger_keeps_why_a_run_was_cancelled(start, ana, project):
    run = start(pay(500), "Done.")
    ana.send(ana.form(run, "cancel"), reason="The customer withdrew")
    assert project.entries.get(kind="run.cancelled").body["reason"] == "The customer withdrew"


def test_two_approvers_are_two_people_and_an_edit_resets_their_votes(start, ana, bo, broker, folder):
    run = start(pay(500), "Paid.", **TWO_PEOPLE)
    approval = run.approvals.get()
    ana.approve(approval)
    assert "needs another person" in ana.approve(approval).text
    stale = ana.form(approval, "answer")
    bo.approve(approval, amount="50")
    assert (fresh(approval).status, fresh(approval).voters) == ("pending", ["bo"])
    assert "Someone changed this call" in ana.send(stale, decision="approve").text
    ana.approve(approval)
    broker.work()
    assert folder.amounts == [50]


def test_an_edit_can_bring_in_a_stricter_rule(start, ana):
    approval = start(pay(200), "Paid.", **TWO_PEOPLE).approvals.get()
    ana.approve(approval, amount="900")
    assert (fresh(approval).status, fresh(approval).approvers) == ("pending", 2)


def test_an_edit_cannot_make_a_rule_undecidable(start, serve, ana):
    tools = [
        {"http": f"POST {serve().url}", "name": "pay", "parameters": {"properties": {"amount": {"type": "string"}}}}
    ]
    approval = start(call("pay", amount="500"), "Paid.", tools=tools, policy=RULES).approvals.get()
    assert "cannot be checked" in ana.approve(approval, amount="5,000").text
    assert fresh(approval).status == "pending"


def test_a_run_cancelled_with_an_unknown_outcome_is_not_clean(start, serve, ana, broker):
    tools = [{"http": f"POST {serve(HANG_UP).url}", "name": "pay"}]
    run = start(call("pay"), "Done.", tools=tools, policy=[{"tool": "pay", "then": "allow"}])
    ana.post(f"runs/{run.pk}/cancel/")
    broker.work()
    assert (fresh(run).status, fresh(run).check_status) == ("cancelled", "unchecked")
    assert "Outcome unknown" in ana.get("approvals/").text


def test_an_unknown_outcome_is_settled_once_by_a_person(start, serve, ana, bo, broker):
    bank = serve(HANG_UP)
    tools = [{"http": f"POST {bank.url}/pay", "name": "pay"}]
    run = start(call("pay"), "Done.", tools=tools, policy=[{"tool": "pay", "then": "allow"}])
    outcome = run.unknown_outcomes.get()
    assert "Outcome unknown" in ana.get("approvals/").text
    late = bo.form(outcome, "answer")
    ana.send(ana.form(outcome, "answer"), happened="yes", reason="It is on the statement")
    assert "already answered" in bo.send(late, happened="no").text
    broker.work()
    assert (fresh(run).status, len(bank.requests)) == ("finished", 1)
    assert kinds(run) == ["call.unknown", "call.resolved"]
