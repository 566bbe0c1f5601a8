"""Running several `secondlook` commands as one."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.process import BaseProcess
from typing import Self

import click

from reviewapp.service.cli import main
from reviewapp.service.cli.terminal import say

_GRACE_SECONDS = 70
"""A worker finishes the request or the call that it is at, and those have a minute by default."""
_SOUND_AFTER_SECONDS = 10


def start(command: list[str], *, has_threads: bool = False) -> BaseProcess:
    """A fork shares the 100 MB that this process has loaded. It is safe only on Linux, and before any other thread."""
    can_fork = sys.platform == "linux" and not has_threads
    context = multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
    process = context.Process(target=_run, args=[command])
    process.start()
    return process


def _run(command: list[str]) -> None:
    def end_with_the_supervisor() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()  # it returns after a `kill -9` too
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_the_supervisor, daemon=True).start()
    main(command, prog_name="secondlook")


class Supervisor:
    """Make it before starting a thread or opening a connection, since it forks. Its commands stop with its block."""

    def __init__(self, commands: list[list[str]]) -> None:
        self._services = [_Service(command) for command in commands]
        self._signalled = threading.Event()

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._signalled.set())
        return self

    def watch(self, threads: Sequence[threading.Thread] = (), until_ready: Callable[[], bool] = lambda: True) -> None:
        """Keep the commands running until a signal comes, or one of our own threads dies.

        `until_ready` is called again and again until it is true.
        """
        ready = False
        while not self._signalled.wait(0.2):
            for service in self._services:
                service.revive()
            for thread in threads:
                if not thread.is_alive():
                    raise click.ClickException(f"The {thread.name} has stopped, so everything else was stopped too.")
            ready = ready or until_ready()

    def __exit__(self, *_: object) -> None:
        self._signalled.clear()
        processes = [service.process for service in self._services]
        for process in processes:
            process.terminate()
        for tick in range(_GRACE_SECONDS * 10):
            if not any(process.is_alive() for process in processes) or self._signalled.wait(0.1):
                break
            if tick == 30:
                say("Waiting for the steps that are under way. Another Ctrl-C stops them at once.", err=True)
        for process in processes:
            process.kill()


class _Service:
    def __init__(self, command: list[str]) -> None:
        self._command, self._failed_starts = command, 0
        self.process, self._started = start(command), time.monotonic()

    def revive(self) -> None:
        if (status := self.process.exitcode) is None:
            return
        name = " ".join(self._command)
        brief = time.monotonic() - self._started < _SOUND_AFTER_SECONDS
        self._failed_starts = self._failed_starts + 1 if brief else 0
        if self._failed_starts >= 3:
            raise click.ClickException(f"`secondlook {name}` keeps stopping, with status {status}.")
        say(f"`secondlook {name}` stopped with status {status}. Starting it again.", err=True)
        self.process, self._started = start(self._command, has_threads=True), time.monotonic()
