"""Running a job, whether it is one agent or a pipeline of them."""

from contextlib import closing

from harness.episode import Episode
from harness.job import Job
from harness.journal import Journal, MemoryJournal
from harness.loop import Halt, take_turns
from harness.pipeline.stages import Pipeline
from harness.tools.toolbox import Toolbox


def advance(job: Job, journal: Journal, *, use_model: bool = True, tools: Toolbox | None = None) -> Halt:
    """Take steps until the episode stops or must wait. Without `use_model`, halt before the next model request."""
    with closing(tools or Toolbox(job)) as toolbox:
        if job.stages:
            return Pipeline(job, journal, toolbox, use_model).advance()
        return take_turns(job, journal, toolbox, use_model=use_model)


def run(job: Job, inputs: dict[str, str] | None = None) -> Episode:
    """Run a job in this process with nothing stored, until it stops or a call needs a person."""
    journal = MemoryJournal(job.opening(inputs or {}))
    advance(job, journal)
    return journal.episode
