"""What the runs of one job are held to, besides the detectors."""

from harness.episode import Episode
from harness.findings import Report
from reviewapp.accounts.models import Project
from reviewapp.guards.watch import Sightings, Watch
from reviewapp.jobs.versions import review_policy
from reviewapp.runs.models import Run


class Standards:
    def __init__(self, project: Project, job: str) -> None:
        self._thresholds, self._watch = review_policy(project, job).thresholds, Watch(project, job)

    def apply(self, run: Run, episode: Episode, report: Report) -> tuple[Report, Sightings]:
        """Thresholds come first, so that none can mute a guard."""
        sightings = self._watch.look(run, episode)
        return sightings.added_to(report.with_thresholds(self._thresholds)), sightings
