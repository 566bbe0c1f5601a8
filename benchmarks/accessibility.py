"""Every kind of page of the demo: what axe finds in light and dark, and whether it fits a phone.

python -m benchmarks.accessibility
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Page

from tests.support.chromium import new_page
from tests.support.crawling import crawl
from tests.support.installation import Installation

DESKTOP, PHONE = 1280, 360


def problems_of(page: Page) -> Iterator[str]:
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    for scheme, width in (("light", DESKTOP), ("dark", PHONE)):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 800})
        for violation in Axe().run(page).response["violations"]:
            yield f"{scheme}: {violation['id']}: {violation['nodes'][0]['html'][:150]}"
        if page.evaluate("document.documentElement.scrollWidth") > width:
            yield f"wider than {width} px"


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, Installation.embedded(Path(folder)) as installation:
        texts = crawl(installation.browser(installation.up("--demo")))
        # The API's explorer is Swagger UI, whose markup is not ours.
        addresses, found = [place for place, text in texts.items() if "<main" in text and "/api/" not in place], 0
        with new_page() as page:
            page.goto(installation.command("user", "link", "admin").strip())
            for address in addresses:
                page.goto(installation.url + address)
                for problem in problems_of(page):
                    print(address, problem)
                    found += 1
    print(f"{found} problems on {len(addresses)} pages")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
