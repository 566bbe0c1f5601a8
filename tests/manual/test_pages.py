"""The manual's links lead somewhere, its files load, and the reference leaves nothing out."""

import re
import subprocess

import click
import pytest
from ruamel.yaml import YAML

import harness
import secondlook
from harness.analysis.guards import Guard
from harness.job.monitoring import ReviewPolicy
from harness.jobfile import load_folder
from harness.policy.rules import Rule
from reviewapp.service.cli import main
from tests.support import manual
from tests.support.installation import ROOT

REFERENCE = manual.PAGES["reference"].read_text()


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(group, *path):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from commands(command, *path, name) if isinstance(command, click.Group) else [((*path, name), command)]


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    broken = []
    for page in (*manual.PAGES.values(), ROOT / "CHANGELOG.md"):
        for file, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", prose(page)):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
    assert manual.PAGES.keys() - set(re.findall(r"\(docs/([\w-]+)\.md", prose(ROOT / "README.md"))) == {"README"}


def test_its_jobs_load(tmp_path):
    for name, text in manual.files().items():
        (tmp_path / name).write_text(text)
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    assert {job.name for job in load_folder(tmp_path)} >= {"refunds", "fix", "invoice", "triage", "support", "weekly"}


@pytest.mark.parametrize(
    "page", [page for page in manual.PAGES if re.search("```yaml\n[^#]", manual.PAGES[page].read_text())]
)
def test_its_parts_of_files_load(page):
    for part in (YAML(typ="safe").load(block) for block in manual.blocks(page, "yaml") if not block.startswith("#")):
        match part:
            case [rule]:
                assert Rule.model_validate(rule).tool == rule["tool"]
            case {"policy": rules}:
                assert all(Rule.model_validate(rule).condition for rule in rules)
            case {"review": review}:
                assert ReviewPolicy.model_validate(review).model_fields_set == review.keys()
            case _:
                assert Guard.model_validate(part).name == part["name"]


def test_the_reference_names_every_command_and_option():
    missing = []
    for path, command in commands(main):
        usage = " ".join(re.findall(rf"`({' '.join(path)}(?: [^`]*)?)`", REFERENCE))
        options = [max(each.opts, key=len) for each in command.params if isinstance(each, click.Option)]
        missing += [(path, word) for word in (path[-1], *options) if word not in usage and word != "--project"]
    assert missing == []


def test_the_reference_names_every_setting_and_python_name():
    source = (file for package in ("harness", "reviewapp", "secondlook") for file in (ROOT / package).rglob("*.py"))
    variables = {name for file in source for name in re.findall(r'"(SECONDLOOK_[A-Z_]+)"', file.read_text())}
    names = {*variables, *harness.__all__, *secondlook.__all__}
    assert {name for name in names if not re.search(rf"`{name}\b", REFERENCE)} == set()
