"""The cap on what a machine may send, enforced before Django spools the body to disk."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from reviewapp.core.outages import outage_in

LARGEST_BODY = 64 * 2**20
TOO_LARGE = f"The body is larger than {LARGEST_BODY // 2**20} MiB."
_CAPPED = ("/api/", "/v1/")

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]


def capped(application: Application) -> Application:
    async def wrapper(scope: dict[str, Any], receive: Receive, send: Send) -> None:
        size = 0

        async def counting() -> Mapping[str, Any]:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size <= LARGEST_BODY:
                return message
            await _refuse(scope, send, 413, "too_large", TOO_LARGE)
            return {"type": "http.disconnect"}

        try:
            await application(scope, counting if scope.get("path", "").startswith(_CAPPED) else receive, send)
        except OSError as error:  # the body could not be spooled
            if not (cause := outage_in(error)):
                raise
            await _refuse(scope, send, 503, "unavailable", cause)

    return wrapper


async def _refuse(scope: dict[str, Any], send: Send, status: int, code: str, message: str) -> None:
    body = {"error": {"code": code, "message": message}} if scope["path"].startswith("/api/") else {"message": message}
    await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", b"application/json")]})
    await send({"type": "http.response.body", "body": json.dumps(body).encode()})
