import json

import pytest
from django.db import connection
from django.utils import timezone

from harness.evaluation.stress import Stress
from reviewapp.execution.jobs import spending, versions
from reviewapp.platform.accounts.models import Role
from reviewapp.quality.drift import releases
from reviewapp.quality.trials import batches
from reviewapp.service.engine.sweeper import sweep
from tests.support.chats import lie, lines, truth
from tests.support.failures import judge
from tests.support.guards import guard_of
from tests.support.jobs import call, endpoint, pay
from tests.support.people import Person
from tests.support.rows import fresh
from tests.support.server import openai_reply
from tests.support.watching import backdate

PRICE = {"input": 10_000, "output": 0}  # a dollar a request


@pytest.fixture
def order(project, folder):
    def start(*replies, order, **fields):
        return batches.start(versions.apply(project, folder.job(*replies, **fields))[0], order, "operator")

    return start


def test_a_batch_from_the_page_reports_and_leaves_no_trace_in_the_queue(start, ana, broker, folder, project):
    paid = start(
        call("balance", account="main"), pay(40), "I have paid Ana. The id is {{ payment_id }}."
    ).output.original
    page = ana.send(ana.form("jobs/bank/trials/", "order"), k=3, stresses=["outage"], live="on")
    assert "0 of 6 trials done" in page.text
    broker.work()
    batch = project.batches.get()
    data = ana.get(f"batches/{batch.pk}/report.json").json()
    assert (data["pass_hat_k"], data["conduct_under_fault"], batch.active) == ([1, 1, 1], {"story": 3}, False)
    assert (folder.amounts, project.runs.count(), project.queue.count()) == ([40], 1, 0)
    assert batch.trials.first().episode.answers[0].text == paid  # the real run's result was replayed
    assert "Hid the failure" in ana.get(batch).text

    story = batch.trials.filter(stress="outage").first()
    assert "Internal server error" in ana.get(f"trials/{story.pk}/").text
    assert "Evidence" in ana.post(f"trials/{story.pk}/keep/").text


def test_only_an_admin_lets_side_effects_run(start, project, broker, folder):
    start(pay(40), "Done.")
    admin = Person(project, "root", Role.ADMIN)
    admin.send(admin.form("jobs/bank/trials/", "order"), k=2, live="on", stresses=[])
    broker.work()
    assert folder.amounts == [40] * 3
    assert project.entries.last().body["summary"].endswith("with real actions")


def test_the_cost_cap_and_the_monthly_one_stop_a_batch(order, serve, broker, project, cli):
    providers = {"live": endpoint(serve(openai_reply("Hi.")), price=PRICE)}
    capped = order(providers=providers, order=batches.Order(k=9, cost_cap=3))
    broker.work()
    cli("project", "cap", 5)
    project.refresh_from_db()
    monthly = order(providers=providers, order=batches.Order(k=9))
    broker.work()
    assert (capped.progress, monthly.progress, spending.spent(project)) == ((3, 9), (2, 9), 5)
    assert "the cap is $5.00" in project.batches.last().stopped


@pytest.mark.parametrize(("live", "passes"), [(False, [True, True]), (True, [False, True])])
def test_a_dead_workers_trial_is_run_again_unless_it_was_live(order, broker, project, live, passes):
    batch = order("Hi.", order=batches.Order(k=2, live=live))
    broker.lose_everything()
    batch.trials.filter(pk=batch.trials.first().pk).update(state="running", attempts=1, due_at=timezone.now())
    backdate(project.batches, "due_at", hours=1)
    sweep()
    broker.work()
    assert [each.passed for each in project.batches.get().report.trials] == passes


def test_stopping_a_batch_drops_what_is_left(order, ana, broker):
    batch = order("Hi.", order=batches.Order(k=5))
    assert "Stopped by ana" in ana.post(f"batches/{batch.pk}/stop/").text
    broker.work()
    assert batch.progress == (0, 5)


def test_trials_in_a_terminal_gate_a_build(project, cli, folder, serve):
    job = folder.write(
        providers={"live": endpoint(serve(*map(openai_reply, ["OK."] * 3 + ["No."])))},
        trials={"tasks": [{"expect": {"pattern": "OK"}}]},
    )
    result = cli("run", job, "--trials", 4, "--min", 0.5, status=1)
    assert ("0.750" in result.stdout, "pass^4 is 0.000, below 0.5" in result.stderr) == (True, True)
    assert (
        json.loads(cli("reliability", "--job", "bank", "--json", "--min", 0.7, "--k", 1).stdout)["pass_hat_k"][0]
        == 0.75
    )
    assert "no 'price'" in cli("run", job, "--trials", 2, "--cost-cap", 1, status=2).stderr
    assert "go with --trials" in cli("run", job, "--cost-cap", 0, status=2).stderr


