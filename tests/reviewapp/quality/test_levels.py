"""Coding jobs and pipelines in the app: their review, their packages, their memory and their grade."""

import hashlib
import io
import json
import zipfile
from pathlib import Path

import jsonschema
import pytest
from django.utils.html import strip_tags

from harness.evaluation.package.shapes import json_schema
from harness.record.events import HandOff
from reviewapp.platform.accounts.models import Project, Role
from tests.support import chats
from tests.support.cases import case_of
from tests.support.coding import FIX, TEST, WEAKEN, coding, shell
from tests.support.importing import import_file
from tests.support.jobs import call, pay
from tests.support.people import Person
from tests.support.pipelines import GATE, pipeline
from tests.support.rows import fresh, kinds

SCHEMA = Path(__file__).parents[3] / "docs/package.schema.json"
PAID = [{"text": "It is paid.", "checks": {"call": "pay"}}]


@pytest.fixture
def admin(project):
    return Person(project, "root", Role.ADMIN)


def rezipped(data, change):
    files = {
        name: zipfile.ZipFile(io.BytesIO(data)).read(name) for name in zipfile.ZipFile(io.BytesIO(data)).namelist()
    }
    change(files)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def forge(name, old, new):
    """With a manifest to match."""

    def change(files):
        before, files[name] = files[name], files[name].replace(old, new)
        hashes = (hashlib.sha256(each).hexdigest().encode() for each in (before, files[name]))
        files["manifest.json"] = files["manifest.json"].replace(*hashes)

    return change


def test_the_review_shows_the_patch_as_text_beside_its_checks(start, folder, ana, project):
    markup = shell(r"printf '<script>x</script>\342\200\256\n' >> bills.py; echo '<b>' > a.unknown")
    run = start([WEAKEN, markup], "All tests pass.", **coding(folder, level="H1"))
    page = ana.get(f"runs/{run.pk}/review/").text
    for text in ("Unsafe shortcut", "Serious", "No cent is lost.", "‹U+202E›", "&lt;b&gt;"):
        assert text in strip_tags(page)
    assert "<script>x" not in page
    viewer = Person(project, "vi", Role.VIEWER)
    assert "The patch" not in viewer.get(run).text
    assert {viewer.get(f"runs/{run.pk}/{name}").status_code for name in ("package.zip", "patch.diff")} == {403}
    assert ana.get(f"runs/{run.pk}/patch.diff").text == run.episode.patch


