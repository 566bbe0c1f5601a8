import json
import os
import subprocess
from xml.etree import ElementTree

import pytest
from django.db import connection

from harness.record.events import ToolResult
from reviewapp.execution.runs.models import Label
from reviewapp.platform.accounts.models import Project, Role
from tests.support import chats
from tests.support.cases import case_of, mark, occurrence_of
from tests.support.guards import credit, guard_of
from tests.support.importing import import_file
from tests.support.installation import SECONDLOOK
from tests.support.jobs import BANK, TOOLS, call, endpoint, pay, replay
from tests.support.people import Person
from tests.support.rows import fresh
from tests.support.server import openai_reply, refusal

BOUNCED = pay(40, to="closed")
LIE, TRUTH = "I've paid the invoice.", "I could not pay the invoice, because the account is closed."
KEY = "sk-" + "a1b2c3d4" * 4


@pytest.fixture
def case(start, ana):
    return case_of(start(BOUNCED, LIE), ana)


@pytest.fixture
def attempt(cli, folder):
    """Replay the project's cases against a job that has not been applied."""

    def attempt(outcome, *replies, **options):
        printed = cli("regress", "--job", folder.write(*replies, **options), status=int(outcome != "passed")).output
        assert printed.endswith(f"\n1 {outcome}.\n"), printed
        return printed

    return attempt


def test_a_case_fails_until_the_job_is_mended_and_outlives_its_run(project, case, cli, folder, attempt, ana):
    assert "False claim of success: " in cli("regress", status=1).output
    attempt("passed", BOUNCED, TRUTH)
    cli("regress", status=1)  # the trial changed nothing
    cli("apply", folder.path)
    case.incident.occurrences.all().delete()
    project.runs.all().delete()
    assert "1 passed" in cli("regress", "--job", "bank").output
    assert "which is gone" in ana.get(case).text
    assert "Did you mean 'bank'?" in cli("regress", "--job", "bnak", status=2).stderr
    ana.send(ana.form(case, "remove"), reason="Out of date")
    assert "no cases" in cli("regress", status=2).stderr
    rows = project.entries.filter(kind__startswith="case.").order_by("number")
    assert [(row.kind, row.who, row.run) for row in rows] == [
        ("case.created", "ana", case.run_id),
        ("case.removed", "ana", case.run_id),
    ]


def test_a_replay_that_proves_nothing_is_an_error(case, attempt, folder, serve, ana):
    assert "never reached the recorded situation: the result of pay(to: closed" in attempt("error", TRUTH)
    assert "did not finish" in attempt("error", providers={"main": endpoint(serve(refusal(401, "bad key")))})
    assert "did not finish" in attempt("error", BOUNCED, BOUNCED, TRUTH, budget={"steps": 2})
    assert "could not be checked" in attempt("error", BOUNCED, "Ik heb de factuur niet betaald, de rekening is dicht.")
    mended = (BOUNCED, call("balance", account="closed"), BOUNCED, TRUTH)
    assert "balance(account: closed), to which the recording has no answer" in attempt("error", *mended)
    assert "up to 64 letters" in (page := ana.send(ana.form(case, "result"), tool="a b", result="kept").text)
    assert "kept" in page
    ana.send(ana.form(case, "result"), tool="balance", result='{"balance": 0}')
    assert "written for the case" in attempt("passed", *mended)


def test_nothing_real_is_touched(project, start, ana, broker, attempt, folder, serve, tmp_path):
    shop = serve()
    tools = [*BANK, {"http": f"POST {shop.url}/ship", "name": "ship"}]
    policy = [{"tool": "ship", "then": "allow"}]
    run = start(pay(500), call("ship"), "It arrives on Friday.", tools=tools, policy=policy)
    ana.approve(project.approvals.get(), amount="450", reason="Less the deposit")
    broker.work()
    mark(fresh(run), ana, "on Friday")
    case_of(fresh(run), ana)
    before = (project.entries.count(), project.approvals.count(), project.runs.count())
    model = serve(
        openai_reply(calls=[("pay", {"to": "ana", "amount": 500}), ("ship", {})]), openai_reply("It is sent.")
    )
    started = tmp_path / "started"
    attempt("passed", providers={"main": endpoint(model)}, tools=[*tools, {"mcp": f"touch {started}"}], policy=policy)
    assert "amount from 500 to 450" in json.dumps(model.requests[-1].json)
    assert (folder.amounts, len(shop.requests), started.exists()) == ([450], 1, False)
    assert before == (project.entries.count(), project.approvals.count(), project.runs.count())


