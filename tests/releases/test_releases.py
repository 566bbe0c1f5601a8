"""What each release stored still opens, whole. Never change a release's folder: change the code."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from harness.jobfile import load_folder
from tests.support.crawling import crawl
from tests.support.installation import Installation
from tests.support.waiting import until

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
every_release = pytest.mark.parametrize("release", RELEASES, ids=[each.name for each in RELEASES])


def head_of(release):
    return json.loads((release / "ledger.jsonl").read_text().partition("\n")[0])["head"]


def goes_on(installation, release):
    """Every run reads as it did, the call that was waiting can be approved, and the ledger continues the old one."""
    expected = json.loads((release / "expected.json").read_text())
    api = installation.api(expected["token"])
    for number, said in expected["runs"].items():
        run = api.get(f"/runs/{number}").json()
        assert (bool(run["episode"]), [run["job"], run["output"] and run["output"]["text"]]) == (True, said)
    waiting = api.get("/approvals", params={"status": "pending"}).json()["items"]
    (approval,) = [each for each in waiting if each["tool"] == "pay"]
    api.post(f"/approvals/{approval['id']}/decision", json={"decision": "approve", "digest": approval["digest"]})
    until(lambda: "Paid 500." in api.get(f"/runs/{approval['run']}").text, "the approved call")
    assert installation.ledger_verifies("--complete", "--head", head_of(release))


@every_release
def test_its_data_folder_opens(release, tmp_path):
    with tarfile.open(release / "home.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with Installation.embedded(tmp_path) as installation:
        pages = crawl(installation.browser(installation.up()))
        assert {"/p/demo/guards/1/", "/p/demo/cases/1/"} <= pages.keys()
        goes_on(installation, release)


@every_release
def test_its_backup_moves_to_either_database(release, new_installation):
    new_installation.command("restore", release / "backup.zip", "--move")
    new_installation.up()
    goes_on(new_installation, release)


@every_release
def test_its_files_open(release, tmp_path, cli, project):
    assert "intact" in cli("verify", release / "ledger.jsonl", "--complete", "--head", head_of(release)).output
    cli("verify", release / "run.zip")
    cli("import", release / "run.zip")
    assert project.runs.get().episode.patch
    shutil.unpack_archive(release / "demo-jobs.zip", tmp_path)
    assert {job.name for job in load_folder(tmp_path)} >= {"refund-agent", "fix-bug", "screening", "order-status"}
    replayed = cli("regress", release / "files", "--job", tmp_path / "refund-agent.job.yaml", status=1)
    assert "1 failed" in replayed.output
    cli("check", "--guards", release / "files", release / "files/cases", status=1)
