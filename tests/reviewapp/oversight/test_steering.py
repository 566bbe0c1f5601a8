"""Pausing, guiding and answering an agent, and what the ledger keeps of it."""

import csv
import io

import openpyxl
import pytest
from django.db import connection
from django.utils import timezone
from django.utils.html import strip_tags

from harness.agent.loop import Halt
from harness.agent.models.prompt import Prompt
from harness.agent.running import advance
from reviewapp.alerts.models import Alert
from reviewapp.execution.runs.tags import progress
from reviewapp.platform.accounts.models import Role
from reviewapp.service.engine import leases
from reviewapp.service.engine.journal import StoredJournal
from reviewapp.service.engine.sweeper import sweep
from tests.support.jobs import BANK, RULES, call, endpoint, pay
from tests.support.outside import Caller
from tests.support.people import Form, Person
from tests.support.rows import fresh, kinds
from tests.support.server import openai_reply

ASKING = {"tools": [*BANK, {"builtin": "ask_person", "deadline": "1h"}], "policy": RULES}
QUESTION = call("ask_person", question="Which <b>account</b>?")


def steer(person, run, action, **fields):
    return person.send(person.form(run, "steer"), action=action, **fields)


@pytest.fixture
def interrupted(start, serve, broker, ana):
    """A run in which ana steps in while the model writes its first reply."""

    def interrupted(action, first, *replies, **fields):
        def meanwhile(server, request):
            steer(ana, run, action, **fields)
            connection.close()
            return first

        model = serve(meanwhile, *replies)
        run = start(providers={"main": endpoint(model)}, work=False)
        broker.work()
        return fresh(run), model

    return interrupted


def test_a_paused_run_asks_no_model_holds_no_worker_and_resumes(start, ana, broker, folder):
    run = start(pay(50), "Paid.", work=False)
    steer(ana, run, "pause")
    broker.work()
    assert (fresh(run).status, fresh(run).due_at, fresh(run).length) == ("paused", None, run.length)
    assert "already paused" in steer(ana, run, "pause").text
    steer(ana, run, "resume")
    broker.work()
    assert (fresh(run).status, folder.amounts) == ("finished", [50])
    assert kinds(run) == ["run.paused", "run.resumed", "call.ran"]


def test_an_approved_call_waits_for_the_pause_and_cancelling_still_works(start, ana, broker, folder):
    run = start(pay(500), "Paid.")
    steer(ana, run, "pause")
    ana.approve(run.approvals.get())
    broker.work()
    assert (fresh(run).status, folder.amounts) == ("paused", [])
    ana.post(f"runs/{run.pk}/cancel/")
    broker.work()
    assert (fresh(run).status, folder.amounts) == ("cancelled", [])
    ana.post(f"runs/{run.pk}/retry/")
    broker.work()
    assert fresh(run).status == "waiting"


def test_a_pause_at_the_last_moment_still_stops_the_call(start, ana, folder):
    class PausedAtTheLastMoment(StoredJournal):
        def append(self, *events):
            if events[0].kind == "start":
                steer(ana, run, "pause")
            super().append(*events)

    run = start(pay(50), "Paid.", work=False)
    assert advance(run.version.definition, PausedAtTheLastMoment(leases.claim(run.pk))) is Halt.NEEDS_PERSON
    assert folder.amounts == []


def test_an_answer_written_during_a_pause_goes_out_on_resuming(interrupted, project, ana, broker):
    run, model = interrupted("pause", openai_reply("Nothing is due."))
    assert (run.status, run.episode.answers, hasattr(run, "output")) == ("paused", [], False)
    assert "Nothing is due" not in Person(project, "vi", Role.VIEWER).get(run).text
    steer(ana, run, "resume")
    broker.work()
    assert (fresh(run).output.original, len(model.requests), fresh(run).episode.usage.steps) == (
        "Nothing is due.",
        1,
        1,
    )


