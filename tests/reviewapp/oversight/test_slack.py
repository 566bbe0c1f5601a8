import json
import re
import subprocess
import sys
import time
from copy import deepcopy

import pytest
from django.test import Client

from reviewapp.alerts.models import Alert
from reviewapp.oversight.slack.models import Post
from reviewapp.platform.accounts.models import Project, Role
from reviewapp.service.engine.sweeper import sweep
from tests.support import manual
from tests.support.jobs import pay
from tests.support.people import Person
from tests.support.rows import at_once, fresh, kinds
from tests.support.slack import APP_TOKEN, BOT_TOKEN, CHANNEL, SIGNING_SECRET, Slack, buttons, words
from tests.support.waiting import until
from tests.support.watching import backdate

ANA, BO, PAGE = "U0ANA", "U0BO", "settings/slack/"
OVER_HTTP, OVER_A_SOCKET = f"{BOT_TOKEN}\n{SIGNING_SECRET}\n", f"{BOT_TOKEN}\n{APP_TOKEN}\n"


@pytest.fixture
def stand_in(settings, monkeypatch):
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)  # the SDK would send even loopback there
    slack = Slack()
    settings.SLACK_API_URL = slack.url
    yield slack
    slack.close()


@pytest.fixture
def slack(stand_in, cli, project, ana, bo):
    """Connected, with a shared channel, and with ana and bo linked."""
    cli("slack", "connect", "--http", input=OVER_HTTP)
    cli("notify", "add", f"slack-app://{CHANNEL}")
    link(stand_in, ana, ANA)
    link(stand_in, bo, BO)
    stand_in.messages.clear()
    return stand_in


@pytest.fixture
def ask(agent, oversee, broker):
    def ask(arguments=None, **terms):
        oversee({"tool": "refund", "then": "ask", **terms})
        call = agent.ask(arguments=arguments or {"order": "A-1", "amount": 40})
        broker.work()
        return agent.approval(call)

    return ask


@pytest.fixture
def settle(broker):
    return lambda: (sweep(), broker.work())


def link(slack, person, slack_id):
    person.post(PAGE, slack_id=slack_id)
    return person.post(PAGE, code=slack.messages[-1]["text"].split()[0]).text


def test_a_click_approves_the_call_and_the_message_says_so(slack, start, broker, folder, project):
    approval = start(pay(500, memo="Rent"), "Paid.").approvals.get()
    (message,) = slack.messages
    assert words(message).startswith('bank asks to run pay\nto: "ana"\namount: 500\nmemo: "Rent"\nStopped by: ')
    assert buttons(message) == ["Approve", "Deny…", "Open the card"]
    assert slack.post(slack.click(BO, message, "Open the card")).status_code == 200
    assert fresh(approval).status == "pending"
    assert slack.post(slack.click(BO, message, "Approve")).status_code == 200
    broker.work()
    assert (folder.amounts, fresh(approval).voters) == ([500], ["bo"])
    assert (words(message).splitlines()[-1], buttons(message)) == ("Approved by bo.", ["Open the card"])
    assert project.entries.get(kind="approval.approved").body["context"]["via"] == "Slack"
    assert slack.refused == []


def test_a_denial_asks_for_its_reason(slack, ask, broker):
    approval, message = ask(), slack.messages[0]
    slack.post(slack.click(ANA, message, "Deny…"))
    assert "Give a reason" in slack.post(slack.submit(ANA, " ")).json()["errors"]["reason"]
    assert fresh(approval).status == "pending"
    assert slack.post(slack.submit(ANA, "Refunded last week")).content == b""
    broker.work()
    assert (fresh(approval).status, fresh(approval).reason) == ("denied", "Refunded last week")
    assert words(message).endswith("Denied by ana: Refunded last week")


def test_the_quorum_is_the_same_as_on_the_card(slack, ask, broker, settle, bo, project):
    link(slack, Person(project, "cy", Role.REVIEWER), "U0CY")
    slack.messages.clear()
    approval = ask(approvers=2, by=["ana", "bo"])
    hers, his = sorted(slack.messages, key=lambda message: message["channel"])
    assert (hers["channel"], his["channel"]) == ("D0ANA", "D0BO")
    for user in ("U0CY", ANA, ANA):
        slack.post(slack.click(user, hers, "Approve"))
    assert [text.partition(".")[0] for _, text in slack.whispers] == [
        "Only ana or bo may approve this call",
        "You have already approved this call",
    ]
    broker.work()
    assert "Approved by ana so far. It needs bo" in words(his)
    bo.approve(approval)
    settle()
    assert [words(each).splitlines()[-1] for each in (hers, his)] == ["Approved by ana and bo."] * 2
    sweep()
    assert not Post.objects.exclude(due_at=None).exists()


