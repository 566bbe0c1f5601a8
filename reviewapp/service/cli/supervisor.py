"""Running several `secondlook` commands as one."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence

import click

from reviewapp.service.cli.terminal import say

SECONDLOOK = [sys.executable, "-P", "-m", "reviewapp.service.cli"]
"""-P keeps the current folder off the import path."""
_SUPERVISED = "_SECONDLOOK_SUPERVISED"
_GRACE_SECONDS = 70
"""A worker finishes the request or the call that it is at, and those have a minute by default."""
_SOUND_AFTER_SECONDS = 10


def supervise(
    commands: list[list[str]], threads: Sequence[threading.Thread] = (), until_ready: Callable[[], bool] = lambda: True
) -> None:
    """Keep the commands running until a signal comes, or one of our own threads dies.

    `until_ready` is called again and again until it is true.
    """
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    children = [_Service(command) for command in commands]
    ready = False
    try:
        while not stopping.wait(0.2):
            for child in children:
                child.revive()
            for thread in threads:
                if not thread.is_alive():
                    raise click.ClickException(f"The {thread.name} has stopped, so everything else was stopped too.")
            ready = ready or until_ready()
    finally:
        stopping.clear()
        _stop([child.process for child in children], impatience=stopping)


def _stop(processes: list[subprocess.Popen[bytes]], impatience: threading.Event) -> None:
    for process in processes:
        process.terminate()
    for tick in range(_GRACE_SECONDS * 10):
        if all(process.poll() is not None for process in processes) or impatience.wait(0.1):
            break
        if tick == 30:
            say("Waiting for the steps that are under way. Another Ctrl-C stops them at once.", err=True)
    for process in processes:
        process.kill()


class _Service:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._failed_starts = 0
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        command, environment = [*SECONDLOOK, *self._command], {**os.environ, _SUPERVISED: "1"}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment)  # noqa: S603 (our own)

    def revive(self) -> None:
        if (status := self.process.poll()) is None:
            return
        name = " ".join(self._command)
        brief = time.monotonic() - self._started < _SOUND_AFTER_SECONDS
        self._failed_starts = self._failed_starts + 1 if brief else 0
        if self._failed_starts >= 3:
            raise click.ClickException(f"`secondlook {name}` keeps stopping, with status {status}.")
        say(f"`secondlook {name}` stopped with status {status}. Starting it again.", err=True)
        self._start()


def end_with_supervisor() -> None:
    """A child's standard input closes when its supervisor dies, even by `kill -9`."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.pop(_SUPERVISED, None):
        threading.Thread(target=watch, daemon=True).start()
