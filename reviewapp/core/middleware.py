import logging
import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import cast
from zoneinfo import ZoneInfo

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone

Handler = Callable[[HttpRequest], HttpResponseBase]
logger = logging.getLogger(__name__)
_POLLED = ("livez", "healthz", "p/<slug:project>/status/")


def stream_under_asgi(get_response: Handler) -> Handler:
    """Under ASGI, Django reads an ordinary iterator to its end before it sends the first byte."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if isinstance(request, ASGIRequest) and isinstance(response, StreamingHttpResponse) and not response.is_async:
            response.streaming_content = _piece_by_piece(cast("Iterator[bytes]", response.streaming_content))
        return response

    return middleware


async def _piece_by_piece(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    read = sync_to_async(lambda: next(pieces, None))
    while (piece := await read()) is not None:
        yield piece


def log_requests(get_response: Handler) -> Handler:
    """By route, since some addresses hold a token."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        began, response = time.monotonic(), get_response(request)
        if logger.isEnabledFor(logging.INFO) and (match := request.resolver_match) and match.route not in _POLLED:
            facts = {"method": request.method, "route": match.route, "status": response.status_code}
            facts |= {name: value for name, value in match.kwargs.items() if name == "project" or name.endswith("_id")}
            facts["ms"] = round((time.monotonic() - began) * 1000)
            logger.info("%(method)s %(route)s %(status)s in %(ms)s ms", facts, extra=facts)
        return response

    return middleware


def browser_time_zone(get_response: Handler) -> Handler:
    """Show times in the zone that the page's script puts into a cookie."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        with timezone.override(zone_named(request.COOKIES.get("zone", "UTC"))):
            return get_response(request)

    return middleware


def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None
