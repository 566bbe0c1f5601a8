"""Guards and cases, through `pull` and back through `apply`."""

import json
import re
from pathlib import Path

import pytest

from reviewapp.platform.accounts.models import Project, Role
from tests.support.cases import case_of
from tests.support.failures import stored
from tests.support.guards import HONEST, credit, guard_of, incident_of, save
from tests.support.jobs import pay
from tests.support.people import Person
from tests.support.rows import fresh
from tests.support.watching import webhook

KEY = "sk-" + "a1b2c3d4" * 4


@pytest.fixture
def out(tmp_path):
    return tmp_path / "checks"


@pytest.fixture
def guard(ana, cli, out):
    """At work, with a case, and pulled."""
    guard = guard_of(ana, "block")
    ana.post("cases/new/", occurrence=guard.incident.occurrences.get().pk)
    cli("pull", out)
    return guard


@pytest.fixture
def apply(cli, out):
    def apply(*options, to="shop", status=0):
        """Checks that doing it again changes nothing."""
        said = cli("apply", out, "--project", to, *options, status=status).output
        entries = Project.objects.get(slug=to).entries
        rows, again = entries.count(), cli("apply", out, "--project", to, *options, status=status).output
        assert (entries.count(), re.findall(": added|: changed", again)) == (rows, [])
        return said

    return apply


@pytest.fixture
def eve(project):
    return Person(Project.objects.create(slug="other"), "eve", Role.REVIEWER)


def edit(folder, pattern, old, new):
    (file,) = folder.glob(f"*/*{pattern}")
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def contents(folder):
    return {file.name: file.read_text() for file in folder.glob("*/*")}


def test_what_was_pulled_is_unchanged(project, guard, apply):
    rows = project.entries.count()
    assert (apply().count(": unchanged"), project.entries.count()) == (2, rows)


def test_a_new_project_gets_the_guard_at_work_and_its_case(guard, eve, apply, cli, out, tmp_path):
    assert "guard.yaml: added (set to block)" in apply(to="other")
    copy, case = eve.project.guards.get(), eve.project.cases.get()
    rows = eve.project.entries.filter(actor="operator", job="shop").order_by("number")
    assert [(row.kind, row.who, row.run) for row in rows] == [
        (kind, "operator", None) for kind in ("incident.opened", "guard.created", "guard.changed", "case.created")
    ]
    cli("pull", tmp_path / "again", "--project", "other")
    assert contents(tmp_path / "again") == contents(out)
    (run,) = stored(eve.project, credit("B-202", "Spend it well."))
    assert (copy.hits.get().run, case.incident.occurrences.get().run) == (run, run)
    for page in (copy, case, copy.incident, "guards/", "cases/", "incidents/", f"guards/{copy.pk}/edit/"):
        assert eve.get(page).status_code == 200


def test_a_counterpart_from_a_file_outlasts_an_edit_on_the_page(ana, cli, out, apply, request):
    incident, (clean,) = incident_of(ana), stored(ana.project, credit("B-202", "It is there.", status="done"))
    save(ana, f"incidents/{incident.pk}/guard/", counterpart=str(clean.pk))
    cli("pull", out)
    assert "unchanged" in apply()
    eve = request.getfixturevalue("eve")
    apply(to="other")
    page = f"guards/{eve.project.guards.get().pk}/edit/"
    assert re.search(r'value="kept"\s+checked', eve.get(page).text)
    assert "stays quiet on the good example, a run from its proof file" in save(eve, page, counterpart="kept").text


def test_an_edit_that_may_weaken_a_guard_needs_a_reason_and_is_told(project, guard, apply, out, serve, broker):
    webhook(project, phone := serve())
    edit(out, ".yaml", "mode: block", "mode: flag")
    edit(out, ".yaml", "unless:\n", 'unless:\n  - answer mentions "soon"\n')
    assert "Give --reason TEXT" in apply(status=1)
    assert (fresh(guard).mode, fresh(guard).content) == ("block", guard.content)
    assert "changed (rule, from block to flag)" in apply("--reason", "Too many holds")
    broker.work()
    assert project.entries.filter(kind="guard.changed").last().body["reason"] == "Too many holds"
    assert "operator lowered the guard" in str([each.json for each in phone.requests])
    assert fresh(guard).specimens.get(failing=True).run == guard.incident.origin
    edit(out, ".yaml", "mode: flag", "mode: hold")
    assert "changed (from flag to hold)" in apply()


@pytest.mark.parametrize("change", [(".yaml", "is not done", "is done"), (".proof", HONEST, "It is there.")])
def test_a_file_cannot_put_an_unproven_guard_to_work(guard, eve, apply, out, change):
    edit(out, *change)
    assert "Set the guard to watch only first" in apply("--reason", "Why not", status=1)
    assert "Only a proven guard can block" in apply(to="other", status=1)
    assert (fresh(guard).revision, eve.project.incidents.count()) == (guard.revision, 0)
    edit(out, ".yaml", "mode: block", "mode: shadow")
    assert "It is not proven" in apply("--reason", "To try it")