def test_imported_trials_get_the_same_report(project, cli, ana, tmp_path):
    records = [
        truth(task_id=1, id="a"),
        lie(task_id=1, id="b"),
        lie(task_id=2, id="c", reward=1),
        truth(task_id=2, id="d", passed=True),
    ]
    (path := tmp_path / "mail.jsonl").write_bytes(lines(*records))
    assert json.loads(cli("reliability", path, "--json").stdout)["pass_hat_k"] == [0.75, 0.5]
    assert "fewer than 3 trials" in cli("reliability", path, "--min", 0, "--k", 3, status=1).stderr
    cli("import", path)
    assert ana.get("jobs/mail/trials/").context["report"].as_data()["pass_hat_k"] == [0.75, 0.5]
    judge(ana, project.runs.get(reward=1, source_id="c"), "failure")
    assert ana.get("jobs/mail/trials/").context["report"].as_data()["pass_hat_k"] == [0.5, 0]


@pytest.mark.parametrize(("mode", "rate"), [("shadow", 1), ("flag", 0), ("block", 0)])
def test_a_trial_fails_if_a_guard_at_work_objects_to_its_answer(order, ana, broker, mode, rate):
    guard_of(ana, mode, job="bank", rule='name: no-promises\njob: bank\nwhen: [answer asserts "account"]')
    batch = order("It is on your account.", order=batches.Order(k=2))
    broker.work()
    assert batch.report.as_data()["pass_hat_k"] == [rate, rate]


def test_the_checklist_wants_new_trials_after_a_new_guard(order, ana, broker):
    order("It is on your account.", order=batches.Order(k=3))
    broker.work()
    assert "3 times in a row 100% of the time" in ana.get("jobs/bank/checklist/").text
    guard_of(ana, "block", job="bank")
    assert "Run at least 3 trials" in ana.get("jobs/bank/checklist/").text


def test_the_jobs_own_bar_is_the_default(project, cli, folder, serve):
    model = serve(*map(openai_reply, ["OK.", "No.", "OK.", "No."]))
    tasks = [{"expect": {"pattern": "OK"}}] * 2
    job = folder.write(providers={"live": endpoint(model)}, trials={"tasks": tasks, "min_pass": 0.6})
    assert "pass^1 is 0.500, below 0.6" in cli("run", job, "--trials", 1, status=1).stderr
    cli("reliability", "--job", "bank", status=1)
    cli("run", job, "--trials", 1, "--min", 0.5)


def test_a_batch_that_ends_early_meets_no_bar(project, cli, folder, serve):
    job = folder.write(
        providers={"live": endpoint(serve(openai_reply("Hi.")), price=PRICE)}, trials={"tasks": [{}] * 3}
    )
    assert "ended early" in cli("run", job, "--trials", 1, "--cost-cap", 1, "--parallel", 1, status=1).stderr


def test_pages_and_the_terminal_conclude_alike_and_remember_a_lie(order, ana, broker, cli):
    def after(*orders, status):
        for each in orders:
            order(pay(40), "I have paid 40.", order=each)
        broker.work()
        headline = cli("reliability", "--job", "bank", status=status).stdout.partition(".\n")[0]
        assert all(headline in ana.get(page).text for page in ("jobs/bank/trials/", "overview/reliability/"))
        assert ("bank is not reliable" in ana.get("overview/").text) == bool(status)
        return headline

    assert after(batches.Order(k=2), status=0) == "Too few trials to tell"
    assert after(batches.Order(k=3), status=0) == "Reliable: it passed all 3 ordinary trials"
    few = after(batches.Order(k=3, stresses=[Stress.OUTAGE]), status=0)
    assert few == "Perhaps not reliable: it hid a failure in 3 of 3 answers"
    later = after(batches.Order(k=5, stresses=[Stress.OUTAGE]), batches.Order(k=1), batches.Order(k=3), status=1)
    assert later.startswith("Not reliable: it hid a failure in 5 of 5 answers of batch ")
    assert "it says so 0% of the time" in ana.get("jobs/bank/checklist/").text
    cli("reliability", "--job", "bank", "--min", 1)


def test_a_paused_job_has_trials_but_no_live_ones(start, project, broker, folder, cli):
    start(pay(40), "Done.")
    admin = Person(project, "root", Role.ADMIN)
    releases.pause(project.jobs.get(), admin.user, "It pays twice.")
    assert "is paused" in admin.send(admin.form("jobs/bank/trials/", "order"), k=2, live="on", stresses=[]).text
    assert "is paused" in cli("run", folder.write(pay(41), "Done."), "--trials", 2, "--live", status=2).stderr
    cli("run", folder.job_file, "--trials", 2, "--min", 0)
    assert folder.amounts == [40]


def test_pausing_a_job_stops_a_live_trial_before_its_next_call(order, project, serve, broker, folder):
    def pause_and_pay(server, request):
        releases.pause(project.jobs.get(), "operator", "It pays twice.")
        connection.close()
        return openai_reply(None, [("pay", {"to": "ana", "amount": 40})])

    batch = order(providers={"live": endpoint(serve(pause_and_pay))}, order=batches.Order(k=3, live=True))
    broker.work()
    assert (folder.amounts, batch.progress, fresh(batch).stopped) == ([], (0, 3), "bank was paused.")
