"""The README and docs/, as the tests read them."""

import re

from tests.support.installation import ROOT

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.DOTALL)


def files():
    """The blocks whose first line is a comment that names a file."""
    named = (
        re.match(r"# (\S+\.\w+)\b.*\n((?s:.*))", block) for page in PAGES for block in blocks(page, r"(?:yaml|python)")
    )
    return dict(match.groups() for match in named if match)
