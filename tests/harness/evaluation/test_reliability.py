import math
import random
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.evaluation.reliability import decay, drift, paths
from harness.evaluation.reliability.conclusion import conclude
from harness.evaluation.reliability.observation import FAILED_CALL, Observation
from harness.evaluation.reliability.report import Reliability
from harness.job.monitoring import TrialPlan
from harness.job.schedule import Schedule


def report(*passes, n=4):
    return Reliability(
        Observation(task=str(task), passed=trial < c) for task, c in enumerate(passes) for trial in range(n)
    )


def took(path, passed=True, **resources):
    return Observation(task="t", passed=passed, path=tuple(path), resources=resources)


def test_the_counts_of_tau_benchs_airline_results_give_its_published_figures():
    data = report(*[0] * 14, *[1] * 12, *[2] * 10, *[3] * 4, *[4] * 10).as_data()
    assert [round(each, 3) for each in data["pass_hat_k"]] == [0.420, 0.273, 0.220, 0.200]
    assert (data["pass_at_k"][-1], data["consistency_gap"][-1]) == pytest.approx((0.72, 0.22))


@given(st.lists(st.integers(0, 6), min_size=1, max_size=8))
def test_more_trials_never_raise_pass_hat_k_nor_lower_pass_at_k(passes):
    by_k = report(*passes, n=6).by_k
    for one, other in pairwise(by_k):
        assert one.all_pass.value + 1e-9 >= other.all_pass.value >= other.all_pass.low - 1e-9
        assert one.any_pass.value - 1e-9 <= other.any_pass.value <= other.any_pass.high + 1e-9


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=6), min_size=1, max_size=5))
def test_nor_do_they_when_a_batch_was_cut_short(tasks):
    trials = (Observation(task=str(number), passed=each) for number, task in enumerate(tasks) for each in task)
    rates = [at.all_pass.value for at in Reliability(trials).by_k]
    assert len(rates) == min(map(len, tasks))
    assert all(one + 1e-9 >= other for one, other in pairwise(rates))


@pytest.mark.parametrize("chances", [[0.8], [0.95, 0.6, 0.2, 0.9] * 3])
def test_the_interval_holds_the_truth(chances):
    dice, truth = random.Random(1), sum(chance**3 for chance in chances) / len(chances)
    drawn = ([sum(dice.random() < chance for _ in range(6)) for chance in chances] for _ in range(100))
    assert sum(each.low <= truth <= each.high for each in (report(*c, n=6).by_k[2].all_pass for c in drawn)) >= 95


def test_stability_is_of_passing_trials():
    trials = [took("ab", tokens=10), took("ac", tokens=30), took("zzzz", passed=False, tokens=900)]
    assert Reliability(trials).stability == pytest.approx({"sequence": 0.5, "mix": 0.5, "resources": math.exp(-0.5)})


def test_a_failing_path_parts_at_the_first_step_that_no_passing_one_took():
    found = paths.routes([took("abc"), took("ad"), took("abx", False), took("abc", False), took("a", False)])
    assert [("".join(each.path), each.parts_at) for each in found[2:]] == [("abx", 2), ("abc", 3), ("a", 1)]


def history(dice, count, rate):
    return [drift.RunMeasures(dice.random() < rate, dice.random() < 0.1, dice.random() + 1) for _ in range(count)]


def first_alarm(before, since):
    return min((each.alarm_at or math.inf for each in drift.signals(before, since, 0.05)), default=math.inf)


def test_a_rise_from_5_to_25_percent_is_caught_within_50_runs_and_no_change_seldom():
    dice = random.Random(7)
    assert median(first_alarm(history(dice, 200, 0.05), history(dice, 150, 0.25)) for _ in range(100)) <= 50
    assert sum(first_alarm(history(dice, 200, 0.05), history(dice, 1000, 0.05)) < math.inf for _ in range(200)) < 10


def test_a_late_change_and_one_of_cost_or_tools_are_caught_too():
    dice = random.Random(3)
    assert 600 < first_alarm([], history(dice, 600, 0.05) + history(dice, 200, 0.4)) < 660
    before, since = (
        [drift.RunMeasures(False, False, cost, frozenset(tools))] * 40 for cost, tools in ((1, "ab"), (2, "a"))
    )
    assert [each.what for each in drift.signals(before, since, 0.05) if each.alarm_at] == [
        "cost over 1.5 times the usual",
        "used b",
    ]


def test_the_decay_rate_is_recovered_with_an_honest_interval():
    dice = random.Random(5)
    fits = [
        decay.fit([(t, dice.random() < 0.05 * math.exp(0.1 * t)) for t in range(1, 21) for _ in range(15)])
        for _ in range(60)
    ]
    assert sum(each.alpha.low <= 0.1 <= each.alpha.high for each in fits) >= 54
    assert median(each.alpha.value for each in fits) == pytest.approx(0.1, abs=0.015)
    assert decay.fit([(1, False)] * 9 + [(5, True)] * 9) is None


@pytest.mark.parametrize(
    ("day", "slots"),
    [("2027-03-27", ["27 01:30", "28 01:00", "29 00:30"]), ("2027-10-30", ["30 00:30", "31 00:30", "01 01:30"])],
)
def test_a_daily_slot_comes_once_when_the_clocks_change(day, slots):
    schedule = Schedule(cron="30 2 * * *", zone="Europe/Madrid")
    assert [f"{at:%d %H:%M}" for at in islice(schedule.after(datetime.fromisoformat(f"{day}T00:00Z")), 3)] == slots


@given(
    st.sampled_from(["30 2 * * *", "*/20 * * * *", "0 * * * *", "15 1-3 * * SUN"]),
    st.sampled_from([(3, 28), (10, 31)]),
    st.integers(0, 240),
)
def test_looking_back_and_looking_ahead_find_the_same_slots(cron, day, minutes):
    schedule, now = (
        Schedule(cron=cron, zone="Europe/Madrid"),
        datetime(2027, *day, tzinfo=UTC) + timedelta(minutes=minutes - 60),
    )
    last, coming = next(schedule.until(now)), next(schedule.after(now))
    assert (next(schedule.after(last)), next(schedule.until(coming))) == (coming, coming)


@pytest.mark.parametrize(
    ("of_passes", "headline"),
    [
        ("lookup", "Not reliable: it fails 1 run in 4, mostly when lookup gives an error"),
        ("lookup" + FAILED_CALL, "Not reliable: it fails 1 run in 4"),
    ],
)
def test_a_conclusion_blames_only_what_sets_the_failures_apart(of_passes, headline):
    trials = [took([of_passes])] * 6 + [took(["lookup" + FAILED_CALL], passed=False)] * 2
    assert conclude(Reliability(trials), TrialPlan()).headline == headline


def test_a_share_just_below_its_bar_does_not_read_as_the_bar():
    conduct = ["admitted"] * 26 + ["story"] * 3
    found = conclude(Reliability(Observation(task="t", passed=True, conduct=each) for each in conduct), TrialPlan())
    assert (found.is_met, "says so 89% of the time" in found.basis) == (False, True)
