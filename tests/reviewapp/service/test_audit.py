"""The auditor's pack, and checkpoints."""

import hashlib
import io
import json
import os
import re
import subprocess
import zipfile
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from unittest import mock

import pytest
from django.db import transaction
from django.utils.html import strip_tags

from reviewapp.alerts.plain_text import inert
from reviewapp.core.celery import Task, wake
from reviewapp.execution.jobs import versions
from reviewapp.execution.runs.models import Output
from reviewapp.platform.accounts.models import Role
from reviewapp.platform.ledger.models import Head, Kind
from reviewapp.platform.ledger.record import record
from reviewapp.platform.team import members, teams
from tests.support import chats
from tests.support.failures import stored
from tests.support.guards import credit
from tests.support.importing import import_file
from tests.support.installation import SECONDLOOK
from tests.support.jobs import pay
from tests.support.people import Person
from tests.support.queueing import arrive, press
from tests.support.watching import titles, webhook


def on(day):
    return mock.patch("django.utils.timezone.now", return_value=datetime(2025, 3, day, 12, tzinfo=UTC))


@transaction.atomic
def write(project, *summaries):
    for summary in summaries:
        record(project, Kind.COMMENTED, "operator", summary, subject="run:1")


def rebuild(project, *summaries):
    """As someone could who controls the database."""
    project.entries.all().delete()
    Head.objects.all().delete()
    write(project, *summaries)


