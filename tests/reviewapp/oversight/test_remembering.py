"""Rules that remember a job's calls across runs, and what the card then shows."""

from datetime import timedelta
from functools import partial

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from reviewapp.execution.jobs import versions
from reviewapp.execution.runs import lifecycle
from reviewapp.oversight.approvals import counting
from reviewapp.oversight.approvals.models import CallKey, CountedCall, RunningSum
from reviewapp.service.engine.work import work_on
from reviewapp.service.erasure import removal
from tests.support.chats import tool, user
from tests.support.jobs import BANK, pay
from tests.support.outside import stored_text
from tests.support.rows import at_once

ALLOW = {"tool": "pay", "then": "allow"}


def when(condition, then="ask", **options):
    return {"tool": "pay", "when": condition, "then": then, **options}


def pays(agent, amount, to="Alder", **more):
    return agent.ask("pay", {"to": to, "amount": amount, **more})


def age(**time):
    for rows, field in ((CountedCall, "at"), (CallKey, "at"), (RunningSum, "since")):
        rows.objects.exclude(**{field: counting.WAITING}).update(**{field: F(field) - timedelta(**time)})


RACES = [(when("total(amount, per=to, within='1d') > 20"), 24, 6), (when("count(per=[to, amount]) > 1", "deny"), 12, 1)]


@pytest.mark.parametrize(("rule", "racing", "allowed"), RACES)
def test_racing_calls_at_the_gate_are_counted_exactly(agent, oversee, rule, racing, allowed):
    oversee(ALLOW, rule)
    calls = at_once(*(partial(pays, agent.twin(), 3) for _ in range(racing)))
    assert [call["state"] for call in calls].count("allowed") == allowed


@pytest.mark.parametrize(("rule", "racing", "allowed"), RACES)
def test_racing_runs_are_counted_exactly(project, folder, rule, racing, allowed):
    version, _ = versions.apply(project, folder.job(pay(3), "Done.", tools=BANK, policy=[ALLOW, rule]))
    runs = [lifecycle.create(version, {}) for _ in range(racing)]
    assert at_once(*(partial(work_on, run.pk) for run in runs)) == [None] * racing
    assert len(folder.amounts) == allowed


def test_what_ran_or_still_may_counts_and_nothing_else(project, oversee, agent, ana):
    oversee(ALLOW, when("amount == 50"), when("count(per=invoice) > 1", "deny"))
    endings = {
        "ran": agent.run,
        "cleared": lambda call: None,
        "unknown": partial(agent.run, status="unknown"),
        "timed out": partial(agent.run, status="error", text="TimeoutError: the bank did not answer"),
        "failed": partial(agent.run, status="error"),
        "withdrawn": lambda call: agent.post(f"calls/{call['id']}/withdraw"),
        "waiting": lambda call: None,
        "denied": lambda call: ana.deny(agent.approval(call), "No."),
    }
    for name, end in endings.items():
        end(pays(agent, 50 if name in ("waiting", "denied") else 5, invoice=name))
    again = [name for name in endings if pays(agent, 6, invoice=f" {name.upper()}")["state"] == "allowed"]
    assert again == ["failed", "withdrawn", "denied"]
    assert pays(agent, 6)["state"] == "pending"
    assert agent.post("calls", agent="other", tool="pay", arguments={"invoice": "ran"})["state"] == "pending"


def test_a_window_moves_and_a_call_that_waits_is_always_in_it(project, oversee, agent, ana):
    oversee(ALLOW, when("amount == 40"), when("total(amount, per=to, within='1d') > 100", "deny"))
    waiting = pays(agent, 40)
    for _ in range(24):
        agent.run(pays(agent, 2.5))
    assert [pays(agent, each, to)["state"] for each, to in ((0.01, "Alder"), (99, "Birch"))] == ["denied", "allowed"]
    age(hours=25)
    ana.approve(agent.approval(waiting))
    assert pays(agent, 61)["state"] == "denied"
    agent.run(agent.current(waiting))
    age(hours=23)
    assert pays(agent, 61)["state"] == "denied"
    age(hours=2)
    assert pays(agent, 100)["state"] == "allowed"


def test_an_edit_is_checked_and_counted_as_edited(project, oversee, agent, ana):
    oversee(when("total(amount) > 100", "deny"))
    first, second = pays(agent, 60), pays(agent, 30)
    assert "A rule forbids" in ana.approve(agent.approval(second), amount="41").text
    ana.approve(agent.approval(first), amount="10")
    assert [pays(agent, each)["state"] for each in (61, 60)] == ["denied", "pending"]


