"""The page of what a job has learnt, and what can be done from it."""

from reviewapp.platform.accounts.models import Role
from tests.support import queueing
from tests.support.chats import lie, truth
from tests.support.invoices import arrive, judge, teach
from tests.support.people import Person
from tests.support.queueing import press, shown, work_through
from tests.support.rows import fresh

PAGE = "jobs/payables/learning/"
REASON = "pay_vendor ran while goods_received was false: 15 of 15 such runs were failures"


def test_teaching_serves_varied_unflagged_runs_ten_at_a_time(project, ana, bo, broker):
    rare = arrive(project, *[True] * 40, *[False] * 6)[40:]
    others = queueing.arrive(project, 5, truth, agent="payables")
    (flagged,) = queueing.arrive(project, 1, lie, agent="payables")
    page = ana.get(PAGE)
    assert "has not learnt to spot this agent’s failures yet" in page.text
    first = press(ana, page, "teach")
    assert shown(press(bo, bo.get(PAGE), "teach")) != shown(first)
    assert project.queue.filter(kind="teaching").count() == 10

    chosen = [item.run for item in project.queue.filter(kind="teaching")]
    assert [len(set(some) & set(chosen)) for some in (rare, others, [flagged])] == [1, 1, 0]
    assert len(work_through(ana, first)) == 9


def test_teaching_says_when_no_run_is_left(project, ana):
    arrive(project, True)
    page = press(ana, press(ana, ana.get(PAGE), "teach"), "verdict", value="fine")
    assert "There is no such run left" in press(ana, page, "teach").text


def test_past_runs_that_now_look_wrong_are_offered_with_their_reason(project, ana, broker):
    wrong, _ = arrive(project, False, True)
    failures, fine = teach(project, ana, broker)
    page = ana.get(PAGE)
    assert "1 earlier run now looks wrong" in page.text
    assert "100% of failures are flagged and 0% of fine runs" in page.text
    assert "goods_received" not in Person(project, "vi", Role.VIEWER).get(PAGE).text

    screen = press(ana, page, "suspects")
    assert (shown(screen), screen.context["item"].reason) == (wrong, REASON)
    assert [each.finding.summary for each in screen.context["screen"].objections] == [REASON]
    assert shown(press(ana, page, "suspects")) == wrong
    assert (fresh(wrong).check_status, wrong.findings.count()) == ("clean", 1)
    failure, passed = ana.get(f"runs/{wrong.pk}/alike/").context["others"]
    assert (failure in failures, passed in fine) == (True, True)


def test_a_detector_that_keeps_being_rejected_can_be_quieted_for_one_job(project, ana, bo):
    def status(job="payables"):
        return queueing.arrive(project, 1, lie, agent=job)[0].check_status

    waiting, real, *alarms = queueing.arrive(project, 7, lie, agent="payables")
    judge(ana, [real], "failure")
    judge(ana, alarms[1:], "fine")
    assert "mostly a false alarm" not in ana.get(PAGE).text
    assert "no longer reject" in ana.post(f"{PAGE}quiet/", kind="false_success").text

    judge(ana, alarms[:1], "fine")
    page = ana.get(PAGE)
    assert "5 fine runs would not have been flagged" in page.text
    assert "1 failure would have been missed" in page.text
    quiet = press(ana, page, "quiet-false_success")
    assert "quiet already" in press(bo, page, "quiet-false_success").text
    row = project.entries.get(kind="finding.quieted")
    assert (row.body["person"], row.body["context"]["missed"]) == ("ana", 1)
    assert (status(), status("other"), fresh(waiting.item).open) == ("clean", "flagged", True)

    press(ana, quiet, "restore-false_success")
    assert status() == "flagged"
