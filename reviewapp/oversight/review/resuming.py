"""The evidence of conversations that are still going, so that a check links only the claims of the new turns.

Linking the claims of 200 turns takes a hundred times as long as going on by one turn. Evidence goes on only from the
very events that the database holds, so what has been revised or erased is never used.
"""

from harness.analysis.detectors import report_on, unreadable
from harness.analysis.evidence.tracing import Evidence
from harness.analysis.findings import CheckReport
from harness.record.episode import Episode
from reviewapp.core.recent import Recent

_FEWEST_EVENTS = 50
"""A shorter run is as quickly read again."""
_BYTES_AN_EVENT, _BYTES_A_CHARACTER = 3_200, 16


def _bytes_of(evidence: Evidence) -> int:
    texts = (vars(event).get("text", "") for event in evidence.episode.events)
    return sum(_BYTES_AN_EVENT + _BYTES_A_CHARACTER * len(text) for text in texts)


_recent = Recent(seconds=300, most_bytes=64 * 2**20, bytes_of=_bytes_of)


def check(run_id: int, episode: Episode) -> CheckReport:
    """The same report as `harness.check` gives."""
    kept = _recent.pop(run_id)  # so that no other thread has it meanwhile
    try:
        evidence = kept if kept and kept.go_on(episode) else Evidence(episode)
    except Exception as error:
        return unreadable(error)
    report = report_on(evidence)
    if len(episode.events) >= _FEWEST_EVENTS:
        _recent.keep(run_id, evidence)
    return report
