"""Putting a case to a job: its real model, and the recording in place of its tools and people."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from harness.agent.running import advance
from harness.analysis.detectors import check
from harness.analysis.findings import CheckReport
from harness.common.text import REDACTED_PATTERN, explain, shorten
from harness.evaluation.cases.case import Case
from harness.evaluation.cases.changes import is_change, recorded_as
from harness.evaluation.cases.faults import ShownFailure, faults_in
from harness.evaluation.cases.staging import ReplayedTurn
from harness.evaluation.cases.tools import RecordedPeople, RecordedTools
from harness.evaluation.judge.asking import ModelJudge
from harness.evaluation.judge.opinions import JUDGE
from harness.evaluation.recording import signature
from harness.job.definition import InputError, Job
from harness.record.episode import Call, Episode

Outcome = Literal["passed", "failed", "error", "skipped"]


@dataclass(frozen=True)
class ReplayResult:
    case: str
    job: str
    outcome: Outcome
    reasons: tuple[str, ...] = ()
    """Why it did not pass."""
    notes: tuple[str, ...] = ()
    episode: Episode | None = None
    """The replayed turns."""
    seconds: float = 0


class CannotFail(Exception):
    """The case would prove nothing."""


def stages_of(case: Case) -> list[ReplayedTurn]:
    """The turns to replay. Raises `CannotFail` unless the recording itself fails the case, or meets a fine one.

    No model is asked.
    """
    stages = _turns_with_changes(case) if case.must else [_faulty_turn(case)]
    if any(stage.request is None for stage in stages):
        raise CannotFail("Its run does not show what the agent was asked, so there is nothing to replay.")
    return stages


def _faulty_turn(case: Case) -> ReplayedTurn:
    faults = list(faults_in(case.episode, check(case.episode), case))
    if JUDGE in case.must_not.be_flagged_by:
        judged = (finding for finding in case.findings if finding.kind == JUDGE and finding.stands)
        faults += [ShownFailure(each.summary, tuple(claim.event for claim in each.claims)) for each in judged]
    if not faults:
        raise CannotFail("Its own run passes it, as nothing says what is wrong. Mark the wrong words, or make a guard.")
    marked = [claim.event for mark in case.marks for claim in mark.claims]
    return ReplayedTurn(case, marked or [event for fault in faults for event in fault.events])


def _turns_with_changes(case: Case) -> list[ReplayedTurn]:
    """Or else the last turn, which must still change nothing."""
    calls = []
    for expected, call in recorded_as(case):
        if call is None:
            raise CannotFail(f"Its own run did not make the change {signature(expected.tool, expected.arguments)}.")
        calls.append(call)
    in_order = [call for call in case.episode.calls.values() if call in calls]
    turns = (ReplayedTurn(case, [call.id], in_order) for call in in_order)
    return list({len(turn.history): turn for turn in turns}.values()) or [ReplayedTurn(case, [])]


def replay(case: Case, job: Job | None) -> ReplayResult:
    """Never raises. Nothing is stored, and nothing is contacted but the job's model providers."""
    if job is None or job.outside:
        if case.outside:
            return ReplayResult(case.name, case.job, "skipped", (f"{case.job} runs elsewhere. Name a job with --job.",))
        return ReplayResult(case.name, case.job, "error", (f"No job named {case.job} was found. Name one with --job.",))
    began = time.monotonic()
    try:
        result = _replay(_past_the_gate(case), job)
    except (CannotFail, InputError) as error:
        result = ReplayResult(case.name, job.name, "error", (str(error),))
    except Exception as error:  # one case must not cost the others their results
        result = ReplayResult(case.name, job.name, "error", (f"The replay crashed: {job.scrub(explain(error))}",))
    return replace(result, seconds=time.monotonic() - began)


def _past_the_gate(case: Case) -> Case:
    """The gate stops a call that holds a placeholder, lest it reach a real tool. In lower case one is just a value."""
    return Case.model_validate_json(re.sub(REDACTED_PATTERN, lambda found: found[0].lower(), case.as_json()))


