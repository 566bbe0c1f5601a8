"""What each release stored still opens, whole. Never change a release's folder: change the code."""

import json
import shutil
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from harness.jobfile import load_folder
from tests.support.crawling import crawl
from tests.support.installation import Installation
from tests.support.people import Form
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


def rows_of(backup):
    with zipfile.ZipFile(backup) as archive:
        tables = json.loads(archive.read("manifest.json"))["tables"]
        return {
            name: [dict(zip(table["columns"], json.loads(line), strict=True)) for line in archive.open(f"{name}.jsonl")]
            for name, table in tables.items()
        }


@every_release
def test_its_data_folder_is_backed_up_as_it_is_and_upgrades_whole(release, tmp_path):
    with tarfile.open(release / "home.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with Installation.embedded(tmp_path) as installation:
        installation.command("backup", "before.zip")
        before = rows_of(tmp_path / "before.zip")
        assert before == rows_of(release / "backup.zip")
        installation.command("migrate")
        installation.command("backup", "after.zip")
        after = rows_of(tmp_path / "after.zip")
        before.pop("review.weights", None)  # only a cache of the tallies, which stay
        for name, rows in before.items():
            changed = {
                column
                for old, new in zip(rows, after[name], strict=False)
                for column in old
                if old[column] != new.get(column, old[column])
            }
            assert (name, len(after[name]) >= len(rows), changed - {"due_at"}) == (name, True, set())

        pages = crawl(installation.browser(installation.up()))
        assert {"/p/demo/guards/1/", "/p/demo/cases/1/"} <= pages.keys()
        goes_on(installation, release)
        by_a_person = next(row for row in before["review.verdict"] if row["reviewer_id"])
        its_verdict_can_be_undone(installation, run=by_a_person["run_id"])


def test_an_answer_that_the_first_release_still_gave_out_after_a_failure_is_withdrawn(tmp_path):
    with tarfile.open(RELEASES[0] / "home.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    judged = "SELECT run_id FROM review_verdict JOIN runs_run ON runs_run.id = run_id WHERE source = 'harness'"
    with closing(sqlite3.connect(tmp_path / "home/secondlook.sqlite3")) as database:
        database.execute(f"UPDATE runs_output SET state = 'released', gated = 0 WHERE run_id IN ({judged})")
        database.execute("UPDATE review_verdict SET output_was = 'released'")
        database.commit()
        Installation.embedded(tmp_path).command("migrate")
        assert database.execute(f"SELECT state FROM runs_output WHERE run_id IN ({judged})").fetchall() == [
            ("withdrawn",)
        ]


def its_verdict_can_be_undone(installation, run):
    browser = installation.browser(installation.command("user", "link", "ana").split()[-1])
    form = Form(browser.get(f"/p/demo/runs/{run}/review/").text, "undo")
    assert (
        "Took back the verdict, and held the answer"
        in browser.post(form.action, data=form.fields | {"value": "undone"}).text
    )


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