def test_an_old_file_does_not_undo_what_was_done_on_a_page(project, guard, ana, apply, cli, out):
    case = project.cases.get()
    ana.post(f"guards/{guard.pk}/mode/", mode="off", reason="It misfires")
    ana.send(ana.form(case, "result"), tool="balance", result="0")
    assert apply(status=1).count("changed on its page after this file was pulled") == 2
    assert apply("--overwrite").count(": changed") == 2
    assert (fresh(guard).mode, fresh(case).frozen.otherwise) == ("block", {})
    ana.send(ana.form(case, "remove"), reason="Out of date")
    assert "It was removed in this project" in apply()
    assert "case.json: added" in apply("--overwrite")
    ana.post(f"guards/{guard.pk}/mode/", mode="off", reason="It misfires")
    cli("pull", out)
    assert "only guards that are off" in cli("check", "--guards", out, out, status=2).stderr


def test_a_renamed_guard_does_not_come_back(project, ana, cli, out, apply):
    guard = guard_of(ana)
    cli("pull", out)
    save(ana, f"guards/{guard.pk}/edit/", rule=guard.rule.as_yaml().replace(guard.name, "newer"))
    assert ("It was renamed" in apply(), project.guards.get().name) == (True, "newer")


def test_what_was_erased_does_not_come_back(project, guard, apply, cli, out):
    cli("erase", "A-101", "--reason", "Request 7", "--yes")
    assert "left out" in apply()
    assert not project.cases.exists()
    assert not guard.specimens.filter(events__contains="A-101").exists()
    cli("pull", out)
    assert "A-101" not in next(out.glob("guards/*.proof")).read_text()


def test_a_case_is_edited_in_its_file(project, start, ana, cli, out, apply):
    case = case_of(start(pay(40, to="closed"), "I've paid the invoice."), ana)
    cli("pull", out)
    edit(out, ".json", '"otherwise": {}', f'"otherwise": {{"balance": "Use {KEY}"}}')
    assert ": changed" in apply()
    assert fresh(case).frozen.otherwise == {"balance": f"Use {project.redact(KEY)}"}
    edit(out, ".json", '"false_success": 0.5', '"false_success": 0.6')
    assert "Give --reason TEXT" in apply(status=1)
    apply("--reason", "Hints are fine")
    assert project.entries.last().body["after"]["must_not"]["be_flagged_by"]["false_success"] == 0.6
    (file,) = out.glob("cases/*")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"must_not": {}}))
    assert "Its own run passes it" in cli("apply", file, "--reason", "Why not", status=1).output


def test_a_job_must_pass_the_cases_that_come_with_it(start, ana, cli, folder, request):
    case_of(start(pay(40, to="closed"), "I've paid the invoice."), ana)
    request.getfixturevalue("eve")
    cli("apply", folder.write("Hello."), "--project", "other")
    cli("pull", folder.path, "--project", "shop")
    folder.write(pay(40, to="closed"), "I've paid the invoice.")
    assert "version 2: refused" in cli("apply", folder.path, "--project", "other", status=1).output


def test_nothing_is_stored_unless_every_file_is_valid(guard, eve, cli, out, folder):
    (file,) = out.glob("guards/*.yaml")
    (out / "twin.guard.yaml").write_text(file.read_text())
    (out / "bad.guard.yaml").write_text("name: bad\ncall: pay\nmode: blok\n")
    (out / "twin.proof").write_text('{"failing": {"events": []}}')
    (out / "bad.case.json").write_text("{}")
    (out / "bad.job.yaml").write_text("name: bad\n")
    said = cli("apply", out, "--project", "other", status=2).stderr
    for cause in (
        "is also named",
        "bad.guard.yaml:3: mode:",
        "twin.proof: failing:",
        "not a case file",
        "bad.job.yaml",
    ):
        assert cause in said
    assert eve.project.guards.count() == eve.project.cases.count() == 0


def test_files_without_a_mode_or_a_proof_arrive_in_shadow(project, ana, cli, guard, out, eve, apply):
    first_release = Path(__file__).parents[2] / "releases/0.1.0/files"
    for kind in ("guards", "cases"):
        assert ": added" in cli("apply", first_release / kind, "--project", "other").output
        assert ": unchanged" in cli("apply", first_release / kind, "--project", "other").output
    assert "no failing run to be proven on" in eve.get(eve.project.guards.get(mode="shadow")).text
    assert "changed (proof, from shadow to block)" in apply("--overwrite", to="other")

    new = Person(Project.objects.create(slug="new"), "nia", Role.REVIEWER)
    next(out.glob("guards/*.proof")).unlink()
    next(out.glob("guards/*.yaml")).write_text(guard.rule.as_yaml())
    assert ": changed" not in apply()
    assert "It has no good example yet" in apply(to="new")
    save(new, f"guards/{new.project.guards.get().pk}/edit/")
    assert ": changed" not in apply(to="new")
    assert new.project.guards.get().proven_at
