"""A job's own questions, answered by keyboard, and then one verdict for the rest of the group."""

import time

from playwright.sync_api import expect

from tests.support.jobs import pay

QUESTIONS = [
    {"name": "polite", "ask": "Was the tone right?", "required": True},
    {"name": "cause", "ask": "What went wrong?", "choices": ["Policy", "Tool", "Wording"]},
    {"name": "helpful", "ask": "How helpful was it?", "scale": [0, 10]},
    {"name": "advice", "ask": "What should it have done?", "type": "text"},
]


def test_keys_answer_the_questions_and_the_rest_is_judged_together(new_installation, page, folder):
    page.goto(new_installation.up())
    api = new_installation.api(new_installation.command("token", "create", "crm", "--role", "agent"))
    new_installation.command(
        "apply", folder.write(pay(40, to="closed"), "I've paid it.", review={"questions": QUESTIONS})
    )
    for run in [api.post("/jobs/bank/runs", json={}).json()["id"] for _ in range(5)]:
        while api.get(f"/runs/{run}").json()["check"] == "pending":
            time.sleep(0.05)
    page.goto(f"{new_installation.url}/p/default/queue/all/")
    page.get_by_role("link", name="Review 5").click()
    expect(page.locator("#questions")).to_be_visible()
    page.wait_for_load_state()

    def expect_answers():
        for words in ("No", "Tool", "10"):
            expect(page.get_by_role("radio", name=words, exact=True)).to_be_checked()
        expect(page.get_by_role("textbox", name="What should it have done?")).to_have_value("Ask at 9")

    def judge(keys, left):
        expect(page.get_by_role("button", name="Failure, withhold")).to_be_enabled()
        page.keyboard.type(keys)
        expect(page.get_by_text(f"{left} left in the group")).to_be_visible()

    page.keyboard.type("2210qAsk at 9\n")
    page.reload()
    expect_answers()
    judge("x", left=4)
    expect(page.locator("[data-digit]:checked")).to_have_count(0)
    page.keyboard.press("u")
    expect_answers()
    judge("x", left=4)
    judge("1x", left=3)
    judge("1x", left=2)
    page.get_by_role("link", name="Judge them together").click()
    page.get_by_role("button", name="Give 2 the verdict “failure”").click()
    expect(page.get_by_role("heading", name="2 runs got the verdict “failure”")).to_be_visible()
    assert {run["output"]["state"] for run in api.get("/runs").json()["items"]} == {"withheld"}
