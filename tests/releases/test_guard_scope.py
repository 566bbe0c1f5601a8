"""The first release did not look at a guard's `job` when it proved it."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from tests.support.installation import Installation
from tests.support.waiting import until


def test_a_guard_with_a_mistyped_job_goes_dead_at_the_upgrade(tmp_path):
    with tarfile.open(Path(__file__).parent / "0.1.0/home.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with closing(sqlite3.connect(tmp_path / "home/secondlook.sqlite3")) as database, database:
        database.execute("UPDATE guards_guard SET content = json_set(content, '$.job', 'shpo'), due_at = '2999-01-01'")
    with Installation.embedded(tmp_path) as installation:
        browser = installation.browser(installation.up())
        until(lambda: "This guard has stopped working" in browser.get("/p/demo/guards/1/").text, "the new proof")
        assert "that is of “shop”, and its job is “shpo”" in browser.get("/p/demo/guards/1/").text
