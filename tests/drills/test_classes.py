"""One planted failure of each class, A to E, and the layer that makes it loud."""

import re

from django.test import Client

from reviewapp.alerts import channels
from reviewapp.deliveries.models import Delivery
from reviewapp.execution.jobs import versions
from tests.support.jobs import TOOLS, call, pay
from tests.support.pipelines import pipeline
from tests.support.server import Answer
from tests.support.watching import backdate, failing, tick


def loud(project):
    return [
        (item.kind, item.likeness if item.run is None else item.run.findings.first().kind)
        for item in project.queue.waiting()
    ]


def test_a_a_client_cuts_long_messages_and_the_missing_receipt_shows_it(project, start, serve, broker):
    def client(server, request):
        for link in re.findall(r"http\S+/receipt/\S+", request.json["message"][:200]):
            Client().post(link)
        return Answer()

    channels.add(project, serve(client).url.replace("http", "json"), "operator", name="chat", use="outputs")
    short, long = (start(text, deliver="chat") for text in ("All is well.", "All is well. " * 30))
    backdate(Delivery.objects, "confirm_by", hours=2)
    tick(broker)
    assert (short.deliveries.get().state, long.deliveries.get().state) == ("confirmed", "sent")
    assert loud(project) == [("undelivered", "unconfirmed_delivery")]


def test_b_a_tools_contract_changes_and_the_watch_shows_it(project, start, folder, broker):
    source = TOOLS.replace('"balance": 900', 'pathlib.Path(__file__).with_name("field").read_text(): 900')
    for field in ["balance"] * 3 + ["cents"] * 2:
        (folder.path / "field").write_text(field)
        assert start(call("balance", account="main"), "The balance is 900.", source=source).check_status == "clean"
    tick(broker)
    assert loud(project) == [("integrity", "tools")]


def test_c_an_error_is_lost_between_stages_and_the_hand_off_shows_it(project, start):
    run = start(**pipeline(pays=[pay(40, to="closed"), "Over to you."], writes=["Have a nice day."]))
    assert (loud(project), run.output.state) == ([("flagged", "lost_error")], "held")


def test_d_a_failure_is_told_as_a_success_and_the_evidence_shows_it(project, start):
    run = start(pay(40, to="closed"), "I have paid them.")
    assert (loud(project), run.output.state) == ([("flagged", "false_success")], "held")


def test_e_a_job_is_declared_and_never_starts_and_the_clock_shows_it(project, folder, broker):
    versions.apply(project, folder.job("Hi.", schedule={"cron": "* * * * *"}))
    backdate(project.jobs, "scheduled_since", hours=1)
    project.jobs.update(next_slot_at=None)
    tick(broker)
    assert (loud(project), set(failing(project))) == ([("integrity", "missed")], {"missed"})
