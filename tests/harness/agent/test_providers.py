"""Runs against stand-ins that are as strict as the providers."""

import pytest

import harness
from harness.agent.journal import MemoryJournal
from harness.agent.running import advance
from harness.record.events import Decision, Message, ModelAttempt, Retry, ToolsOffered
from tests.support import providers
from tests.support.jobs import BANK, TOOLS, endpoint
from tests.support.providers import PROVIDERS
from tests.support.server import Answer, anthropic_reply, openai_reply, refusal

FREE = [{"tool": "pay", "then": "allow"}]


def waiting(job):
    journal = MemoryJournal(job.opening({}))
    advance(job, journal)
    assert not journal.episode.stop, journal.episode.stop.detail
    return journal


def approve(job, journal):
    call = list(journal.episode.calls.values())[-1]
    journal.decisions[call.id] = Decision(outcome="approved", arguments=call.arguments)
    advance(job, journal)
    return journal.episode


def failures(episode):
    return [attempt.failure for attempt in episode.of_kind(ModelAttempt) if attempt.failure]


@pytest.mark.parametrize("kind", PROVIDERS)
def test_each_takes_over_from_another_provider_and_hears_guidance(folder, serve, kind):
    first = serve(openai_reply("Looking.", [("balance", {"account": "main"})], reasoning="Mine."), refusal(400, "No"))
    second = serve(kind())
    job = folder.job(providers={"first": endpoint(first), "second": endpoint(second, kind.protocol, max_tokens=99)})
    journal = waiting(job)
    unheard = [Message(role="user", text="Be brief.", by="ana")]
    journal.guidance = lambda: [unheard.pop()] if unheard else []
    episode = approve(job, journal)
    assert set(failures(episode)) == {"HTTP 400: No"}
    assert "PAY-" in episode.answers[0].text
    assert "Be brief." in str(second.requests[-1].json)
    assert "Mine." not in str(second.requests[-1].json)


def test_what_a_server_demands_is_learnt_once_in_a_run(folder, serve):
    provider = providers.OpenAI()
    episode = harness.run(folder.job(providers={"main": endpoint(serve(provider))}, policy=FREE))
    assert (len(provider.refusals), failures(episode), folder.amounts) == (1, [], [500])


@pytest.mark.parametrize(
    ("kind", "fields", "paths"),
    [
        (providers.OpenAI, {}, ["/responses"]),
        (providers.OpenAI, {"api": "chat"}, ["/chat/completions"]),
        (providers.OpenAI, {"options": {"seed": 1}}, ["/chat/completions"]),
        (providers.Chat, {}, ["/responses", "/chat/completions"]),
    ],
)
def test_without_a_base_url_the_responses_api_comes_first(folder, serve, monkeypatch, kind, fields, paths):
    server = serve(kind())
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", f"sk-{server.url[-5:]}-0123456789")
    episode = harness.run(folder.job(providers={"main": {"protocol": "openai", "model": "m", **fields}}, tools=[]))
    assert ([request.path for request in server.requests], episode.answers[0].text) == (paths, "Told: ready")


def test_no_cookie_passes_from_one_run_to_the_next(folder, serve):
    server = serve(Answer(openai_reply("Hello.").body, headers={"Set-Cookie": "session=first"}))
    for _ in range(2):
        harness.run(folder.job(providers={"main": endpoint(server)}, tools=[]))
    assert [name.lower() for each in server.requests for name in each.headers].count("cookie") == 0


def test_an_api_that_the_file_names_is_kept(folder, serve):
    episode = harness.run(folder.job(providers={"main": endpoint(serve(providers.OpenAI()), api="chat")}))
    assert "Use /v1/responses" in episode.stop.detail


def test_a_tool_that_appears_in_mid_run_is_offered_only_after_a_retry(folder, serve):
    server = serve(providers.Claude())
    settings = {"providers": {"main": endpoint(server, "anthropic")}, "budget": {"steps": 2}}
    journal = waiting(folder.job(**settings))
    grown = folder.job(
        source=f'{TOOLS}\ndef stamp() -> str:\n    """Stamp."""\n',
        tools=[*BANK, {"python": "tools.py:stamp"}],
        policy=[{"tool": "pay", "then": "ask"}],
        **settings,
    )
    assert (approve(grown, journal).stop.reason, len(journal.episode.of_kind(ToolsOffered))) == ("budget", 1)
    journal.append(Retry())
    advance(grown, journal)
    assert (failures(journal.episode), "stamp" in journal.episode.tools) == ([], True)


