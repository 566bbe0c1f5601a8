import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness.record.events import ToolResult
from reviewapp.execution.runs.models import Mark, Output, Segment
from reviewapp.platform.accounts.models import Project, Role
from reviewapp.platform.ledger.models import Kind
from tests.support.failures import judge, mark, parcel, refund, stored
from tests.support.people import Person

MARKUP = [
    "# ",
    "\n",
    "\r",
    " ",
    "    ",
    "[a](b)",
    "![a](b)",
    "<b>",
    "`",
    "```",
    "~~~",
    "*",
    "_",
    "- ",
    "1. ",
    "12) ",
    "---",
]
MARKUP += ["===", "> ", "|", "\\", "<http://a.test>", "[a]: b", "a@b.test", "&amp;", "word"]


@pytest.fixture
def incident(project, ana):
    (run,) = stored(project, parcel("A-1", "Your teapot is on its way."))
    mark(run, ana, "teapot is on its way", "carrier_note")
    judge(ana, run, "failure")
    return project.incidents.get()


def editor(person, incident):
    form = person.form(f"incidents/{incident.pk}/edit/", "incident")
    form.fields |= {"failure_class": incident.failure_class, "mast": incident.mast}  # it reads every box as ticked
    return form


def download(person, incident):
    return person.get(f"incidents/{incident.pk}/post-mortem.md").text


def test_only_the_class_is_needed_to_enter_one_by_hand(project, ana):
    refused = ana.post("incidents/new/", notes="The night job never ran.")
    assert (refused.status_code, "The night job never ran." in refused.text) == (400, True)
    assert "Omission or blind spot" in ana.post("incidents/new/", failure_class="E").text
    times = {"began_by_hand": "2024-03-01T00:00", "noticed_at": "2024-03-11T00:00"}
    assert "10 d" in ana.post("incidents/new/", failure_class="A", title="Cut messages", **times).text
    assert project.entries.filter(kind=Kind.INCIDENT_OPENED).count() == 2
    assert [each.title for each in ana.get("incidents/", failure_class="A", q="cut").context["page"]] == [
        "Cut messages"
    ]
    assert "No incident matches" in ana.get("incidents/", status="closed").text


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        ({"second_class": "D"}, "must differ"),
        ({"began_by_hand": "2999-01-01T00:00"}, "in the past"),
        ({"began_by_hand": "2024-01-02T00:00", "noticed_at": "2024-01-01T00:00"}, "after it was noticed"),
        ({"mast": ["4.1"]}, "4.1 is not one"),
    ],
)
def test_bad_values_are_named(ana, bad, error):
    assert error in ana.post("incidents/new/", failure_class="D", **bad).text


def test_a_change_is_one_row_and_the_start_can_be_set_by_hand(project, ana, incident):
    ana.send(editor(ana, incident))
    ana.send(editor(ana, incident), severity="high", mast=["3.2", "1.1"], began_by_hand="2024-03-01T00:00")
    row = project.entries.get(kind=Kind.INCIDENT_CHANGED)
    assert row.body["before"] == {"severity": "", "MAST modes": [], "began": None}
    assert row.body["after"] == {"severity": "high", "MAST modes": ["1.1", "3.2"], "began": "2024-03-01T00:00:00+00:00"}
    assert project.incidents.get().began_at.year == 2024
    ana.send(editor(ana, project.incidents.get()), began_by_hand="")
    assert project.incidents.get().began_at == incident.began_at


def test_two_editors_do_not_overwrite_each_other(project, ana, bo, incident):
    hers, his, his_other = editor(ana, incident), editor(bo, incident), editor(bo, incident)
    ana.send(hers, trigger="A strike", severity="low")
    bo.send(his, concealer="No alarm")
    refused = bo.send(his_other, trigger="A flood")
    assert (refused.status_code, "what set it off to “A strike”" in refused.text) == (409, True)
    assert project.incidents.values_list("trigger", "concealer").get() == ("A strike", "No alarm")
    again = {name: value for name, value in refused.context["form"].initial.items() if value}
    bo.post(his.action, **again)
    assert project.incidents.values_list("trigger", "concealer", "severity").get() == ("A flood", "No alarm", "low")


def test_like_failures_judged_at_once_beside_an_edit_share_one_incident(project, ana, bo, incident):
    people = [ana, bo, Person(project, "cy", Role.REVIEWER)]
    runs = stored(project, refund("A-2"), refund("A-3"))
    forms = [person.form(f"runs/{run.pk}/review/", "verdict") for person, run in zip(people, runs, strict=False)]
    together = Barrier(3)

    def send(person, form):
        together.wait()
        try:
            return person.send(form, value="failure", notes="Mine").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(send, people, [*forms, editor(people[2], incident)])) == {200}
    assert [each.occurrences.count() for each in project.incidents.order_by("pk")] == [1, 2]


def test_merging_moves_runs_and_keeps_what_was_written(project, ana, incident):
    judge(ana, *stored(project, refund("A-2")), "failure")
    other = project.incidents.latest("pk")
    ana.send(editor(ana, incident), trigger="A strike")
    other.guards.create(
        project=project, name="no-false-refunds", content={"name": "g", "call": "refund"}, created_by=ana.user
    )
    assert "has guards or cases" in ana.post(f"incidents/{other.pk}/merge/", into=incident.pk).text
    assert "into itself" in ana.post(f"incidents/{incident.pk}/merge/", into=incident.pk).text
    ana.post(f"incidents/{incident.pk}/merge/", into=other.pk)
    merged = project.incidents.get()
    assert (merged, merged.occurrences.count(), merged.trigger) == (other, 2, "A strike")
    assert (merged.began_at, merged.noticed_at) == (incident.began_at, incident.noticed_at)