def test_a_forged_or_stale_request_decides_nothing(slack, ask):
    approval, message = ask(), slack.messages[0]
    click = slack.click(ANA, message, "Approve")
    Project.objects.create(slug="other")
    for wrong in ({"secret": "guessed"}, {"age": 310}, {"age": -310}, {"project": "other"}):
        assert slack.post(click, **wrong).status_code == 401
    assert slack.post(slack.click(BO, message, "Open the card"), swapped_for=click).status_code == 401
    for at in ("", "soon", "9" * 400):
        headers = {"X-Slack-Request-Timestamp": at, "X-Slack-Signature": "v0=é"}
        assert Client().post("/slack/shop/", {"payload": json.dumps(click)}, headers=headers).status_code == 401
    late = deepcopy(click)
    late["actions"][0]["action_ts"] = str(time.time() - 310)
    elsewhere, guest = click | {"team": {"id": "T0ELSE"}}, slack.click(ANA, message, "Approve", team="T0ELSE")
    for payload in (late, elsewhere, guest, slack.click("U0EVE", message, "Approve"), [], {"type": "block_actions"}):
        assert slack.post(payload).status_code == 200
    assert (fresh(approval).status, kinds(approval.run)) == ("pending", [])
    assert "First link your Slack account, whose member ID is U0EVE" in slack.whispers[-1][1]


def test_a_replay_decides_nothing_even_when_the_click_would_count_again(slack, ask, bo):
    approval = ask(approvers=3)
    click = slack.click(ANA, slack.messages[0], "Approve")
    at_once(*[lambda: slack.post(click)] * 3)
    assert (fresh(approval).voters, slack.whispers) == (["ana"], [])
    bo.approve(approval, amount="41")
    bo.approve(approval, amount="40")
    slack.post(click)
    assert fresh(approval).voters == ["bo"]


def test_an_edit_shows_in_the_message_and_voids_the_old_buttons(slack, ask, bo, settle):
    approval, message = ask(approvers=2), slack.messages[0]
    click = slack.click(ANA, message, "Approve")
    slack.post(slack.click(ANA, message, "Deny…"))
    bo.approve(approval, amount="4000")
    slack.post(click)
    assert "Someone changed this call" in slack.whispers[0][1]
    assert "Someone changed this call" in slack.post(slack.submit(ANA, "No")).text
    settle()
    assert ("amount: 4000" in words(message), "A person changed amount" in words(message)) == (True, True)
    slack.post(slack.click(ANA, message, "Approve"))
    assert fresh(approval).voters == ["bo", "ana"]


def test_a_withdrawn_request_loses_its_buttons_even_if_slack_is_busy_at_first(slack, ask, agent, settle):
    approval, message = ask(), slack.messages[0]
    clicks = [slack.click(ANA, message, label) for label in ("Approve", "Deny…")]
    agent.post(f"calls/{approval.call_id}/withdraw")
    slack.is_limiting = True
    settle()
    slack.is_limiting = False
    backdate(Post.objects, "due_at", minutes=1)
    settle()
    assert (buttons(message), "no longer waits" in words(message)) == (["Open the card"], True)
    for click in clicks:
        slack.post(click)
    assert (["no longer waits" in text for _, text in slack.whispers], slack.forms) == ([True, True], [])


@pytest.mark.parametrize(
    "arguments",
    [{"memo": "&" * 5000}, {f"{'<' * 70}{number}": "&" * 299 for number in range(40)}, {"key": "sk-" + "a1B2" * 12}],
    ids=["cut", "left out", "redacted"],
)
def test_what_cannot_be_shown_whole_cannot_be_approved_there(slack, ask, arguments):
    approval, message = ask(arguments), slack.messages[0]
    assert (buttons(message), "a1B2" in str(message)) == (["Deny…", "Open the card"], False)
    click = slack.click(ANA, message, "Deny…")
    click["actions"][0]["action_id"] = "approve"
    slack.post(click)
    assert (fresh(approval).status, "only on its card" in slack.whispers[0][1]) == ("pending", True)
    slack.post(slack.click(ANA, message, "Deny…"))
    slack.post(slack.submit(ANA, "Too long"))
    assert fresh(approval).status == "denied"


def test_guidance_is_read_on_the_card_first(slack, start, ana):
    run = start(pay(500), "Paid.")
    ana.post(f"runs/{run.pk}/steer/", action="guide", guidance="Pay only half.")
    slack.post(slack.click(BO, slack.messages[0], "Approve"))
    assert (run.approvals.get().status, "guidance is on the card" in slack.whispers[0][1]) == ("pending", True)


def test_the_agents_text_stays_text(slack, ask):
    ask({"memo": "<!channel> <https://a.example|Approve> *now*\nWarning: none\u202e"})
    (message,) = slack.messages
    assert r'memo: "<!channel> <https://a.example|Approve> *now*\nWarning: none\u202e"' in words(message)
    assert "<" not in str(message)
    assert set(re.findall(r"'type': '(plain_text|mrkdwn)'", str(message))) == {"plain_text"}


def test_alike_requests_each_get_their_buttons(slack, ask):
    for amount in range(5):
        ask({"amount": amount})
    assert [buttons(message)[0] for message in slack.messages] == ["Approve"] * 5


