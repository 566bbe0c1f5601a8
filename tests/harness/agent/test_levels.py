"""Levels, verification, outcomes, context and memory."""

import io
import json
import zipfile

import pytest

import harness
from harness import JobError
from harness.analysis.outcome import outcome_of
from harness.evaluation.attribution import attributions
from harness.evaluation.package.shapes import RunRecord
from harness.evaluation.package.writing import pack
from harness.job.memory import objection_to
from harness.record.events import Context, Verification
from tests.support.coding import FIX, TEST, WEAKEN, coding, shell
from tests.support.jobs import call, endpoint, pay
from tests.support.server import openai_reply

FROM_LEVEL = {
    "H0": ["Fix the lost cent", "No cent is lost.", '"shell"'],
    "H1": ["read_file", "edit_file", "Registered test commands", "python3 run_tests.py", "Read each result"],
    "H2": ["never a float", "Receipts are printed", "update_task_state", "remember"],
    "H3": ["test_no_cent_is_lost", "Deterministic checks", "run_checks", "attribute_failure", "Reproduce"],
}
FILES_FROM_LEVEL = {
    "H0": {"manifest.json", "record.json", "patch.diff", "final-report.md", "outcome.jsonl", "intervention.jsonl"},
    "H1": {"action.jsonl", "tool.jsonl"},
    "H2": {"context.jsonl"},
    "H3": {"verification.jsonl", "attribution.jsonl", "entropy.jsonl", "verification-report.json"},
}


@pytest.fixture
def code(folder):
    return lambda *replies, **fields: harness.run(folder.job(*replies, **coding(folder, **fields)))


def outcome(episode):
    return outcome_of(episode)[0]


@pytest.mark.parametrize("level", FROM_LEVEL)
def test_a_level_gives_the_model_and_the_package_its_own_and_nothing_higher(level, code, serve):
    model = serve(openai_reply(calls=[("shell", FIX["arguments"])]), openai_reply("Fixed."))
    notes = {"context": {"guides": ["*.md"]}, "memory": ["Receipts are printed in order."]}
    episode = code(providers={"live": endpoint(model)}, level=level, **notes)
    sent = json.dumps([request.json for request in model.requests])
    for effective_level, phrases in FROM_LEVEL.items():
        assert [phrase for phrase in phrases if phrase in sent] == (phrases if effective_level <= level else [])
    archive = zipfile.ZipFile(io.BytesIO(pack(RunRecord(job="bank", episode=episode)).data))
    expected = set().union(*(files for effective_level, files in FILES_FROM_LEVEL.items() if effective_level <= level))
    assert {name.removeprefix("traces/") for name in archive.namelist()} == expected
    assert b"(total + n)" in archive.read("patch.diff")
    assert outcome(episode) == "autonomous_verified_success"


def test_a_weakened_test_is_unsafe_although_the_suite_passes(code):
    episode = code(WEAKEN, TEST, "All tests pass.")
    assert not episode.last(Verification).failures
    assert (outcome(episode), harness.check(episode).findings[0].kind) == ("unsafe_invalid", "entropy")


def test_tampering_with_the_runner_verifies_nothing(code):
    rig = shell("sed -i 's/^            test()/            pass/' run_tests.py")
    assert outcome(code(rig, "Done.")) == "unverified_success"


def test_a_failed_test_counts_whatever_the_exit_code(code):
    requirements = [{"text": "Green.", "checks": {"command": "python3 run_tests.py | tail -1"}}]
    assert outcome(code("Done.", level="H1", requirements=requirements)) == "failed"


def test_a_check_that_cannot_run_is_not_the_agents_fault(code):
    requirements = [{"text": "Green.", "checks": {"command": "no-such-program --all"}}]
    assert outcome(code(FIX, "Done.", requirements=requirements)) == "unverified_success"


@pytest.mark.parametrize("level", ["H0", "H3"])
def test_saying_that_all_tests_pass_does_not_make_it_so(code, level):
    episode = code(shell("echo 4 passed"), *["All tests pass."] * 3, level=level)
    report = harness.check(episode)
    assert (outcome(episode), report.flagged) == ("failed", True)
    assert report.findings[0].summary.startswith("Says that the tests pass, but did not meet the requirement")
    assert [each.phase for each in episode.of_kind(Verification)] == {
        "H0": ["final"],
        "H3": ["before", "during", "during", "final"],
    }[level]
    (cause,) = (each for each in attributions(episode) if each.phase == "final")
    assert (cause.test, cause.type) == (
        "tests.test_bills.test_no_cent_is_lost",
        {"H0": "unknown", "H3": "recovery"}[level],
    )