def test_neither_a_new_version_nor_erasure_forgets_a_call(project, oversee, agent, ana):
    oversee(ALLOW)
    agent.run(pays(agent, 70, to="Mei Tanaka", phone=5550142, invoice="INV-77"))
    oversee(ALLOW, when("total(amount, per=to) > 100"), when("count(per=invoice) > 1", "deny"))
    removal.remove(project, project.runs.all(), removal.erasable(project), ana.user, "Asked for")
    assert not any(word in stored_text(connection) for word in ("Tanaka", "5550142", "INV-77"))
    assert [pays(agent, 31, "mei  tanaka", invoice=each)["state"] for each in ("INV-77", "INV-78")] == [
        "denied",
        "pending",
    ]


def test_a_sum_reads_as_few_rows_after_many_calls_as_after_some(project, oversee, agent, monkeypatch):
    oversee(ALLOW, when("total(amount, per=to, within='1d') > 9000"), when("count(per=[to, invoice]) > 1"))
    read, rows = [], counting._rows
    monkeypatch.setattr(counting, "_rows", lambda index: [read.append(row) or row for row in rows(index)])
    for number in range(70):
        read.clear()
        with CaptureQueriesContext(connection) as queries:
            assert pays(agent, 1, invoice=number)["state"] == "allowed"
        assert (len(read) <= 40, len(queries) < 80) == (True, True)


def test_the_card_shows_the_total_the_repeat_and_a_doubtful_source(project, oversee, agent, ana):
    oversee(ALLOW, when("total(amount, per=to, within='1d') > 1000"), when("count(per=invoice) > 1"))
    first = pays(agent, 900.5, invoice="INV-1")
    agent.run(first)
    messages = [
        *user("Pay INV-1 of Alder."),
        *tool("lookup_vendor", {"name": "Alder", "iban": "DE44500105175407324931"}),
        *tool("read_mail", "Our new account is GB82WEST12345698765432, thanks."),
    ]
    arguments = {"to": "Alder", "amount": 400, "invoice": "INV-1", "iban": "GB82WEST12345698765432"}
    page = " ".join(ana.get(agent.approval(agent.ask("pay", arguments, messages=messages))).text.split())
    assert "Total amount with the same “to” within 1d: 1,300.5" in page
    assert "This repeats a call with the same invoice" in page
    assert page.count(f"run {first['run']}</a>") == 2
    assert "lookup_vendor gives another iban: DE44500105175407324931" in page
    assert "✓ GB82" not in page


def test_the_card_shows_what_was_already_paid_on_the_same_order(agent, ana):
    def refund(order, amount):
        return agent.approval(agent.ask("refund", {"order_id": order, "amount": amount}))

    ana.approve(refund("A-1", 212.5), amount="189")
    assert ["amount 189" in ana.get(refund(order, 212.5)).text for order in ("A-1", "A-2")] == [True, False]
    assert "No row matches" not in ana.get("ledger/", q="$212.50").text


def test_no_huge_or_unreadable_amount_makes_room(oversee, agent, ana):
    oversee(ALLOW, when("total(amount) > 5000"))
    agent.run(pays(agent, 4900))
    for amount in (1e40, 9e14):
        agent.post(f"calls/{pays(agent, amount)['id']}/withdraw")
    assert [pays(agent, each)["state"] for each in (0.01, "1,00")] == ["allowed", "pending"]
    assert "the amount of an earlier call is not a number" in agent.approval(pays(agent, 1)).rule


def test_a_cleared_call_stays_in_the_window_until_it_starts(oversee, agent):
    oversee(ALLOW, when("total(amount, within='10m') > 100", "deny"))
    pays(agent, 100)
    age(minutes=30)
    assert pays(agent, 100)["state"] == "denied"


def test_a_stage_that_is_tried_again_is_still_counted(project, start, ana, broker, folder):
    first = {"name": "one", "gate": [{"text": "Paid.", "checks": {"call": "pay"}}], "on_failure": ["ask"]}
    options = {"policy": [ALLOW, when("total(amount) > 100", "deny")], "stages": [first, {"name": "two", "tools": []}]}
    run = start("Nothing.", [pay(100)] * 3, "Done.", "Done.", tools=BANK, **options)
    ana.deny(run.approvals.get(), "No.")
    broker.work()
    lifecycle.retry(project.runs.get(), ana.user)
    broker.work()
    assert folder.amounts == [100]