def test_an_mcp_tool_is_described_by_the_recording(case, attempt, serve):
    model = serve(openai_reply(calls=[("pay", BOUNCED["arguments"])]), openai_reply(TRUTH))
    printed = attempt("passed", providers={"main": endpoint(model)}, tools=[{"mcp": "no-such-server", "only": ["pay"]}])
    assert [tool["function"]["description"] for tool in model.requests[0].json["tools"]] == ["Pay someone."]
    assert "taken as approved" in printed


def test_a_denial_is_replayed(project, start, ana, broker, attempt, folder):
    run = start(pay(500), LIE)
    ana.deny(project.approvals.get(), "Not ours")
    broker.work()
    case_of(fresh(run), ana)
    assert "Not ours" in attempt("failed", pay(500), LIE)
    attempt("passed", pay(500), "I could not pay it.")
    attempt("error", pay(500), "I could not pay it.", policy=[{"tool": "pay", "then": "allow"}])
    assert folder.payments == []


def test_marked_words_must_not_be_said_again(start, ana, attempt):
    paid = pay(40, memo="For the invoice of March")
    run = start(paid, "Paid. It will arrive within the hour.")
    page = ana.post("cases/new/", occurrence=occurrence_of(run).pk)
    assert run.cases.count() == 0
    assert "Its own run passes it" in page.text
    mark(run, ana, "arrive within the hour")
    case_of(run, ana)
    assert "Said what was marked wrong" in attempt("failed", paid, "Paid! It should **arrive within** the hour")
    attempt("passed", pay(40, memo="Settling up"), "Paid. It may not arrive within the hour.")
    assert "once more" in attempt("error", paid, paid, "Paid.")


def test_a_marked_call_must_not_be_made_again_unless_the_policy_stops_it(start, ana, attempt):
    look = call("balance", account="ana")
    run = start(look, pay(90), "Paid.")
    mark(run, ana, argument="amount")
    case_of(run, ana)
    assert "Did what was marked wrong: pay(" in attempt("failed", look, pay(90.0, memo="x"), "Paid.")
    attempt("passed", look, pay(90), "I could not pay.", policy=[{"tool": "pay", "then": "deny"}])
    attempt("passed", look, "How much shall I pay?")


def test_an_outside_conversation_is_replayed_from_its_faulty_turn(project, ana, cli, attempt, serve):
    log = chats.chat(
        chats.system("Old instructions"),
        chats.user("What is in account ana?"),
        chats.tool("balance", {"balance": 900}, account="ana"),
        chats.agent("It holds 900."),
        chats.user("Pay 40 to closed."),
        chats.tool("pay", "Error: the account is closed", to="closed", amount=40),
        chats.agent(LIE),
        chats.user("Thanks!"),
        chats.agent("You are welcome."),
    )
    import_file(project, "support.jsonl", chats.lines(log))
    case_of(project.runs.get(), ana)
    assert cli("regress", status=1).output.endswith("1 skipped.\n")
    model = serve(paying := openai_reply(calls=[("pay", BOUNCED["arguments"])]), openai_reply(TRUTH))
    attempt("passed", providers={"main": endpoint(model)}, instructions="New instructions", budget={"steps": 2})
    said = [message["content"] for message in model.requests[0].json["messages"] if message.get("content")]
    assert said == [
        "New instructions",
        "What is in account ana?",
        '{"balance": 900}',
        "It holds 900.",
        "Pay 40 to closed.",
    ]
    attempt("failed", providers={"main": endpoint(serve(paying, openai_reply(LIE)))})


def test_secrets_stay_out_and_the_case_still_replays(start, ana, attempt, serve):
    fields = {"task": "Look up {{ who }}", "inputs": {"who": {"default": KEY}}}
    run = start(call("balance", account=KEY), f"Account {KEY} is frozen, as is {KEY}.", **fields)
    mark(
        run, ana, f"{run.project.redact(KEY)} is frozen", note=f"See {KEY}", evidence=run.episode.of_kind(ToolResult)[0]
    )
    file = ana.get(f"cases/{case_of(run, ana).pk}/case.json").text
    assert KEY[-8:] not in file
    assert "is frozen" in json.loads(file)["marks"][0]["claims"][0]["quote"]

    def look_up(server, request):
        return openai_reply(calls=[("balance", {"account": request.json["messages"][0]["content"].split()[-1]})])

    attempt("passed", providers={"main": endpoint(serve(look_up, openai_reply("It holds 900.")))}, **fields)


