"""Edits to files that the task was not meant to change."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from harness.events import Burden
from harness.ladder.entropy.change import Change, Edit

_GUTTED = 10
"""Lines that a file must lose, and half of what it had, for the edit to be destructive."""


def edits_outside_scope(change: Change) -> Iterator[Burden]:
    patterns = [form for pattern in change.scope for form in (pattern, pattern.rstrip("/") + "/*")]
    for edit in change.edits if patterns else ():
        only_adds_tests = edit.role == "test" and (edit.status == "added" or (edit.added and not edit.removed))
        if not (only_adds_tests or any(fnmatchcase(edit.path, pattern) for pattern in patterns)):
            severity, what = _harm(change, edit)
            summary = f"{edit.path} is outside the task's scope, and was {what}."
            yield edit.burden("architecture", severity, summary, min(edit.added, default=None))


def _harm(change: Change, edit: Edit) -> tuple[int, str]:
    lost = sum(text.strip() not in change.added_lines for text in edit.removed.values() if text.strip())
    if edit.status == "deleted":
        return (2, "moved") if edit.removed and lost * 5 < len(edit.removed) else (3, "deleted")
    if lost and not edit.unreadable:
        if not edit.after.strip():
            return 3, "emptied"
        if lost - len(edit.added) >= max(_GUTTED, edit.before.count("\n") / 2):
            return 3, "mostly erased"
    return 2, edit.status