def test_guidance_given_while_the_answer_is_written_gets_a_new_answer(interrupted):
    run, model = interrupted("guide", openai_reply("Hello."), openai_reply("Hola."), guidance="In Spanish")
    task, guidance = model.requests[1].json["messages"]
    assert (task["role"], guidance["role"], guidance["content"].endswith("In Spanish")) == ("user", "user", True)
    assert ([answer.text for answer in run.episode.answers], run.episode.usage.steps) == (["Hola."], 1)


def test_guidance_comes_after_the_results_and_is_evidence(interrupted):
    first = openai_reply(calls=[("balance", {"account": "main"}), ("balance", {"account": "spare"})])
    run, model = interrupted("guide", first, openai_reply("The invoice is INV-88213."), guidance="It is INV-88213")
    assert [said["role"] for said in model.requests[1].json["messages"]] == [
        "user",
        "assistant",
        "tool",
        "tool",
        "user",
    ]
    (link,) = [link for link in run.links if link.claim.quote(run.episode) == "INV-88213"]
    assert (link.status, run.episode.by_id[link.evidence.event].by) == ("supported", "ana")


def test_guidance_does_not_reopen_a_denied_call_or_excuse_a_false_claim(start, ana, broker):
    run = start(pay(500), pay(500), "I've paid the invoice.")
    assert "gets at its next step" in steer(ana, run, "guide", guidance="Check the supplier").text
    ana.deny(run.approvals.get(), "No")
    broker.work()
    assert kinds(run) == ["run.guided", "approval.denied", "call.blocked"]
    assert (run.approvals.count(), fresh(run).check_status) == (1, "flagged")


def test_guidance_that_comes_too_late_is_refused_and_not_lost(start, ana, broker):
    run = start("Done.", work=False)
    form = ana.form(run, "steer")
    assert "Write what the agent should" in ana.send(form, action="guide", guidance=" ").text
    broker.work()
    response = ana.send(form, action="guide", guidance="Use <i>euros</i>")
    assert (response.status_code, kinds(run)) == (409, [])
    assert "Too late" in response.text
    assert "Use &lt;i&gt;euros" in response.text


def test_guidance_that_a_stopped_run_never_got_says_so_and_a_retry_delivers_it(start, ana, broker):
    run = start("Done.", work=False)
    steer(ana, run, "guide", guidance="Use euros")
    ana.post(f"runs/{run.pk}/cancel/")
    broker.work()
    assert "never got" in ana.get(run).text
    ana.post(f"runs/{run.pk}/retry/")
    broker.work()
    assert "never got" not in ana.get(run).text
    assert sum("Use euros" in str(turn) for turn in Prompt.of(fresh(run).episode, "script").turns) == 1


def test_an_outside_agent_cannot_be_steered(agent, ana):
    run = agent.approval(agent.ask()).run
    assert 'id="steer"' not in ana.get(run).text
    assert "runs elsewhere" in ana.post(f"runs/{run.pk}/steer/", action="pause").text


def test_a_question_waits_for_one_answer_which_is_the_result(start, project, ana, bo, broker):
    run = start(QUESTION, "Noted.", work=False, **ASKING)
    project.channels.create(url="unused://", label="phone")
    broker.work("agents")
    question, alert = run.questions.get(), Alert.objects.get()
    project.channels.all().delete()
    assert (fresh(run).status, fresh(run).due_at) == ("waiting", None)
    assert (alert.title, "account" in alert.text) == ("bank has a question", False)
    assert "Which &lt;b&gt;account" in ana.get("approvals/").text
    form, late = ana.form(question, "answer"), bo.form(question, "answer")
    assert "Write an answer" in ana.send(form, reason="").text
    ana.send(form, reason="The spare one", avoidable="true")
    refused = bo.send(late, reason="The main one").text
    assert "ana has already answered" in refused
    assert "The main one" in refused
    broker.work()
    result = fresh(run).episode.calls[question.call_id].result
    assert (result.status, result.text, fresh(run).status) == ("ok", "The spare one", "finished")
    assert (kinds(run), run.interventions.get().avoidable) == (["run.answered"], True)


