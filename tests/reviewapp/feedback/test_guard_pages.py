from django.utils import timezone

from harness.analysis.guards import Guard
from reviewapp.alerts.models import Channel
from reviewapp.service.engine.sweeper import sweep
from tests.support.chats import agent, chat, tool, user
from tests.support.failures import stored
from tests.support.guards import credit, guard_of, incident_of, save
from tests.support.rows import fresh

ALWAYS = "name: always\nwhen: [give_credit.status is not empty]"


def kinds(project):
    return [kind for kind in project.entries.order_by("number").values_list("kind", flat=True) if "guard" in kind]


def test_the_back_test_comes_before_anything_is_saved(project, ana):
    missed, fine, honest = stored(
        project,
        credit("A-202", "You can spend it right away.", "flagged_for_audit"),
        credit("A-303", "The credit is on your account."),
        credit("A-404", "It hasn't arrived yet."),
    )
    for run in (fine, honest):
        ana.judge(run, "fine")
    incident = incident_of(ana)
    test = ana.get(f"incidents/{incident.pk}/guard/").context["test"]
    caught = [[catch.run for catch in group] for group in (test.failures, test.unjudged, test.fine)]
    assert (caught, test.read, test.read_fine) == ([[incident.origin], [missed], [fine]], 4, 2)
    assert not project.guards.exists()


def test_an_edited_rule_is_back_tested_before_it_is_saved(project, ana):
    form = ana.form(f"incidents/{incident_of(ana).pk}/guard/", "guard")
    assert "here is what it would have caught" in ana.send(form, rule=ALWAYS, save="").text
    assert not project.guards.exists()


def test_saving_the_same_draft_again_makes_no_second_guard(project, ana):
    guard = guard_of(ana)
    again = guard.rule.model_copy(update={"name": "again"}).as_yaml()
    assert "already has that guard" in save(ana, f"incidents/{guard.incident_id}/guard/", rule=again).text
    assert "works only if it asks Second Look first" in ana.get(project.guards.get()).text


def test_a_bad_rule_is_explained_and_kept(ana):
    page = save(ana, f"incidents/{incident_of(ana).pk}/guard/", rule="name: x\nwhen:\n  - <b>total</b> exceeds 5")
    assert "Line 3: when[0]" in page.text
    assert "&lt;b&gt;total&lt;/b&gt; exceeds 5</textarea>" in page.text


def test_a_guard_starts_in_shadow_and_both_halves_of_its_proof_can_fail(project, ana):
    guard = guard_of(ana, counterpart="none")
    (elsewhere,) = stored(project, chat(user("Hi."), agent("Hello.")))

    def promote(**changes):
        save(ana, f"guards/{guard.pk}/edit/", **changes)
        return ana.post(f"guards/{guard.pk}/mode/", mode="hold").text

    draft = guard.rule.as_yaml()
    assert "Only a proven guard can hold. It has no good example" in promote(counterpart="none")
    assert "nothing that this rule looks at" in promote(counterpart=elsewhere.pk)
    assert "also fires on the good example" in promote(rule=ALWAYS)
    assert "does not fire on the incident" in promote(rule="name: never\nwhen: [give_credit.status is 5]")
    assert fresh(guard).mode == "shadow"
    promote(rule=draft)
    assert (fresh(guard).mode, kinds(project)[-2:]) == ("hold", ["guard.proven", "guard.changed"])


def test_an_enforcing_guard_cannot_be_edited_out_of_its_proof(ana):
    guard = guard_of(ana, "block")
    assert "Set the guard to watch only first" in save(ana, f"guards/{guard.pk}/edit/", rule=ALWAYS).text
    assert fresh(guard).content == guard.content


def test_a_failed_run_is_no_counterpart(ana):
    incident = incident_of(ana)
    page = save(ana, f"incidents/{incident.pk}/guard/", counterpart="number", number=incident.origin_id)
    assert "was judged a failure" in page.text


def test_the_download_is_a_guard_file(ana):
    guard = guard_of(ana)
    assert Guard.from_yaml(ana.get(f"guards/{guard.pk}/rule.yaml").text) == guard.rule


def prove_now(project, broker):
    project.guards.update(due_at=timezone.now())
    sweep()
    broker.work()
    return project.guards.get()


def test_a_guard_whose_field_was_renamed_is_an_alert_once(project, ana, broker, serve):
    guard_of(ana, "hold")
    Channel.objects.create(project=project, url=serve({}).url.replace("http", "json"), label="chat")
    assert not prove_now(project, broker).dead
    stored(project, *(chat(user(f"Credit {n}."), tool("give_credit", {"stage": "x"}), agent("Ok.")) for n in range(5)))
    for _ in range(2):
        guard = prove_now(project, broker)
    assert (guard.dead, guard.mode, kinds(project).count("guard.dead")) == (True, "hold", 1)
    assert "without give_credit.status" in project.channels.get().alerts.get().text
    assert "stopped working" in ana.get("runs/").text


def test_a_guard_whose_proof_breaks_goes_back_into_shadow(project, ana, broker):
    specimen = guard_of(ana, "block").specimens.get(failing=True)
    specimen.events = specimen.events.replace("manual_check", "done")  # as if a release read it differently
    specimen.save()
    guard = prove_now(project, broker)
    assert (guard.mode, guard.fault) == ("shadow", f"It does not fire on the incident, run {specimen.run_id}.")
