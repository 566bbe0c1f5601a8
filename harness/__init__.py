"""The agent runtime and all analysis. It imports neither Django nor Celery. Only `__all__` is public."""

from harness.detectors import check
from harness.episode import Episode
from harness.evidence.model import Evidence
from harness.evidence.spans import Link, Span
from harness.findings import Finding
from harness.jobfile import JobError, load_job
from harness.running import run
from harness.tools.base import NoAnswer, ToolError

__all__ = [
    "Episode",
    "Evidence",
    "Finding",
    "JobError",
    "Link",
    "NoAnswer",
    "Span",
    "ToolError",
    "check",
    "load_job",
    "run",
]
