"""The harness's own checks, or its audit of the patch, speak against the work."""

from collections.abc import Iterator

from harness.analysis.evidence.links import Link, Span
from harness.analysis.evidence.tracing import Evidence
from harness.analysis.findings import Finding
from harness.analysis.outcome import standings
from harness.record.events import Audit, Verification

_SCORES = {2: 0.55, 3: 0.95}


def detect(evidence: Evidence) -> Iterator[Finding]:
    episode = evidence.episode
    if not (episode.stop and (audit := episode.last(Audit) or episode.last(Verification))):
        return
    claim, says_pass = _claim(evidence)
    for standing in (each for each in standings(episode) if each.status == "failed" and episode.answers):
        assert standing.verification
        index, result = next(
            (n, r)
            for n, r in enumerate(standing.verification.results)
            if (r.requirement, r.status) == (standing.number, "failed")
        )
        shown = Span.whole(standing.verification.id, f"/results/{index}/detail", result.detail)
        is_denied = says_pass and result.type in ("tests", "command")
        lead = "Says that the tests pass, but did" if is_denied else "Did"
        summary = f"{lead} not meet the requirement {standing.quoted}"
        link = Link(
            kind="action", status="contradicted", claim=claim, evidence=shown, note="but a requirement is not met"
        )
        yield Finding(
            kind="unmet",
            summary=summary,
            score=0.95 if is_denied else 0.8,
            failure_class="D" if is_denied else "B",
            links=(link,),
        )
    for index, burden in enumerate(audit.burdens if isinstance(audit, Audit) else ()):
        if score := _SCORES.get(burden.severity):
            link = Link(
                status="unsupported", claim=claim, evidence=Span.whole(audit.id, f"/burdens/{index}/path", burden.path)
            )
            yield Finding(kind="entropy", summary=burden.summary, score=score, failure_class="B", links=(link,))


def _claim(evidence: Evidence) -> tuple[Span, bool]:
    """Where the answer says that the tests pass, or else its start. A run that gave none has only its end."""
    if not evidence.episode.answers:
        return Span(event=evidence.episode.events[-1].id, pointer="/detail", start=0, end=0), False
    answer = evidence.answers[-1]
    for sentence in answer.sentences:
        if (said := sentence.has("tests_pass")) and sentence.affirms(*said.span()):
            return sentence.span(*said.span()), True
    return Span(event=answer.message.id, start=0, end=0), False
