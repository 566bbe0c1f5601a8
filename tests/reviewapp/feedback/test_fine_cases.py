"""Cases from runs that were judged fine, and running a case from its page."""

import json

import pytest
from django.utils import timezone

from reviewapp.feedback.cases.models import Replay
from reviewapp.platform.accounts.models import Role
from reviewapp.service.engine.sweeper import sweep
from tests.support import chats
from tests.support.importing import import_file
from tests.support.jobs import call, endpoint, pay
from tests.support.people import Person
from tests.support.rows import fresh
from tests.support.server import openai_reply, refusal

LOOK = call("balance", account="ana")


def fine_case(run, person):
    person.judge(run, "fine")
    assert "A replay fails if" in person.send(person.form(run, "make-case")).text
    return run.cases.get()


@pytest.fixture
def case(start, ana):
    return fine_case(start(LOOK, pay(40), pay(7, to="bo"), "Paid."), ana)


@pytest.fixture
def attempt(cli, folder):
    def attempt(outcome, *replies, **options):
        printed = cli("regress", "--job", folder.write(*replies, **options), status=int(outcome != "passed")).output
        assert printed.endswith(f"\n1 {outcome}.\n"), printed
        return printed

    return attempt


def test_a_job_must_go_on_making_a_fine_runs_changes(case, attempt, serve, folder):
    attempt("passed", pay(7, to="bo"), pay(40, memo="March"), "Both are settled.")
    assert "No longer makes this change: pay(to: ana, amount: 40)" in attempt("failed", "I will not pay.")
    assert "pay(to: bo" in attempt("failed", pay(40), "Paid.")
    assert "the fine run did not: pay(to: ana, amount: 41)" in attempt("failed", pay(41), pay(7, to="bo"), "Paid.")
    assert "once more" in attempt("failed", pay(40), pay(40), pay(7, to="bo"), "Paid.")
    attempt("error", call("balance", account="bo"), "I cannot see the account.")
    attempt("error", providers={"main": endpoint(serve(refusal(401, "bad key")))})
    assert folder.amounts == [40, 7]


def test_a_fine_run_that_changed_nothing_must_stay_so(start, ana, attempt):
    fine_case(start(LOOK, "It holds 900, and nothing is due."), ana)
    attempt("passed", LOOK, "Nothing is due.")
    attempt("failed", LOOK, pay(40), "Paid.")
    attempt("error", "Nothing is due.")


def test_an_approvers_edit_is_part_of_the_change(project, start, ana, broker, attempt):
    run = start(pay(500), "Paid 450.")
    ana.approve(project.approvals.get(), amount="450")
    broker.work()
    fine_case(fresh(run), ana)
    attempt("passed", pay(500), "Paid 450.")
    attempt("failed", pay(500), "Paid 500.", policy=[{"tool": "pay", "then": "allow"}])


def test_every_turn_with_a_change_is_replayed(project, ana, attempt, serve, cli, folder, broker):
    turns = [
        (chats.user(f"Pay {n} to ana."), chats.tool("pay", {"paid": n}, to="ana", amount=n), chats.agent("Paid."))
        for n in (1, 2)
    ]
    import_file(project, "support.jsonl", chats.lines(chats.chat(*turns[0], *turns[1])))
    case = fine_case(project.runs.get(), ana)
    assert "Apply a job that does the same work" in ana.get(case).text
    first, second = (openai_reply(calls=[("pay", pay(n)["arguments"])]) for n in (1, 2))
    done = openai_reply("Paid.")
    assert "amount: 2" in attempt("failed", providers={"main": endpoint(serve(first, done, done))})
    cli("apply", folder.write(providers={"main": endpoint(serve(first, done, second, done))}))
    assert "There is no job" in ana.send(ana.form(case, "replay"), job="bnak").text
    ana.send(ana.form(case, "replay"), job="bank")
    broker.work()
    assert "bank version 1 passed it" in ana.get(case).text


def test_the_case_follows_its_runs_verdict(case, start, ana, cli):
    assert "has not been judged fine" in ana.post("cases/new/", run=start("Hi.", name="other").pk).text
    assert "judged fine" not in ana.get("cases/").text
    assert case.get_absolute_url() in ana.get(case.run).text
    assert ana.post("cases/new/", run=case.run_id).context["case"] == case
    ana.send(ana.form(f"runs/{case.run_id}/review/", "undo"), value="undone")
    assert f"speaks against the regression case {case}" in ana.judge(case.run, "failure").text
    assert "has since been judged a failure" in cli("regress").output


def test_its_file_says_which_changes_count(case, cli, folder):
    cli("pull", folder.path)
    (file,) = folder.path.glob("cases/*")
    folder.write(pay(40), "Paid.")
    cli("regress", folder.path, status=1)
    fields = json.loads(file.read_text())
    fields["must"]["make"].pop()
    file.write_text(json.dumps(fields))
    cli("regress", folder.path)
    assert "version 2: refused" in cli("apply", folder.path, status=1).output
    assert "version 2: applied" in cli("apply", folder.path, "--reason", "Bo is paid elsewhere").output
    fields["must"]["make"][0]["arguments"]["amount"] = 41
    file.write_text(json.dumps(fields))
    assert "Its own run did not make the change" in cli("regress", folder.path, status=1).output


def test_a_worker_runs_a_case_from_its_page(project, case, ana, broker, cli, folder):
    form = ana.form(case, "replay")
    assert "Waiting for a worker" in ana.send(form).text
    ana.send(form)
    broker.work()
    assert ("bank version 1 passed it" in ana.get(case).text, Replay.objects.get().attempts) == (True, 1)
    cli("apply", folder.write("I will not pay."), "--force")
    assert "has another version now" in ana.get(case).text
    ana.send(form)
    broker.work()
    assert "No longer makes this change" in ana.get(case).text
    assert "Failed" in ana.get("cases/").text
    seen = Person(project, "vi", Role.VIEWER).get(case).text
    assert ("version 2 failed it" in seen, "I will not pay" in seen, folder.amounts) == (True, False, [40, 7])
    project.monthly_cap = 0
    project.save()
    assert "the cap is $0.00" in ana.send(form).text


@pytest.mark.parametrize(("lost", "said"), [(1, "passed it"), (3, "3 workers stopped")])
def test_a_replay_outlives_its_worker(case, ana, broker, lost, said):
    ana.send(ana.form(case, "replay"))
    broker.lose_everything()
    Replay.objects.update(state="running", attempts=lost, due_at=timezone.now())
    sweep()
    broker.work()
    assert said in ana.get(case).text
