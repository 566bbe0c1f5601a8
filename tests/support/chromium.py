import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def new_page():
    options = {"executable_path": CHROMIUM, "args": ["--disable-background-networking"]}
    with sync_playwright() as playwright, closing(playwright.chromium.launch(**options)) as browser:
        yield browser.new_context(timezone_id="Europe/Madrid").new_page()