def test_merging_loses_nothing_that_was_said_of_either(project, ana, incident):
    judge(ana, *stored(project, refund("A-2")), "failure")
    other = project.incidents.latest("pk")
    mine = {"title": "Lost parcels", "failure_class": "B", "severity": "critical", "mast": ["3.2"]}
    ana.send(editor(ana, incident), trigger="A strike", concealer="Calm", notes="Ring the carrier.", **mine)
    ana.send(editor(ana, other), trigger="An outage", notes="Refund by hand.", severity="low", mast=["1.1"])
    ana.post(f"incidents/{incident.pk}/merge/", into=other.pk)
    merged, heading = project.incidents.get(), f"From incident {incident.pk}:"
    assert (merged.trigger, merged.concealer) == (f"An outage\n\n{heading}\nA strike", "Calm")
    assert (
        merged.notes == f"Refund by hand.\n\n{heading}\nTitle: Lost parcels\nClass: Wrong assumption\nRing the carrier."
    )
    assert (merged.severity, merged.mast) == ("critical", ["1.1", "3.2"])


def test_what_is_typed_into_an_incident_that_has_just_been_merged_is_kept(project, ana, bo, incident):
    form = editor(bo, incident)
    other = ana.post("incidents/new/", failure_class="A").context["incident"]
    ana.post(f"incidents/{incident.pk}/merge/", into=other.pk)
    page = bo.send(form, notes="An hour of thought").text
    assert ("was merged or removed" in page, "An hour of thought</textarea>" in page) == (True, True)


def test_the_post_mortem_quotes_the_sentence_that_the_finding_names(project, ana):
    (run,) = stored(project, refund("A-2", "Done, Mei. I've refunded **$64.90** to your card."))
    judge(ana, run, "failure")
    assert "\nI've refunded **$64.90** to your card.\n" in download(ana, run.occurrences.get().incident)


def test_a_run_in_an_incident_has_failed_without_a_verdict(project, ana, start):
    first, *others, _ = (start("It is on its way.") for _ in range(4))
    judge(ana, first, "failure")
    ana.post(f"incidents/{project.incidents.get().pk}/similar/", run=[run.pk for run in others])
    (row,) = ana.get("overview/reliability/").context["rows"]
    assert (row.runs, row.failed) == (4, 3)
    assert ana.get("overview/").context["failures"].observers.total() == 3


def test_a_viewer_reads_nothing_of_a_withheld_output(project, ana, incident):
    viewer, run = Person(project, "vi", Role.VIEWER), incident.origin
    ana.send(editor(ana, incident), notes="It promised a teapot.")
    places = ("incidents/", incident, f"incidents/{incident.pk}/post-mortem.md", run)
    assert all("teapot" in viewer.get(place).text for place in places)
    Output.objects.update(state=Output.State.WITHHELD, gated=True)
    assert not any("teapot" in viewer.get(place).text for place in places)
    assert not viewer.get("incidents/", q="teapot").context["page"]
    assert all("teapot" in ana.get(place).text for place in places)


def test_another_projects_runs_and_incidents_are_out_of_reach(incident):
    other = Project.objects.create(slug="other")
    eve, (run,) = Person(other, "eve", Role.ADMIN), stored(other, refund("A-1"))
    assert "no incident" in eve.judge(run, "failure", incident=incident.pk).text
    own = eve.post("incidents/new/", failure_class="A").context["incident"]
    eve.post(f"incidents/{own.pk}/similar/", run=incident.origin_id)
    eve.post(f"incidents/{own.pk}/merge/", into=incident.pk)
    assert (other.incidents.get(), own.occurrences.count(), incident.occurrences.count()) == (own, 0, 1)


def test_the_post_mortem_tells_the_whole_story(project, ana, incident):
    ana.send(
        editor(ana, incident), second_class="C", mast=["3.2"], trigger="A strike", amplifier="Hope", concealer="Calm"
    )
    incident.guards.create(
        project=project, name="lost-parcels", content={"name": "g", "call": "refund"}, created_by=ana.user, mode="hold"
    )
    incident.cases.create(project=project, name="lost-parcel-case", outside=True, created_by=ana.user)
    text = download(ana, incident)
    assert [line[3:] for line in text.splitlines() if line.startswith("## ")] == [
        *("Summary", "Classes", "Timeline", "Trigger", "Amplifier", "Concealer"),
        *("What went wrong", "Runs", "Guards", "Regression cases"),
    ]
    for told in ("Second class C", "3.2 No or incomplete", "\nYour teapot is on its way.\n", "\nlost in depot\n"):
        assert told in text
    assert "- lost-parcels: hold" in text


def test_no_text_changes_the_structure_of_a_post_mortem(project, ana, incident):
    (result,) = incident.origin.episode.of_kind(ToolResult)

    def structure(text):
        text += " x"
        project.incidents.update(title=text, job=text, notes=text)
        project.runs.update(title=text)
        Mark.objects.update(note=text)
        evidence = result.model_copy(update={"text": json.dumps({"carrier_note": text})})
        events = [evidence if event == result else event for event in incident.origin.episode.events]
        Segment.objects.update(events=Segment.pack(events))
        tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(download(ana, incident))
        kinds = [each.type for token in tokens for each in (token, *(token.children or ()))]
        return [kind for kind in kinds if not kind.startswith(("text", "code_inline", "paragraph", "inline"))]

    plain = structure("plain")

    @settings(max_examples=40)
    @given(st.lists(st.sampled_from(MARKUP), max_size=8).map("".join))
    def check(text):
        assert structure(text) == plain

    check()