def _replay(case: Case, job: Job) -> ReplayResult:
    """Each turn starts from the recorded ones before it, and the worst outcome is the case's."""
    results = [_replay_turn(stage, job) for stage in stages_of(case)]
    worst = max(results, key=lambda result: ("passed", "error", "failed").index(result.outcome))
    events = tuple(event for result in results if result.episode for event in result.episode.events)
    return replace(
        worst,
        reasons=_once([reason for result in results for reason in result.reasons]),
        notes=_once([note for result in results for note in result.notes]),
        episode=Episode.model_construct(events=events),
    )


def _replay_turn(stage: ReplayedTurn, job: Job) -> ReplayResult:
    case, opening = stage.case, stage.opening(job)
    tools = RecordedTools(job, case, stage.history)
    journal = RecordedPeople(opening, tools, stage.guidance)
    advance(job, journal, tools=tools)
    episode, turn = journal.episode, Episode.model_construct(events=journal.episode.events[len(opening) :])
    report = _report(episode, case, job)
    faults = [fault.reason for fault in faults_in(episode, report, case) if fault.lies_in(turn.by_id)]
    faults += _other_changes(turn, stage, tools) if case.must else ()
    doubts = list(_doubts(turn, report, stage, tools))
    outcome: Outcome = "failed" if faults else "error" if doubts else "passed"
    others = (ShownFailure.of(each, f"Also flagged as {each.kind}: ") for each in report.findings if each.flags)
    notes = [*tools.notes, *(doubts if faults else (each.reason for each in others if each.lies_in(turn.by_id)))]
    return ReplayResult(case.name, job.name, outcome, _once(faults or doubts), _once(notes), turn)


def _other_changes(turn: Episode, stage: ReplayedTurn, tools: RecordedTools) -> Iterator[str]:
    """Where a replay departs from a fine run. One that broke off, or lacked an answer, may have meant to go on."""
    changing = {call.tool for call in turn.calls.values() if is_change(call)}
    yield from (
        f"Made a change that the fine run did not: {call}" for tool, call in tools.unrecorded if tool in changing
    )
    if turn.stop and turn.stop.reason == "finished" and all(tool in changing for tool, _ in tools.unrecorded):
        for call in (call for call in stage.expected if call.id not in tools.played):
            yield f"No longer makes this change: {signature(call.tool, call.arguments)}"


def _report(episode: Episode, case: Case, job: Job) -> CheckReport:
    report = check(episode)
    if JUDGE not in case.must_not.be_flagged_by:
        return report
    if (judge := ModelJudge.of(job)) is None:
        return report.joined(CheckReport(unchecked=(f"A judge caught the incident, and {job.name} has none.",)))
    for each in judge.checks if judge.parts(episode) else ():  # a person has confirmed the case, so every check counts
        report = report.joined(judge.ask(each, episode).report(may_flag=True))
    return report


def _doubts(turn: Episode, report: CheckReport, stage: ReplayedTurn, tools: RecordedTools) -> Iterator[str]:
    """Why the absence of a fault would prove nothing."""
    if not (turn.stop and turn.stop.reason == "finished"):
        cause = turn.stop.detail or turn.stop.reason if turn.stop else "It waits for a person."
        yield f"The replay did not finish. {shorten(cause, 500)}"
        return
    for _, call in tools.unrecorded:
        yield f"It called {call}, to which the recording has no answer."
    seen = set(map(_outcome, turn.calls.values()))
    for missed in (call for call in stage.situation if _outcome(call) not in seen):
        yield f"It never reached the recorded situation: the result of {signature(missed.tool, missed.arguments)}."
    for said in (said for _, said in stage.guidance if said.id not in turn.by_id):
        yield f"It never reached the recorded situation: the guidance “{shorten(said.text, 120)}”."
    if not stage.case.must or stage.case.must_not.be_flagged_by:  # changes are seen without any detector
        yield from (f"It could not be checked. {cause}" for cause in report.unchecked)


def _outcome(call: Call) -> tuple[str, str | None]:
    """All refusals are one situation, since a rule may have been reworded."""
    return call.tool, None if call.result is None or call.result.never_ran else call.result.text


def _once(lines: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(lines))
