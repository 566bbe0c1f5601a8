"""The manual's requests and Python, as they are printed, against a real server."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from secondlook import Gate, Pending
from tests.support import manual
from tests.support.waiting import until

MESSAGES = [{"role": "user", "content": "Please refund order A-1001: $240."}]


@pytest.fixture
def meanwhile():
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit


def bash(desk, script, **variables):
    options = {"env": desk.environment(**variables), "capture_output": True, "text": True}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def python(desk, monkeypatch, block, **names):
    for name in ("SECONDLOOK_URL", "SECONDLOOK_TOKEN", "SECONDLOOK_AGENT"):
        monkeypatch.setenv(name, desk.environment()[name])
    names |= {"gate": Gate(), "Pending": Pending, "messages": MESSAGES}
    exec(block, names)
    return names


def test_a_call_is_asked_for_edited_and_reported_with_curl(meanwhile, desk):
    first, agent, reviewer, *_ = manual.blocks("api", "sh")
    asking = meanwhile(bash, desk, first + agent)
    desk.pending()
    bash(desk, first + reviewer, SECONDLOOK_TOKEN=desk.http.headers["Authorization"].split()[1])
    assert '"amount": 50' in asking.result()
    assert [(call.start.arguments["amount"], call.result.text) for call in desk.calls] == [(50, "Refunded.")]


def test_a_reply_is_held_and_then_reported_with_curl(desk):
    first, _, _, reply, _ = manual.blocks("api", "sh")
    assert '"held"' in bash(desk, first + reply.replace("wait=60", "wait=0"))
    run = desk.checked_run()
    (report,) = (block for block in manual.blocks("connecting", "sh") if "/reports" in block)
    assert json.loads(bash(desk, report.replace("/42/", f"/{run['id']}/")))["id"]
    assert desk.project.queue.get().kind == "reported"


def test_a_held_reply_is_marked_and_judged_with_curl(desk):
    first, _, _, reply, review = manual.blocks("api", "sh")
    bash(desk, first + reply.replace("wait=60", "wait=0"))
    said = bash(desk, first + review, SECONDLOOK_TOKEN=desk.http.headers["Authorization"].split()[1])
    assert "Judged the run a failure, and withheld the answer" in said
    assert desk.project.runs.get().marks.get().reviewer.username == "ana"


def test_a_denied_call_does_not_run(meanwhile, desk, monkeypatch, capsys):
    denial = meanwhile(desk.deny, "Too much.")
    python(desk, monkeypatch, manual.blocks("gate", "python")[0])
    denial.result()
    assert "Too much." in capsys.readouterr().out


def test_a_call_that_does_not_wait_is_resumed_later(desk, monkeypatch):
    names = python(desk, monkeypatch, manual.blocks("gate", "python")[1])
    assert isinstance(names["result"], Pending)
    desk.approve()
    assert names["issue_refund"].resume(names["stored"]) is None


@pytest.mark.parametrize(("page", "said"), [("gate", "Hello."), ("connecting", "Does this look wrong? http")])
def test_a_reply_is_checked_before_it_is_sent(page, said, meanwhile, desk, monkeypatch):
    sent = []
    block = manual.blocks(page, "python")[-1]
    sending = meanwhile(python, desk, monkeypatch, block, answer="Hello.", send=sent.append)
    until(lambda: desk.broker.work() or sending.done(), "the check")
    sending.result()
    assert said in sent[0]
