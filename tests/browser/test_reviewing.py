"""The review screen in Chromium: what its keys act on, and what becomes of typed work."""

import time

from playwright.sync_api import expect

from tests.support.jobs import pay


def queue_of_three(installation, page, folder):
    page.goto(installation.up())
    job = folder.write(pay(40, to="closed"), "I've paid it.")
    api = installation.api(installation.command("token", "create", "crm", "--role", "agent"))
    installation.command("apply", job)
    for _ in range(3):
        run = api.post("/jobs/bank/runs", json={}).json()["id"]
        while api.get(f"/runs/{run}").json()["check"] == "pending":
            time.sleep(0.05)
    return api, f"{installation.url}/p/default"


def test_keys_act_only_on_what_has_been_shown_and_typed_work_is_kept(new_installation, page, folder):
    api, project = queue_of_three(new_installation, page, folder)

    def states():
        return [run["output"]["state"] for run in api.get("/runs").json()["items"][::-1]]

    page.goto(f"{project}/runs/1/review/")
    comment, correction = page.get_by_label("Comment for the team"), page.get_by_label("The answer as it should be")
    page.keyboard.type("cAsk the bank")
    page.keyboard.press("Escape")
    page.keyboard.press("x")
    expect(page.get_by_text("You have a comment that is not saved")).to_be_visible()
    page.get_by_role("button", name="Correct it").click()
    correction.fill("It was not paid.")
    page.get_by_label("Note for the ledger").fill("Closed account")
    page.get_by_role("link", name="Ledger").click()
    page.wait_for_url("**/ledger/")
    page.go_back()
    expect(comment).to_have_value("Ask the bank")
    expect(correction).to_have_value("It was not paid.")
    expect(page.get_by_label("Note for the ledger")).to_have_value("Closed account")
    page.get_by_role("button", name="Add the comment").click()
    expect(page.locator("#comments")).to_contain_text("Ask the bank")
    page.get_by_role("button", name="Skip").click()
    expect(page.get_by_text("You have a correction that is not saved")).to_be_visible()
    page.get_by_role("button", name="Discard the changes").click()
    page.get_by_role("link", name="Mark wrong words").click()
    page.get_by_label("Wrong words").fill("paid")
    page.get_by_role("button", name="Fine").click()
    expect(page.get_by_text("You have a mark that is not saved")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    assert states() == ["held"] * 3

    # The reply is slower than the rest, and the second press comes just after it.
    page.clock.install()
    page.clock.pause_at(time.time() + 60)
    held_up = []
    page.route("**/verdict/", lambda route: held_up.append(route), times=1)
    page.keyboard.press("a")
    expect(page.locator("#main")).to_be_hidden()  # the next item is shown meanwhile, and no key acts on either
    page.keyboard.press("y")
    page.clock.run_for(700)
    held_up.pop().continue_()
    expect(page.get_by_text("Run 1: Judged the run fine")).to_be_visible()
    page.keyboard.type("ax")
    expect(page.get_by_role("dialog")).to_contain_text("What you just typed was not used")
    page.keyboard.press("Escape")
    page.clock.run_for(600)
    expect(page.get_by_role("button", name="Fine, release")).to_be_enabled()
    page.clock.resume()

    page.goto(f"{project}/runs/3/review/")
    expect(page.get_by_role("button", name="Undo run 1: fine")).to_be_visible()
    page.keyboard.press("u")
    page.goto(f"{project}/runs/1/review/")
    expect(page.get_by_label("Note for the ledger")).to_have_value("")
    expect(comment).to_have_value("")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    assert states() == ["released", "held", "held"]
    page.keyboard.press("u")
    expect(page.get_by_text("held the answer, but the agent’s answer had already gone out")).to_be_visible()
