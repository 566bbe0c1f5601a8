"""What an operator runs, and what they see when the machine lets them down."""

import json
import os
import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.deployment import SERVICES, deployed
from tests.support.installation import SECONDLOOK, Installation
from tests.support.spans import agent_run, request
from tests.support.waiting import until

SPANS = {
    "content": request(*agent_run("Hello.", answer="Hi. " * 50_000)).SerializeToString(),
    "headers": {"Content-Type": "application/x-protobuf"},
}
CHAT = {"agent": "shop", "messages": [{"role": "user", "content": "Hello."}]}


def ways_in(installation, api):
    page = httpx2.get(f"{installation.url}/join/a-secret/", headers={"X-Forwarded-Proto": "https"}, timeout=90)
    return page, api.post("/runs", json=CHAT), api.post(f"{installation.url}/v1/traces", **SPANS)


def are_told_to_retry(responses, words):
    told = [(each.status_code, each.headers.get("Retry-After"), words in each.text) for each in responses]
    return told == [(503, "5", True)] * len(responses)


def test_the_services_of_the_compose_file_work_and_outlast_their_database(tmp_path):
    with deployed(tmp_path, SECONDLOOK_PUBLIC_URL="https://review.example.com") as deployment:
        assert "fit for production" in deployment.command("doctor", "--deploy")
        assert deployment.health_check("agents").wait() == 1
        deployment.log.write_text("")
        services, api = list(map(deployment.launch, SERVICES)), deployment.reviewers_api()
        deployment.wait_for("/healthz")
        assert httpx2.get(f"{deployment.url}/sign-in/").headers["Location"].startswith("https://")

        deployment.postgres.stop()
        assert are_told_to_retry(ways_in(deployment, api), "The database is not available")
        assert (deployment.status_of("/livez"), deployment.status_of("/healthz")) == (200, 503)
        refused = deployment.attempt("export")
        assert (refused.returncode, "database is not available" in refused.stderr) == (75, True)
        deployment.postgres.start()
        assert [each.status_code for each in ways_in(deployment, api)] == [404, 201, 200]

        assert "a-secret" not in deployment.log.read_text()
        assert httpx2.get(f"{deployment.url}/livez", headers={"Host": "web:8000"}).status_code == 200
        logged = [json.loads(line) for line in deployment.log.read_text().splitlines()]
        assert {"level": "info", "route": "v1/traces", "status": 503}.items() <= next(
            line for line in logged if line.get("route") == "v1/traces"
        ).items()
        assert [check.wait() for check in list(map(deployment.health_check, SERVICES))] == [0] * len(SERVICES)
        for service in services:
            service.terminate()
        assert {service.wait() for service in services} <= {0, -15}


def test_a_full_disk_is_named_and_the_same_requests_work_once_there_is_room(tmp_path):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed, and the small disk is made with it")
    with Installation.embedded(tmp_path) as installation:
        program, home = shlex.quote(str(SECONDLOOK)), tmp_path / "home"
        script = f"echo $$ >pid; {program} token create a --role agent >token; exec {program} web --port $0"
        small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", 64 * 2**20, "--tmpfs", home]
        installation.spawn(*small_disk, "sh", "-c", script, installation.port)
        installation.wait_for("/livez")
        api = installation.api((tmp_path / "token").read_text())
        filler = Path(f"/proc/{(tmp_path / 'pid').read_text().strip()}/root{home}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(64 * 2**20))
        assert are_told_to_retry(ways_in(installation, api)[1:], "full")
        filler.unlink()
        assert [each.status_code for each in ways_in(installation, api)] == [404, 201, 200]
        refused = installation.attempt("export", "--out", "/dev/full")
        assert (refused.returncode, "disk is full" in refused.stderr) == (75, True)


@pytest.mark.parametrize(
    ("variable", "value", "fix"),
    [
        ("REDIS_URL", "localhost:6379", "redis://HOST"),
        ("DATABASE_URL", "mysql://db/x", "postgres://USER"),
        ("SECONDLOOK_ALLOWED_ADDRESSES", "http://crm.internal", "no scheme or port"),
        ("SECONDLOOK_LOG_FORMAT", "xml", "text, json"),
    ],
)
def test_a_wrong_setting_stops_the_start_and_names_its_fix(tmp_path, variable, value, fix):
    installation = Installation.embedded(tmp_path)
    installation.environment[variable] = value
    refused = installation.attempt("web")
    assert (refused.returncode, variable in refused.stderr, fix in refused.stderr) == (2, True, True)


@pytest.mark.parametrize(
    ("part", "sabotage"),
    [("beat", "celery.beat.Scheduler.tick = die"), ("web server", "uvicorn.Server.on_tick = die")],
)
def test_up_exits_when_one_of_its_threads_dies(tmp_path, part, sabotage):
    script = f"import celery.beat, uvicorn\ndie = lambda *_: 1 / 0\n{sabotage}"
    script += "\nfrom reviewapp.service.cli import main\nmain()"
    with Installation.embedded(tmp_path) as installation:
        assert installation.spawn(sys.executable, "-c", script, "up", "--port", installation.port).wait() == 1
        assert re.search(f"The {part} (has stopped|could not start)", installation.log.read_text())


def test_up_starts_its_worker_again_and_takes_it_along_when_it_is_killed(new_installation):
    new_installation.up()
    (up,) = new_installation.processes
    children = Path(f"/proc/{up.pid}/task/{up.pid}/children")
    os.kill(int(children.read_text().split()[0]), signal.SIGKILL)
    until(lambda: "Starting it again" in new_installation.log.read_text(), "the restart")
    api = new_installation.api(new_installation.command("token", "create", "a", "--role", "agent"))
    run = api.post("/runs", json=CHAT).json()["id"]
    assert api.get(f"/runs/{run}?wait=60").json()["check"] != "pending"
    others = [Path(f"/proc/{pid}/cmdline") for pid in children.read_text().split()]
    up.kill()
    until(lambda: not any(each.exists() and each.read_text() for each in others), "the worker's end")


def test_the_defaults_are_not_called_fit_for_production(tmp_path):
    assert "SECONDLOOK_PUBLIC_URL" in Installation.embedded(tmp_path).command("doctor", "--deploy", status=1)