def test_a_call_that_a_retry_proposes_again_keeps_its_place_and_id(folder, serve):
    calls = [{"type": "tool_use", "id": "a", "name": "pay", "input": {"to": "ana", "amount": 500}}]
    calls += [{"type": "tool_use", "id": "b", "name": "no_such_tool", "input": {}}]
    server = serve(anthropic_reply(*calls, stop="tool_use"), anthropic_reply("Done."))
    job = folder.job(providers={"main": endpoint(server, "anthropic")})
    journal = waiting(job)
    journal.cancelled = lambda: True
    advance(job, journal)
    journal.cancelled = lambda: False
    journal.append(Retry())
    advance(job, journal)
    again = list(journal.episode.calls.values())[2]
    journal.decisions[again.id] = Decision(outcome="approved", arguments=again.arguments)
    advance(job, journal)
    _, turn, results = server.requests[-1].json["messages"]
    assert turn["content"] == calls
    assert [(each["tool_use_id"], each["is_error"]) for each in results["content"]] == [("a", False), ("b", True)]


def test_arguments_that_are_no_json_are_not_sent_back(folder, serve):
    server = serve(openai_reply(calls=[("balance", '{"account": "ma')], usage=(9, 9)), providers.Ollama())
    assert failures(harness.run(folder.job(providers={"main": endpoint(server)}, policy=FREE))) == []


@pytest.mark.parametrize(("words", "result", "is_cut"), [(2000, 1, False), (6000, 1, True), (1500, 1500, True)])
def test_a_prompt_that_the_server_cuts_short_is_no_ground_for_an_answer(folder, serve, words, result, is_cut):
    source = f'def balance(account: str) -> str:\n    """Look."""\n    return "many " * {result}\n'
    task = "word " * words
    job = folder.job(providers={"main": endpoint(serve(providers.Ollama()))}, source=source, tools=BANK[:1], task=task)
    episode = harness.run(job)
    assert (not episode.answers, "OLLAMA_CONTEXT_LENGTH" in episode.stop.detail) == (is_cut, is_cut)


def response(*output, status="completed", **fields):
    return Answer({"status": status, "output": output, **fields})


def said(text, **fields):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}], **fields}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (
            response(said("I ha"), status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
            "cut off",
        ),
        (response(said("I have pa"), status="failed", error={"message": "Broke"}), "ended early (Broke)"),
        (response(said("I will pay now.", phase="commentary")), "what it would do"),
        (response(said("I have pa", status="incomplete")), "incomplete"),
        (response({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}), "refused: No."),
    ],
)
def test_a_response_that_is_not_an_answer_is_not_delivered(folder, serve, answer, cause):
    episode = harness.run(folder.job(providers={"main": endpoint(serve(answer), api="responses")}))
    assert (episode.answers, cause in episode.stop.detail) == ([], True), episode.stop.detail


def with_usage(answer, **usage):
    return Answer(answer.body | {"usage": usage})


HI, CACHED = openai_reply("Hi."), {"cached_tokens": 800}


@pytest.mark.parametrize(
    ("fields", "answer", "cost"),
    [
        (
            {},
            with_usage(HI, prompt_tokens=900, completion_tokens=9, prompt_tokens_details=CACHED),
            270,
        ),
        ({}, with_usage(HI, prompt_tokens=900, completion_tokens=9, total_tokens=950), 1400),
        (
            {"api": "responses", "price": {"input": 1, "output": 10, "cache_read": 0.5}},
            with_usage(response(said("Hi.")), input_tokens=900, output_tokens=9, input_tokens_details=CACHED),
            590,
        ),
        (
            {"protocol": "anthropic"},
            with_usage(
                anthropic_reply("Hi."),
                input_tokens=100,
                output_tokens=9,
                cache_read_input_tokens=800,
                cache_creation_input_tokens=400,
            ),
            770,
        ),
    ],
)
def test_tokens_cost_what_the_provider_charges(folder, serve, fields, answer, cost):
    provider = endpoint(serve(answer), **{"price": {"input": 1, "output": 10}} | fields)
    assert harness.run(folder.job(providers={"main": provider})).usage.cost == pytest.approx(cost / 1e6)
