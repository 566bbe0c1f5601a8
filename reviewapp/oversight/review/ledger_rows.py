"""What the ledger keeps of a verdict."""

from typing import Any

from harness.common.text import shorten
from reviewapp.core import quoting
from reviewapp.execution.runs.models import Output, Run
from reviewapp.oversight.review.models import Verdict
from reviewapp.platform.ledger.models import Kind
from reviewapp.platform.ledger.record import record

Position = dict[str, Any]


def write(verdict: Verdict, summary: str, before: Position, after: Position, **context: object) -> None:
    run = verdict.run
    is_second = verdict.second and verdict.value != Verdict.Value.UNDONE
    if answers := (verdict.restores or verdict).answers:
        context["answers"] = answers
    if verdict.restores and verdict.restores.group:
        context["restores_unread"] = True
    record(
        run.project,
        Kind.SECOND if is_second else Kind(f"verdict.{verdict.value}"),
        verdict.reviewer or verdict.importer or "operator",
        summary,
        subject=f"run:{run.pk}",
        job=run.name,
        run=run.pk,
        before=before,
        after=after,
        reason=verdict.note,
        seconds=verdict.seconds,
        context=_context(run) | context,
    )


def opinion(verdict: Verdict | None) -> Position:
    """Named apart from the verdict that stands, which a second one does not move."""
    correction = {"second correction": verdict.correction} if verdict and verdict.correction else {}
    return {"second verdict": verdict.value if verdict else None, **correction}


def position(verdict: Verdict | None, output: Output | None) -> Position:
    said = {"verdict": verdict.value if verdict else None}
    if output is None:
        return said
    received = {} if output.last_received is None else {"received": output.last_received}
    return {**said, "output": output.state, "text": output.text, **received}


def _context(run: Run) -> dict[str, Any]:
    findings = [
        {
            "kind": finding.kind,
            "summary": finding.summary,
            "claims": [shorten(quoting.quote(link.claim, run.episode), 500) for link in finding.links],
            "links": finding.link_data,
            "evidence": [
                shorten(quoting.quote(link.evidence, run.episode), 500) for link in finding.links if link.evidence
            ],
        }
        for finding in run.current_findings
    ]
    version = run.version.number if run.version else None
    return {"job_version": version, "revision": run.revision, "task": run.title, "findings": findings}
