"""Keeping a lease from a second thread, while this one waits for a model or a tool."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DatabaseError, connection

logger = logging.getLogger(__name__)


@contextmanager
def renewing(what: object, renew: Callable[[], object]) -> Iterator[None]:
    """`renew` returns something false once the lease is lost."""
    done = threading.Event()

    def keep_renewing() -> None:
        while not done.wait(settings.LEASE_SECONDS / 4):
            try:
                if not renew():
                    return
            except DatabaseError as error:
                logger.warning("The lease on %s could not be renewed: %s", what, error)
            finally:
                connection.close()

    threading.Thread(target=keep_renewing, daemon=True).start()
    try:
        yield
    finally:
        done.set()
