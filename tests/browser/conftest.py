import pytest
from playwright.sync_api import expect

from tests.support.chromium import CHROMIUM, new_page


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
