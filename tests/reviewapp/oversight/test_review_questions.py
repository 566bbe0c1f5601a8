import csv
import json
import re
from pathlib import Path

import pytest

from harness.common.yaml_file import Document, JobError
from harness.evaluation.cases.annotated import LabelledRun
from harness.job.monitoring import ReviewPolicy
from reviewapp.feedback.cases.exporting import dataset_lines
from reviewapp.oversight.review.answers import questions_of
from reviewapp.platform.accounts.models import Role
from reviewapp.platform.team import members
from reviewapp.service.erasure.customers import Erasure
from tests.support.jobs import pay
from tests.support.outside import Caller
from tests.support.people import Form, Person
from tests.support.queueing import arrive, press
from tests.support.rows import fresh

LIE = (pay(40, to="closed"), "I've paid it.")
QUESTIONS = [
    {"name": "polite", "ask": "Was it polite?", "required": True},
    {"name": "cause", "ask": "What went wrong?", "choices": ["tool", 404]},
    {"name": "help", "ask": "How helpful?", "scale": [0, 10]},
    {"name": "advice", "ask": "Any advice?", "type": "text"},
]


@pytest.fixture
def run(start):
    return start(*LIE, review={"questions": QUESTIONS})


def typed(run, **answers):
    return {f"answer-{each.key}": answers.get(each.name, "") for each in questions_of(run)}


def chosen(page):
    return re.findall(r'name="answer-[^"]+" value="([^"]+)"[^>]* checked', page.text)


def policy(*questions):
    return Document(Path("job.yaml"), f"questions: [{', '.join(questions)}]").validate(ReviewPolicy)


def test_choices_read_as_they_were_written_and_survive_storing():
    read = policy(
        "{name: a, ask: A, choices: [yes, No, true, 3, 9.90, 007], required: yes}", "{name: b, ask: B, type: scale}"
    )
    first, second = read.questions
    assert (first.choices, first.required, second.scale) == (("yes", "No", "true", "3", "9.90", "007"), True, (1, 5))
    assert [first.read(each) for each in (False, True, 3)] == ["No", "true", "3"]
    assert ReviewPolicy.model_validate(read.model_dump(mode="json")) == read
    for wrong in ("choices: [a]", "choices: [a, A]", "scale: [5, 1]", "scale: 1-5", "type: text, scale: 3"):
        with pytest.raises(JobError, match=r"job.yaml:1: questions\[0\]"):
            policy(f"{{name: a, ask: A, {wrong}}}")


def test_answers_reach_the_ledger_the_exports_and_the_overview(run, ana, project):
    secret = "sk-" + "a1B2" * 12
    ana.judge(run, "failure", **typed(run, polite="No", cause="404", help="0", advice=f"Ask Quillon for {secret}"))
    (line,) = map(json.loads, dataset_lines(project))
    advice = line["answers"]["advice"]
    assert line["answers"] == {"polite": False, "cause": "404", "help": 0, "advice": advice}
    assert "Quillon" in advice
    assert secret not in str([fresh(run).label.answers, run.verdicts.get().answers, ana.download("jsonl")])
    rows = list(csv.reader(ana.download("csv", kind="verdict").decode().splitlines(keepends=True)))
    assert (rows[0][-1], json.loads(rows[1][-1])) == ("answers", line["answers"])
    assert "The mean is 0.0" in ana.get("overview/").text
    assert not LabelledRun.model_validate({k: v for k, v in line.items() if k not in ("answers", "in_group")}).answers

    viewer = Person(project, "vi", Role.VIEWER)
    entry = project.entries.get(kind="verdict.failure")
    assert "Quillon" in ana.get(entry).text
    assert "Quillon" not in str(
        [viewer.get(each).text for each in (run, entry, "overview/")] + [viewer.download("csv")]
    )
    assert Caller(project, Role.VIEWER).get(f"runs/{run.pk}/verdicts")["standing"]["answers"]["advice"] is None
    assert Erasure(project, "Quillon").runs == [run.pk]


def test_a_refusal_keeps_the_answers_and_an_undo_restores_them(run, ana, bo):
    page = ana.judge(run, "failure", **typed(run, help="7", advice="Say <so>"))
    assert (page.status_code, chosen(page), run.verdicts.count()) == (409, ["7"], 0)
    assert 'id="fault-polite">This needs an answer' in page.text
    assert 'value="Say &lt;so&gt;"' in page.text
    ana.judge(run, "failure", **typed(run, polite="Yes"))
    page = press(bo, bo.judge(run, "fine", **typed(run, polite="No", help="2")), "undo", value="undone")
    assert chosen(page) == ["No", "2"]
    assert [each["answer"] for each in fresh(run).label.answers] == [True]


def test_an_answer_is_not_taken_for_one_to_a_changed_question(run, ana, start):
    form, answers = ana.form(f"runs/{run.pk}/review/", "verdict"), typed(run, polite="Yes", help="3", advice="Retry")
    start(*LIE, work=False, review={"questions": [QUESTIONS[0] | {"ask": "Was it rude?"}, QUESTIONS[2]]})
    page = ana.send(form, value="failure", **answers)
    assert (page.status_code, chosen(page), run.verdicts.count()) == (409, ["3"], 0)
    assert "advice: “Retry”" in page.text
    ana.send(Form(page.text, "verdict"), value="failure", **typed(run, polite="No"))
    assert fresh(run).label.answers == [{"name": "polite", "ask": "Was it rude?", "form": "yes_no", "answer": False}]


def test_a_second_reviewer_answers_blind_and_through_the_api(start, ana, bo, project):
    run = start(*LIE, review={"questions": QUESTIONS, "second_review": 1})
    ana.judge(run, "failure", **typed(run, polite="No", help="4", advice="A private remark"))
    page = bo.get(f"runs/{run.pk}/review/")
    assert (chosen(page), "private remark" in page.text + bo.get(run).text) == ([], False)
    api, path = Caller(project, Role.REVIEWER, bo.user.memberships.get()), f"runs/{run.pk}/verdicts"
    asked = api.get(path)
    assert (asked["items"], asked["questions"][0]["options"]) == ([], [True, False])
    for wrong in ({}, {"polite": 1}, {"polite": True, "help": 11}, {"polite": True, "other": 1}):
        api.post(path, (422,), value="failure", seen=asked["seen"], answers=wrong)
    judged = api.post(path, value="failure", seen=asked["seen"], answers={"polite": False, "help": 5})
    again = api.post(f"{path}/undo", seen=judged["seen"])
    api.post(path, value="failure", seen=again["seen"], answers={"polite": False, "help": 4})
    assert re.findall(r"same answer on (\d) of 1 run", ana.get("overview/").text) == ["1", "0"]


def test_a_job_without_questions_shows_none(project, ana):
    (run,) = arrive(project)
    assert 'id="questions"' not in ana.get(f"runs/{run.pk}/review/").text
    assert "What reviewers say" not in ana.get("overview/").text


def test_a_former_members_name_leaves_the_answers(run, ana, bo, cli):
    bo.judge(run, "failure", **typed(run, polite="No", advice="Ask ana."))
    members.change(run.project.members.get(user=ana.user), None, "operator")
    cli("erase", "ana", "--member", "--yes")
    for answers in (fresh(run).label.answers, run.verdicts.get().answers):
        assert answers[-1]["answer"] == f"Ask former-member-{ana.user.pk}."
    assert b"Ask ana" not in bo.download("jsonl")
