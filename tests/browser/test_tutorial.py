"""docs/tutorial.md, step by step. If TUTORIAL_PICTURES names a folder, the page's pictures are saved there."""

import json
import os
import re
import shlex
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.test_feedback_loop import Reviewer
from tests.support import manual
from tests.support.installation import ROOT

TUTORIAL = " ".join(manual.PAGES["tutorial"].read_text().split())
REASON = "issue_refund ran while parcel_received was false: 4 of 4 such runs were failures"


def told(words):
    """The screens must say what the tutorial says that they do."""
    assert words in TUTORIAL
    return words


def picture(page, name):
    told(f"({name}.png)")
    if folder := os.environ.get("TUTORIAL_PICTURES"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def test_it_leads_to_an_approved_call_a_verdict_and_a_learnt_flag(new_installation, page):
    script = "".join(manual.blocks("tutorial", "sh"))
    apply, monday, tuesday = map(shlex.split, re.findall(r"^secondlook (.*)", script, re.MULTILINE))
    (new_installation.folder / "examples").symlink_to(ROOT / "examples")
    ana = Reviewer(page)

    def press(role, name):
        page.get_by_role(role, name=told(name)).first.click()

    page.set_viewport_size({"width": 1200, "height": 800})
    page.clock.install()
    page.goto(new_installation.up("--demo"))

    press("link", "Approvals")
    press("link", "issue_refund")
    page.get_by_label("amount", exact=True).fill("189")
    picture(page, "approve")
    press("button", "Approve issue_refund with amount 189")
    expect(page.get_by_text(told("I've refunded $189.00"))).to_be_visible()

    press("link", "Queue")
    expect(page.get_by_role("heading", level=1)).to_contain_text("issue_refund failed")
    page.wait_for_load_state()
    picture(page, "review")
    page.keyboard.press("x")
    expect(page.get_by_text("Judged the run a failure, and withheld")).to_be_visible()

    new_installation.command(*apply)
    assert told("8 new runs, 0 flagged") in new_installation.command(*monday)
    press("link", "Jobs")
    press("link", "returns")
    press("link", "Learning")
    ana.sees("has not learnt to spot this agent’s failures yet")
    press("button", "Teach it")
    for left in range(8, 0, -1):
        expect(page.get_by_text(f"{left} left")).to_be_visible()
        page.wait_for_load_state()
        page.clock.fast_forward(600)  # the rest after a verdict
        expect(page.locator("[value=failure]")).to_be_enabled()
        if is_wrong := re.search(r"parcel_received\W+(true|false)", page.locator("#main").inner_text())[1] == "false":
            picture(page, "teach")
        page.keyboard.press("x" if is_wrong else "a")
    press("link", "See what it has learnt")
    # The worker may be in an earlier fit, and rests after it.
    learnt = told("After 8 verdicts, 100% of failures are flagged")
    expect(page.get_by_text(f"{learnt} and 0%")).to_be_visible(timeout=180_000)
    ana.sees(REASON)
    picture(page, "learnt")

    assert told("2 new runs, 1 flagged") in new_installation.command(*tuesday)
    press("link", "Queue")
    expect(page.locator("#verdict")).to_be_attached()
    page.wait_for_load_state()
    page.keyboard.press("l")
    press("link", "issue_refund ran while parcel_received was false")
    expect(page.get_by_role("heading", name=REASON, level=1)).to_be_visible()
    ana.sees("Most alike failure")
    expect(page.get_by_text("Most alike fine run")).to_be_visible()
    picture(page, "flagged")

    # Beyond the tutorial: the failure joins the other four, and the same answer is held if the agent asks first.
    page.keyboard.press("x")
    expect(page.get_by_text("added it to incident")).to_be_visible()
    press("link", "Incidents")
    ana.sees("5 runs")
    assert ana.problems == {}

    api = new_installation.api(new_installation.command("token", "create", "returns", "--role", "agent"))
    states = []
    for line in (ROOT / tuesday[-1]).read_text().splitlines():
        *messages, answer = json.loads(line)["messages"]
        reply = api.post("/replies", json={"agent": "returns", "messages": messages, "text": answer["content"]})
        states.append(reply.json()["output"]["state"])
    assert states == ["released", "held"]