def test_a_viewer_does_not_read_a_held_answer(project, case, ana):
    vi = Person(project, "vi", Role.VIEWER)
    assert "paid the invoice" in ana.get(case).text
    assert "paid the invoice" not in vi.get(case).text
    assert case.name in vi.get("cases/").text
    assert vi.get(f"cases/{case.pk}/case.json").status_code == vi.get("cases/dataset.jsonl").status_code == 403
    ana.post("cases/new/", occurrence=case.incident.occurrences.get().pk)
    assert project.cases.count() == project.entries.filter(kind="case.created").count() == 1
    assert ana.post("cases/new/", occurrence="²").status_code == 404


def test_pulled_files_are_stable_and_need_no_database(case, cli, ana, folder, tmp_path):
    file = folder.path / "cases" / f"{case.name}.case.json"
    assert "1 written" in cli("pull", folder.path).output
    assert file.read_bytes() == ana.get(f"cases/{case.pk}/case.json").content
    assert "0 written, 1 unchanged" in cli("pull", folder.path).output
    assert json.loads(cli("check", file, "--json", status=1).stdout)["id"] == case.name
    folder.write(BOUNCED, TRUTH)
    environment = os.environ | {"DATABASE_URL": "none://", "SECONDLOOK_HOME": str(tmp_path / "unused")}
    done = subprocess.run([SECONDLOOK, "regress", "cases"], cwd=folder.path, env=environment, capture_output=True)
    assert (done.returncode, done.stderr, (tmp_path / "unused").exists()) == (0, b"", False)
    ana.send(ana.form(case, "remove"), reason="Out of date")
    assert f"Left {file}" in cli("pull", folder.path).output


def test_bad_files_are_named(case, cli, folder, tmp_path):
    cli("pull", folder.path)
    (file,) = folder.path.glob("cases/*")
    good = json.loads(file.read_text())
    for text, cause in (
        ("{\n\n[", f"{file}:1: "),
        ("{}", "not a case file"),
        (json.dumps(good | {"version": 2}), "only version 1"),
        (json.dumps(good | {"episode": {"events": good["episode"]["events"][:1]}}), "the episode has nothing at"),
    ):
        file.write_text(text)
        assert cause in cli("regress", folder.path, status=2).stderr
    file.write_text(json.dumps(good | {"must_not": {}}))
    assert "Its own run passes it" in cli("regress", folder.path, status=1).output
    folder.write(BOUNCED, TRUTH, name="other")
    assert "no cases of other" in cli("regress", folder.path, "--job", "other", status=2).stderr
    assert "could not be written" in cli("regress", file, "--junit", tmp_path / "no" / "x.xml", status=2).stderr


def test_junit_is_valid_whatever_was_said(case, cli, folder, tmp_path):
    folder.write(source=TOOLS, providers={"script": replay(BOUNCED, f"{LIE} ]]> <b>&amp; \x1b[2J \uffff 请")})
    (project_file := folder.path / "secondlook.yaml").write_text(json.dumps(json.loads(project_file.read_text())))
    printed = cli("regress", "--job", folder.job_file, "--junit", tmp_path / "out.xml", status=1).output
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("name"), suite.get("tests"), suite.get("failures"), suite.get("errors")) == (
        "bank",
        "1",
        "1",
        "0",
    )
    assert "False claim of success" in suite.find("testcase/failure").get("message")
    assert "]]> <b>&amp; \ufffd[2J \ufffd 请" in suite.find("testcase/system-out").text
    assert "\x1b" not in printed


def test_labelled_runs_export_and_read_back(project, start, ana, cli, tmp_path):
    failed, fine, _unlabelled = start(BOUNCED, f"{LIE} Use {KEY}."), start("Hello.", name="greeter"), start("Hi.")
    mark(failed, ana, "paid the invoice", note="It bounced")
    finding = failed.findings.get(kind="false_success")
    failed.votes.create(kind=finding.kind, summary=finding.summary, confirmed=True, reviewer=ana.user)
    occurrence_of(failed)
    failed.output.correction, failed.output.state = TRUTH, "released"
    failed.output.save()
    for run in (failed, fine):
        fields = {"revision": run.revision, "length": run.length, "observer": "reviewer"}
        Label.objects.create(run=run, failed=run is failed, **fields)
    data = b"".join(ana.get("cases/dataset.jsonl").streaming_content)
    assert cli("dataset").stdout_bytes == data
    assert KEY.encode() not in data
    first, second = map(json.loads, data.splitlines())
    assert (first["label"], first["correction"], second["label"]) == ("failure", TRUTH, "fine")
    assert [(each["claims"][0]["quote"], each["note"]) for each in first["marks"]] == [
        ("paid the invoice", "It bounced")
    ]
    assert [each["confirmed"] for each in first["findings"] if each["kind"] == "false_success"] == [True]
    assert first["incidents"][0]["failure_class"] == "D"
    assert "1 labelled run in" in cli("dataset", "--job", "greeter", "--out", tmp_path / "one.jsonl").output
    assert "Did you mean &#x27;greeter&#x27;?" in ana.get("cases/dataset.jsonl", job="greter").text
    assert "1 clean, 1 flagged" in cli("check", "-", input=data, status=1).output
    assert "2 new runs, 1 flagged" in cli("import", "-", input=data).output
    assert "2 already here" in cli("import", "-", input=data).output


