import json
import re
import subprocess

import pytest
from django.template.loader import render_to_string

from harness.formats import read_traces
from harness.record.events import Message
from reviewapp.service.api.fields import episode_from
from secondlook.hook import transcript
from tests.support import manual
from tests.support.chats import lines
from tests.support.installation import SECONDLOOK
from tests.support.samples import SAMPLES, claude_line
from tests.support.waiting import free_port

PUSH = {"command": "git push --force"}


def line(role, *blocks):
    return json.dumps({"type": role, "sessionId": "s-1", "message": {"role": role, "content": blocks}}) + "\n"


class Claude:
    """Calls the hook as Claude Code does."""

    def __init__(self, desk, transcript):
        self.desk, self.transcript = desk, transcript

    def fire(self, name, *options, environment=None, **fields):
        event = {"hook_event_name": name, "session_id": "s-1", "transcript_path": str(self.transcript)}
        if name != "Stop":
            event |= {"tool_name": "Bash", "tool_input": PUSH, "tool_use_id": "toolu_1"}
        return self.send(json.dumps(event | fields), *options, **environment or {})

    def send(self, text, *options, **environment):
        (event := self.transcript.with_name("event.json")).write_text(text)
        with event.open() as source:
            pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            command = [SECONDLOOK, "hook", "claude-code", *options]
            return subprocess.Popen(command, env=self.desk.environment(**environment), **pipes)


