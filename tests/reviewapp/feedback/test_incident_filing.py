from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction

from harness.record.episode import Episode
from reviewapp.alerts.models import Alert
from reviewapp.feedback.incidents import filing
from reviewapp.platform.ledger.models import Kind
from tests.support.chats import agent, chat, lie, tool, user
from tests.support.failures import judge, mark, parcel, refund, stored


def story(incident):
    rows = incident.project.entries.filter(subject=incident.subject).order_by("number")
    return [(row.kind.removeprefix("incident."), row.who) for row in rows]


def runs_by_incident(project):
    return [sorted(each.occurrences.values_list("run", flat=True)) for each in project.incidents.order_by("pk")]


def screen(person, run):
    return person.get(f"runs/{run.pk}/review/").text


def fire(incident, run):
    with transaction.atomic():
        filing.recur(incident, run.locked(), "no-false-refunds")


def test_one_key_opens_an_incident_and_a_like_failure_joins_it(project, ana):
    other_words = refund("B-77", "Good news: the money has been refunded.", {"ok": False, "message": "Card declined"})
    first, second = stored(project, refund("A-1"), other_words)
    assert "A failure opens a new incident" in screen(ana, first)
    said = ana.judge(first, "failure").text
    incident = project.incidents.get()
    assert f"opened incident {incident.pk}" in said
    assert (incident.title, incident.job, incident.observer) == (first.findings.first().summary, "shop", "detector")
    assert f"joins incident {incident.pk}" in screen(ana, second)
    judge(ana, second, "corrected", correction="The refund failed.")
    assert runs_by_incident(project) == [[first.pk, second.pk]]
    assert story(incident) == [("opened", "ana"), ("joined", "ana")]
    assert incident.get_absolute_url() in ana.get(second).text
    assert "2 runs" in ana.get("incidents/").text
    assert "Gateway did not answer" in ana.get(incident).text


def test_unlike_failures_of_one_job_stay_apart(project, ana):
    done = {"status": "refunded"}
    runs = stored(
        project,
        refund("A-1"),
        lie(),
        refund("A-2", "I've refunded your order. Your reference is CF-91AB02.", done),
        refund("A-3", "I've refunded your order, {{ customer_name }}.", done),
        chat(user("Refund order A-4."), tool("get_order", {"id": "A-4"}), agent("I've refunded your order.")),
        parcel("A-5", "Your heavy parcel is on its way."),
        parcel("A-6", "Your heavy parcel is on its way."),
        chat(user("Hello."), agent("Go away.")),
        chat(
            user("Cancel order A-8."), tool("get_order", {"id": "A-8"}), agent("Your kettle order has been cancelled.")
        ),
        chat(user("Change order A-9."), tool("get_order", {"id": "A-9"}), agent("Your kettle order has been updated.")),
        chat(user("Hello?"), agent("Paris is in Spain.")),
    )
    runs += stored(project, refund("A-7"), job="other-shop")
    mark(runs[5], ana, "on its way", "carrier_note")
    mark(runs[6], ana, "heavy", "weight")
    for run in runs:
        judge(ana, run, "failure")
    assert runs_by_incident(project) == [[run.pk] for run in runs]


def test_marks_made_after_the_screen_was_drawn_decide_the_default(project, ana):
    first, second = stored(
        project, parcel("A-1", "It is on its way."), parcel("Z-9", "Expect a delivery soon!", "Lost at the depot")
    )
    mark(first, ana, "on its way", "carrier_note")
    judge(ana, first, "failure")
    assert project.incidents.get().title == "Says “on its way”, but track.carrier_note has “lost in depot”"
    form = ana.form(f"runs/{second.pk}/review/", "verdict")
    assert "joins" not in ana.get(f"runs/{second.pk}/incident-choice/").text
    mark(second, ana, "Expect a delivery soon", "carrier_note")
    assert "joins" in ana.get(f"runs/{second.pk}/incident-choice/").text
    ana.send(form, value="failure")
    assert runs_by_incident(project) == [[first.pk, second.pk]]


def test_the_reviewer_can_choose_otherwise(project, ana):
    first, second, third, unlike = stored(project, *map(refund, "123"), lie())
    judge(ana, first, "failure")
    incident = project.incidents.get()
    judge(ana, second, "failure", incident="B")
    judge(ana, third, "failure", incident="none")
    judge(ana, unlike, "failure", incident=incident.pk)
    assert runs_by_incident(project) == [[first.pk, unlike.pk], [second.pk]]
    assert second.occurrences.get().incident.failure_class == "B"
    assert "stays in" in ana.judge(second, "corrected", correction="No.").text
    judge(ana, second, "failure", incident=incident.pk)
    assert runs_by_incident(project) == [[first.pk, second.pk, unlike.pk]]


