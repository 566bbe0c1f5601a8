"""Running a job's checks. Each command gets a fresh copy of the work, so nothing that the agent left takes part."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from harness.agent.tools.base import ToolError
from harness.agent.workspace import sandbox
from harness.agent.workspace.checkout import Checkout
from harness.agent.workspace.junit import read_junit
from harness.analysis.evidence.calls import AnalysedCall
from harness.common.json_schema import violations
from harness.common.spec import spell_duration
from harness.common.text import shorten, suggest, tail
from harness.job.definition import Job
from harness.job.requirements import RequirementCheck, compile_pattern
from harness.policy.conditions import Condition, Undecidable
from harness.record.episode import Call, Episode
from harness.record.events import CheckResult, TestResult

_LONGEST_LOG = 20_000
_MOST_TESTS = 500
_CANNOT_RUN = (126, 127)
_FENCED = re.compile(r"```(?:json)?\s*\n(.*?)```", re.DOTALL)


class Verifier:
    """Without an `answer`, checks of the answer are left out. `fresh` gives a copy that the agent never had."""

    def __init__(self, job: Job, episode: Episode, answer: str | None, fresh: Callable[[], Checkout]) -> None:
        self._job, self._episode, self._answer, self._fresh = job, episode, answer, fresh
        self._run = cache(self._run_once)

    def results(self, *, only_workspace: bool = False) -> Iterator[CheckResult]:
        for number, requirement in enumerate(self._job.requirements, 1):
            for check in requirement.checks:
                if check.needs_workspace or (not only_workspace and (check.call or self._answer is not None)):
                    yield CheckResult(requirement=number, type=check.type, method=str(check), **self._try(check))

    def _try(self, check: RequirementCheck) -> dict[str, Any]:
        if check.command or check.tests:
            return self._command(check)
        if check.call:
            return _calls(check, self._episode)
        try:
            text = self._fresh().text_of(check.file) if check.file else self._answer or ""
        except ToolError as error:
            return _decided(False, str(error))
        return _pattern(check, text) if check.pattern else _schema(check, text)

    def _command(self, check: RequirementCheck) -> dict[str, Any]:
        workspace = self._job.workspace
        assert workspace
        name = check.command or next(iter(workspace.commands))
        ran, tests = self._run(workspace.commands.get(name, name))
        log = {"log": self._job.scrub(tail(ran.output, _LONGEST_LOG))}
        if ran.stopped:
            limit = f"ran for {spell_duration(workspace.limits.time)}" if ran.stopped == "time" else "wrote too much"
            return {"status": "undecided", "detail": f"It {limit}, and was stopped.", **log}
        if ran.exit_code in _CANNOT_RUN and not tests:
            return {"status": "undecided", "detail": f"It could not be run. Exit code {ran.exit_code}.", **log}
        if check.tests and not tests:
            status = "failed" if ran.exit_code else "undecided"
            return {"status": status, "detail": f"It wrote no JUnit XML to $JUNIT. Exit code {ran.exit_code}.", **log}
        if not check.tests:
            failed = [test for test in tests if test.status == "failed"][:_MOST_TESTS]
            return _decided(ran.exit_code == 0 and not failed, f"Exit code {ran.exit_code}.") | log | {"tests": failed}
        chosen = sorted(_chosen(check, tests), key=lambda test: test.status == "passed")
        passed = sum(test.status == "passed" for test in chosen)
        return (
            _decided(passed == len(chosen), f"{passed} of {len(chosen)} passed.")
            | log
            | {"tests": chosen[:_MOST_TESTS]}
        )

    def _run_once(self, command: str) -> tuple[sandbox.Ran, list[TestResult]]:
        workspace = self._job.workspace
        assert workspace
        with tempfile.TemporaryDirectory(prefix="secondlook-report-", ignore_cleanup_errors=True) as report:
            ran = sandbox.run(command, self._fresh().tree, workspace.limits, workspace.toolchain, Path(report))
            return ran, read_junit(Path(report, "junit.xml"))


def _decided(holds: bool, detail: str) -> dict[str, Any]:
    return {"status": "passed" if holds else "failed", "detail": detail}


def _chosen(check: RequirementCheck, tests: list[TestResult]) -> list[TestResult]:
    """A test that was skipped, or is no longer there, has not passed."""
    chosen: list[TestResult] = []
    for name in check.tests:
        dotted = re.sub(r"\.py::|::|/", ".", name)  # as pytest writes its ids in JUnit XML
        found = [each for each in tests if each.id in (name, dotted) or fnmatchcase(each.id, name)]
        hint = suggest(name, (each.id for each in tests)) if not found else ""
        chosen += found or [TestResult(id=name, status="missing", message=f"No test has this id. {hint}")]
    return list(dict.fromkeys(chosen))


def _pattern(check: RequirementCheck, text: str) -> dict[str, Any]:
    match = compile_pattern(check.pattern or "").search(text)
    return _decided(bool(match) != check.absent, f"Found “{shorten(match.group(), 100)}”." if match else "No match.")


def _schema(check: RequirementCheck, text: str) -> dict[str, Any]:
    fenced = None if check.file else _FENCED.search(text)
    try:
        value = json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError) as error:
        return _decided(False, f"It is not JSON: {error}.")
    faults = violations(check.json_schema or {}, value)
    return _decided(not faults, "; ".join(faults[:5]))


def _calls(check: RequirementCheck, episode: Episode) -> dict[str, Any]:
    made = [call for call in episode.calls.values() if fnmatchcase(call.tool, check.call or "")]
    fits = [_fits(check, call) for call in made if call.result and AnalysedCall(call).state != "failed"]
    if True not in fits and None in fits:
        return {"status": "undecided", "detail": "Its condition cannot be decided for a call's arguments."}
    duty = f"The agent {'was not' if check.absent else 'had'} to call {check.call}"
    duty += f" with {check.when}" if check.when else ""
    deed = "did" if True in fits else "no such call succeeded" if made else "never did"
    return _decided((True in fits) != check.absent, f"{duty}, and {deed}.")


def _fits(check: RequirementCheck, call: Call) -> bool | None:
    try:
        return not check.when or Condition(check.when).holds(call.arguments)
    except Undecidable:
        return None
