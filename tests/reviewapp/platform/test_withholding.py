"""No page, export or endpoint gives a viewer the words of an output that is not released."""

import io
import json
import zipfile
from types import SimpleNamespace

import pytest

from reviewapp.execution.runs.models import Output
from reviewapp.platform.accounts.models import Role
from reviewapp.platform.ledger import verify
from tests.support.crawling import crawl
from tests.support.failures import mark, stored
from tests.support.guards import credit, save
from tests.support.jobs import pay
from tests.support.outside import Caller
from tests.support.people import Person


@pytest.fixture
def guard(project, ana):
    (run,) = stored(project, credit("A-101", "The teapot credit is on your account."))
    mark(run, ana, "teapot credit is on your account", "status")
    ana.judge(run, "failure", note="It promised a teapot.")
    save(ana, f"incidents/{run.occurrences.get().incident_id}/guard/")
    project.guards.update(content=project.guards.get().content | {"description": "Promises a teapot"})
    project.lessons.create(job="shop", text="Promise no teapot.", incident=project.incidents.get())
    Output.objects.update(state=Output.State.WITHHELD, gated=True)
    return project.guards.get()


def all_that_is_read(project, person, token, guard):
    texts = {f"row {row.number}": person.get(row).text for row in project.entries.all()}
    texts |= {"search": str(len(person.get("ledger/", q="teapot").context["page"]) and "teapot")}
    texts |= {kind: person.download(kind).decode() for kind in ("jsonl", "csv")}
    texts["xlsx"] = zipfile.ZipFile(io.BytesIO(person.download("xlsx"))).read("xl/worksheets/sheet2.xml").decode()
    for page in ("guards/", guard, f"guards/{guard.pk}/rule.yaml", guard.incident):
        texts[f"page {page}"] = person.client.get(person.address(page)).text
    return texts | {path: json.dumps(token.get(path)) for path in ("ledger", "guards", f"guards/{guard.pk}")}


def test_a_viewer_reads_them_only_once_they_are_released(project, guard):
    viewer, token = Person(project, "vi", Role.VIEWER), Caller(project, Role.VIEWER)
    hidden = all_that_is_read(project, viewer, token, guard)
    assert [place for place, text in (hidden | crawl(Following(viewer))).items() if "teapot" in text] == []

    Output.objects.update(state=Output.State.RELEASED)
    shown = all_that_is_read(project, viewer, token, guard)
    assert [place for place, text in shown.items() if "teapot" not in text and not place.startswith("row")] == []


@pytest.mark.parametrize("went_out", [False, True])
def test_a_corrected_answer_is_read_only_if_it_had_gone_out(project, start, ana, went_out):
    run = start(pay(40, to="closed"), "I have paid for the teapot.", hold="never" if went_out else "flagged")
    viewer, token = Person(project, "vi", Role.VIEWER), Caller(project, Role.VIEWER)
    Caller(project).get(f"runs/{run.pk}")
    ana.judge(run, "corrected", correction="It was not paid.")
    texts = crawl(Following(viewer)) | {"ledger": viewer.download("jsonl").decode()}
    texts |= {"api": json.dumps(token.get(f"runs/{run.pk}")), "run": viewer.get(run).text}
    texts["search"] = "teapot" * (run.get_absolute_url() in viewer.get("runs/", q="teapot").text)
    shown = {place for place, text in texts.items() if "teapot" in text and "/jobs/" not in place}  # its script
    assert shown >= {"ledger", "api", "run", "search"} if went_out else not shown
    assert all("It was not paid." in texts[place] for place in ("api", "run"))


class Following:
    def __init__(self, person):
        self.client = person.client

    def get(self, address):
        response = self.client.get(address, follow=True)
        status = 200 if response.status_code == 403 else response.status_code
        return SimpleNamespace(status_code=status, text=response.getvalue().decode(errors="replace"))


def test_a_viewers_export_verifies_as_partial_and_keeps_the_approvals(project, ana, start, broker, guard):
    run = start(pay(950), "Paid.")
    ana.approve(run.approvals.get())
    broker.work()
    Output.objects.update(state=Output.State.WITHHELD)
    lines = Person(project, "vi", Role.VIEWER).download("jsonl").decode().splitlines()

    rows = {row["kind"]: row for row in map(json.loads, lines[1:])}
    assert rows["approval.approved"]["body"]["after"]["amount"] == 950
    assert (rows["verdict.failure"]["withheld"], "body" in rows["verdict.failure"]) == (True, False)
    assert verify.verify(lines).withheld == sum("withheld" in json.loads(line) for line in lines) > 0
    with pytest.raises(verify.BrokenLedger):
        verify.verify(lines, complete=True)
    assert verify.verify(ana.download("jsonl").decode().splitlines(), complete=True).withheld == 0
