"""Long polls. One that waits has no thread and no connection, and one query looks after all of a process's.

A view calls `hold`, and then answers with things as they stand. `holding` keeps that answer back, and runs the view
again only if they change.
"""

import asyncio
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from django.db import connection
from django.http import HttpRequest

from reviewapp.core.limits import Application, Receive, Send

Unsettled = Callable[[Collection[int]], Mapping[int, object]]
"""Of these rows, those that are still worth waiting for, each with whatever its answer depends on."""

_SLOT = "secondlook.waits"
_VIEWS_AT_ONCE = 4
"""After a restart all clients come at once, and must leave connections for other requests."""
logger = logging.getLogger(__name__)
closing = threading.Event()
"""The server sets it when it stops. Those who wait are then answered at once, and ask again."""


@dataclass(eq=False)
class _Wait:
    unsettled: Unsettled
    row: int
    state: object
    seconds: float
    has_changed: bool = False
    over: asyncio.Event = field(default_factory=asyncio.Event)


def hold(request: HttpRequest, unsettled: Unsettled, row: int, seconds: float) -> bool:
    """Returns whether the answer will be kept back. It is sent in the end only if the row has stayed as it is now."""
    end, waits = time.monotonic() + seconds, getattr(request, "scope", {}).get(_SLOT)
    while (left := end - time.monotonic()) > 0 and row in (found := unsettled([row])):
        if waits is not None:
            waits.append(_Wait(unsettled, row, found[row], seconds))
            return True
        time.sleep(min(left, 0.1))  # without ASGI, as under Django's test client, only the thread can wait
    return False


def holding(application: Application) -> Application:
    watcher = _Watcher()
    arriving, woken = (asyncio.Semaphore(_VIEWS_AT_ONCE) for _ in range(2))  # a decision does not queue behind polls

    async def answer(scope: dict[str, Any], views: asyncio.Semaphore) -> tuple[list[Mapping[str, Any]], list[_Wait]]:
        inbox, sent = asyncio.Queue[Mapping[str, Any]](), asyncio.Queue[Mapping[str, Any]]()
        inbox.put_nowait({"type": "http.request"})
        waits: list[_Wait] = []
        async with views:
            await application(scope | {_SLOT: waits}, inbox.get, sent.put)
        return [sent.get_nowait() for _ in range(sent.qsize())], waits

    async def wrapper(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if not (
            scope.get("method") == "GET" and scope["path"].startswith("/api/") and b"wait=" in scope["query_string"]
        ):
            return await application(scope, receive, send)
        began = time.monotonic()
        messages, waits = await answer(scope, arriving)
        while waits and messages[0]["status"] == 200 and (left := began + waits[0].seconds - time.monotonic()) > 0:
            leaving = asyncio.create_task(_until_gone(receive, waits[0]))
            try:
                await watcher.wait(waits[0], left)
                if leaving.done():
                    return None
            finally:
                leaving.cancel()
            if closing.is_set() or not waits[0].has_changed:
                break
            messages, waits = await answer(scope, woken)
        for message in messages:
            await send(message)
        return None

    return wrapper


async def _until_gone(receive: Receive, wait: _Wait) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    wait.over.set()


class _Watcher:
    """It runs only while someone waits. It reads the database, so it sees what any other process has decided."""

    def __init__(self) -> None:
        self._waits: set[_Wait] = set()
        self._task: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "watcher")

    async def wait(self, wait: _Wait, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        self._waits.add(wait)
        if self._task is None or self._task.done():
            self._task = loop.create_task(self._watch())
        timer = loop.call_later(seconds, wait.over.set)
        try:
            await wait.over.wait()
        finally:
            timer.cancel()
            self._waits.remove(wait)

    async def _watch(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waits:
            await asyncio.sleep(min(0.1 + len(self._waits) / 100, 0.5))
            waits = list(self._waits)
            for wait in waits if closing.is_set() else await loop.run_in_executor(self._thread, _settled, waits):
                wait.over.set()
            if not self._waits:
                await loop.run_in_executor(self._thread, lambda: connection.close())


def _settled(waits: list[_Wait]) -> list[_Wait]:
    """While the database is away nothing can be decided, so everyone goes on waiting."""
    rows = defaultdict(set)
    for wait in waits:
        rows[wait.unsettled].add(wait.row)
    try:
        found = {unsettled: unsettled(ids) for unsettled, ids in rows.items()}
    except Exception as error:
        logger.warning("Waiting requests could not be looked after: %s", error)
        connection.close()
        return []
    if getattr(connection, "pool", None):
        connection.close()
    for wait in waits:
        wait.has_changed |= found[wait.unsettled].get(wait.row) != wait.state
    return [wait for wait in waits if wait.row not in found[wait.unsettled]]