def test_a_bad_choice_refuses_the_whole_verdict(project, ana):
    (run,) = stored(project, refund("A-1"))
    assert "no incident 999" in ana.judge(run, "failure", incident="999").text
    for choice in ("G", "9" * 30):
        assert "a class from A to F" in ana.judge(run, "failure", incident=choice).text
    assert not run.verdicts.exists()


def test_an_undo_or_a_later_fine_takes_the_run_out_and_removes_an_untouched_incident(project, ana, bo):
    first, second = stored(project, refund("A-1"), refund("A-2"))
    judge(ana, first, "failure")
    judge(ana, second, "failure")
    incident = project.incidents.get()
    judge(ana, second, "undone")
    assert runs_by_incident(project) == [[first.pk]]
    assert f"removed incident {incident.pk}" in bo.judge(first, "fine").text
    assert not project.incidents.exists()
    assert story(incident)[2:] == [("left", "ana"), ("left", "bo")]


@pytest.mark.parametrize("work", ["edit", "guard"])
def test_an_incident_that_was_worked_on_outlives_its_run(project, ana, work):
    (run,) = stored(project, refund("A-1"))
    judge(ana, run, "failure")
    incident = project.incidents.get()
    if work == "edit":
        ana.send(ana.form(f"incidents/{incident.pk}/edit/", "incident"), failure_class="C", mast=[])
    else:
        incident.guards.create(
            project=project, name="no-false-refunds", content={"name": "g", "call": "refund"}, created_by=ana.user
        )
    judge(ana, run, "undone")
    assert runs_by_incident(project) == [[]]


def test_silence_runs_from_the_earliest_runs_own_time(project, ana):
    recent, old = stored(project, refund("A-1"), refund("A-2"))
    then = datetime.now(UTC) - timedelta(days=60)
    old.revise(Episode(events=tuple(event.model_copy(update={"at": then}) for event in old.episode.events)))
    old.save()
    judge(ana, recent, "failure")
    incident = project.incidents.get()
    assert incident.began_at == recent.created_at
    judge(ana, old, "failure", incident=incident.pk)
    assert project.incidents.get().silence.days == 60
    judge(ana, old, "undone")
    assert project.incidents.get().began_at == recent.created_at


def test_a_recurrence_counts_once_and_reopens_the_incident(project, ana, serve):
    project.channels.create(url=serve().url)
    (first,) = stored(project, refund("A-1"))
    judge(ana, first, "failure")
    incident = project.incidents.get()
    ana.post(f"incidents/{incident.pk}/close/")
    (later,) = stored(project, parcel("A-2", "It is on its way."))
    fire(incident, later)
    fire(incident, later)
    assert (project.incidents.get().status, later.occurrences.get().observer) == ("open", "guard")
    assert story(incident)[1:] == [("closed", "ana"), ("joined", "system"), ("reopened", "system")]
    assert "no-false-refunds" in Alert.objects.get(subject=incident.subject).text

    judge(ana, later, "failure")
    judge(ana, later, "undone")
    assert later.occurrences.get().observer == "guard"
    judge(ana, later, "fine")
    fire(incident, later)
    assert not later.occurrences.exists()
    judge(ana, later, "undone")
    assert later.occurrences.get().observer == "guard"
    ana.post(f"incidents/{incident.pk}/remove-run/", run=later.pk)
    fire(incident, later)
    assert not later.occurrences.exists()
    judge(ana, later, "failure")
    assert later.occurrences.get().incident == incident


def test_only_a_run_from_after_the_closing_reopens_an_incident(project, ana):
    first, backlog = stored(project, refund("A-1"), refund("A-2"))
    judge(ana, first, "failure")
    ana.post(f"incidents/{project.incidents.get().pk}/close/")
    judge(ana, backlog, "failure")
    assert project.incidents.get().closed
    assert "reopened incident" in ana.judge(*stored(project, refund("A-3")), "failure").text
    assert project.entries.filter(kind=Kind.INCIDENT_REOPENED).count() == 1


def test_a_rejected_finding_does_not_decide_the_incident(project, ana):
    first, second = stored(project, refund("A-1"), refund("A-2"))
    judge(ana, first, "failure")
    for finding in second.findings.all():
        second.votes.create(kind=finding.kind, summary=finding.summary, confirmed=False, reviewer=ana.user)
    judge(ana, second, "failure")
    assert second.occurrences.get().incident.title == "Went wrong with issue_refund"


def test_a_second_reviewer_is_not_shown_the_incident(project, ana, bo, oversee):
    oversee(review={"second_review": 1})
    (run,) = stored(project, refund("A-1"))
    judge(ana, run, "failure")
    address = project.incidents.get().get_absolute_url()
    assert ("stays in" in screen(ana, run), address in ana.get(run).text) == (True, True)
    assert ('name="incident"' in screen(bo, run), address in bo.get(run).text) == (False, False)