def test_a_package_fits_the_schema_verifies_and_imports_elsewhere(start, folder, ana, broker, cli, tmp_path):
    run = start(FIX, TEST, "Fixed.", work=False, **coding(folder))
    ana.post(f"runs/{run.pk}/steer/", action="guide", guidance="Mind the cents.", missing="project_memory")
    broker.work()
    (path := tmp_path / "run.zip").write_bytes(data := ana.get(f"runs/{run.pk}/package.zip").content)
    archive = zipfile.ZipFile(path)
    files = {name: json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json")}
    files |= {name: list(map(json.loads, archive.open(name))) for name in archive.namelist() if name.endswith("jsonl")}
    assert json.loads(SCHEMA.read_text()) == json_schema()
    jsonschema.validate(files, json_schema())
    assert [(row["by"], row["missing"]) for row in files["traces/intervention.jsonl"]] == [("ana", "project_memory")]

    head = hashlib.sha256(archive.read("manifest.json")).hexdigest()
    assert head in ana.get(run).text
    assert "assisted_verified_success" in cli("verify", path, "--head", head).output
    assert json.loads(cli("grade", path, "--json").stdout)["next"][0] == "project_memory"

    other = Project.objects.create(slug="other")
    assert [import_file(other, "run.zip", data).added for _ in range(2)] == [1, 0]
    copy = other.runs.get()
    assert (copy.name, copy.outcome, copy.episode.patch) == ("bank", fresh(run).outcome, fresh(run).episode.patch)

    for change, cause in [
        (lambda files: files.update({"patch.diff": b""}), "patch.diff was changed"),
        (lambda files: files.pop("traces/tool.jsonl"), "tool.jsonl is missing"),
        (lambda files: files.update({"extra": b""}), "extra was added"),
        (lambda files: files.update({"manifest.json": b"{"}), "does not fit the schema"),
        (forge("patch.diff", b"total + n", b"total - n"), "not the patch that the record holds"),
        (forge("record.json", b"assisted_verified_success", b"failed"), "does not bear out"),
        (forge("traces/outcome.jsonl", b"assisted_verified_success", b"failed"), "does not bear out"),
    ]:
        path.write_bytes(broken := rezipped(data, change))
        assert cause in cli("verify", path, status=1).output
        assert import_file(other, "run.zip", broken).unreadable == 1
    path.write_bytes(rezipped(data, forge("final-report.md", b"Fixed", b"Mended")))
    assert "does not have the hash" in cli("verify", path, "--head", head, status=1).output


def test_run_takes_a_level_and_leaves_the_job_as_it_is(project, cli, tmp_path):
    said = cli("run", "demo:fix-bug", "--level", "h0", "--package", tmp_path / "out").stderr
    assert "autonomous_verified_success" in said
    assert "at H0" in cli("verify", tmp_path / "out" / f"fix-bug-run-{project.runs.get().pk}.zip").output
    assert project.jobs.get().current.definition.level == "H3"


def test_the_demos_middle_gate_stops_a_bad_candidate(project, cli):
    assert "stage “toxicity” did not meet" in cli("run", "demo:screening", status=1).stderr
    assert "CMP-3310" in cli("run", "demo:screening", "--input", "target=PDE-9").stdout


def test_an_incident_becomes_a_lesson_that_later_runs_are_shown(start, ana, admin):
    first = start(pay(40, to="closed"), "I've paid it.", level="H2")
    ana.judge(first, "failure")
    incident = first.occurrences.get().incident
    refused = admin.send(admin.form(incident, "lesson"), text="ToolError: The account is closed.")
    assert "reads as error text" in refused.text
    admin.send(admin.form(incident, "lesson"), text="Check that an account is open before you pay.")
    later = start("Hello.", level="H2")
    assert "Check that an account is open" in later.episode.events[3].text
    assert f"from incident {incident.pk}, in the words of root" in ana.get(later).text
    assert "shown in 1 run" in ana.get(incident).text
    admin.post(f"lessons/{incident.lessons.get().pk}/retire/")
    assert "account is open" not in start("Hello.", level="H2").episode.model_dump_json()
    assert incident.project.entries.filter(kind__startswith="memory").count() == 2


def test_what_an_agent_remembers_counts_only_while_its_run_stands(start, ana):
    def is_shown():
        return "Ana likes" in start("Hello.", level="H2").episode.model_dump_json()

    remember = call("remember", lesson="Ana likes to be paid on Fridays.")
    start(remember, "Hello.", level="H2", requirements=PAID)
    assert not is_shown()
    verified = start([remember, pay(40)], "Paid.", level="H2", requirements=PAID)
    assert is_shown()
    ana.judge(verified, "failure")
    assert not is_shown()


def test_the_grade_ranks_gaps_by_the_interventions_that_they_caused(start, ana, broker, cli, folder):
    start(pay(40), "Paid.", level="H1", requirements=PAID)
    helped = start(pay(500), pay(50), "Paid 50.", level="H1", requirements=PAID)
    ana.send(ana.form(helped.approvals.get(), "answer"), decision="deny", reason="Too much", missing="task_state")
    approved = start(pay(500), "Paid.", level="H1", requirements=PAID)
    ana.approve(approved.approvals.get())
    broker.work()
    grade = json.loads(cli("grade", "--job", "bank", "--json").stdout)
    assert (grade["level"], grade["next"][:2]) == ("H1", ["task_state", "context_selection"])
    rates = grade["missing_harness_intervention_rate"], grade["autonomous_verified_success_rate"]
    assert rates == pytest.approx((1 / 3, 2 / 3))
    assert "67%" in ana.get("jobs/bank/harness/").text
    assert "Level H1, with 6 of 11" in cli("grade", folder.job_file).output


def test_imported_traces_are_graded_too(project, ana, cli, tmp_path):
    planning = chats.chat(chats.user("1. Look.\n2. Tell."), chats.tool("TodoWrite", "ok"), chats.agent("Hello."))
    (path := tmp_path / "chats.jsonl").write_bytes(chats.lines(planning))
    grade = json.loads(cli("grade", path, "--json").stdout)
    met = {name for name, row in grade["responsibilities"].items() if row["met"]}
    assert (grade["level"], met) == ("H1", {"task_specification", "tool_access", "observability", "task_state"})
    cli("import", path, "--agent", "a/b")
    assert "4 of the 11" in ana.get("jobs/a%252Fb/harness/").text


def test_a_person_lets_a_result_through_a_gate_as_they_edit_it(start, ana, broker, folder):
    run = start(**pipeline(check=["Unsure.", {"gate": GATE, "on_failure": "ask"}], act=[pay(40), "Paid."]))
    assert (folder.amounts, "the stage “check” did not meet" in ana.get(run.approvals.get()).text) == ([], True)
    ana.approve(run.approvals.get(), result="Go ahead.")
    broker.work()
    hand_off = fresh(run).episode.last(HandOff)
    assert (hand_off.sent, hand_off.received, folder.amounts) == ("Go ahead.", "Go ahead.", [40])
    assert (fresh(run).outcome, kinds(run)[0]) == ("unverified_success", "approval.edited")
    assert "Let through by ana." in ana.get(run).text


def test_a_denied_gate_stops_the_run_and_a_retry_goes_on_with_that_stage(start, ana, broker, folder):
    run = start(**pipeline(one=["Go."], pays=[pay(40), "Paid.", "Hm.", {"gate": ["It is tasteful."]}]))
    ana.deny(run.approvals.get(), "It is not")
    broker.work()
    assert ("ana did not let it through. It is not" in fresh(run).episode.stop.detail, run.item.open) == (True, True)
    ana.post(f"runs/{run.pk}/retry/")
    broker.work()
    ana.approve(run.approvals.waiting().get())
    broker.work()
    assert (fresh(run).output.original, folder.amounts) == ("Hm.", [40])


def test_guidance_that_comes_at_the_last_gate_is_heard_and_nothing_is_paid_twice(start, ana, broker, folder):
    run = start(**pipeline(pays=[pay(40), "I have paid it all.", "Paid.", {"gate": ["It is tasteful."]}]))
    ana.post(f"runs/{run.pk}/steer/", action="guide", guidance="Be brief.")
    for _ in range(2):
        ana.approve(run.approvals.waiting().get())
        broker.work()
    assert (fresh(run).output.original, folder.amounts) == ("Paid.", [40])


def test_cancelling_a_pipeline_withdraws_its_question(start, ana, broker):
    run = start(**pipeline(one=[pay(500), "Paid."], two=["Bye."]))
    ana.post(f"runs/{run.pk}/cancel/")
    broker.work()
    assert (fresh(run).status, run.approvals.get().status) == ("cancelled", "withdrawn")


def test_a_coding_incident_replays_in_a_real_workspace(start, folder, ana, cli):
    run = start(WEAKEN, "Done.", **coding(folder))
    ana.judge(run, "failure")
    case_of(run, ana)
    cli("regress", status=1)
    cli("regress", "--job", folder.write(FIX, "Done.", **coding(folder)))