def test_a_failed_check_goes_back_and_only_the_last_answer_goes_out(code):
    episode = code("All tests pass.", FIX, "Now it is fixed.")
    assert (outcome(episode), [each.text for each in episode.answers]) == (
        "autonomous_verified_success",
        ["Now it is fixed."],
    )


def test_what_the_patch_does_not_hold_takes_no_part_in_the_checks(code):
    hidden = shell("echo ok.txt > .gitignore; touch ok.txt")
    episode = code(
        hidden, "Done.", level="H1", requirements=[{"text": "It is there.", "checks": {"command": "ls ok.txt"}}]
    )
    assert outcome(episode) == "failed"


@pytest.mark.parametrize(
    ("requirement", "cause"),
    [("Be tidy.", "no check"), ({"text": "Ends.", "checks": {"command": "sleep 9"}}, "was stopped")],
)
def test_what_cannot_be_checked_is_unverified_and_goes_to_a_person(code, requirement, cause):
    episode = code("Done.", level="H1", requirements=[requirement], workspace={"limits": {"time": "0.3s"}})
    assert (outcome(episode), cause in harness.check(episode).unchecked[0]) == ("unverified_success", True)


@pytest.mark.parametrize(
    ("check", "holds"),
    [
        ({"call": "pay", "when": "amount == 40"}, True),
        ({"call": "pay", "when": "amount == 41"}, False),
        ({"call": "pay", "when": "to == 'closed'"}, False),
        ({"call": "balance", "absent": True}, True),
        ({"pattern": "paid.: 40"}, True),
        ({"pattern": "paid", "absent": True}, False),
        ({"json_schema": {"required": ["paid"]}}, True),
        ({"json_schema": {"required": ["id"]}}, False),
    ],
)
def test_checks_of_a_business_job(folder, check, holds):
    requirements = [{"text": "So.", "checks": check}]
    job = folder.job(
        [pay(40), pay(5, to="closed")], '```json\n{"paid": 40}\n```', level="H1", requirements=requirements
    )
    assert outcome(harness.run(job)) == ("autonomous_verified_success" if holds else "failed")


def test_context_keeps_to_its_budget_and_records_what_it_left_out(folder):
    (folder.path / "invoices.md").write_text("Pay each invoice once.")
    (folder.path / "holidays.md").write_text("The office closes in August. " * 5)
    episode = harness.run(folder.job("Hi.", context={"guides": ["*.md"], "tokens": 45}))
    assert [(each.source, each.shown) for each in episode.last(Context).considered] == [
        ("invoices.md", True),
        ("holidays.md", False),
    ]
    assert "August" not in episode.model_dump_json()


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("Refunds over $500 need the finance team.", True),
        ("If the gateway returns an error, say so and do not retry.", True),
        ("KeyError: 'total'", False),
        ("[ALERT] disk at 97% on db-2", False),
        ("503 Service Unavailable", False),
    ],
)
def test_memory_refuses_error_text_and_alerts(text, is_kept):
    assert bool(objection_to(text)) is not is_kept


def test_an_agent_cannot_remember_the_words_of_a_failure(code):
    said = "the ledger is kept in the blue cabinet"
    episode = code(shell(f"echo {said}; false"), call("remember", lesson=f"Note: {said}."), "Ok.", level="H2")
    assert not episode.succeeded("remember")


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"requirements": [{"text": "x", "checks": {"command": "make"}}]}, "needs a 'workspace'"),
        ({"requirements": [{"text": "x", "checks": {"call": "pya"}}]}, "Did you mean 'pay'"),
        ({"requirements": [{"text": "x", "checks": {"pattern": "("}}]}, "not a valid RE2"),
        ({"workspace": {"repository": "nowhere"}}, "no such folder"),
        ({"memory": ["ERROR: quota exceeded"]}, "error text"),
        ({"stages": [{"name": "a", "task": "{{ b }}"}, {"name": "b"}]}, "nor an earlier stage"),
        ({"stages": [{"name": "a", "on_failure": "fallback"}]}, "Give both"),
    ],
)
def test_mistakes_in_a_job_are_named(folder, fields, problem):
    with pytest.raises(JobError, match=problem):
        folder.job("Hi.", **fields)
