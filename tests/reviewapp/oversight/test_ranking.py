from datetime import timedelta
from itertools import count

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviewapp.oversight.review import ranking, verdicts
from reviewapp.oversight.review.history import VerdictHistory
from reviewapp.oversight.review.models import Item, Verdict
from tests.support.chats import agent, chat, lie, lines, user
from tests.support.importing import import_file
from tests.support.rows import at_once, fresh

_ids = count()


def dump(**fields):
    """Its finding is weaker than a lie's."""
    return chat(
        user("Hello"), agent('Traceback (most recent call last):\n  File "x.py", line 1\nKeyError: 1'), **fields
    )


def arrive(project, *makers, job="shop"):
    import_file(project, "runs.jsonl", lines(*(make(id=f"r{next(_ids)}") for make in makers)), job)
    return list(project.runs.order_by("-pk")[: len(makers)])[::-1]


def order(project):
    return [item.run for item in project.queue.waiting()]


def judge(person, runs, value):
    for run in runs:
        verdicts.give(run, person.user, Verdict.Value(value), seen=VerdictHistory(run).state)


def test_risk_then_stakes_order_the_queue(project, oversee):
    oversee(review={"stakes": "high"})
    weak, strong = arrive(project, dump, lie, job="blog")
    (costly,) = arrive(project, dump)
    assert order(project) == [costly, strong, weak]
    assert costly.item.why == "High risk: machine text in the answer. A mistake here is costly."


def test_an_old_item_passes_a_riskier_new_one(project):
    weak, strong = arrive(project, dump, lie)
    weak.item.created_at -= timedelta(hours=12)
    ranking.rank(project, [weak.item])
    assert weak.item.rank > strong.item.rank


def test_a_vote_overrides_the_verdict(project, ana):
    (run,) = arrive(project, lie)
    run.votes.create(kind="false_success", summary=run.findings.get().summary, confirmed=False, reviewer=ana.user)
    ana.judge(run, "failure")
    assert list(project.tallies.values_list("job", "kind", "right")) == [("shop", "false_success", False)]


def test_a_long_queue_is_moved_whole_in_a_few_statements(project, oversee, broker):
    oversee()
    fields = {"job": "shop", "kind": Item.Kind.FLAGGED, "scores": {"false_success": 0.9}, "created_at": timezone.now()}
    items = [Item(project=project, **fields) for _ in range(1100)]
    ranking.rank(project, items)
    Item.objects.bulk_create(items)
    oversee(review={"stakes": "low"})
    with CaptureQueriesContext(connection) as queries:
        broker.work()
    assert len(queries) < 60
    (rank,) = set(project.queue.values_list("rank", flat=True))
    assert rank == pytest.approx(items[0].rank - 2)


def test_new_stakes_reach_items_that_already_wait(project, oversee, broker):
    oversee()
    strong, weak = *arrive(project, lie, job="blog"), *arrive(project, dump)
    oversee(review={"stakes": "high"})
    broker.work()
    assert order(project) == [weak, strong]


def test_workers_and_reviewers_do_not_get_in_each_others_way(project, oversee, ana, bo):
    waiting, *runs = arrive(project, *[lie] * 9)
    oversee(review={"stakes": "low"})

    def work():
        for _ in range(8):
            ranking.reorder(project, "shop")

    assert at_once(lambda: judge(ana, runs[:4], "fine"), lambda: judge(bo, runs[4:], "fine"), work, work) == [None] * 4
    assert "costs little" in fresh(waiting.item).why


def test_a_worker_does_not_wait_for_an_item_that_is_being_written(project, oversee):
    busy, free = arrive(project, lie, lie)
    oversee(review={"stakes": "low"})
    if connection.features.has_select_for_update:
        with transaction.atomic():
            Item.objects.select_for_update().get(run=busy)
            assert at_once(lambda: ranking.reorder(project, "shop")) == [None]
    else:  # SQLite has no row locks
        ranking.reorder(project, "shop")
    assert "costs little" in fresh(free.item).why
