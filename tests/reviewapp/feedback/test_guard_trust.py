"""A guard or a case is called sound only while it is, and nobody weakens or overwrites one unseen."""

import pytest
from django.utils import timezone

from reviewapp.alerts.models import Alert, Channel
from reviewapp.feedback.cases.dependents import resting_on
from reviewapp.service.engine.sweeper import sweep
from tests.support.cases import case_of
from tests.support.failures import judge, stored
from tests.support.guards import HONEST, credit, guard_of, save
from tests.support.jobs import pay
from tests.support.rows import fresh


@pytest.fixture
def alerts(project, serve):
    Channel.objects.create(project=project, url=serve({}).url.replace("http", "json"), label="chat")
    return lambda: [(each.title, each.text) for each in Alert.objects.filter(kind__in=["guard", "incident"])]


def guard_line(person, job="shop"):
    lines = person.get(f"jobs/{job}/checklist/").context["checklist"].lines
    return next(line for line in lines if "guard" in line.title)


def with_job(guard, job):
    return guard.rule.model_copy(update={"job": job}).as_yaml()


def test_a_guard_for_another_job_is_not_proven(ana):
    guard = guard_of(ana)
    page = save(ana, f"guards/{guard.pk}/edit/", rule=with_job(guard, "shpo"))
    assert "that is of “shop”, and its job is “shpo”" in page.text
    assert "Only a proven guard can hold" in ana.post(f"guards/{guard.pk}/mode/", mode="hold").text
    assert guard_line(ana).met is False

    save(ana, f"guards/{guard.pk}/edit/", rule=with_job(guard, "sho*"))
    ana.post(f"guards/{guard.pk}/mode/", mode="hold")
    assert guard_line(ana).met is True
    assert "never see the incident" in save(ana, f"guards/{guard.pk}/edit/", rule=with_job(guard, "x"), reason="R").text
    assert fresh(guard).rule.job == "sho*"


def test_a_stored_guard_for_another_job_goes_dead_and_keeps_its_mode(project, ana, broker):
    guard = guard_of(ana, "hold")
    project.guards.update(content=guard.content | {"job": "shpo"}, due_at=timezone.now())
    assert (guard_line(ana).met, "Its job is “shpo”" in guard_line(ana).evidence) == (False, True)
    sweep()
    broker.work()
    assert (fresh(guard).dead, fresh(guard).mode) == (True, "hold")


def test_an_incident_is_not_met_for_a_job_that_its_guard_does_not_cover(project, ana):
    guard = guard_of(ana, "hold")
    (other,) = stored(project, credit("B-7", "The credit is on your account."), job="kiosk")
    ana.post(f"incidents/{guard.incident_id}/similar/", run=other.pk)
    assert (guard_line(ana).met, guard_line(ana, "kiosk").met) == (True, False)


def test_a_verdict_of_fine_shows_wherever_its_guard_and_case_do(ana, bo, cli, folder, tmp_path):
    guard = guard_of(ana, "hold")
    run, incident = guard.incident.origin, guard.incident
    ana.post("cases/new/", occurrence=run.occurrences.get().pk)
    case, job = run.cases.get(), folder.write(HONEST)

    def remarks():
        pages = (guard, case, "guards/", "cases/", incident, f"incidents/{incident.pk}/post-mortem.md")
        texts = [ana.get(page).text for page in pages] + [guard_line(ana).evidence]
        texts += [cli("pull", tmp_path / "pulled").output, cli("regress", "--job", job, status=1).output]
        return {"been judged fine" in text or "was judged fine" in text for text in texts}

    assert (remarks(), resting_on(run)) == ({False}, "")
    judge(bo, run, "fine")
    assert (remarks(), guard_line(ana).met, fresh(guard).mode) == ({True}, False, "hold")
    assert f"the guard {guard} and the regression case {case}" in resting_on(run)
    assert "Only a proven guard can block" in ana.post(f"guards/{guard.pk}/mode/", mode="block").text
    judge(bo, run, "undone")
    assert (remarks(), guard_line(ana).met, resting_on(run)) == ({False}, True, "")


def test_a_counterpart_that_is_judged_a_failure_proves_nothing(project, ana):
    (clean,) = stored(project, credit("A-404", "It hasn't arrived yet."))
    guard = guard_of(ana, "hold", counterpart=clean.pk)
    judge(ana, clean, "failure", incident="none")
    assert "its good example, has since been judged a failure" in ana.get(guard).text
    assert (guard_line(ana).met, str(guard) in resting_on(clean)) == (False, True)


@pytest.mark.parametrize("mode", ["off", "shadow", "hold"])
def test_lowering_a_guard_needs_a_reason_and_is_an_alert(ana, alerts, mode):
    guard = guard_of(ana, "block")
    assert "Say why" in ana.send(ana.form(guard, "mode"), mode=mode, reason=" ").text
    assert (fresh(guard).mode, alerts()) == ("block", [])
    assert "“Too many holds”" in ana.send(ana.form(guard, "mode"), mode=mode, reason="Too many holds").text
    assert fresh(guard).mode == mode
    assert alerts() == [
        (f"ana lowered the guard {guard} from block to {fresh(guard).get_mode_display().lower()}", "Too many holds")
    ]


def test_so_does_another_rule_for_a_guard_at_work(ana, alerts):
    guard = guard_of(ana, "block")
    narrow = guard.rule.as_yaml().replace("when:\n", 'when:\n  - give_credit.order is "A-101"\n')
    page = save(ana, f"guards/{guard.pk}/edit/", rule=narrow)
    assert ("say why its rule changes" in page.text, fresh(guard).content) == (True, guard.content)
    save(ana, f"guards/{guard.pk}/edit/", rule=guard.rule.model_copy(update={"name": "renamed"}).as_yaml())
    assert (fresh(guard).name, alerts()) == ("renamed", [])
    save(ana, f"guards/{guard.pk}/edit/", rule=narrow, reason="Only that order")
    assert [text for _, text in alerts()] == ["Only that order"]


def test_so_does_removing_a_case(project, start, ana, alerts):
    case = case_of(start(pay(40, to="closed"), "I've paid the invoice."), ana)
    assert ("Say why" in ana.send(ana.form(case, "remove")).text, project.cases.count()) == (True, 1)
    ana.send(ana.form(case, "remove"), reason="Out of date")
    assert alerts() == [(f"ana removed the regression case {case}", "Out of date")]


def test_nobody_sets_the_mode_of_a_rule_that_they_have_not_seen(ana, bo):
    guard = guard_of(ana)
    form = bo.form(guard, "mode")
    save(ana, f"guards/{guard.pk}/edit/", rule=with_job(guard, "*"))
    assert ("Someone changed this guard" in bo.send(form, mode="block").text, fresh(guard).mode) == (True, "shadow")


def test_a_second_editor_of_a_case_sees_the_first_result_and_keeps_their_own(start, ana, bo):
    case = case_of(start(pay(40, to="closed"), "I've paid the invoice."), ana)
    form = bo.form(case, "result")
    ana.send(ana.form(case, "result"), tool="balance", result="from ana")
    page = bo.send(form, tool="balance", result="from bo").text
    assert ("from ana" in page, "from bo</textarea>" in page) == (True, True)
    bo.send(form, tool="other", result="from bo")
    assert fresh(case).frozen.otherwise == {"balance": "from ana", "other": "from bo"}
