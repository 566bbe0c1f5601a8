"""Faults of the machine, after which the same request is worth sending again."""

import errno
import sys

from django.db import InterfaceError, InternalError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

DATABASE_FAULTS = (OperationalError, InterfaceError, InternalError)
"""After one of these nothing can be written, so work that catches every other error lets them through."""
RETRY = {"Retry-After": "5"}
FULL = "The disk is full, so nothing can be saved. Free some space, and try again."
_DISK_FULL, _STALLED_TRANSACTION = "53100", "25P03"  # as PostgreSQL names them


def outage_in(error: BaseException | None) -> str:
    """Says what is wrong, if it is an outage."""
    if isinstance(error, OSError):
        return FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    state = getattr(error and error.__cause__, "sqlstate", "")
    if not (isinstance(error, OperationalError | InterfaceError) or state == _STALLED_TRANSACTION):
        return ""
    if state == _DISK_FULL or "disk is full" in str(error):
        return FULL
    if "disk I/O error" in str(error):
        return "The database cannot write to its disk, which may be full. Try again once that is mended."
    return "The database is not available. Try again in a moment."


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception. The page must not need the database."""
    cause = outage_in(sys.exception())
    response = render(None, "500.html", {"outage": cause}, status=503 if cause else 500)
    for name, value in RETRY.items() if cause else ():
        response[name] = value
    return response
