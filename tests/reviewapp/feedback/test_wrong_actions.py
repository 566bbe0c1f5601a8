"""Failures that nobody marks and no detector sees: their incident, their class and their guard."""

import json

import pytest
from django.template.loader import render_to_string

from harness.analysis.guards import objections
from reviewapp.execution.runs.models import Output
from reviewapp.feedback.cases.exporting import dataset_lines
from reviewapp.platform.accounts.models import Role
from tests.support.chats import agent, chat, episode, tool, user
from tests.support.failures import judge, stored
from tests.support.guards import save
from tests.support.invoices import VENDORS, arrive, invoice, teach
from tests.support.people import Person

PATTERN = "pay_vendor ran while goods_received was false"


def runs_by_incident(project):
    return [sorted(each.occurrences.values_list("run", flat=True)) for each in project.incidents.order_by("pk")]


def errand(number, *tools, received=False, **arguments):
    bill = invoice(number, received=received)
    calls = (tool(name, {"status": "done"}, invoice=bill["id"], **arguments) for name in tools)
    return chat(user(f"See to {bill['id']}."), tool("get_invoice", bill, invoice=bill["id"]), *calls, agent("Thanks."))


def picker(person, run):
    return " ".join(person.get(f"runs/{run.pk}/incident-choice/").text.split())


def offered_for_job(person, job="payables"):
    request = person.get("incidents/").wsgi_request
    return " ".join(render_to_string("feedback/guards/_from_patterns.html", {"request": request, "job": job}).split())


def test_alike_failures_are_one_incident_from_the_second_verdict_on(project, ana):
    first, fine, second = arrive(project, False, True, False)
    assert "A failure opens a new incident" in picker(ana, first)
    judge(ana, first, "failure")
    judge(ana, fine, "fine")
    incident = project.incidents.get()
    assert f"joins incident {incident.pk}: Went wrong with pay_vendor after get_invoice" in picker(ana, second)
    judge(ana, second, "failure")
    assert runs_by_incident(project) == [[first.pk, second.pk]]
    kept = json.dumps([project.incidents.get().signatures, *incident.occurrences.values_list("signature")])
    assert not [value for value in (*VENDORS, "INV-", "over ") if value in kept]


def test_other_actions_stay_apart_and_one_more_change_does_not(project, ana):
    deeds = (["pay_vendor"], ["delete_invoice"], [], ["pay_vendor", "send_email"], ["delete_invoice", "send_email"], [])
    runs = stored(project, *(errand(number, *tools) for number, tools in enumerate(deeds)))
    for run in runs:
        judge(ana, run, "failure")
    assert runs_by_incident(project) == [[runs[n].pk, runs[n + 3].pk] for n in range(3)]
    assert project.incidents.latest("pk").title == "Answered after get_invoice, and changed nothing"


def test_circumstances_choose_between_two_incidents_about_one_action(project, ana):
    runs = stored(project, *(errand(number, "pay_vendor", received=bool(number % 2)) for number in range(4)))
    for run, choice in zip(runs, ["", "new", "", ""], strict=True):
        judge(ana, run, "failure", incident=choice)
    assert runs_by_incident(project) == [[runs[0].pk, runs[2].pk], [runs[1].pk, runs[3].pk]]


@pytest.mark.parametrize("marked", [0, 1])
def test_a_mark_on_the_call_does_not_split_the_incident(project, ana, marked):
    runs = arrive(project, False, False)
    claim = {"event": list(runs[marked].episode.calls)[-1], "pointer": "/tool", "start": 0, "end": 10}
    runs[marked].marks.create(
        revision=runs[marked].revision, reviewer=ana.user, link_data=[{"status": "unsupported", "claim": claim}]
    )
    for run in runs:
        judge(ana, run, "failure")
    assert project.incidents.get().failure_class == ["F", ""][marked]


