"""The manual's commands are run, page by page and in order, on the manual's own files."""

import json
import re
import shlex
import shutil
import subprocess
import zipfile
from hashlib import sha256

import pytest

from tests.support import manual
from tests.support.chats import lie, lines, truth
from tests.support.guards import guard_of
from tests.support.installation import ROOT
from tests.support.jobs import call, replay
from tests.support.server import openai_reply

ONLY_READ = ("up", "web", "worker", "beat", "restore", "slack")
"""They never end, or need a database or a Slack of their own. Other tests run them."""
STATUS = dict.fromkeys(("check traces", "check --guards", "regress", "--deploy", "In a hurry"), 1) | {"run ./": 3}
"""Here a trace is flagged, a case fails, there is no https, a patch is unsafe, and a call needs a person."""


def commands_of(page):
    script = "".join(manual.blocks(page, "sh"))
    found = re.findall(r"(?:^ *|\| |web |=restored )secondlook (.*)|\$\(secondlook (.*)\)", script, re.MULTILINE)
    return [shlex.split(plain or substituted, comments=True) for plain, substituted in found]


@pytest.fixture
def place(tmp_path, monkeypatch):
    """A script stands in for each model."""
    files, script = manual.files(), replay(call("issue_refund", order_id="A-20877", amount=18), "It is refunded.")
    providers = f"providers: {json.dumps({'gpt': script, 'claude': script})}\nchains"
    files["secondlook.yaml"] = re.sub(r"(?s)providers:.*\nchains", providers, files["secondlook.yaml"])
    files["results.json"] = json.dumps([truth(task_id=1, trial=trial, reward=1) for trial in range(2)])
    files |= {"traces.jsonl": lines(lie()).decode(), "chats.jsonl": lines(truth()).decode()}
    files |= {"new.jsonl": lines(truth()).decode(), "judged.jsonl": lines(lie(label="failure")).decode()}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    shutil.copytree(ROOT / "examples", tmp_path / ".examples")
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP_TOKEN", "never sent")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    return tmp_path


def prepare(page, place, cli, bo):
    """Does what the page's prose asks for, and returns what its placeholders stand for."""
    if page == "testing":
        guard_of(bo)
        bo.post("cases/new/", occurrence=bo.project.runs.get().occurrences.get().pk)
    elif page == "auditing":
        guard_of(bo, job="refund-agent")
        cli("export", "--out", "ledger.jsonl")
        (place / "message.eml").write_text(cli("checkpoint").output)
        head = json.loads((place / "ledger.jsonl").read_text().partition("\n")[0])["head"]
        return {"HASH": head, "KEY": cli("public-key").output.strip()}
    elif page == "requirements":
        cli("apply", "invoice.job.yaml")
        cli("run", "refunds.job.yaml", "--input", "request=Refund A-20877: $18.", "--package", ".")
        package = next(place.glob("*.zip")).rename(place / "run.zip")
        return {"HASH": sha256(zipfile.ZipFile(package).read("manifest.json")).hexdigest()}
    return {}


@pytest.mark.parametrize("page", [page for page in manual.PAGES if commands_of(page)])
def test_the_commands_of(page, place, cli, bo, serve):
    meant = {"DIR": ".", "NAME": "invoice", r"~/\.claude/projects": "chats.jsonl", "^examples": ".examples"}
    meant |= {
        "^my-agent": ".elsewhere/my-agent",  # it needs a key, so the commands for the whole folder must not find it
        "^https://.*": serve().url,
        "^openai:.*": f"openai:test@{serve(openai_reply(json.dumps({'findings': []}))).url}",
        "^(slack|slack-app|mailtos)://.*": lambda _: serve().url.replace("http", "json"),
    }
    meant |= prepare(page, place, cli, bo)
    for words in commands_of(page):
        for placeholder, value in meant.items():
            words = [re.sub(placeholder, value, word) for word in words]
        if words[0] in ONLY_READ:
            cli(*words, "--help")  # an unknown option exits 2
        else:
            status = next((status for part, status in STATUS.items() if part in " ".join(words)), 0)
            cli(*words, status=status, input=lines(truth()))
