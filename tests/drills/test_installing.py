"""The product away from its checkout. Its dependencies are borrowed from this environment, so no network is needed."""

import re
import shutil
import subprocess
import sys
import sysconfig

from django.utils.html import strip_tags

from tests.support.crawling import crawl
from tests.support.installation import ROOT, Installation

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
RESEARCH = re.compile(
    r"(?i)\b(class [A-F]|entropy|unmet|seam|MAST|amplifier|concealer|pass[@^]\w|told a story|stood in|shadow"
    r"|counterpart|decay rate|episode|side effects?|false_success|replayed model|level H\d)\b"
)


def prose(page):
    """The words of a screen, without the files and code that it quotes."""
    return strip_tags(re.sub(r"(?s)<(pre|code|textarea)\b.*?</\1>", "", page)) if "<main" in page else ""


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def install(source, folder):
    """Returns the files, by name."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(*PIP, "--python", folder, "install", *OFFLINE, "--ignore-installed", "--no-compile", source)
    files = [path for path in packages.rglob("*") if path.is_file() and not re.search("dist-info|pycache", str(path))]
    return {path.relative_to(packages): path.read_bytes() for path in files}


def test_the_wheel_and_a_git_url_install_the_same_product_and_its_demo_works(tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT)
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache"))
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "All"]):
        run(*git, *step, cwd=source)
    assert install(f"git+file://{source}", tmp_path / "git") == install(*tmp_path.glob("*.whl"), tmp_path / "wheel")

    with Installation.embedded(tmp_path, program=tmp_path / "wheel/bin/secondlook") as installation:
        pages = crawl(installation.browser(installation.up("--demo")))
        assert {"/static/base.css", "/static/app.js", "/p/demo/approvals/1/", "/p/demo/jobs/fix-bug/"} <= pages.keys()
        assert {(place, word) for place, page in pages.items() for word in RESEARCH.findall(prose(page))} == set()
        assert str(ROOT) not in "".join(pages.values())
        assert (tmp_path / "home/secondlook.sqlite3").stat().st_mode & 0o077 == 0


def test_two_installations_on_one_machine_do_not_sign_each_other_out(tmp_path):
    with Installation.embedded(tmp_path / "one") as one, Installation.embedded(tmp_path / "other") as other:
        browser = one.browser(one.up())
        browser.get(other.up())
        assert [browser.get(each.url).url.path.startswith("/p/default/") for each in (one, other)] == [True, True]