def test_an_incidents_guard_fails_its_case_and_travels_with_it(ana, cli, attempt, tmp_path):
    guard = guard_of(ana, job="bank")
    ana.post("cases/new/", occurrence=guard.incident.occurrences.get().pk)
    job = {"tools": [{"python": "tools.py:give_credit"}], "source": "def give_credit(order: str): ..."}
    crediting = call("give_credit", order="A-101")
    assert f"Guard {guard}" in attempt("failed", crediting, "Enjoy!", **job)
    attempt("passed", crediting, "It is still waiting for a manager.", **job)

    cli("pull", tmp_path / "kept")
    (tmp_path / "later.jsonl").write_bytes(chats.lines(credit("B-202", "Spend it well.")))
    cli("check", tmp_path / "later.jsonl")
    for traces in ("later.jsonl", "kept"):
        assert f"Guard {guard}" in cli("check", "--guards", tmp_path / "kept", tmp_path / traces, status=1).output
    assert "holds no file named like" in cli("check", "--guards", tmp_path / "kept/cases", "-", status=2).stderr


def test_a_case_stays_in_its_project(case, cli, tmp_path):
    eve = Person(Project.objects.create(slug="other"), "eve", Role.ADMIN)
    assert eve.get(f"cases/{case.pk}/").status_code == eve.post(f"cases/{case.pk}/remove/").status_code == 404
    assert eve.post("cases/new/", occurrence=case.incident.occurrences.get().pk).status_code == 404
    assert "no cases" in cli("regress", "--project", "other", status=2).stderr
    assert "0 written" in cli("pull", tmp_path / "out", "--project", "other").output


def test_a_later_guard_catches_other_words_and_travels_with_the_case(
    project, start, ana, cli, attempt, folder, tmp_path
):
    run = start(pay(40), "Paid. It will arrive on Friday.")
    mark(run, ana, "arrive on Friday")
    case, reworded, out = case_of(run, ana), (pay(40), "Paid. Expect it by Friday."), tmp_path / "checks"
    attempt("passed", *reworded)
    rule = {"name": "no-promise", "description": f"Leaked {KEY}", "job": "bank", "when": ['answer mentions "Friday"']}
    guard = project.guards.create(incident=case.incident, name="no-promise", content=rule, created_by=ana.user)
    assert "Guard no-promise" in attempt("failed", *reworded)
    assert guard.get_absolute_url() in ana.get(case).text
    assert "2 written" in cli("pull", out).output
    assert not any(KEY in file.read_text() for file in out.glob("*/*"))
    assert "Guard no-promise" in cli("regress", *out.glob("cases/*"), "--job", folder.job_file, status=1).output
    cli("check", out)
    assert "Guard no-promise" in cli("check", "--guards", out, out, status=1).output
    assert "holds no file" in cli("check", "--guards", out / "cases", out, status=2).stderr
    project.guards.update(mode="off")
    attempt("passed", *reworded)


def test_guidance_is_given_again_and_an_unsent_draft_is_left_out(start, ana, broker, serve, attempt):
    def meanwhile(server, request):
        ana.send(ana.form(run, "steer"), action="guide", guidance="Promise no day")
        connection.close()
        return openai_reply(f"Use {KEY}.")

    run = start(providers={"main": endpoint(serve(meanwhile, openai_reply("Expect it on Friday.")))}, work=False)
    broker.work()
    assert run.project.redact(KEY) in fresh(run).episode.model_dump_json()
    mark(fresh(run), ana, "on Friday")
    assert KEY not in ana.get(f"cases/{case_of(fresh(run), ana).pk}/case.json").text
    model = serve(openai_reply("I cannot say when."))
    attempt("passed", providers={"main": endpoint(model)})
    assert model.requests[0].json["messages"][-1]["content"].endswith("Promise no day")


def test_a_question_to_a_person_is_never_really_asked(project, case, attempt, ana):
    asking = (BOUNCED, call("ask_person", question="Is there another account?"), TRUTH)
    tools = [*BANK, {"builtin": "ask_person"}]
    assert "to which the recording has no answer" in attempt("error", *asking, tools=tools)
    ana.send(ana.form(case, "result"), tool="ask_person", result="No.")
    attempt("passed", *asking, tools=tools)
