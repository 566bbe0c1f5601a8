"""Mistakes that show only across the sections of a job."""

from collections.abc import Collection, Iterator
from pathlib import Path

from harness.job import Job
from harness.jobfile.document import Location
from harness.text import placeholders, suggest

_Problems = Iterator[tuple[Location, str]]


def ladder_problems(job: Job) -> _Problems:
    workspace = job.workspace
    if workspace and not Path(job.folder, Path(workspace.repository).expanduser()).is_dir():
        yield (
            ("workspace", "repository"),
            "There is no such folder. Give a local git repository, relative to this file.",
        )
    lists: list[Location] = [("requirements",), *(("stages", n, "gate") for n in range(len(job.stages)))]
    for place, requirements in zip(lists, (job.requirements, *(stage.gate for stage in job.stages)), strict=True):
        for number, requirement in enumerate(requirements):
            for index, check in enumerate(requirement.checks):
                location = (*place, number, "checks", index)
                if check.needs_workspace and not workspace:
                    yield location, "This check needs files, so the job needs a 'workspace'."
                elif check.tests and workspace and not (check.command or workspace.commands):
                    yield location, "Say which 'command' runs these tests, or register one under workspace.commands."


def stage_problems(job: Job, providers: Collection[str]) -> _Problems:
    known = ["task", *job.inputs]
    if job.stages and job.requirements:
        yield ("requirements",), "In a pipeline, each stage has its own, under 'gate'."
    for index, stage in enumerate(job.stages):
        for field in ("task", "instructions"):
            for name in (each for each in placeholders(getattr(stage, field)) if each not in known):
                yield ("stages", index, field), f"'{name}' is no input and no earlier stage. {suggest(name, known)}"
        for field in ("model", "fallback"):
            for name in (each for each in getattr(stage, field) if each not in providers):
                yield ("stages", index, field), f"There is no provider '{name}'. {suggest(name, providers)}"
        if ("fallback" in stage.on_failure) != bool(stage.fallback):
            yield ("stages", index), "'fallback' names the model, and 'on_failure' says when it is used. Give both."
        if stage.name in (*known, "main"):
            yield ("stages", index, "name"), f"The name '{stage.name}' is taken."
        known.append(stage.name)
