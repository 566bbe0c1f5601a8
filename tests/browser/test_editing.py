"""Two people edit one guard, and the ledger exports what its page shows."""

import csv

import pytest
from playwright.sync_api import expect

from tests.support.guards import guard_of


@pytest.fixture
def guard(ana, bo):
    """It is made before the browser starts, since Django refuses queries beside Playwright's event loop."""
    return guard_of(ana)


@pytest.fixture
def open_as(guard, installation, page):
    """A browser of that person's own, on a real server."""
    installation.web()

    def open_as(person, place):
        context = page.context.browser.new_context()
        context.add_cookies(
            [{"name": k, "value": v.value, "url": installation.url} for k, v in person.client.cookies.items()]
        )
        tab = context.new_page()
        tab.goto(installation.url + person.address(place))
        return tab

    return open_as


def test_the_second_editor_of_a_guard_overwrites_nothing_and_loses_nothing(guard, ana, bo, open_as):
    first, second = (open_as(person, f"guards/{guard.pk}/edit/") for person in (ana, bo))
    anas, bos = (guard.rule.model_copy(update={"description": f"By {name}"}).as_yaml() for name in ("Ana", "Bo"))
    second.locator("#id_rule").fill(bos)
    first.locator("#id_rule").fill(anas)
    first.get_by_role("button", name="Save").click()
    expect(first.get_by_role("heading", name="Changes")).to_be_visible()

    second.reload()
    expect(second.locator("#id_rule")).to_have_value(bos)
    with second.expect_navigation():
        second.get_by_role("button", name="Test again").click()
    second.get_by_role("button", name="Save").click()
    expect(second.get_by_text("description: By Ana")).to_be_visible()
    expect(second.locator("#id_rule")).to_have_value(bos)
    second.get_by_role("button", name="Replace their rule with mine").click()
    expect(second.get_by_role("heading", name="Changes")).to_be_visible()
    expect(second.get_by_text("description: By Bo")).to_be_visible()


def test_the_ledger_exports_the_rows_that_it_shows(ana, open_as):
    page = open_as(ana, "ledger/")

    def exported():
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        with download.value.path().open(encoding="utf-8-sig") as file:
            return len(list(csv.DictReader(file)))

    page.get_by_text("Filter by date").click()
    page.get_by_label("To", exact=True).fill("2001-01-01")
    assert exported() == page.locator(".rows > li").count() > 0
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("from the first row to 2001-01-01")).to_be_visible()
    assert exported() == page.locator(".rows > li").count() == 0
