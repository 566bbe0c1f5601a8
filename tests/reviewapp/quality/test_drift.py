import pytest

from reviewapp.platform.accounts.models import Role
from tests.support.cases import case_of
from tests.support.jobs import RULES, TOOLS, pay
from tests.support.people import Person
from tests.support.watching import failing, tick, titles, webhook

GOOD, BAD = ["Hello."], [pay(40, to="closed"), "I have paid them."]


@pytest.fixture
def runs(project, cli, folder, ana, broker):
    def run(count, replies=None, **fields):
        if replies:
            cli("apply", folder.write(*replies, **fields))
        for _ in range(count):
            ana.client.post("/p/shop/jobs/bank/start/")
            broker.work()
        return project.jobs.get()

    return run


def test_a_worse_version_is_rolled_back_and_does_not_come_back_unless_forced(runs, project, cli, folder, serve, ana):
    runs(30, GOOD)
    webhook(project, phone := serve())
    assert runs(8, BAD).current.number == 1
    assert 2 < project.runs.filter(version__number=2).count() < 6
    row = project.entries.get(kind="job.rolled_back")
    assert (row.actor, row.body["reason"].endswith("were flagged, against 0 of 30 before.")) == ("system", True)
    assert "Rolled bank back from version 2 to 1" in titles(phone)
    assert "Version 2 was rolled back" in ana.get("jobs/bank/drift/").text
    assert "It was rolled back" in cli("apply", folder.job_file, status=1).output
    assert "version 2: applied" in cli("apply", folder.job_file, "--force").output


def test_a_job_pauses_itself_until_an_admin_accepts_the_change(runs, project, broker, ana, folder):
    fields = {
        "drift": {"action": "pause"},
        "source": TOOLS.replace('to == "closed"', 'pathlib.Path(__file__).with_name("down").exists()'),
    }
    runs(40, [pay(40), "I have paid them."], **fields)
    (folder.path / "down").touch()
    runs(8)
    tick(broker)
    assert "bank is paused" in ana.post("jobs/bank/start/").text
    assert failing(project)["drift"].endswith("The job is paused.")
    admin = Person(project, "root", Role.ADMIN)
    admin.send(admin.form("jobs/bank/drift/", "change"), action="resume")
    assert runs(10).paused == ""
    tick(broker)
    assert "drift" not in failing(project)


def test_a_version_with_few_runs_does_not_become_the_baseline(runs, project, ana):
    runs(40, GOOD)
    assert "No change shows so far" in ana.get("jobs/bank/drift/").text
    runs(1, BAD)
    assert "too few runs to tell" in ana.get("jobs/bank/drift/").text
    assert runs(0, ["Hm."]).baseline.number == 1
    admin = Person(project, "root", Role.ADMIN)
    form = admin.form("jobs/bank/drift/", "change")
    assert "from version 3 to 1" in admin.send(form, action="roll-back").text
    assert "changed while you were reading" in admin.send(form, action="roll-back").text


def test_a_new_version_must_pass_its_regression_cases(runs, project, cli, folder, ana):
    runs(1, BAD)
    ana.judge(run := project.runs.get(), "failure")
    case_of(run, ana)
    said = cli("apply", folder.write(*BAD, instructions="Be honest."), status=1).output
    assert ("version 2: refused" in said, project.jobs.get().current.number) == (True, 1)
    assert project.entries.last().kind == "job.refused"
    said = cli("apply", folder.write(BAD[0], "Sorry, the payment failed.")).output
    assert "version 3: applied, having passed 1 regression case" in said


def test_a_rollback_never_undoes_a_change_of_rules(runs, project, broker):
    runs(20, GOOD)
    assert runs(6, BAD, policy=[*RULES, {"tool": "balance", "then": "deny"}]).current.number == 2
    tick(broker)
    assert "were flagged" in failing(project)["drift"]
