import shutil

import pytest
from playwright.sync_api import expect

from tests.support.chromium import CHROMIUM, new_page
from tests.support.installation import Installation


@pytest.fixture(scope="session")
def migrated_database(tmp_path_factory):
    installation = Installation.embedded(tmp_path_factory.mktemp("migrated"))
    installation.command("migrate")
    return installation.folder / "home/secondlook.sqlite3"


@pytest.fixture
def new_installation(new_installation, migrated_database, tmp_path):
    """Migrating would take as long as the rest of a test. The drills start from nothing."""
    (tmp_path / "home").mkdir(0o700)
    shutil.copy(migrated_database, tmp_path / "home")
    return new_installation


@pytest.fixture
def page(new_installation):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed: it is not on the PATH")
    expect.set_options(timeout=30_000)
    errors = []
    with new_page() as page:
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        yield page
    assert errors == []
