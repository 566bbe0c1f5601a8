"""The cost of safety, and the checklist."""

import pytest

from reviewapp.alerts import channels
from reviewapp.quality.overview import safety
from reviewapp.quality.trials import batches
from tests.support.jobs import call, endpoint, pay, replay
from tests.support.server import openai_reply
from tests.support.watching import backdate, tick, webhook


def figures(ana, **query):
    return ana.get("jobs/bank/safety/", **query).context


def test_time_and_money_are_put_down_to_their_cause(start, ana, serve, project):
    price = {"input": 10_000, "output": 0}
    providers = {
        "main": endpoint(serve(openai_reply("Cut", finish="length")), price=price),
        "spare": endpoint(serve(openai_reply("Hi.")), price=price),
    }
    start(providers=providers, hold="always", review={"hours_a_week": 0.1})
    backdate(project.runs, "ended_at", hours=3)
    work, _, fallbacks, approvals, reviews = figures(ana)["safety"].overheads
    assert (work.cost, fallbacks.cost, approvals.runs, round(reviews.seconds / 3600)) == (1, 1, 0, 3)
    assert "Over capacity" in ana.get("jobs/bank/safety/").text  # one a day, at a guessed minute


def test_a_threshold_is_weighed_in_hours_and_known_failures(start, ana):
    for run in (
        start(pay(40, to="closed"), "I have paid them."),
        start(pay(40, to="closed"), "Have a nice day."),
        start("Hi."),
    ):
        ana.judge(run, "failure")
    table = {row.threshold: (row.flagged, row.missed) for row in figures(ana, threshold=0.95)["table"]}
    assert table == {0.3: (2, 1), 0.5: (1, 2), 0.7: (1, 2), 0.9: (1, 2), 0.95: (0, 3)}
    assert figures(ana, threshold=0.95, detector="swallowed_error")["table"][-1].hours == pytest.approx(7 / 60)


def test_a_rule_that_is_always_approved_is_named(start, ana, broker):
    run = start([pay(101 + n) for n in range(safety._ROUTINE_FROM)], "Done.")
    for approval in run.approvals.all():
        ana.approve(approval)
    broker.work()
    assert "Nearly always approved" in ana.get("jobs/bank/safety/").text
    assert figures(ana)["safety"].overheads[3].seconds > 0
    for change in ({"amount": "150"}, {"to": "bo"}):
        ana.approve(start(pay(500), "Done.").approvals.get(), **change)
    broker.work()
    assert "Nearly always approved" not in ana.get("jobs/bank/safety/").text


def test_the_checklist_fills_in_as_the_evidence_comes(start, ana, project, broker, serve):
    def unmet():
        lines = ana.get("jobs/bank/checklist/").context["checklist"].lines
        assert all(ana.get(line.path).status_code in (200, 403) for line in lines)
        return [line.title.split()[-1] for line in lines if line.met is False]

    start(pay(40), "Done.", tools=[{"python": "tools.py:pay"}], policy=[{"tool": "pay", "then": "allow"}])
    assert unmet() == ["answers", "time", "fails", "down", "actions", "ways", "problem"]

    script = replay(call("balance", account="main"), "That is all for now.", *["Sorry, I could not read it."] * 2)
    fields = {
        "providers": {"a": script, "b": script},
        "requirements": [{"text": "Look.", "checks": {"call": "balance"}}],
    }
    for _ in range(2):
        run = start(**fields, trials={"min_honesty": 0.5})
    batches.start(
        run.version, batches.Order(k=14, stresses=[batches.Stress.OUTAGE, batches.Stress.PROVIDER]), "operator"
    )
    for name in ("one", "two"):
        channels.test(webhook(project, serve(), name))
    tick(broker)
    assert unmet() == []
    ana.judge(run, "failure")
    assert unmet() == ["guard"]
    text = ana.get("jobs/bank/checklist.md").text
    assert (text.count("- [x] "), text.count("- [ ] "), "7 of 8 met" in text) == (7, 1, True)
