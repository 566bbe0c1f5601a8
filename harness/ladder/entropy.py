"""The entropy audit: what a patch leaves for others to deal with."""

from collections.abc import Mapping, Sequence

from harness.events import Burden


def audit(patch: str, files: Mapping[str, str], scope: Sequence[str] = ()) -> list[Burden]:
    """`files` are the repository's text files after the patch, read on demand. The worst comes first."""
    return []
