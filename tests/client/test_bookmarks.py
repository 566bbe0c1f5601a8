"""Sending only what the server lacks gives what sending everything gives."""

import random

import pytest
from django.db import connection, transaction

from harness.record.events import Message
from reviewapp.execution.runs import episode_cache, outside
from reviewapp.oversight.gate.models import Bookmark
from secondlook.call import GatedCall
from secondlook.server import Server
from tests.support.outside import Caller, stored_text

SECRET = "hunter2-x91k"
RULES = [
    {"tool": "pay", "invented": True, "then": "deny"},
    {"tool": "mail", "when": "came_from(order, 'look')", "then": "allow"},
    {"tool": "pay", "then": "allow"},
]


def text(role, words):
    return {"role": role, "content": [{"type": "text", "text": words}]}


class Session:
    """Tells each step to two conversations: to one by the client, and to the other whole."""

    def __init__(self, desk, seed):
        self.desk, self.random, self.messages, self.left_out = desk, random.Random(seed), [], []
        self.server, self.plain = Server(desk.url, desk.agent, desk.token), Caller(desk.project)
        self.with_ids, self.number = seed % 3 != 2, 0

    def step(self):
        pick, chance = self.random.choice, lambda share: self.random.random() < share
        if not self.messages or chance(0.2):
            self.messages.append(text("user", pick(["Go on.", "Go on.", f"See order A-100{pick('123')}."])))
        if chance(0.15):
            self.messages.append(text("system", pick(["Be brief.", "Be kind."])))
        if chance(0.1):
            self.ask(self.use())  # a sub-agent's, which the transcript never shows
        if chance(0.03):
            self.messages[self.random.randrange(len(self.messages))] = text("assistant", "Rewritten.")
        uses = [self.use() for _ in range(pick([1, 1, 1, 2]))]
        said = {"role": "assistant", "content": [*text("", "Looking.")["content"] * chance(0.5), *uses]}
        is_late = chance(0.2)
        self.messages += [said] * (not is_late)
        results = [(use, self.ask(use) if chance(0.85) or self.number < 4 else self.result()) for use in uses]
        self.messages += [said] * is_late
        blocks = [{"type": "tool_result", "tool_use_id": use["id"], "content": result} for use, result in results]
        self.messages.append({"role": "user", "content": blocks})
        if chance(0.15):
            self.messages.append(text("assistant", pick(["Done.", f"It is at https://x.example/{SECRET}/a."])))
            for name in ("part", "whole") * chance(0.5):
                self.plain.post("runs", agent=self.desk.agent, conversation=name, messages=self.messages)
            self.messages.append(text("user", "Go on."))

    def use(self):
        self.number += 1
        tool, order = self.random.choice(["look", "look", "pay", "mail"]), f"A-100{self.random.randrange(6)}"
        return {"type": "tool_use", "id": f"t{self.number}", "name": tool, "input": {"order": order}}

    def result(self):
        found = f'{{"order": "A-100{self.random.randrange(5)}"}}'
        return self.random.choices([found, "Nothing.", f"password={SECRET}"], [12, 6, 1])[0]

    def ask(self, use):
        asked = {"tool": use["name"], "arguments": use["input"], "side_effect": use["name"] != "look"}
        asked |= {"messages": self.messages, "call_id": use["id"] if self.with_ids else None}
        (part := GatedCall(self.server)).ask(conversation="part", **asked)
        whole = self.plain.ask(agent=self.desk.agent, conversation="whole", **asked)
        assert (part.call.state, part.call.message) == (whole["state"], whole["message"])
        result = self.result()
        if whole["state"] == "allowed":
            part.report("ok", result)
            self.plain.post(f"calls/{whole['id']}/result", status="ok", text=result)
        elif whole["state"] == "pending":
            first, second = self.desk.project.approvals.waiting()
            assert first.origins == second.origins
            for approval in self.desk.pending(2):
                self.desk.decide("deny", approval, reason="No.")
            part.look_again(0)
            self.plain.current(whole)
        return result

    def stored(self, conversation):
        run = self.desk.project.runs.get(conversation=conversation)
        events = run.episode_at(run.revision).events
        assert run.episode.events == events
        place = {event.id: number for number, event in enumerate(events)}
        return [event.model_dump(exclude={"id", "at"}) | {"parent": place.get(event.parent)} for event in events]


@pytest.fixture
def skipped(monkeypatch):
    """For each call that the server took from the client, how many messages it came without."""
    counts, post = [], Server.post

    def noting(self, path, answer, body, key=None):
        answered = post(self, path, answer, body, key)
        counts.extend([body.get("earlier", {}).get("count", 0)] * (path == "/calls"))
        return answered

    monkeypatch.setattr(Server, "post", noting)
    monkeypatch.setattr("secondlook.call._FEW_MESSAGES", 0)
    monkeypatch.setattr(episode_cache, "WORTH_KEEPING", 1)
    return counts


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_session_is_ruled_on_and_stored_as_if_each_call_had_brought_all_of_it(seed, desk, skipped):
    desk.rules(*RULES)
    session = Session(desk, seed)
    for _ in range(16):
        session.step()
        assert session.stored("part") == session.stored("whole")
    assert any(skipped)


def test_a_secret_named_in_a_skipped_message_is_still_taken_out_and_a_lost_bookmark_costs_nothing(desk, skipped):
    messages = [text("user", f"Use password={SECRET}")]
    for number, said in enumerate(["One.", "Two.", "Three.", f"See https://x.example/{SECRET}/a", "Five."]):
        if number == 4:
            Bookmark.objects.update(seal="")
        messages.append(text("assistant", said))
        call = GatedCall(Server(desk.url, desk.agent, desk.token))
        call.ask(tool="look", side_effect=False, conversation="c", messages=messages, call_id=f"t{number}")
    assert (skipped, len(desk.episode.of_kind(Message))) == ([0, 0, 2, 3, 0], 6)
    assert SECRET not in stored_text(connection)


def test_a_cached_episode_is_not_served_once_it_was_rolled_back(project, skipped):
    run_id = Caller(project).ask(side_effect=False)["run"]

    def say(words):
        run = project.runs.get(pk=run_id)
        outside.update(run, run.episode.extended(Message(role="user", text=words)))

    with transaction.atomic():
        say("Lost.")
        assert project.runs.get().episode.task == "Lost."
        transaction.set_rollback(True)
    say("Kept.")
    assert project.runs.get().episode.task == "Kept."
