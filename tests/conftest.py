import os
import shutil
from contextlib import ExitStack
from functools import cache
from queue import Empty

import pytest
from click.testing import CliRunner
from django.db import connection
from hypothesis import HealthCheck, settings

from reviewapp.core.celery import LANES, app
from reviewapp.execution.jobs import versions
from reviewapp.execution.runs import lifecycle
from reviewapp.platform.accounts.models import Project, Role
from reviewapp.service.cli import main
from tests.support import services
from tests.support.desk import desk  # noqa: F401
from tests.support.installation import Installation
from tests.support.jobs import Folder
from tests.support.people import Person
from tests.support.server import Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """pytest-django calls this before it makes the test database. Each pytest process has its own servers."""
    with ExitStack() as stack:
        if "DATABASE_URL" in os.environ:
            stack.enter_context(services.Postgres(os.environ["DATABASE_URL"]))
            stack.enter_context(services.Redis(os.environ["REDIS_URL"]))
        yield


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "jobs")


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(*answers):
            server = Server(*answers)
            stack.callback(server.close)
            return server

        yield start


_load_tasks = cache(lambda: app.loader.import_default_modules())  # it runs all of Django's checks each time


class Broker:
    """The real broker, with this thread as its worker."""

    def take(self, *queues):
        with app.connection_for_read() as broker:
            for name in queues or LANES:
                with broker.SimpleQueue(name, no_ack=True) as queue:
                    while True:
                        try:
                            yield queue.get_nowait()
                        except Empty:
                            break

    def work(self, *queues):
        _load_tasks()
        while messages := list(self.take(*queues)):
            for message in messages:
                app.tasks[message.headers["task"]](*message.payload[0])

    def lose_everything(self):
        return len(list(self.take()))


@pytest.fixture
def broker(transactional_db, settings):
    shutil.rmtree(settings.HOME / "checkpoints", ignore_errors=True)  # they are of an earlier test's ledger
    broker = Broker()
    broker.lose_everything()
    return broker


@pytest.fixture
def installation(broker, tmp_path, settings):
    """Real processes on the test's own database and broker, so that a test can look at both."""
    settings.LEASE_SECONDS = 4
    name = connection.settings_dict["NAME"]
    url = (
        f"sqlite:///{name}"
        if connection.vendor == "sqlite"
        else f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{name}"
    )
    installation = Installation(tmp_path, {"DATABASE_URL": url, "SECONDLOOK_LEASE_SECONDS": "4"})
    yield installation
    installation.kill_everything()
    if installation.log.exists():
        print(installation.log.read_text())


@pytest.fixture
def new_installation(django_db_modify_db_settings, tmp_path):
    """Real processes on an empty data folder and database, as a new user has."""
    environment = {"SECONDLOOK_HOME": str(tmp_path / "home")}
    if server := os.environ.get("DATABASE_URL"):
        environment["DATABASE_URL"] = services.new_database(server)
        environment["REDIS_URL"] = services.emptied_redis(os.environ["REDIS_URL"])
    installation = Installation(tmp_path, environment)
    yield installation
    installation.kill_everything()
    if installation.log.exists():
        print(installation.log.read_text())


@pytest.fixture
def project(broker):
    return Project.objects.create(slug="shop")


@pytest.fixture
def ana(project):
    return Person(project, "ana", Role.REVIEWER)


@pytest.fixture
def bo(project):
    return Person(project, "bo", Role.REVIEWER)


@pytest.fixture
def start(project, folder, broker):
    """Apply a job, start it, and work until it can go no further."""

    def start(*replies, work=True, **options):
        run = lifecycle.start(versions.apply(project, folder.job(*replies, **options))[0], {})
        if work:
            broker.work()
        return project.runs.get(pk=run.pk)

    return start


@pytest.fixture
def cli(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")

    def invoke(*arguments, status=0, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return invoke
