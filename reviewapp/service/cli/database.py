"""Opening the database for a command."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from reviewapp.core.errors import Refusal
from reviewapp.platform.accounts.people import find_project
from reviewapp.service.erasure.earlier_secrets import redact_earlier_runs

_ADVISORY_LOCK = 0x5EC0_0D10
_POOL = {"min_size": 2, "max_size": 20, "timeout": 3, "reconnect_timeout": 1}
"""It soon gives up on a database that is away, so that the next request tries afresh, with no backoff to wait for."""


def prepare(*, upgrade: bool = False) -> None:
    """Set up a new database. One that holds data is upgraded only when that is asked for."""
    with one_process_at_a_time():
        if is_behind():
            if not upgrade and MigrationRecorder(connection).applied_migrations():
                raise Refusal("The database is from an earlier release. Back it up, then run `secondlook migrate`.")
            call_command("migrate", verbosity=0, skip_checks=True)
        if upgrade:
            redact_earlier_runs()


def is_behind() -> bool:
    """Refuses a database that is ahead."""
    executor = MigrationExecutor(connection)
    graph, applied = executor.loader.graph, executor.loader.applied_migrations
    if any(app in executor.loader.migrated_apps and (app, name) not in graph.nodes for app, name in applied):
        raise Refusal("The database is from a later release. Upgrade Second Look, or restore a backup.")
    return bool(executor.migration_plan(graph.leaf_nodes()))


@contextmanager
def one_process_at_a_time() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
    else:
        with (settings.HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def keep_connections() -> None:
    """For the web server, where each request has a new thread. A new connection would cost more than most pages do."""
    if connection.vendor == "postgresql":
        connection.settings_dict["CONN_HEALTH_CHECKS"] = True
        connection.settings_dict["OPTIONS"]["pool"] = _POOL


def in_project(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the `--project` option, and call it with that project."""

    @wraps(command)
    def with_project(project: str | None, **arguments: Any) -> None:
        prepare()
        command(find_project(project), **arguments)

    return click.option("--project", metavar="NAME", help="Needed only if there are several.")(with_project)
