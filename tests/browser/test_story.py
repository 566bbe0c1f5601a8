"""The product as a new user meets it: real processes, a real Celery worker, and Chromium."""

import csv
import json
import re
import time

from playwright.sync_api import expect

from tests.support.jobs import call
from tests.support.waiting import until


def go(page, name):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()
    page.wait_for_load_state()


def download(page, button, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def test_approve_review_and_export(new_installation, page, tmp_path):
    page.goto(new_installation.up("--demo"))

    go(page, "Approvals")
    page.get_by_role("link", name="issue_refund").click()
    expect(page.get_by_text("large refunds need a person")).to_be_visible()
    expect(page.get_by_text("Scripted, not a live AI")).to_be_visible()
    page.get_by_label("amount", exact=True).fill("189")
    page.get_by_label("amount", exact=True).press("Enter")  # decides nothing
    page.get_by_role("button", name="Approve issue_refund with amount 189").click()
    expect(page.get_by_text("I've refunded $189.00")).to_be_visible()

    go(page, "Queue")
    told = page.get_by_role("region", name="What the user would be told")
    expect(told.locator("mark.contradicted", has_text="refunded")).to_be_visible()
    expect(page.get_by_role("region", name="Evidence").get_by_text("did not answer in 30 s").first).to_be_visible()
    source = page.locator(".claims .exhibit:visible")
    expect(source).to_have_count(0)
    page.locator("mark[data-link]", has_text="$64.90").click()
    expect(source).to_contain_text("total: 64.9")
    page.keyboard.press("j")
    expect(source).to_contain_text("A-41544 comes from the user")
    page.keyboard.press("x")
    expect(page.get_by_text("Judged the run a failure, and withheld the answer")).to_be_visible()
    expect(page.get_by_role("heading", name="Problems in its code changes")).to_be_visible()

    go(page, "Ledger")
    page.locator("summary", has_text="Filter").click()
    page.get_by_label("Person").select_option(label="admin")
    page.wait_for_url("**person=admin**")
    with download(page, "CSV", tmp_path).open(encoding="utf-8-sig", newline="") as file:
        edit, *later = csv.DictReader(file)
    assert (edit["kind"], json.loads(edit["after"])["amount"]) == ("approval.edited", 189)
    assert [row["kind"] for row in later][:2] == ["verdict.failure", "incident.opened"]
    assert edit["time"].endswith(("+01:00", "+02:00"))
    page.get_by_text("For an auditor").click()
    head = page.locator("#head").inner_text()
    assert "intact" in new_installation.command("verify", download(page, "JSONL", tmp_path), "--head", head)

    assert new_installation.status_of("/healthz") == 200
    page.goto("about:blank")
    (up,) = new_installation.processes
    up.terminate()
    assert up.wait() == 0
    assert new_installation.status_of("/livez") is None
    assert "Traceback" not in new_installation.log.read_text()


def test_keys_live_runs_and_a_phone(new_installation, page):
    page.goto(new_installation.up("--demo"))

    go(page, "Queue")
    first = page.url
    page.evaluate("window.sameDocument = true")
    page.keyboard.press("e")
    page.keyboard.press("Control+a")
    page.keyboard.type("Sorry, a fix is on its way.")  # holds the keys a, s and x
    expect(page.get_by_role("button", name="Fine")).to_be_disabled()
    page.clock.install()
    page.clock.pause_at(time.time() + 60)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Corrected the answer, and released it")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    assert page.url != first
    release = page.get_by_role("button", name="Fine, release")
    expect(release).to_be_disabled()  # to a double press
    page.clock.resume()
    expect(release).to_be_enabled()
    page.keyboard.press("u")
    page.wait_for_url(first)
    expect(page.get_by_text("Took back the verdict")).to_be_visible()
    page.keyboard.press("e")
    expect(page.get_by_text("Sorry, a fix is on its way.")).to_be_visible()
    page.keyboard.press("Escape")
    left = int(page.get_by_role("link", name=re.compile(r"\d+ left")).inner_text().split()[0])
    page.keyboard.press("s")
    expect(page.get_by_role("link", name=f"{left - 1} left")).to_be_visible()
    assert page.evaluate("window.sameDocument")
    page.go_back()
    page.wait_for_function("() => !window.sameDocument")  # Back asks the server, and shows nothing stale
    assert page.url == first

    page.set_viewport_size({"width": 360, "height": 740})
    go(page, "Jobs")
    page.get_by_role("link", name="Start refund-agent").click()
    page.get_by_role("button", name="Start").click()
    page.get_by_role("button", name="Cancel run").wait_for()
    page.get_by_role("link", name="Open the request").click()
    page.wait_for_load_state()
    card = page.url
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_label("Reason")).to_be_focused()
    page.get_by_label("Reason").fill("Only the grinder is owed")
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_text("I couldn't make the refund")).to_be_visible()

    go(page, "Runs")
    page.get_by_label("Search").fill("rescheduled")
    expect(page.locator(".rows li")).to_have_count(1)
    page.reload()
    expect(page.locator(".rows li")).to_have_count(1)

    places = ["approvals/", "approvals/1/", "queue/", "queue/all/", "runs/", "runs/4/", "jobs/", "jobs/refund-agent/"]
    places += ["ledger/", "ledger/?q=A-10432", "import/", "settings/", "settings/channels/", "overview/reliability/"]
    places += ["jobs/payables/learning/"]
    places += [f"jobs/order-status/{tab}/" for tab in ("harness", "trials", "drift", "watch", "safety", "checklist")]
    for url in [card, *(f"{new_installation.url}/p/demo/{place}" for place in places)]:
        assert page.goto(url).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, url

    page.goto("about:blank")
    new_installation.processes[0].kill()
    until(lambda: new_installation.status_of("/livez") is None, "the children of a killed `up` to stop")


def test_answering_pausing_and_guiding(new_installation, page, folder):
    job = folder.write(call("ask_person", question="Which one?"), "The blue one.", tools=[{"builtin": "ask_person"}])
    page.goto(new_installation.up())
    new_installation.command("run", job, status=3)
    page.goto(f"{new_installation.url}/p/default/runs/1/")
    page.get_by_role("button", name="Pause").click()
    page.get_by_text("Give the agent guidance").click()
    page.get_by_label("Guidance").fill("Be brief.")
    page.get_by_role("button", name="Send guidance").click()
    page.get_by_role("button", name="Resume").click()
    go(page, "Approvals")
    page.get_by_role("link", name="Which one?").click()
    page.locator("#answer textarea").fill("Blue.")
    page.get_by_role("button", name="Send the answer").click()
    expect(page.get_by_text("The blue one.")).to_be_visible()
    expect(page.get_by_text("Guidance from admin")).to_be_visible()
