"""What goes to a channel without being asked for each time: the weekly summary, and all-clears."""

from datetime import timedelta

from django.utils import timezone

from reviewapp.alerts.models import Alert
from reviewapp.feedback.guards import proving
from reviewapp.oversight.gate import backlog
from reviewapp.platform.accounts.models import Role
from reviewapp.quality.overview import weekly
from reviewapp.service.engine import tasks
from tests.support.guards import guard_of
from tests.support.people import Person
from tests.support.queueing import arrive
from tests.support.server import Answer
from tests.support.watching import titles, webhook


def go_round(broker):
    for _ in range(2):
        tasks.watch()
        broker.work()


def of_type(server, kind):
    return [request.json["data"] for request in server.requests if request.json["type"] == kind]


def cap(project, dollars):
    project.monthly_cap = dollars
    project.save()


def test_the_summary_goes_once_covers_downtime_and_quotes_no_answer(project, ana, broker, serve, cli, monkeypatch):
    webhook(project, phone := serve())
    webhook(project, serve(), name="crm", use="outputs")
    judged, _ = arrive(project, 2)
    ana.judge(judged, "failure", note="It made the refund up.")
    go_round(broker)
    assert of_type(phone, "summary") == []
    assert "only to shared channels" in cli("notify", "summary", "crm", status=2).stderr
    root = Person(project, "root", Role.ADMIN)
    assert "Stop the summary" in root.post("settings/channels/", start_summary="hook").text
    go_round(broker)
    assert ["No run came" in each["text"] for each in of_type(phone, "summary")] == [True]

    later, lines = timezone.now() + timedelta(weeks=3), weekly._lines
    monkeypatch.setattr(timezone, "now", lambda: later)

    def with_a_second_worker(period):
        monkeypatch.setattr(weekly, "_lines", lines)
        weekly.send_due()
        return lines(period)

    monkeypatch.setattr(weekly, "_lines", with_a_second_worker)
    weekly.send_due()
    broker.work()
    _, summary = of_type(phone, "summary")
    for words in ("1 of 2 runs", "automatic flags 1", "1 item to review", "got 1 run, and has no guard"):
        assert words in summary["text"]
    assert "refund" not in summary["text"].casefold()
    cli("notify", "summary", "hook", "--off")
    assert not project.channels.exclude(summary_due_at=None)


def test_each_failure_of_a_check_gets_one_all_clear_where_it_was_heard(project, broker, serve):
    webhook(project, phone := serve())
    for dollars in (0, 10, 0, None):
        cap(project, dollars)
        go_round(broker)
    assert [request.json["type"] for request in phone.requests] == ["alert", "alert.cleared"] * 2
    assert titles(phone)[1] == f"All clear: {titles(phone)[0]}"


def test_no_all_clear_comes_before_its_alert_or_without_it(project, broker, serve):
    webhook(project, phone := serve(Answer("Back soon", 503)))
    for dollars in (0, 10):
        cap(project, dollars)
        go_round(broker)
    Alert.objects.update(due_at=None)  # it is given up
    go_round(broker)
    assert (len(phone.requests), Alert.objects.get().state) == (1, "")


def test_a_dead_guard_gets_its_all_clear(project, ana, broker, serve):
    guard = guard_of(ana, "hold")
    webhook(project, phone := serve())
    proof = list(guard.specimens.all())
    guard.specimens.update(events='{"events":[]}', answer="")
    proving.prove_again(guard.pk)
    go_round(broker)
    assert (len(of_type(phone, "alert")), of_type(phone, "alert.cleared")) == (1, [])
    for specimen in proof:
        specimen.save()
    proving.prove_again(guard.pk)
    go_round(broker)
    assert [each["subject"] for each in of_type(phone, "alert.cleared")] == [guard.subject]


def test_a_full_backlog_gets_its_all_clear(project, ana, agent, oversee, broker, serve, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_FOR_AN_AGENT", 1)
    webhook(project, phone := serve())
    oversee({"tool": "pay", "then": "ask"})
    for amount, status in ((1, 201), (2, 429)):
        agent.post("calls", expect=status, agent="shop", tool="pay", arguments={"amount": amount})
    go_round(broker)
    assert of_type(phone, "alert.cleared") == []
    ana.deny(project.approvals.get(), "No.")
    go_round(broker)
    assert ["room for requests" in each["text"] for each in of_type(phone, "alert.cleared")] == [True]


def test_an_imported_agent_is_in_the_reliability_overview(project, ana):
    judged, _ = arrive(project, 2)
    ana.judge(judged, "failure")
    project.runs.update(name="support/mail ü")
    page = ana.get("overview/reliability/")
    assert [(row.name, row.runs, row.failed) for row in page.context["rows"]] == [("support/mail ü", 2, 1)]
    assert "Runs elsewhere" in page.text
