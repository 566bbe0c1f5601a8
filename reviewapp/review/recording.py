"""A verdict's row in the ledger."""

from typing import Any

from harness.text import shorten
from reviewapp.ledger.models import Kind
from reviewapp.ledger.record import record
from reviewapp.review.models import Verdict
from reviewapp.runs.models import Output, Run

Position = dict[str, Any]


def record_verdict(verdict: Verdict, summary: str, before: Position, after: Position) -> None:
    run = verdict.run
    is_second = verdict.second and verdict.value != Verdict.Value.UNDONE
    record(
        run.project,
        Kind.SECOND if is_second else Kind(f"verdict.{verdict.value}"),
        verdict.reviewer,
        summary,
        subject=f"run:{run.pk}",
        job=run.name,
        run=run.pk,
        before=before,
        after=after,
        reason=verdict.note,
        seconds=verdict.seconds,
        context=_context(run),
    )


def opinion(verdict: Verdict | None) -> Position:
    """Named apart from the verdict that stands, which a second one does not move."""
    correction = {"second correction": verdict.correction} if verdict and verdict.correction else {}
    return {"second verdict": verdict.value if verdict else None, **correction}


def position(verdict: Verdict | None, output: Output | None) -> Position:
    said = {"verdict": verdict.value if verdict else None}
    return {**said, "output": output.state, "text": output.correction or output.original} if output else said


def _context(run: Run) -> dict[str, Any]:
    findings = [
        {
            "kind": finding.kind,
            "summary": finding.summary,
            "claims": [shorten(link.claim.quote(run.episode), 500) for link in finding.links],
            "links": finding.link_data,
            "evidence": [shorten(link.evidence.quote(run.episode), 500) for link in finding.links if link.evidence],
        }
        for finding in run.current_findings
    ]
    version = run.version.number if run.version else None
    return {"job_version": version, "revision": run.revision, "task": run.title, "findings": findings}
