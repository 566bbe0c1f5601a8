"""Allowing alike calls for a while, and the switch that stops an agent's side effects."""

from functools import partial

import pytest
from django.utils import timezone

from reviewapp.platform.accounts.models import Role
from tests.support.chats import tool
from tests.support.jobs import call, pay
from tests.support.outside import Caller
from tests.support.people import Person
from tests.support.rows import at_once

LEAVE = {"grant-wanted": "yes", "grant-seconds": 3600, "grant-1": "1,000", "grant-2": "any"}
"""To the same payee, up to 1,000 in all, with any memo."""


def rule(condition, then="ask", **options):
    return {"tool": "pay", "when": condition, "then": then, **options}


def pays(agent, amount, to="Alder", memo="March", **fields):
    return agent.ask("pay", {"to": to, "amount": amount, "memo": memo}, **fields)


def states(agent, *calls):
    return [pays(agent, *each)["state"] for each in calls]


def test_a_grant_covers_alike_calls_up_to_its_limit_and_never_a_denial(project, oversee, agent, ana, bo):
    oversee(rule("amount > 100"), rule("amount > 800", approvers=2), rule("memo == 'gift'", "deny"))
    ana.approve(agent.approval(pays(agent, 200)), **LEAVE)
    assert states(agent, [300, "Birch"], [900], [-200], [200, "Alder", "gift"]) == ["pending"] * 3 + ["denied"]
    assert agent.ask("pay", {"to": "Alder", "amount": 200, "memo": "", "iban": "X"})["state"] == "pending"
    racing = at_once(*(partial(pays, agent.twin(), 300, memo=f"No. {n}") for n in range(6)))
    assert [each["state"] for each in racing].count("allowed") == 3

    cleared = next(each for each in racing if each["state"] == "allowed")
    page = bo.get("approvals/")
    assert "pay with to Alder, up to 1,000 of amount in all, any memo" in page.text
    form = bo.form("approvals/", f"revoke-{project.grants.get().pk}")
    assert ["Revoked grant" in bo.send(form).text for _ in range(2)] == [True, False]
    agent.post(f"calls/{cleared['id']}/claim", expect=409)
    assert agent.current(cleared)["state"] == "pending"
    rows = project.entries.filter(subject__startswith="grant:").order_by("number")
    assert [(row.kind, row.body["person"]) for row in rows] == [
        ("approval.granted", "ana"),
        ("approval.grant_revoked", "bo"),
    ]


@pytest.mark.parametrize(
    ("second", "state"), [(LEAVE, "allowed"), ({}, "pending"), (LEAVE | {"grant-1": "5000"}, "pending")]
)
def test_it_needs_the_same_people_as_the_rule(project, oversee, agent, ana, bo, second, state):
    oversee(rule("amount > 100", approvers=2))
    approval = agent.approval(pays(agent, 200))
    ana.approve(approval, **LEAVE)
    assert states(agent, [300]) == ["pending"]
    assert "ana would allow" in bo.get(approval).text
    bo.approve(approval, **{"grant-wanted": ""} | second)
    assert states(agent, [301]) == [state]


def test_it_ends_with_its_time_its_rule_or_its_givers_role(project, oversee, agent, ana):
    oversee(rule("amount > 100", not_starter=True))
    ana.approve(agent.approval(pays(agent, 200)), **LEAVE)
    assert (pays(agent, 101)["state"], pays(agent, 102, requested_by="Ana")["state"]) == ("allowed", "pending")
    oversee(rule("amount > 100", approvers=2))
    assert states(agent, [103]) == ["pending"]
    oversee(rule("amount > 100", not_starter=True))
    project.members.filter(user=ana.user).update(role=Role.VIEWER)
    assert states(agent, [104]) == ["pending"]
    project.members.filter(user=ana.user).update(role=Role.REVIEWER)
    assert states(agent, [105]) == ["allowed"]
    project.grants.update(until=timezone.now())
    assert states(agent, [106]) == ["pending"]


def test_a_rule_about_sources_cannot_be_lifted(project, oversee, agent, ana):
    oversee(rule("not came_from(to, 'lookup')"))
    approval = agent.approval(pays(agent, 200, messages=tool("lookup", {"name": "Birch"})))
    assert "Approve it without a grant" in ana.approve(approval, **LEAVE).text
    assert (project.approvals.waiting().count(), project.grants.count()) == (1, 0)


