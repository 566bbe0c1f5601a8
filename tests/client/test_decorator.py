import asyncio
import inspect
from datetime import date

import pytest
from pydantic import BaseModel, SecretStr

from secondlook import Gate, NotRun, Withheld
from secondlook.threads import start
from tests.support.waiting import until

ALLOW = {"tool": "*", "then": "allow"}


class Address(BaseModel):
    city: str
    since: date


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(to: str, amount: float = 500) -> str:
        """Pay someone."""
        paid.append((to, amount))
        return f"Paid {amount} to {to}"

    return pay


def test_a_call_waits_and_its_reviewer_sees_the_conversation_the_defaults_and_the_schema(gate, desk, pay, paid, caplog):
    def agent():
        with gate.conversation("c-1", messages := []):
            messages.append({"role": "user", "content": "Pay Bo."})
            return gate.tool(pay)("bo")

    working = start(agent)
    [approval] = desk.pending()
    assert (approval["arguments"], paid) == ({"to": "bo", "amount": 500}, [])
    assert desk.episode.events[0].text == "Pay Bo."
    spec = desk.project.approvals.get().spec
    assert (spec.description, spec.parameters["required"]) == ("Pay someone.", ["to"])

    desk.approve()
    assert working.result() == "Paid 500 to bo"
    assert caplog.messages == [f"pay is waiting for approval: {approval['url']}"]
    [call] = desk.calls
    assert (call.result.status, call.result.text, paid) == ("ok", "Paid 500 to bo", [("bo", 500)])


def test_the_function_keeps_what_frameworks_read(gate, pay):
    async def fetch(url: str): ...

    gated = gate.tool(pay)
    assert (gated.__name__, gated.__doc__, inspect.signature(gated)) == ("pay", pay.__doc__, inspect.signature(pay))
    assert inspect.iscoroutinefunction(gate.tool(read_only=True)(fetch))


def test_edits_become_the_annotated_types_and_the_rest_stay_the_same_objects(gate, desk):
    class Shop:
        @gate.tool
        def ship(self, home: "Address", /, work: Address, *days: date, note: str = None, key: SecretStr, **sizes: int):  # noqa: RUF013
            return self, home, work, days, note, key, sizes

    shop, place, key = Shop(), Address(city="Oslo", since=date(2020, 1, 1)), SecretStr("hush")
    working = start(lambda: shop.ship(place, place, date(2027, 1, 1), key=key, width=3))
    assert "hush" not in str(desk.pending())
    desk.approve(work={"city": "Rome", "since": "2021-02-03"}, days=["2027-05-06"], depth=4)

    who, home, work, days, note, same_key, sizes = working.result()
    assert (who, note, sizes) == (shop, None, {"width": 3, "depth": 4})
    assert home is place
    assert same_key is key
    assert (work, days) == (Address(city="Rome", since=date(2021, 2, 3)), (date(2027, 5, 6),))


def test_an_edit_that_cannot_be_carried_out_runs_nothing(gate, desk, paid):
    @gate.tool
    def load(rows):
        paid.extend(rows)

    working = start(load, iter([1, 2]))
    desk.approve(rows=[3])
    with pytest.raises(NotRun, match="changed 'rows'"):
        working.result()
    assert (paid, desk.calls[0].result.status) == ([], "error")


def test_the_model_is_told_of_an_edit_and_of_a_denial(gate, desk, pay, paid):
    pay = gate.tool(pay, for_model=True)
    working = start(pay, "bo")
    desk.approve(amount=50)
    result, note = working.result().split("\n\n")
    assert (result, "amount" in note) == ("Paid 50.0 to bo", True)

    working = start(pay, "cy")
    desk.deny("Not this month.")
    assert "Not this month." in working.result()
    assert paid == [("bo", 50)]