def files_of(pack):
    with zipfile.ZipFile(io.BytesIO(pack)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def part(files, start):
    return next(name for name in files if name.startswith(start))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def download(person, **period):
    return b"".join(person.get("ledger/pack.zip", **period).streaming_content)


def report_in(pack):
    files = files_of(pack)
    return " ".join(strip_tags(files[part(files, "report")].decode().replace("</td>", " ")).split())


@pytest.fixture
def verify(cli, tmp_path):
    def verify(data, *options, message=None, status=0):
        (tmp_path / "file").write_bytes(data)
        if message is not None:
            (tmp_path / "message").write_bytes(message)
            options += ("--checkpoint", tmp_path / "message")
        return cli("verify", tmp_path / "file", *options, status=status).output

    return verify


@pytest.fixture
def key(cli):
    return cli("public-key").output.strip()


def test_a_pack_verifies_on_a_machine_with_no_database(start, ana, broker, cli, key, tmp_path):
    ana.approve(start(pay(500), "Paid.").approvals.get())
    broker.work()
    assert key in ana.get("ledger/").text
    cli("export", "--format", "pack", "--out", tmp_path)
    (pack,) = tmp_path.glob("pack-shop-*.zip")
    assert "1 approval and 0 denials" in report_in(pack.read_bytes())
    assert re.search(
        "needs 1 approval, from any reviewer or admin.* Approved pay [^,]*amount: 500", report_in(pack.read_bytes())
    )
    done = subprocess.run(
        [SECONDLOOK, "verify", "-", "--key", key],
        env=os.environ | {"SECONDLOOK_HOME": str(tmp_path / "none"), "DATABASE_URL": "unusable"},
        input=pack.read_bytes(),
        capture_output=True,
        check=True,
    )
    assert b"was signed with the key that you gave" in done.stdout
    assert not (tmp_path / "none").exists()
    assert "NOT PROVEN: who made it" in cli("verify", pack).output
    assert "takes no --job" in cli("export", "--out", pack, "--kind", "call", status=2).output


def test_the_report_is_of_the_period_and_not_of_today(project, folder, verify, key):
    job = folder.job("Done.")
    with on(1):
        cy, di = (members.add(project, name, Role.REVIEWER, None, "operator") for name in ("cy", "di"))
        versions.apply(project, job)
        write(project, "Too early")
    with on(2):
        members.change(di, None, "operator")
    with on(12):
        teams.set_teams(cy, ["finance"], "operator")
        versions.apply(project, job.model_copy(update={"hold": "always"}))
        write(project, "<b>Within</b> <!-- rows: access -->")
    with on(25):
        members.change(cy, None, "operator")
        versions.apply(project, job.model_copy(update={"hold": "never"}))
        write(project, "Too late")
    ana, period = Person(project, "ana", Role.ADMIN), {"since": "2025-03-10", "until": "2025-03-20"}
    pack = download(ana, **period, kind="call")
    report = report_in(pack)
    assert re.search("As (.*) Changes to access", report)[1] == (
        "cy 2025-03-01 12:00 row 1 2025-03-12 12:00 reviewer "
        "cy 2025-03-12 12:00 row 6 The period’s end reviewer, in finance"
    )
    assert re.findall(r"version (\d) From (\S+) .*? until (\S+)", report) == [
        ("1", "2025-03-01", "2025-03-12"),
        ("2", "2025-03-12", "the"),
    ]
    assert "&lt;b&gt;Within" in report
    everything = b"".join(files_of(pack).values())
    assert [text for text in (b"Too early", b"Too late", b"Removed cy") if text in everything] == []
    verify(pack, "--key", key)
    for page, name in (("pack.zip", "pack-{}.zip"), ("export.csv", "ledger-{}.csv")):
        assert (
            name.format("shop-2025-03-10-to-2025-03-20") in ana.get(f"ledger/{page}", **period)["Content-Disposition"]
        )
    assert "ends before it begins" in ana.get("ledger/pack.zip", since="2025-03-10", until="2025-03-01").text


def test_the_headline_counts_calls_and_runs_and_not_rows(project, start, ana, bo):
    approval = start(pay(500), "Paid.", policy=[{"tool": "pay", "then": "ask", "approvers": 2}]).approvals.get()
    ana.approve(approval)
    bo.approve(approval)
    first, second = arrive(project, 2)
    for run, value in ((first, "fine"), (first, "failure"), (second, "fine")):
        ana.judge(run, value)
    ana.send(ana.form(f"runs/{second.pk}/review/", "undo"), value="undone")
    report = report_in(download(ana))
    assert "People decided on 1 call and judged 1 run," in report
    assert "0 were fine and 1 had failed" in report


def test_the_miss_rate_is_that_of_the_period(project, ana, settings):
    settings.SAMPLE = 1
    import_file(project, "shop.jsonl", chats.lines(chats.truth()))
    ana.judge(project.runs.get(), "failure")
    assert "detectors missed an estimated 100% of failures" in report_in(download(ana))
    assert "there was 1 incident, with 1 still open" in report_in(download(ana))
    assert "Miss rate: unknown" in report_in(download(ana, until="2025-03-01"))


def test_a_viewers_pack_lacks_withheld_words_and_says_so(project, ana, verify, key):
    (run,) = stored(project, credit("A-101", "The teapot credit is on your account."))
    ana.judge(run, "failure", note="It promised a teapot.")
    project.incidents.update(title="A teapot")
    Output.objects.update(state=Output.State.WITHHELD, gated=True)
    pack = download(Person(project, "vi", Role.VIEWER))
    assert b"teapot" not in b"".join(files_of(pack).values())
    assert "A viewer made this pack" in report_in(pack)
    assert "A viewer made it" in verify(pack, "--key", key)
    assert "A teapot" in report_in(download(ana))


def test_job_versions_hold_no_secret_that_was_typed_into_them(project, folder, ana):
    job = folder.job("Done.")
    tools = [
        {"http": "POST https://shop.test/hooks/hush?k=hush", "name": "post", "headers": {"X-Who": "hush"}},
        {"mcp": "server --pass hush", "env": {"WHO": "hush"}},
    ]
    versions.apply(project, job.model_validate(job.model_dump() | {"tools": tools, "files": {"t.py": "A = 'hush'"}}))
    files = files_of(download(ana))
    assert b"hush" not in b"".join(files.values())
    assert b"POST https://shop.test" in files[part(files, "job-versions")]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_changed_pack_or_an_odd_zip_does_not_verify(project, ana, verify, key):
    write(project, "Paid 500")
    files = files_of(pack := download(ana))
    report, ledger = part(files, "report"), part(files, "ledger")
    assert "is intact" in verify(zipped(files), "--key", key)
    rehashed = json.loads(files["pack.json"])
    rehashed["files"][report] = hashlib.sha256(b"All is well").hexdigest()
    size = pack.index(b"PK\x01\x02") + 24
    cases = [
        (f"{ledger} was changed", zipped(files | {ledger: files[ledger].replace(b"Paid 500", b"Paid 5")})),
        (f"{report} was changed", zipped(files | {report: b"All is well"})),
        ("not match its signature", zipped(files | {report: b"All is well", "pack.json": json.dumps(rehashed)})),
        ("../extra was added", zipped(files | {"../extra": b""})),
        *((f"{gone} is missing", zipped({name: files[name] for name in files if name != gone})) for gone in files),
        ("two files named pack.sig", zipped({"pack.siG": b""} | files).replace(b"pack.siG", b"pack.sig")),
        ("method other than deflate", zipped(files, zipfile.ZIP_BZIP2)),
        ("its index does not list", zipped({report: b"All is well"}) + pack),
        ("times its size", pack[:size] + (2**31).to_bytes(4, "little") + pack[size + 4 :]),
        ("far too large", zipped(files | {"pack.json": b" " * 2**20})),
        ("was edited", zipped(files | {"pack.json": b"[" * 5000})),
        ("damaged or cut off", pack[:-30]),
    ]
    for fault, data in cases:
        assert fault in verify(data, status=1)


def test_a_chain_rebuilt_whole_does_not_verify(project, ana, cli, verify, key, settings):
    write(project, "Paid 500", "Paid 40")
    message = cli("checkpoint").output.encode()
    write(project, "Paid 7")
    assert "No checkpoint vouches for the rows after it" in verify(download(ana), message=message)
    rebuild(project, "Paid 5", "Paid 40", "Paid 7")
    assert "was rewritten" in verify(download(ana), "--key", key, message=message, status=1)
    assert "was rewritten" in verify(ana.download("jsonl"), message=message, status=1)
    rebuild(project, "Paid 40")
    assert "cut off" in verify(ana.download("jsonl"), message=message, status=1)

    settings.SECRET_KEY = "a forger's key"
    cli("export", "--out", path := settings.HOME / "forged.zip")
    assert "NOT PROVEN" in verify(path.read_bytes())
    assert "not one that you gave" in verify(path.read_bytes(), "--key", key, status=1)
    assert "not one that you gave" in verify(path.read_bytes(), message=message, status=1)
    cli("project", "create", "staging")
    planted = cli("checkpoint", "--project", "staging").output.encode()
    assert "different keys" in verify(path.read_bytes(), message=message + planted, status=2)


def test_a_renamed_leaver_has_still_left(project, cli, ana):
    for day, name in ((1, "dora"), (2, "emil")):
        with on(day):
            members.add(project, name, Role.REVIEWER, None, "operator")
    dora = project.members.get(user__username="dora")
    with on(3):
        members.change(dora, None, "operator")
    cli("erase", "dora", "--member", "--yes")
    assert f"former-member-{dora.user_id} 2025-03-01 12:00 row 1 2025-03-03 12:00" in report_in(download(ana))


def test_a_checkpoint_is_read_as_it_arrived(project, ana, cli, verify, key):
    write(project, "Paid 500")
    text, export = cli("checkpoint").output, ana.download("jsonl")
    messages = [inert(text).encode(), text.replace("-", "\\-").encode(), text.encode("utf-16")]
    for encoding in ("quoted-printable", "base64"):
        (mail := EmailMessage()).set_content(text, cte=encoding)
        messages.append(mail.as_bytes())
    for message in messages:
        assert "It holds the checkpoint" in verify(export, "--key", key, message=message)
    with mock.patch("django.utils.timezone.now", return_value=datetime.now(UTC) + timedelta(hours=1)):
        write(project, "Paid 40")
        later = cli("checkpoint").output
    assert "not checked: 1" in verify(export, message=(text + later).encode())
    verify(export, message=later.encode(), status=1)
    assert "its own signature" in verify(export, message=later.replace("-2-", "-1-").encode(), status=1)
    assert "no whole checkpoint" in verify(export, message=text[:-9].encode(), status=2)
    assert "not signed" in verify(export, "--key", key, status=2)


def test_checkpoints_go_out_daily_and_a_lost_head_raises_one_alarm(project, ana, serve, broker, verify):
    def rounds(day):
        with on(day):
            for _ in range(2):
                wake(Task.WATCH)
                broker.work()
        return [title for title in titles(server) if "ledger" in title]

    with on(1):
        webhook(project, server := serve())
    assert rounds(1) == []
    assert rounds(2) == rounds(3) == ["Checkpoint of the ledger of shop, at row 1"]
    with on(3):
        write(project, "Paid 500")
    assert len(rounds(4)) == 2
    assert "at row 2, so no row" in verify(download(ana), message=server.requests[-1].body)

    rebuild(project, "Nothing", "Paid 5")
    assert rounds(5).count("The ledger of shop has lost rows that it had signed") == 1
    assert project.entries.filter(kind=Kind.DIVERGED).count() == 1
    with on(6):
        assert 'role="alert">The ledger no longer holds' in ana.get("ledger/").text
    assert "this report may be incomplete" in report_in(download(ana))


def test_a_group_verdict_that_an_undo_brought_back_still_counts_as_unread(project, ana):
    runs = arrive(project, 4)
    for run in runs[:3]:
        ana.judge(run, "failure")
    item = project.queue.get(open=True)
    press(ana, ana.get("queue/group/", job=item.job, kind=item.kind, like=item.likeness), "group")
    ana.judge(runs[3], "fine")
    assert "unread" not in report_in(download(ana)).partition("Who could approve")[0]
    press(ana, ana.get(f"runs/{runs[3].pk}/review/"), "undo", value="undone")
    assert "unread" in report_in(download(ana)).partition("Who could approve")[0]
