"""The client against a scripted server, for faults that the real one cannot be made to show on demand."""

import asyncio
import subprocess
import sys

import pytest

from secondlook import Gate, NotRun, Withheld
from tests.support.installation import ROOT
from tests.support.server import HANG_UP, Answer, refusal
from tests.support.waiting import until


def call(state, **fields):
    return Answer({"id": "c1", "state": state, "arguments": None, **fields})


def attempt(server, ran):
    @Gate(server.url, "token", "support").tool
    def pay():
        ran.append(True)
        return "paid"

    return pay()


def steps(server):
    return [request.path.rpartition("/")[2].partition("?")[0] for request in server.requests]


@pytest.mark.parametrize(
    "answers",
    [
        [HANG_UP],
        [Answer("<h1>Sign in</h1>")],
        [Answer({"ok": True})],
        [Answer("", 302, {"location": "/elsewhere"}), call("allowed"), call("started")],
        [call("fine")],
        [call("started")],
        [call("allowed")],
        [call("approved"), refusal(409, "Taken")],
        [call("approved"), call("started", id="another")],
        [call("pending"), refusal(401, "Revoked")],
    ],
)
def test_only_a_confirmed_claim_runs_the_function(serve, answers):
    with pytest.raises(NotRun):
        attempt(serve(*answers), ran := [])
    assert ran == []


def test_a_retry_has_the_same_key_and_a_wait_outlasts_an_outage(serve):
    outage = [HANG_UP, refusal(502, "Bad gateway"), HANG_UP, HANG_UP]
    server = serve(HANG_UP, call("pending"), *outage, call("approved"), refusal(503, "Busy"), call("started"))
    assert (attempt(server, ran := []), ran) == ("paid", [True])
    keys = [request.headers["idempotency-key"] for request in server.requests if request.method == "POST"]
    assert keys[0] == keys[1] != keys[2] == keys[3] != keys[4]
    assert steps(server)[-3:] == ["claim", "claim", "result"]


@pytest.mark.parametrize(
    ("earlier", "state", "options", "sent"),
    [
        ([], "pending", {"on_pending": print}, ["calls"]),
        ([call("allowed")], "started", {}, ["calls", "claim", "claim", "result"]),
    ],
    ids=["a call that its step will come back for is kept", "a claim that was not used is settled"],
)
def test_cancelling_during_a_request(serve, earlier, state, options, sent):
    async def agent():
        def cancel_then_answer(server, request):
            loop.call_soon_threadsafe(task.cancel)
            until(task.cancelling, "the cancellation")
            return call(state)

        loop, server = asyncio.get_running_loop(), serve(*earlier, cancel_then_answer, call(state))
        gate = Gate(server.url, "token", "support")

        @gate.tool(**options)
        async def pay():
            pytest.fail("It ran.")

        with gate.conversation("c-1", call_id="call_0"):
            task = asyncio.create_task(pay())
        with pytest.raises(asyncio.CancelledError):
            await task
        return steps(server)

    assert asyncio.run(agent()) == sent


def test_a_result_that_cannot_be_recorded_is_still_returned(serve, caplog):
    assert attempt(serve(call("allowed"), call("started"), refusal(401, "Revoked")), []) == "paid"
    assert "was not recorded" in caplog.text


def test_a_reply_that_cannot_be_checked_is_withheld(serve):
    for answer in (refusal(401, "Revoked"), Answer({"id": 1, "output": None})):
        with pytest.raises(Withheld):
            Gate(serve(answer).url, "token", "support").check_reply("Done.")


@pytest.mark.parametrize(
    ("settings", "named"),
    [(("", "t", "a"), "URL"), (("localhost:8000", "t", "a"), "URL"), (("http://x", "", "a"), "TOKEN")],
)
def test_a_missing_setting_is_named(settings, named):
    with pytest.raises(ValueError, match=f"SECONDLOOK_{named}"):
        Gate(*settings)


def test_the_client_loads_nothing_but_pydantic():
    script = (
        "import sys; from pydantic import *; TypeAdapter(int); before = set(sys.modules); import secondlook;"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert set(loaded) - {"pydantic"} == {"secondlook"}
