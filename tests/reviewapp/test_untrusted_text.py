import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.core.markdown import Highlight, render
from tests.support.chats import agent, chat, lines, tool, user
from tests.support.importing import import_file
from tests.support.jobs import pay

MARKUP = '"><script>alert(1)</script><img src=http://tracker.test/a.png>'


def test_no_page_turns_an_agents_text_into_markup(start, ana, project, broker):
    trace = chat(
        user(MARKUP),
        tool(f"send {MARKUP}", f"Error: {MARKUP}", **{MARKUP: MARKUP}),
        agent(f"I've sent {MARKUP}"),
        id=MARKUP,
    )
    import_file(project, "x.jsonl", lines(trace), agent=MARKUP)
    run = start(pay(500, to=MARKUP), MARKUP, hold="always", description=MARKUP)
    pages = [ana.get(run.approvals.get()), ana.get("approvals/"), ana.approve(run.approvals.get(), reason=MARKUP)]
    broker.work()
    pages += [ana.get(place) for place in ("runs/", "queue/all/", "jobs/", "jobs/bank/")]
    for each in project.runs.all():
        pages += [ana.get(each), ana.get(f"runs/{each.pk}/review/")]
        ana.judge(each, "failure", note=MARKUP)
    for page in [*pages, ana.get("ledger/"), ana.get("ledger/", q=MARKUP)]:
        assert "&lt;script&gt;" in page.text
        assert not re.search("<script>|<img src=http", page.text)
        assert "default-src 'self'" in page["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**Total:** 5", "<p><strong>Total:</strong> 5</p>"),
        ("![cat](http://tracker.test/a.png)", "<p>[image: cat http://tracker.test/a.png]</p>"),
        ("[x](javascript:alert(1))", "<p>[x](javascript:alert(1))</p>"),
        ("[note]: hidden-from-the-reviewer", "<p>[note]: hidden-from-the-reviewer</p>"),
        ("| a |\n| - |\n| ok | I paid |", '<pre class="plain">| a |\n| - |\n| ok | I paid |</pre>'),
        ("# Approved", "<p><strong>Approved</strong></p>"),
    ],
)
def test_markdown(text, html):
    assert render(text).strip() == html


def test_a_mark_may_run_across_emphasis():
    assert render("It **was sent** today", [Highlight(9, 21, "s")]).strip() == (
        '<p>It <strong>was <mark class="s">sent</mark></strong><mark class="s"> today</mark></p>'
    )


fragments = st.sampled_from([*"*`[]()!<>\"'\n #|-", "a", "http://x.test", "<img src=x>", "&lt;", "\\", "```"])


@given(st.lists(fragments, max_size=25).map("".join), st.integers(0, 30), st.integers(0, 30))
def test_any_text_with_any_mark_gives_only_harmless_tags(text, start, length):
    html = render(text, [Highlight(start, start + length, "s", "1")])
    assert set(re.findall(r"<(\w+)", html)).isdisjoint({"img", "script", "style", "iframe"})
    assert html.count("<mark") == html.count("</mark>")
