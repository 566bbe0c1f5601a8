"""What is on an approval's card is what is sent, however the person came back to it."""

from playwright.sync_api import expect

from tests.support.jobs import BANK, pay


def test_an_edit_survives_back_reload_and_a_refusal(new_installation, page):
    link = new_installation.up("--demo")
    page = page.context.new_page()  # the first tab fails the test on any error in its console, even a refusal
    page.goto(link)
    page.get_by_role("link", name="Approvals").click()
    page.get_by_label("Tool").select_option("issue_refund")
    page.wait_for_url("**tool=issue_refund")
    page.get_by_role("link", name="issue_refund").click()
    amount, reason, approve = (
        page.get_by_label("amount", exact=True),
        page.get_by_label("Reason"),
        page.locator("[data-approves]"),
    )
    expect(approve).to_have_text("Approve issue_refund with amount 212.5")

    def is_as_typed(typed):
        expect(amount).to_have_value(typed)
        expect(reason).to_have_value("Less the shipping.")
        expect(approve).to_have_text(f"Approve issue_refund with amount {typed}")

    amount.fill("189")
    reason.fill("Less the shipping.")
    page.get_by_role("link", name="Ledger", exact=True).click()
    page.go_back()
    is_as_typed("189")
    page.reload()
    is_as_typed("189")

    card = page.url
    amount.fill("189,5")
    approve.click()
    expect(page.get_by_text("Write it with a point: 189.5")).to_be_visible()
    is_as_typed("189,5")
    page.goto(card)
    is_as_typed("189,5")

    amount.fill("1.200")
    approve.click()
    expect(page.get_by_text("Is that 1200 or 1.2?")).to_be_visible()

    amount.fill("189")
    approve.click()
    expect(page.get_by_text("I've refunded $189.00")).to_be_visible()
    expect(page.locator("#standing")).to_contain_text("Less the shipping.")


def test_an_edit_survives_a_colleagues_change_to_another_argument(new_installation, page, folder):
    page.goto(new_installation.up())
    job = folder.write(
        pay(900, memo="hi"), "Paid.", tools=BANK, policy=[{"tool": "pay", "then": "ask", "approvers": 2}]
    )
    new_installation.command("user", "create", "ana")
    new_installation.command("run", job, status=3)
    ana = new_installation.api(
        new_installation.command("token", "create", "ana", "--role", "reviewer", "--user", "ana")
    )
    page.goto(f"{new_installation.url}/p/default/approvals/1/")
    page.get_by_label("amount", exact=True).fill("550")
    page.get_by_role("link", name="Ledger", exact=True).click()
    asked = ana.get("/approvals/1").json()
    edit = {"decision": "approve", "digest": asked["digest"], "arguments": asked["arguments"] | {"memo": "hello"}}
    ana.post("/approvals/1/decision", json=edit).raise_for_status()
    page.go_back()
    expect(page.get_by_label("memo", exact=True)).to_have_value("hello")
    expect(page.locator("[data-approves]")).to_have_text("Approve pay with amount 550")
