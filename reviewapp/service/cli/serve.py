"""Running the web server, the workers and beat, each by itself."""

import gc
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click
from django.conf import settings
from django.core import checks
from django.db import connection
from django.urls import reverse

from reviewapp.core import configuration, home, waiting
from reviewapp.core.celery import LANES, app
from reviewapp.core.errors import Refusal
from reviewapp.service.cli import database
from reviewapp.service.cli.supervisor import Supervisor
from reviewapp.service.cli.terminal import say
from reviewapp.service.engine import health, watch_timer

if TYPE_CHECKING:
    from socket import socket

    import uvicorn

logger = logging.getLogger(__name__)
LOOPBACK = "127.0.0.1"
port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
grpc_option = click.option(
    "--grpc-port", type=click.IntRange(1, 65535), help="Also take OTLP over gRPC, usually on 4317."
)


def remember_port(port: int) -> None:
    """So that links lead here, unless SECONDLOOK_PUBLIC_URL says otherwise."""
    if (address := f"http://{LOOPBACK}:{port}") != settings.PUBLIC_URL and not os.environ.get("SECONDLOOK_PUBLIC_URL"):
        (settings.HOME / home.ADDRESS_FILE).write_text(address)
    settings.PUBLIC_URL = home.public_url()


def worker_commands() -> list[list[str]]:
    """The folder broker keeps lanes apart inside one process. With Redis, each needs its own."""
    return [["worker", "--lane", lane] for lane in LANES] if settings.REDIS_URL else [["worker"]]


def check_settings() -> None:
    for problem in checks.run_checks(tags=[configuration.TAG]):
        if problem.is_serious():
            raise Refusal(f"{problem.msg} {problem.hint}")
        logger.warning("%s %s", problem.msg, problem.hint)


def check_deployment() -> bool:
    """Django's checks and ours. Without https, Django's would only repeat that in four ways."""
    problems = [each for each in checks.run_checks(include_deployment_checks=True) if not each.is_silenced()]
    ours = [each for each in problems if str(each.id).startswith(configuration.TAG)]
    for problem in ours or problems:
        say(f"✗ {problem.msg} {problem.hint or ''}", colour="red")
    if not problems:
        say("✓ The settings are fit for production.", colour="green")
    return not problems


def load_for_good() -> None:
    """What is loaded stays for good. Later garbage is collected sooner than in a short command."""
    reverse("home")  # loads every view, which would otherwise happen in a request, or in a worker's transaction
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)


def _begin() -> None:
    check_settings()
    database.prepare()
    connection.close()  # forked workers must not share it
    load_for_good()
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # ours have just run


@click.command()
@click.option("--host", default=LOOPBACK, show_default=True)
@port_option
@grpc_option
def web(host: str, port: int, grpc_port: int | None) -> None:
    """Run the web server."""
    _begin()
    remember_port(port)
    server = web_server(host, port)
    with taking_grpc(host, grpc_port):
        server.run()


@contextmanager
def taking_grpc(host: str, port: int | None) -> Iterator[None]:
    if not port:
        yield
        return
    if not find_spec("grpc"):
        raise Refusal("--grpc-port needs a package that is not installed. Run: pip install grpcio")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # or it logs at each process that is started
    from reviewapp.oversight.intake import over_grpc

    server = over_grpc.serve(host, port)
    try:
        yield
    finally:
        server.stop(grace=5).wait()


def web_server(host: str, port: int) -> "uvicorn.Server":
    import uvicorn  # not needed by the workers, which share this module

    database.keep_connections()
    watch_timer.start_sentinel()
    quiet: dict[str, Any] = {"lifespan": "off", "log_config": None, "access_log": False, "server_header": False}

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: "list[socket] | None" = None) -> None:
            waiting.closing.set()
            await super().shutdown(sockets)

    return Server(uvicorn.Config("reviewapp.asgi:application", host, port, timeout_graceful_shutdown=5, **quiet))


@click.command()
@click.option("--lane", type=click.Choice(list(LANES)), help="All of them by default.")
@click.option("--concurrency", type=click.IntRange(1), default=4, show_default=True, help="Tasks at once, a lane.")
def worker(lane: str | None, concurrency: int) -> None:
    """Run Celery workers.

    The agents lane waits for models, calls runs approved calls, outbox sends alerts and outputs, and service
    checks and sweeps.
    """
    _begin()
    lanes = [lane] if lane else LANES
    if settings.REDIS_URL and not lane:
        with Supervisor([[*command, "--concurrency", str(concurrency)] for command in worker_commands()]) as workers:
            workers.watch()
        return
    if not settings.REDIS_URL:
        app.conf.broker_transport_options["capacity"] = concurrency
    warnings.filterwarnings("ignore", "You're running the worker with superuser")  # about pickle, which is off
    solitary = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    options = [
        f"--queues={','.join(lanes)}",
        f"--concurrency={concurrency * len(lanes)}",
        f"--hostname={lane or 'all'}@%h",
    ]
    app.start(["--quiet", "worker", f"--pool={app.conf.worker_pool}", *options, *solitary])


@click.command()
def beat() -> None:
    """Run the clock that sends the sweeper and heartbeats."""
    _begin()
    app.start(["--quiet", "beat"])


@click.command()
def migrate() -> None:
    """Bring the database up to this release."""
    database.prepare(upgrade=True)
    say("The database is up to date.")


@click.command("health")
@click.argument("parts", nargs=-1, type=click.Choice([health.BEAT, *LANES]))
def report_health(parts: tuple[str, ...]) -> None:
    """Exit 0 if beat, or these lanes, have done their work lately. By default, all lanes."""
    silent = health.silent(*parts)
    say(f"Silent: {', '.join(silent)}. {health.problem()}" if silent else "Healthy.")
    sys.exit(bool(silent))
