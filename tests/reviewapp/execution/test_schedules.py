from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from reviewapp.execution.jobs import spending, versions
from reviewapp.execution.schedules import firing
from tests.support.jobs import pay
from tests.support.watching import backdate, failing, tick, titles, webhook


@pytest.fixture
def scheduled(project, folder):
    """A job for every hour, of which the last `hours` slots are due."""

    def apply(*replies, hours=1, **options):
        job = folder.job(*replies or ["Hi."], schedule={"cron": "0 * * * *", "grace": 0.001, **options})
        versions.apply(project, job)
        backdate(project.jobs, "next_slot_at", "scheduled_since", hours=hours)
        return project.jobs.get()

    return apply


def outcomes(job):
    return list(job.slots.order_by("at").values_list("outcome", flat=True))


def test_many_sweepers_start_one_run(scheduled, project):
    job = scheduled()

    def fire(_):
        firing.fire_due()
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fire, range(8)))
    backdate(project.jobs, "next_slot_at", hours=1)
    firing.fire_due()
    assert (outcomes(job), project.runs.count()) == (["started"], 1)


@pytest.mark.parametrize(("policy", "started"), [("latest", [0, 0, 1]), ("all", [1, 1, 1]), ("none", [0, 0, 0])])
def test_catching_up_after_a_stop(scheduled, policy, started):
    job = scheduled(hours=3, catch_up=policy)
    firing.fire_due()
    assert outcomes(job) == [["missed", "started"][each] for each in started]


@pytest.mark.parametrize(("overlap", "second"), [("skip", "skipped"), ("allow", "started")])
def test_a_slot_that_meets_the_last_ones_run(scheduled, broker, project, overlap, second):
    job = scheduled(pay(500), "Paid.", overlap=overlap)
    tick(broker)
    backdate(job.slots, "at", hours=1)
    backdate(project.jobs, "next_slot_at", hours=1)
    tick(broker)
    assert (outcomes(job), failing(project)) == (["started", second], {})


def test_the_monthly_cap_stops_schedules_and_people(scheduled, project, broker, ana, cli):
    job = scheduled()
    spending.add(project, "another job", 12)
    assert "of a cap of $10.00" in cli("project", "cap", 10).output
    tick(broker)
    assert "the cap is $10.00" in ana.post("jobs/bank/start/").text
    assert (outcomes(job), set(failing(project)), project.runs.count()) == (["missed"], {"missed", "spend"}, 0)


def test_a_schedule_that_never_fires_is_found_from_the_clock(scheduled, project, broker, ana, serve):
    webhook(project, phone := serve())
    scheduled()
    project.jobs.update(next_slot_at=None)
    for _ in range(2):
        tick(broker)
    assert titles(phone) == ["A check of bank failed: scheduled runs"]
    assert all(
        "Nothing started it" in ana.get(page).text for page in ("queue/", "jobs/bank/watch/", "overview/reliability/")
    )


def test_an_agent_that_runs_elsewhere_says_when_it_is_expected(oversee, project, broker, agent):
    oversee(schedule={"cron": "0 * * * *", "grace": 0.001})
    backdate(project.jobs, "scheduled_since", hours=2)
    tick(broker)
    assert "Nothing came from the agent" in failing(project)["missed"]
    agent.client.post(
        "/api/v1/runs", {"agent": "shop", "messages": [{"role": "user", "content": "Hi"}]}, "application/json"
    )
    tick(broker)
    assert failing(project) == {}


@pytest.mark.parametrize(
    ("schedule", "problem"),
    [
        ({"cron": "0 7 * *"}, "five fields"),
        ({"cron": "0 7 30 2 *"}, "An example"),
        ({"cron": "0 7 * * *", "zone": "Mars"}, "no time zone"),
        ({"cron": "0 7 * * *", "inputs": {"x": 1}}, "no input 'x'"),
    ],
)
def test_a_bad_schedule_is_named(project, cli, folder, schedule, problem):
    assert problem in cli("apply", folder.write("Hi.", schedule=schedule), status=2).stderr


@pytest.mark.parametrize(
    ("replies", "hours", "said"),
    [(["Hi."], 3, "never happened"), ([pay(40)], 1, "failed. script: The script has no reply")],
)
def test_missed_slots_and_a_run_that_fails_are_not_silent(scheduled, project, broker, replies, hours, said):
    scheduled(*replies, hours=hours)
    tick(broker)
    assert said in failing(project)["missed"]


def test_a_run_that_waits_for_days_keeps_later_slots_away_and_that_is_said(scheduled, project, broker):
    job = scheduled(pay(500), "Paid.", catch_up="all")
    for hours in (0, 100, 100):
        backdate(job.slots, "at", hours=hours)
        backdate(project.jobs, "next_slot_at", hours=hours)
        tick(broker)
    assert (project.runs.count(), "was still going" in failing(project)["missed"]) == (1, True)


def test_without_catching_up_a_slot_within_its_grace_still_runs(scheduled):
    job = scheduled(hours=2, catch_up="none", grace="1h")
    firing.fire_due()
    assert outcomes(job) == ["missed", "started"]
