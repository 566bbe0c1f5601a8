"""Throw-away PostgreSQL and Redis servers, which can be stopped and started again."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.support.waiting import free_port, until

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def succeeds(*command):
    return subprocess.run(command, **QUIET).returncode == 0


class Service:
    process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, how=signal.SIGINT):
        if self.process:
            self.process.send_signal(how)
            self.process.wait()


class Postgres(Service):
    """Unless it is `durable`, it never waits for the disk."""

    def __init__(self, url=None, durable=False):
        self.url, self._durable = url or f"postgres://postgres@127.0.0.1:{free_port()}/postgres", durable
        initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
        if not initdb:
            pytest.skip("PostgreSQL is not installed: initdb is not on the PATH")
        self._programs, self._folder = Path(initdb).resolve().parent, tempfile.mkdtemp()
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(self._folder, user)
        self._options = {"user": user, "cwd": self._folder, **QUIET}
        setup = [initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run(setup, check=True, **self._options)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(urlsplit(self.url).port)]
        command = [self._programs / "postgres", "-D", "data", "-k", self._folder, *address]
        self.process = subprocess.Popen([*command, *([] if self._durable else ["-F"])], **self._options)
        until(lambda: succeeds(self._programs / "pg_isready", *address), "PostgreSQL")


class Redis(Service):
    def __init__(self, url=None):
        self.url = url or f"redis://127.0.0.1:{free_port()}/0"
        if not shutil.which("redis-server"):
            pytest.skip("Redis is not installed: redis-server is not on the PATH")

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(urlsplit(self.url).port), "--save", ""]
        self.process = subprocess.Popen(command, **QUIET)
        until(lambda: succeeds("redis-cli", "-u", self.url, "ping"), "Redis")


def new_database(server_url):
    name = f"new_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


def emptied_redis(url):
    assert succeeds("redis-cli", "-u", url, "flushall")
    return url