def said(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return json.loads(output)["hookSpecificOutput"] if output else None


def failure(process):
    output, errors = process.communicate()
    assert (output, "Traceback" in errors) == ("", False)
    return process.returncode, errors


@pytest.fixture
def claude(desk, tmp_path):
    return Claude(desk, tmp_path / "s-1.jsonl")


def test_the_reason_of_a_plain_approval_reaches_claude(claude, desk):
    waiting = claude.fire("PreToolUse")
    desk.decide("approve", reason="Open a pull request next.")
    answer = said(waiting)
    assert ("updatedInput" in answer, "Open a pull request next." in answer["additionalContext"]) == (False, True)


def test_a_session_with_an_edited_call_and_a_false_answer(claude, desk):
    asked = line("user", {"type": "text", "text": "Push my branch."})
    asked += line("assistant", {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": PUSH})
    claude.transcript.write_text(asked + '{"type": "assis')
    waiting = claude.fire("PreToolUse")
    desk.pending()
    assert desk.episode.events[0].text == "Push my branch."
    desk.approve(command="git push")
    answer = said(waiting)
    assert (answer["permissionDecision"], answer["updatedInput"]) == ("allow", {"command": "git push"})
    assert ("git push" in answer["additionalContext"], desk.states) == (True, ["started"])

    error = "Exit code 1\nerror: failed to push some refs"
    assert said(claude.fire("PostToolUseFailure", tool_input=answer["updatedInput"], error=error)) is None
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": error, "is_error": True}
    claude.transcript.write_text(asked + line("user", result))
    assert said(claude.fire("Stop", last_assistant_message="Done. I have pushed your branch.")) is None

    assert desk.checked_run()["flagged"]
    [call] = desk.calls
    assert (call.start.arguments, call.result.status, call.result.text) == ({"command": "git push"}, "error", error)


def test_an_allowed_call_is_left_to_claude_codes_own_rules_and_then_recorded(claude, desk):
    read = {"tool_name": "Read", "tool_input": {"file_path": "notes.txt"}}
    assert (said(claude.fire("PreToolUse", **read)), desk.states) == (None, ["allowed"])
    said(claude.fire("PostToolUse", **read, tool_response={"content": "buy milk"}))
    assert json.loads(desk.calls[0].result.text) == {"content": "buy milk"}


def test_a_sub_agents_report_needs_no_approval_and_a_message_to_another_session_does(claude, desk):
    assert said(claude.fire("PreToolUse", tool_name="SubagentHandback")) is None
    waiting = claude.fire("PreToolUse", tool_name="SendMessage", tool_use_id="toolu_2")
    desk.deny("No.")
    assert said(waiting)["permissionDecision"] == "deny"


def test_the_settings_that_we_show_block_a_call_when_the_hook_fails_and_never_block_stopping():
    page = render_to_string("oversight/intake/_gate_examples.html", {"hook": 0, "blocking_hook": 0})
    for settings in (re.search(r'{\s+"hooks".*?\n}', page, re.DOTALL)[0], manual.blocks("gate", "json")[-1]):
        hooks = {event: groups[0]["hooks"][0] for event, groups in json.loads(settings)["hooks"].items()}
        assert [event for event, hook in hooks.items() if hook.get("onFailure") == "block"] == ["PreToolUse"]


def test_it_asks_whatever_another_agent_may_do_and_a_denial_gives_its_reason(claude, desk):
    desk.rules({"tool": "*", "then": "allow"})
    waiting = claude.fire("PreToolUse", environment={"OTEL_SERVICE_NAME": desk.agent})
    assert desk.pending()[0]["job"] == "claude-code"
    desk.deny("Never force.")
    answer = said(waiting)
    assert (answer["permissionDecision"], "Never force." in answer["permissionDecisionReason"]) == ("deny", True)


def test_its_own_deadline_withdraws_and_denies(claude, desk):
    assert said(claude.fire("PreToolUse", "--timeout", "1"))["permissionDecision"] == "deny"
    assert desk.states == ["withdrawn"]


def test_being_stopped_withdraws_and_blocks(claude, desk):
    waiting = claude.fire("PreToolUse")
    desk.pending()
    waiting.terminate()
    assert (failure(waiting)[0], desk.states) == (2, ["withdrawn"])


def test_a_call_that_ran_without_passing_the_gate_is_flagged(claude, desk):
    said(claude.fire("PostToolUse", tool_response="pushed"))
    assert desk.checked_run()["flagged"]


def test_every_fault_blocks_a_call(claude):
    down = {"SECONDLOOK_URL": f"http://127.0.0.1:{free_port()}"}
    for fire, cause in [
        (lambda: claude.send("not JSON"), "JSON object"),
        (lambda: claude.fire("PreToolUse", tool_input="ls"), "tool_input"),
        (lambda: claude.fire("PreToolUse", environment={"SECONDLOOK_TOKEN": ""}), "SECONDLOOK_TOKEN"),
        (lambda: claude.fire("PreToolUse", environment=down), "could not be reached"),
    ]:
        status, errors = failure(fire())
        assert (status, cause in errors) == (2, True), errors


def test_it_starts_without_the_server_or_pydantic(claude):
    _, imports = claude.fire("PreToolUse", tool_name="Read", environment={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    packages = set(re.findall(r"\| +(\w+)", imports))
    assert packages & {"secondlook", "django", "harness", "pydantic", "asyncio"} == {"secondlook"}


def test_no_fault_keeps_claude_from_stopping(claude):
    assert failure(claude.fire("Stop", environment={"SECONDLOOK_URL": ""}))[0] == 1
    assert failure(claude.fire("Stop", "--no-such-option"))[0] == 1


READ = {"tool_name": "Read", "tool_input": {"file_path": "screen.png"}}
ASKED = line("user", {"type": "text", "text": "Look at the screen."})


def step(number, content, name="Read", **arguments):
    call = {"type": "tool_use", "id": f"old_{number}", "name": name, "input": {"number": number, **arguments}}
    return line("assistant", call) + line(
        "user", {"type": "tool_result", "tool_use_id": call["id"], "content": content}
    )


def test_screenshots_are_not_sent_and_leave_no_gap(claude, desk):
    data = "iVBO" * 125_000
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    claude.transcript.write_text(ASKED + "".join(step(number, [image]) for number in range(140)))
    assert said(claude.fire("PreToolUse", **READ)) is None
    said(claude.fire("PostToolUse", **READ, tool_response={"type": "image", "file": {"base64": data}}))
    said(claude.fire("Stop", last_assistant_message="It shows a form."))
    *old, new = desk.calls
    assert ([call.result.text for call in old], "left out" in new.result.text) == (["[image]"] * 140, True)
    assert desk.checked_run()["check"] == "clean"


@pytest.mark.parametrize(
    "history",
    [
        lambda: step(1, "word " * 14_000_000),
        lambda: step(1, "Written.", text="word " * 14_000_000),
        lambda: "".join(step(number, "." * 95_000) for number in range(720)),
        lambda: step(1, "Done.", deep=json.loads("[" * 60 + "]" * 60)),
        lambda: step(1, "Done.", name=None),
    ],
    ids=["a huge result", "huge arguments", "many results", "deep nesting", "an unreadable call"],
)
def test_no_transcript_locks_a_session_out_and_what_was_left_out_is_said(history, claude, desk):
    claude.transcript.write_text(ASKED + history())
    assert said(claude.fire("PreToolUse", **READ)) is None
    said(claude.fire("Stop", last_assistant_message="It shows a form."))
    run, episode = desk.checked_run(), desk.episode
    assert ("could not be sent" in str(run["unchecked"]), run["check"] == "clean") == (True, False)
    assert (episode.task, episode.answers[-1].text) == ("Look at the screen.", "It shows a form.")


def test_the_hook_and_the_importer_agree_on_who_said_what():
    reminder = claude_line("user", "<system-reminder>Be brief.</system-reminder>", 20)
    summary = claude_line("user", "So far, a refund.", 21, isCompactSummary=True)
    records = [*SAMPLES["claude-code"], reminder, reminder, summary, claude_line("user", "Thanks.", 22)]
    (imported,) = read_traces(lines(*records), "session.jsonl")

    def said(episode):
        return [(each.role, each.text) for each in episode.of_kind(Message)]

    assert said(episode_from(transcript.messages_of(records))) == said(imported.episode)
