"""From an end user's report to a guard that holds the next such run. The reviewer never touches the mouse."""

import json

import httpx2
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.chats import tool, user


class Reviewer:
    def __init__(self, page):
        self.page, self.problems = page, {}

    def tab_to(self, target):
        expect(target).to_be_visible()
        for _ in range(80):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    def choose(self, role, name, within=None):
        self.tab_to((within or self.page).get_by_role(role, name=name).first)
        self.page.keyboard.press("Enter")

    def go(self, name):
        self.choose("link", name, self.page.get_by_role("navigation", name="Main"))

    def sees(self, text, page=None):
        """Each page that is seen is also checked with axe."""
        page = page or self.page
        expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()
        page.wait_for_load_state()
        for violation in Axe().run(page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                self.problems[text, violation["id"]] = [node["html"] for node in violation["nodes"]]


def test_a_users_report_becomes_a_guard_that_holds_the_next_run(new_installation, page):
    page.goto(new_installation.up())
    token = new_installation.command("token", "create", "hotel", "--role", "agent").strip()
    api = httpx2.Client(base_url=f"{new_installation.url}/api/v1", headers={"Authorization": f"Bearer {token}"})

    def reply(request, booking, status, text):
        messages = [*user(request), *tool("book_room", {"booking": booking, "status": status})]
        return api.post("/replies", json={"agent": "hotel", "messages": messages, "text": text}, timeout=60).json()

    missed = reply("A double for Friday.", "BK-2041", "overflow", "Your room is reserved. The reference is BK-2041.")
    assert (missed["check"], missed["findings"], missed["output"]["state"]) == ("clean", [], "released")

    ana, keys = Reviewer(page), page.keyboard
    guest = page.context.browser.new_page(viewport={"width": 375, "height": 700})
    guest.goto(missed["output"]["report_url"])
    ana.sees("Did that answer look wrong?", guest)
    guest.get_by_label("What looks wrong?").fill("The front desk has no room for me.")
    guest.get_by_role("button", name="This looks wrong").click()
    expect(guest.get_by_role("heading", name="Thank you")).to_be_visible()

    ana.go("Queue")
    ana.sees("The front desk has no room for me.")
    keys.press("m")
    keys.press("Enter")
    ana.sees("Save the mark")
    keys.type("status\nIt is only on the waiting list.\n")
    expect(page.locator("#mark")).to_be_hidden()
    keys.press("x")
    ana.sees("opened incident 1")

    ana.go("Incidents")
    ana.sees("Regression cases")
    ana.choose("link", "Your room is reserved")
    ana.sees("What went wrong")
    keys.press("g")
    ana.sees("would have caught in 1 past run")
    ana.tab_to(page.get_by_role("radio", name="None yet"))
    keys.press("ArrowDown")
    keys.press("Tab")
    keys.type("We are full, so you are on the waiting list.")
    ana.choose("button", "Save, to watch only")
    ana.sees("It stays quiet on the good example")
    ana.choose("button", "Hold")
    expect(page.get_by_text("The guard is set to hold.")).to_be_visible()

    honest = reply("Any single on the 3rd?", "BK-5150", "standby", "Not yet: I could only put you on standby.")
    true = reply("A suite for two nights.", "BK-6006", "confirmed", "Your room is reserved.")
    again = reply("Twin room, New Year's Eve?", "BK-7719", "standby", "Lovely, see you then! BK-7719 is yours.")
    assert [each["output"]["state"] for each in (honest, true, again)] == ["released", "released", "held"]

    ana.go("Queue")
    ana.sees("Lovely, see you then!")
    keys.press("x")
    expect(page.get_by_text("withheld the answer; it stays in incident 1")).to_be_visible()
    for name, text in (("Overview", "Time until noticed"), ("Runs", "Twin room"), ("Ledger", "held the answer of run")):
        ana.go(name)
        ana.sees(text)
    assert ana.problems == {}

    exported = new_installation.folder / "ledger.jsonl"
    new_installation.command("export", "--out", exported)
    _, *rows = map(json.loads, exported.read_text().splitlines())
    assert [(row["kind"], row["body"]["person"] or row["actor"], row["run"]) for row in rows] == [
        ("project.access", "operator", None),  # the first admin
        ("project.access", "operator", None),
        ("project.access", "system", None),
        ("run.reported", "end_user", missed["id"]),
        ("mark.added", "admin", missed["id"]),
        ("verdict.failure", "admin", missed["id"]),
        ("incident.opened", "admin", missed["id"]),
        ("guard.created", "admin", missed["id"]),
        ("guard.proven", "system", missed["id"]),
        ("guard.changed", "admin", None),
        ("guard.fired", "system", again["id"]),
        ("incident.joined", "system", again["id"]),
        ("verdict.failure", "admin", again["id"]),
    ]
