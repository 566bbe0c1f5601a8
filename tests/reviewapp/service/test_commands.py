import json
import os
import subprocess

import pytest
from django.core.management import call_command
from django.test import Client

from reviewapp.platform.accounts.models import Project
from reviewapp.service.demo import seed
from tests.support.chats import lie, lines, truth
from tests.support.installation import SECONDLOOK
from tests.support.jobs import BANK, endpoint, pay
from tests.support.providers import Chat, Claude, Gemini, OpenAI
from tests.support.rows import fresh
from tests.support.server import openai_reply, refusal


def test_from_init_to_an_approved_run(project, cli, serve, tmp_path, ana, broker):
    credit = openai_reply(calls=[("give_credit", {"customer_id": "C-101", "amount": 30})])
    model = serve(Chat(), Chat(), credit, openai_reply("Ada has her credit."))
    folder = tmp_path / "my agent"
    assert "✓ main (small) answered" in cli("init", folder, "--model", f"openai:small@{model.url}").output
    assert "Nothing was written" in cli("init", folder, "--model", f"openai:small@{model.url}", status=2).stderr
    printed = cli("run", folder / "my-agent.job.yaml", status=3).stderr
    approval = project.approvals.get()
    assert approval.get_absolute_url() in printed
    ana.approve(approval)
    broker.work()
    assert fresh(approval.run).output.deliverable == "Ada has her credit."


def test_init_without_a_key_names_the_variable(cli, tmp_path):
    assert "OPENAI_API_KEY is not set" in cli("init", tmp_path / "agent").output


@pytest.mark.parametrize(
    ("provider", "names", "chosen"),
    [
        (
            OpenAI(),
            "gpt-5-mini gpt-7-luna gpt-7-astra gpt-8-audio-mini embedding-small gpt-8-mini!",
            "gpt-7-luna",
        ),
        (Claude(), "claude-haiku-4-5 claude-haiku-6 claude-opus-7 claude-haiku-7!", "claude-haiku-6"),
    ],
)
def test_init_chooses_the_newest_small_model_that_is_not_retiring(cli, serve, tmp_path, provider, names, chosen):
    end = {"shutdown_date": "2027-01-31", "deprecated_at": "2026-10-01T00:00:00Z"}
    provider.models = [
        {"id": name.rstrip("!"), "created": n, "created_at": f"2026-0{n}-01T00:00:00Z", **(end if "!" in name else {})}
        for n, name in enumerate(names.split(), 1)
    ]
    printed = cli("init", tmp_path, "--model", f"{provider.protocol}@{serve(provider).url}").output
    assert f"✓ main ({chosen}) answered" in printed


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([openai_reply("ready")], "without calling the tool"),
        ([Chat(), refusal(400, "Bad history")], "After a tool's result: HTTP 400: Bad history"),
        ([Gemini()], None),
    ],
)
def test_doctor_tries_a_whole_tool_call_and_runs_none(cli, serve, folder, answers, cause):
    folder.write(providers={"main": endpoint(serve(*answers))}, tools=BANK[1:], policy=[])
    assert (cause or "✓ main") in cli("doctor", folder.path, status=1 if cause else 0).output
    assert folder.payments == []


def test_doctor_reports_a_refused_key(cli, serve, tmp_path):
    cli("init", tmp_path, "--model", f"anthropic:small@{serve(refusal(401, 'invalid x-api-key')).url}")
    assert "✗ main (small): HTTP 401: invalid x-api-key" in cli("doctor", tmp_path, status=1).output


def test_run_prints_only_the_answer_on_standard_output(project, cli, folder):
    job = folder.write(pay(40), "Paid \x1b[2J.", task="Pay {{ who }}", inputs={"who": {}})
    assert "needs the input 'who'" in cli("run", job, status=2).stderr
    assert "Did you mean 'who'?" in cli("run", job, "--input", "woh=x", status=2).stderr
    assert cli("run", job, "--input", "who=a=b").stdout == "Paid \\x1b[2J.\n"
    assert project.runs.get().title == "Pay a=b"


def test_the_demo_really_runs_and_is_installed_once(broker):
    for _ in range(2):
        project = seed.install()
        broker.work()
    own = project.runs.exclude(name="payables")
    assert (own.exclude(name="order-status").count(), project.approvals.waiting().count()) == (10, 1)
    assert [item.job for item in project.queue.waiting().exclude(job__in=["order-status", "payables"])] == [
        *("refund-agent", "fix-bug", "stock-report", "delivery-agent", "helpdesk", "helpdesk")
    ]
    learnt = "pay_vendor ran while goods_received was false: 10 of 10 such runs were failures"
    assert project.queue.get(job="payables").reason == learnt
    assert (project.entries.filter(kind="job.rolled_back").count(), project.batches.get().progress) == (1, (60, 60))
    assert all(run.replayed for run in own.exclude(name="helpdesk"))


def test_the_demo_stays_out_of_a_project_with_real_work(start, project):
    start("Hi.")
    assert seed.install() != project


def test_one_setting_gives_the_demo_a_live_model(project, cli, serve, settings):
    settings.DEMO_MODEL = f"openai:small@{serve(openai_reply('Which day suits you?')).url}"
    assert cli("run", "demo:delivery-agent").stdout == "Which day suits you?\n"
    assert not project.runs.get().replayed


def test_check_needs_no_database_and_its_status_is_a_gate(tmp_path):
    def check(data):
        environment = {**os.environ, "SECONDLOOK_HOME": str(tmp_path / "home")}
        return subprocess.run([SECONDLOOK, "check", "--json", "-"], input=data, env=environment, capture_output=True)

    flagged = check(lines(lie(id="a"), truth(id="b")))
    assert [(row["id"], row["status"]) for row in map(json.loads, flagged.stdout.splitlines())] == [
        ("a", "flagged"),
        ("b", "clean"),
    ]
    assert (check(lines(truth())).returncode, flagged.returncode, check(b"{").returncode) == (0, 1, 2)
    assert not (tmp_path / "home").exists()


def test_import_reports_bad_runs_and_keeps_the_rest(project, cli, tmp_path):
    (tmp_path / "chats.jsonl").write_bytes(lines(lie()) + b'{"messages": 5}\n')
    assert "chats.jsonl, line 2:" in cli("import", tmp_path / "chats.jsonl", status=2).stderr
    assert project.runs.get().name == "chats"


def test_commands_ask_for_a_project_only_when_there_are_several(broker, cli):
    token = cli("token", "create", "ci", "--role", "agent").stdout
    assert Client().get("/api/v1/runs", headers={"Authorization": f"Bearer {token.strip()}"}).status_code == 200
    cli("project", "create", "second")
    assert "Add --project with one of: default, second" in cli("export", status=2).stderr
    cli("user", "create", "bo", "--project", "second", "--password-stdin", input="a long phrase\n")
    assert Project.objects.get(slug="second").members.get().user.check_password("a long phrase")


def test_the_migrations_match_the_models(broker):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