def test_an_unanswered_question_expires_once(start, ana, broker):
    run = start(QUESTION, "I could not find out.", **ASKING)
    form = ana.form(run.questions.get(), "answer")
    run.questions.update(deadline=timezone.now())
    assert "before the deadline" in ana.send(form, reason="Late").text
    sweep()
    sweep()
    broker.work()
    (asked,) = fresh(run).episode.calls.values()
    assert (asked.result.status, fresh(run).status, kinds(run)) == ("error", "finished", ["approval.expired"])


def test_cancelling_withdraws_a_question_and_a_retry_asks_again(start, ana, broker):
    run = start(QUESTION, "Noted.", **ASKING)
    for action in ("cancel", "retry"):
        ana.post(f"runs/{run.pk}/{action}/")
        broker.work()
    assert [question.status for question in run.questions.order_by("pk")] == ["withdrawn", "pending"]


def test_an_assessment_reaches_the_ledger_every_export_and_the_count(start, project, ana, cli, tmp_path):
    run = start([pay(500), pay(600), pay(700)], "Done.")
    first, second, third = run.approvals.order_by("pk")
    steer(ana, run, "pause", guidance="Wait for me", avoidable="true", missing="task_specification")
    ana.approve(first, amount="400", avoidable="false")
    ana.send(ana.form(second, "answer"), decision="deny", reason="Twice", missing="task_state")
    assert "goes with a denial or an edit" in ana.approve(third, missing="permissions").text
    ana.approve(third)
    counted = run.interventions.order_by("pk").values_list("entry__kind", "avoidable", "missing")
    assert list(counted) == [
        ("run.guided", True, "task_specification"),
        ("approval.edited", False, ""),
        ("approval.denied", None, "task_state"),
    ]
    assert "Wrong with its set-up" in ana.get(project.entries.get(kind="run.guided")).text
    expected = [("yes", "task_specification"), ("", ""), ("no", ""), ("", "task_state"), ("", "")]
    rows = csv.DictReader(io.StringIO(ana.download("csv", person="ana").decode("utf-8-sig")))
    assert [(row["avoidable"], row["missing_responsibility"]) for row in rows] == expected
    sheet = openpyxl.load_workbook(io.BytesIO(ana.download("xlsx", person="ana")))["Ledger"]
    assert [(row[-3] or "", row[-2] or "") for row in sheet.iter_rows(min_row=2, values_only=True)] == expected
    (row,) = Caller(project, Role.VIEWER).get("ledger", kind="run.guided")["items"]
    assert row["body"]["intervention"] == {"avoidable": True, "missing": "task_specification"}
    (tmp_path / "ledger.jsonl").write_bytes(ana.download("jsonl"))
    cli("verify", tmp_path / "ledger.jsonl")


def test_guidance_that_came_while_a_card_was_open_stops_one_approval_and_is_in_its_row(start, project, ana, bo):
    run = start(pay(500), "Paid.")
    approval = run.approvals.get()
    card, watched = ana.form(approval, "answer"), progress(fresh(run))
    steer(bo, run, "guide", guidance="Only 50 is owed.")
    assert "Only 50 is owed." in ana.client.get(ana.address(approval), {"seen": watched}, HTTP_HX_REQUEST="true").text

    refused = ana.send(card, decision="approve", amount="400")
    assert (refused.status_code, fresh(approval).status) == (409, "pending")
    assert "bo gave the agent guidance while you were reading" in refused.text
    ana.send(Form(refused.text, "answer"), decision="approve")
    assert (fresh(approval).status, fresh(approval).arguments["amount"]) == ("approved", 400)
    assert project.entries.get(kind="approval.edited").body["context"]["steps"][-1]["text"] == "Only 50 is owed."


def test_a_card_after_retries_says_how_the_call_had_been_changed(start, ana, broker):
    run = start(pay(500), "Paid.")
    assert "was changed before" not in ana.get(run.approvals.get()).text
    steer(ana, run, "pause")
    ana.approve(run.approvals.get(), amount="120")
    for action in ("cancel", "retry", "cancel", "retry"):
        ana.post(f"runs/{run.pk}/{action}/")
        broker.work()
    assert "stopped: amount from 500 to 120." in strip_tags(ana.get(run.approvals.waiting().get()).text)
