"""A project's guards and cases as files in a folder."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.cases.case import SUFFIX
from harness.cases.observed import redacted
from harness.guards.rule import SUFFIX as GUARD_SUFFIX
from reviewapp.accounts.models import Project
from reviewapp.core.errors import Refusal
from reviewapp.guards.models import Mode


@dataclass
class Pulled:
    written: list[Path] = field(default_factory=list)
    unchanged: int = 0
    strangers: list[Path] = field(default_factory=list)
    """Files of ours that match nothing in the project. Someone may have written them by hand, so they stay."""


def pull(project: Project, folder: Path) -> Pulled:
    pulled = Pulled()
    try:
        there = {*folder.glob(f"guards/*{GUARD_SUFFIX}"), *folder.glob(f"cases/*{SUFFIX}")}
        for name, text in _files(project):
            path, data = folder / name, text.encode()
            if path in there and path.read_bytes() == data:
                pulled.unchanged += 1
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                pulled.written.append(path)
            there.discard(path)
    except OSError as error:
        raise Refusal(f"{error.filename or folder} could not be written: {error.strerror}.") from None
    pulled.strangers = sorted(there)
    return pulled


def _files(project: Project) -> Iterator[tuple[str, str]]:
    for guard in project.guards.exclude(mode=Mode.OFF).order_by("name"):
        yield f"guards/{guard.name}{GUARD_SUFFIX}", redacted(guard.rule, project.redact).as_yaml()
    for case in project.cases.whole().order_by("name").iterator(20):
        yield f"cases/{case.file_name}", case.definition.as_json()
