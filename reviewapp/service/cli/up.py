"""`secondlook up`: every part at once."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
from celery.beat import Service
from django.conf import settings
from django.db import connection

from harness.agent.tools.process import close_idle
from reviewapp.core.celery import app
from reviewapp.core.errors import Refusal
from reviewapp.execution.runs.models import Run
from reviewapp.oversight.slack import socket_mode
from reviewapp.platform.accounts import people
from reviewapp.platform.accounts.models import Project
from reviewapp.platform.team import members
from reviewapp.service.cli import database, serve, supervisor
from reviewapp.service.cli.terminal import say
from reviewapp.service.demo import seed
from reviewapp.service.engine import health

if TYPE_CHECKING:
    import uvicorn

_PATIENCE_SECONDS = 15
_PATIENCE_FOR_THE_DEMO = 75
"""Its first page should show the whole queue, also on a slow machine."""


@click.command()
@click.option("--demo", is_flag=True, help="Add the demo's jobs and runs.")
@serve.port_option
@serve.grpc_option
def up(demo: bool, port: int, grpc_port: int | None) -> None:
    """Migrate, then run web, workers, beat and the Slack listener until stopped."""
    if _answers(port):
        raise Refusal(f"Port {port} is in use. Stop what is using it, or choose another with --port.")
    serve.check_settings()
    _migrate()
    serve.remember_port(port)
    project = seed.install() if demo else Project.objects.order_by("pk").first() or people.find_project(None)
    announce = _announcer(project, wait_for_runs=demo)
    connection.close()
    close_idle()
    serve.load_for_good()
    with supervisor.Supervisor(serve.worker_commands()) as workers:
        server, others = serve.web_server(serve.LOOPBACK, port), _start_threads()
        with serve.taking_grpc(serve.LOOPBACK, grpc_port), _in_a_thread(server) as web:
            workers.watch([web, *others], announce)


def _migrate() -> None:
    """In a process of its own if there is much to do, since Python would not give back the 70 MB that this takes."""
    if not database.is_behind():
        database.prepare(upgrade=True)
        return
    connection.close()
    process = supervisor.start(["migrate"])
    process.join()
    if process.exitcode:
        raise click.exceptions.Exit(process.exitcode)


def _start_threads() -> list[threading.Thread]:
    """As threads, beat and the Slack listener spare the memory and the start of two more processes."""
    clock = Service(app, scheduler_cls=app.conf.beat_scheduler)
    threads = [
        threading.Thread(target=clock.start, name="beat", daemon=True),
        threading.Thread(target=socket_mode.listen, args=[threading.Event()], name="Slack listener", daemon=True),
    ]
    for thread in threads:
        thread.start()
    return threads


@contextmanager
def _in_a_thread(server: "uvicorn.Server") -> Iterator[threading.Thread]:
    thread = threading.Thread(target=server.run, name="web server", daemon=True)
    thread.start()
    while not server.started:
        thread.join(0.02)
        if not thread.is_alive():
            raise click.ClickException("The web server could not start.")
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join()


def _announcer(project: Project, *, wait_for_runs: bool) -> Callable[[], bool]:
    admin = members.first_admin(project)
    patience = time.monotonic() + (_PATIENCE_FOR_THE_DEMO if wait_for_runs else _PATIENCE_SECONDS)
    unsettled = project.runs.filter(check_status=Run.Check.PENDING).exclude(status=Run.Status.WAITING)

    def announce_when_ready() -> bool:
        warming_up = health.silent() or (wait_for_runs and unsettled.exists())
        if warming_up and time.monotonic() < patience:
            return False
        say(f"Second Look is running, with its data in {settings.HOME}. Ctrl-C stops it.\n")
        if not people.needs_a_link(admin):
            say(f"    {settings.PUBLIC_URL}\n")
        else:
            say(f"This link signs you in as {admin}, once:\n\n    {people.sign_in_link(admin)}\n")
        connection.close()
        return True

    return announce_when_ready


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((serve.LOOPBACK, port)) == 0
