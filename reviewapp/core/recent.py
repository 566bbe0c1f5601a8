"""Keeping what is dear to work out again, for as long as it is in use."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, TypeVar

from cachetools import TTLCache

V = TypeVar("V")


class Recent(Generic[V]):
    """A cache for all threads of a process. A timer empties it, since no further request or task is sure to come."""

    def __init__(self, seconds: float, most_bytes: int, bytes_of: Callable[[V], int]) -> None:
        self._kept: TTLCache[Hashable, V] = TTLCache(most_bytes, seconds, getsizeof=bytes_of)
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            return self._kept.get(key)

    def pop(self, key: Hashable) -> V | None:
        with self._lock:
            return self._kept.pop(key, None)

    def keep(self, key: Hashable, value: V) -> None:
        with self._lock, suppress(ValueError):  # one that is larger than the whole cache is not kept
            self._kept.pop(key, None)
            self._kept[key] = value
            self._set_timer()

    def _set_timer(self) -> None:
        if self._kept and not self._timer:
            self._timer = threading.Timer(self._kept.ttl / 4, self._expire)
            self._timer.daemon = True
            self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            self._kept.expire()
            self._timer = None
            self._set_timer()