def test_a_jobs_next_run_uses_a_grant_that_was_given_through_the_api(project, start, ana, broker, folder):
    approval = start(pay(500), "Paid.").approvals.get()
    reviewer = Caller(project, Role.REVIEWER, project.members.get(user=ana.user))
    body = {"decision": "approve", "digest": approval.digest}
    reviewer.post(
        f"approvals/{approval.pk}/decision", expect=(400, 422), grant={"duration": "1h", "free": ["tu"]}, **body
    )
    reviewer.post(f"approvals/{approval.pk}/decision", grant={"duration": "1h", "limits": {"amount": 600}}, **body)
    broker.work()
    assert [start(pay(500), "Paid.").status for _ in range(2)] == ["finished", "waiting"]
    assert folder.amounts == [500, 500]


def test_the_switch_binds_an_outside_agent_at_once(project, oversee, agent, ana, cli):
    oversee(rule("amount < 100", "allow"))
    cleared, waiting = pays(agent, 5), agent.approval(pays(agent, 500))
    form = ana.form("jobs/shop/switch/", "switch")
    ana.send(form, to="ask")
    assert states(agent, [6]) == ["pending"]
    ana.send(form, to="stop", reason="It pays strangers")
    agent.post(f"calls/{cleared['id']}/claim", expect=409)
    assert "has stopped every action" in ana.approve(waiting).text
    assert (states(agent, [7]), agent.ask("lookup", side_effect=False)["state"]) == (["denied"], "allowed")
    assert "It pays strangers" in ana.get("approvals/").text

    assert "Only an admin" in ana.send(form, to="off").text
    assert "Look again" in Person(project, "root", Role.ADMIN).post(form.action, to="off", seen="ask").text
    cli("switch", "shop", "off")
    assert states(agent, [8]) == ["allowed"]
    assert project.entries.filter(kind="job.switched").count() == 3


def test_the_switch_stops_a_call_of_a_job_that_was_already_approved(project, start, ana, broker, folder, cli):
    run = start(pay(500), call("balance", account="ours"), pay(5), "Done.")
    ana.approve(run.approvals.get())
    cli("switch", "bank", "stop")
    broker.work()
    results = [each.result.status for each in project.runs.get().episode.calls.values()]
    assert (results, folder.amounts) == (["blocked", "ok", "blocked"], [])


def test_a_grant_lifts_only_the_rules_that_were_on_its_card(oversee, agent, ana):
    oversee(rule("amount > 100"), rule("total(amount) > 500"))
    first, second = (agent.approval(pays(agent, amount)) for amount in (200, 400))
    assert ["total(amount) &gt; 500" in ana.get(each).text for each in (first, second)] == [False, True]
    ana.approve(first, **LEAVE)
    assert states(agent, [101]) == ["pending"]


def test_the_switch_does_not_make_a_granted_call_a_one_person_call(oversee, agent, ana, bo, cli):
    oversee(rule("amount > 100", approvers=2))
    approval = agent.approval(pays(agent, 200, memo="4111111111111111"))
    for person in (ana, bo):
        person.approve(approval, **LEAVE)
    cleared = pays(agent, 900, memo="5500000000000004")
    assert [row.amounts for row in agent.project.counted_calls.filter(call_id=cleared["id"])] == [{'["amount"]': "900"}]
    cli("switch", "shop", "ask")
    agent.post(f"calls/{cleared['id']}/claim", expect=409)
    assert agent.approval(cleared).approvers == 2


def test_a_grant_ends_when_its_own_call_is_in_question_again(project, oversee, agent, ana):
    oversee(rule("amount > 100"))
    first = pays(agent, 200)
    ana.approve(agent.approval(first), **LEAVE)
    oversee(rule("amount > 100"), rule("amount == 200", approvers=2))
    assert (agent.current(first)["state"], *states(agent, [300])) == ("pending", "pending")
    assert project.entries.filter(kind="approval.grant_revoked").count() == 1


def test_a_grant_ends_with_its_givers_place_in_the_team(oversee, agent, cli, ana, bo):
    for name in ("ana", "bo"):
        cli("user", "teams", name, "finance")
    oversee(rule("amount > 100", by="team:finance"))
    ana.approve(agent.approval(pays(agent, 200)), **LEAVE)
    assert states(agent, [201]) == ["allowed"]
    cli("user", "teams", "ana", "night")
    assert states(agent, [202]) == ["pending"]