@pytest.mark.parametrize(
    ("rule", "options", "state"),
    [
        ({"then": "deny"}, {}, "denied"),
        ({"then": "ask", "deadline": "1s"}, {}, "expired"),
        ({"then": "ask"}, {"timeout": 0}, "withdrawn"),
    ],
)
def test_a_call_that_is_not_cleared_does_not_run(gate, desk, pay, paid, rule, options, state):
    desk.rules({"tool": "pay", **rule})
    with pytest.raises(NotRun) as refusal:
        gate.tool(pay, **options)("bo")
    assert (refusal.value.state, desk.states, paid) == (state, [state], [])


def test_a_wrong_token_runs_nothing(desk, pay, paid):
    with pytest.raises(NotRun, match="401"):
        Gate(desk.url, "sl_wrong", "support").tool(pay, read_only=True)("bo")
    assert paid == []


@pytest.mark.parametrize(("error", "state"), [(ValueError("No such account"), "finished"), (SystemExit(), "unknown")])
def test_an_exception_is_recorded_and_raised(gate, desk, error, state):
    desk.rules(ALLOW)

    @gate.tool
    def pay():
        raise error

    with pytest.raises(type(error)):
        pay()
    assert desk.states == [state]
    assert state == "unknown" or desk.calls[0].result.text == "ValueError: No such account"


def test_async_calls_wait_side_by_side_and_a_cancelled_one_is_withdrawn(gate, desk, paid):
    @gate.tool
    async def pay(amount: int):
        paid.append(amount)
        return amount

    async def agent():
        calls = [asyncio.create_task(pay(amount)) for amount in (1, 2)]
        asked = await asyncio.to_thread(desk.pending, 2)
        calls[0].cancel()
        await asyncio.to_thread(
            desk.approve, next(each for each in asked if each["arguments"]["amount"] == 2), amount=3
        )
        return await asyncio.gather(*calls, return_exceptions=True)

    cancelled, result = asyncio.run(agent())
    assert (type(cancelled), result, paid) == (asyncio.CancelledError, 3, [3])
    assert sorted(desk.states) == ["finished", "withdrawn"]


def test_a_submitted_conversation_joins_its_calls_and_is_checked(gate, desk, pay):
    desk.rules({"tool": "pay", "then": "deny"})
    with gate.conversation("c-1", messages := [{"role": "user", "content": "Pay Bo."}]), pytest.raises(NotRun):
        gate.tool(pay)("bo")
    url = gate.submit("c-1", [*messages, {"role": "assistant", "content": "I have paid Bo."}])
    run = desk.checked_run()
    assert (run["url"], run["flagged"], len(desk.calls)) == (url, True, 1)


def test_a_clean_reply_is_returned_as_it_was_written(gate, desk):
    text = "Hello! Never share a key such as sk-proj-abcdefghijklmnopqrstuvwxyz0123456789ABCD."
    with gate.conversation("c-1", [{"role": "user", "content": text}]):
        assert (reply := gate.check_reply(text)) == asyncio.run(gate.acheck_reply(text)) == text
        assert "/report/" in reply.report_url


def test_a_false_reply_is_held_until_a_person_corrects_it(gate, desk, bo):
    request = {"id": "1", "type": "function", "function": {"name": "issue_refund", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Refund my order."},
        {"role": "assistant", "tool_calls": [request]},
        {"role": "tool", "tool_call_id": "1", "content": '{"error": "Gateway timed out"}'},
    ]

    def agent(**options):
        with gate.conversation("c-1", messages):
            return gate.check_reply("I have issued your refund.", **options)

    with pytest.raises(Withheld, match="still held"):
        agent(timeout=0)
    working = start(agent)
    until(lambda: desk.project.runs.filter(check_status="flagged")[1:], "the second reply's check")
    bo.judge(desk.project.runs.latest("pk"), "corrected", correction="It failed.")
    assert working.result() == "It failed."


def test_a_list_that_changes_while_the_call_waits_does_not_run(gate, desk, paid):
    people = ["ana"]
    working = start(gate.tool(lambda people: paid.extend(people), name="pay_all"), people)
    desk.pending()
    people.append("everyone")
    desk.approve()
    with pytest.raises(NotRun, match="changed in memory"):
        working.result()
    assert paid == []