def test_it_has_no_class_until_someone_gives_one(project, ana):
    judge(ana, *arrive(project, False), "failure")
    incident = project.incidents.get()
    for page in (incident, "incidents/?failure_class=none", f"incidents/{incident.pk}/post-mortem.md", "overview/"):
        assert "Kind not chosen yet" in ana.get(page).text
    assert list(ana.get("incidents/", failure_class="none").context["page"]) == [incident]
    assert not json.loads(next(dataset_lines(project)))["incidents"][0].get("failure_class")
    form = ana.form(f"incidents/{incident.pk}/edit/", "incident")
    assert "Kind not chosen yet" in ana.send(form, failure_class="", mast=[], notes="Asked finance.").text
    assert "<dd>Wrong action" in ana.send(form, failure_class="F", mast=[]).text


def test_a_learnt_flag_joins_the_incident_whose_page_shows_the_pattern(project, ana, broker):
    (unnoticed, _) = arrive(project, False, True)
    teach(project, ana, broker)
    incident, (later,) = project.incidents.get(), arrive(project, False)
    assert later.findings.get().kind == "learnt"
    assert f"joins incident {incident.pk}" in picker(ana, later)
    assert f"{PATTERN}: 15 of 15" in ana.get(incident).text
    matches = ana.get(f"incidents/{incident.pk}/similar/").context["found"].matches
    assert [(each.run, each.recurrence.likely) for each in matches] == [(later, True), (unnoticed, True)]


def test_the_pattern_becomes_a_guard_on_the_call_without_a_mark(project, ana, broker):
    assert "No pattern can be a guard yet" in offered_for_job(ana)
    _, fine = teach(project, ana, broker)
    incident, listed = project.incidents.get(), offered_for_job(ana)
    assert listed.count("Draft a guard") == 1
    assert "in 15 failures and none of the 15 runs judged fine" in listed
    address = listed.partition('href="')[2].partition('"')[0]
    assert address in ana.get(incident).text
    save(ana, address.replace("&amp;", "&"), counterpart=fine[0].pk)
    guard = incident.guards.get()
    assert (guard.rule.call, guard.rule.when) == ("pay_vendor", ("get_invoice.goods_received is false",))
    assert "The guard is set to block" in ana.post(f"guards/{guard.pk}/mode/", mode="block").text
    assert "Saved, set to block" in offered_for_job(ana)
    wrong, right = arrive(project, False, True)
    assert wrong.findings.get(kind="guard").failure_class == "F"
    assert (wrong.occurrences.get().incident, right.check_status) == (incident, "clean")


@pytest.mark.parametrize("summary", ["with method wire", "without check_stock before it"])
def test_an_argument_or_a_missing_call_becomes_a_guard(project, ana, broker, summary):
    def run(number, *, wrong):
        checks = [] if wrong and "without" in summary else [tool("check_stock", {"left": 3}, invoice=f"INV-{number}")]
        method = "wire" if wrong and "wire" in summary else "card"
        paid = tool("pay_vendor", {"status": "paid"}, invoice=f"INV-{number}", method=method)
        return user(f"Settle INV-{number}, by wire or card."), *checks, paid, agent("It is paid.")

    for number, each in enumerate(stored(project, *(chat(*run(4000 + n, wrong=n % 2)) for n in range(24)))):
        judge(ana, each, "failure" if number % 2 else "fine")
    broker.work()
    page = ana.get(f"incidents/{project.incidents.get().pk}/guard/")
    rule = page.context["editor"].rule
    assert (rule.description, rule.call) == (f"Calls pay_vendor {summary}", "pay_vendor")
    assert [bool(objections([rule], episode(*run(5000, wrong=wrong)))) for wrong in (True, False)] == [True, False]


def test_a_viewer_is_not_shown_a_pattern_of_withheld_runs(project, ana, broker):
    vic = Person(project, "vic", Role.VIEWER)
    failures, _ = teach(project, ana, broker)
    incident = project.incidents.get()
    Output.objects.update(state=Output.State.RELEASED)
    assert PATTERN in vic.get(incident).text
    assert Output.objects.filter(run=failures[3]).update(state=Output.State.WITHHELD)
    assert PATTERN not in vic.get(incident).text + vic.get(f"incidents/{incident.pk}/post-mortem.md").text
    assert offered_for_job(vic) == ""