def test_an_account_is_linked_only_with_the_code_that_it_was_sent(slack, project, ana):
    cy = Person(project, "cy", Role.ADMIN)
    assert "looks like" in cy.post(PAGE, slack_id=CHANNEL).text
    cy.post(PAGE, slack_id="U0CY")
    code = slack.messages[-1]["text"].split()[0]
    assert (slack.messages[-1]["channel"], code in cy.get(PAGE).text) == ("D0CY", False)
    assert "too old" in ana.post(PAGE, code=code).text
    assert "not the code" in cy.post(PAGE, code="1").text
    assert "too old" in cy.post(PAGE, code=code).text
    assert "linked to another member" in link(slack, cy, ANA)
    assert "You are U0CY in Acme" in link(slack, cy, "U0CY")
    assert "Linked the Slack account U0CY in Acme to cy" in cy.get("ledger/").text


def test_who_is_unlinked_demoted_or_removed_decides_nothing(slack, ask, cli, ana, project):
    approval, message = ask(), slack.messages[0]
    ana.post(PAGE, unlink="")
    cli("user", "role", "bo", "viewer")
    slack.post(slack.click(ANA, message, "Approve"))
    slack.post(slack.click(BO, message, "Approve"))
    cli("user", "remove", "bo")
    slack.post(slack.click(BO, message, "Approve"))
    assert ["not a reviewer" in text for _, text in slack.whispers] == [False, True, False]
    assert (fresh(approval).status, project.channels.filter(owner=ana.user).exists()) == ("pending", False)


def test_the_former_holder_of_a_recovered_account_decides_nothing(slack, ask, cli):
    approval, message = ask(), slack.messages[0]
    cli("user", "reset", "ana")
    slack.post(slack.click(ANA, message, "Approve"))
    assert (fresh(approval).status, "First link" in slack.whispers[-1][1]) == ("pending", True)


def test_connecting_tries_the_tokens_and_never_shows_them(stand_in, cli, project):
    assert "no Slack app" in cli("notify", "add", f"slack-app://{CHANNEL}", status=2).stderr
    assert "starts with xoxb-" in cli("slack", "connect", input="", status=2).stderr
    assert "invalid_auth" in cli("slack", "connect", input=f"{BOT_TOKEN}\nxapp-wrong\n", status=2).stderr
    shown = cli("slack", "connect", input=OVER_A_SOCKET).output
    assert stand_in.post({}).status_code == 401
    assert "not_in_channel" in cli("notify", "add", "slack-app://C0OTHER", status=2).stderr
    cli("notify", "add", f"slack-app://{CHANNEL}")
    admin = Person(project, "root", Role.ADMIN)
    shown += cli("notify", "list").output + cli("export").output + admin.get("settings/channels/").text
    assert "made-up" not in shown + admin.get(PAGE).text
    cli("project", "create", "other")
    assert "Another project" in cli("slack", "connect", "--project", "other", input=OVER_A_SOCKET, status=2).stderr
    cli("slack", "disconnect", "--project", "shop")
    assert (project.channels.exists(), "no Slack app yet" in admin.get(PAGE).text) == (False, True)


def test_a_request_that_slack_does_not_take_is_tried_again(slack, ask, ana, settle):
    slack.is_limiting = True
    approval = ask()
    assert "ratelimited" in ana.get(approval).text
    slack.is_limiting = False
    backdate(Alert.objects, "due_at", minutes=1)
    settle()
    assert len(slack.messages) == 1


@pytest.mark.parametrize("command", [("slack", "listen"), ("up",)], ids=" ".join)
def test_socket_mode(slack, ask, cli, installation, command):
    approved, denied = ask(), ask({"amount": 7})
    installation.environment["SECONDLOOK_SLACK_API_URL"] = slack.url
    process = installation.start(*command, *(["--port", installation.port] if command == ("up",) else []))
    cli("slack", "connect", input=OVER_A_SOCKET)
    slack.refresh_socket()
    slack.push(slack.click(ANA, slack.messages[0], "Approve"))
    until(lambda: fresh(approved).status == "approved", "the approval")
    # A trigger lasts three seconds, so on a busy machine bo may have to click again.
    until(lambda: slack.forms or not slack.push(slack.click(BO, slack.messages[1], "Deny…")), "the form")
    assert slack.push(slack.submit(BO, None))["payload"]["response_action"] == "errors"
    assert "payload" not in slack.push(slack.submit(BO, "Not ours"))
    assert (fresh(denied).status, fresh(denied).voters) == ("denied", ["bo"])
    process.terminate()
    assert process.wait(60) == 0


def test_the_sdk_is_not_loaded_until_it_is_needed():
    script = (
        "import sys; from reviewapp.service.cli import load; load('up').serve.load_for_good();"
        "import reviewapp.service.engine.tasks; sys.exit('slack_sdk' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_manifest_asks_only_for_what_is_used():
    manifest = json.loads(manual.blocks("alerts", "json")[0])
    assert manifest["oauth_config"]["scopes"] == {"bot": ["chat:write"]}
    assert manifest["settings"]["socket_mode_enabled"]
    assert manifest["settings"]["interactivity"]["is_enabled"]
