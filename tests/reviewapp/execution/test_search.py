from importlib import import_module

from django.apps import apps

from reviewapp.execution.runs import search
from tests.support.chats import agent, chat, tool, user
from tests.support.failures import stored
from tests.support.queueing import arrive


def found(project, words):
    return list(search.matching(project, q=words))


def test_words_far_into_a_result_and_in_a_correction_are_found_also_after_an_upgrade(project, ana):
    long = f"{'filler text ' * 30_000}Zürich-{'x' * 20} {'more ' * 30_000}needle"
    (run,) = stored(project, chat(user("Look."), tool("read", long), agent("Nothing there.")))
    ana.judge(run, "corrected", correction="There is a haystack.")
    assert (found(project, "ZÜRICH-x needle haystack"), found(project, "pitchfork")) == ([run], [])
    assert len(project.runs.get().search_text) < 101_000

    project.runs.update(search_text=long[:4000])
    import_module("reviewapp.execution.runs.migrations.0008_all_words").add_missing_words(apps, None)
    assert found(project, "ZÜRICH-x needle haystack") == [run]


def test_a_correction_that_was_taken_back_is_not_found(project, ana):
    (run,) = arrive(project)
    ana.judge(run, "corrected", correction="There is a haystack.")
    ana.send(ana.form(f"runs/{run.pk}/review/", "undo"), value="undone")
    assert not ana.get("runs/", q="haystack").context["page"]
