"""Requests to a provider. Bodies go and come as they are, which the vendors' SDKs would reshape."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx2

from harness.agent.models.base import Json, ModelError
from harness.common.environment import variable
from harness.common.text import explain
from harness.common.tls import trusted
from harness.job.providers import Endpoint

_OWN_ADDRESSES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_OPENAI_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_OUT_OF_MONEY = ("insufficient_quota", "credit_balance_exhausted", "spend_limit")
"""These come as a 429, like a rate limit, but no wait mends them."""


class Refused(ModelError):
    def __init__(self, response: httpx2.Response) -> None:
        status, is_final = response.status_code, any(code in response.text for code in _OUT_OF_MONEY)
        super().__init__(
            f"HTTP {status}: {_message(response)}",
            retryable=(status in (408, 409, 429) or status >= 500) and not is_final,
            retry_after=_seconds_until(response.headers.get("retry-after", "")),
        )
        self.response = response


@dataclass(frozen=True)
class Client:
    endpoint: Endpoint

    def send(self, path: str, body: Json | None, timeout: float) -> Any:
        """A POST, or without a body a GET. Raises `ModelError` and `MissingVariable`."""
        protocol = self.endpoint.protocol
        base = self.endpoint.base_url or os.environ.get(f"{protocol.upper()}_BASE_URL") or _OWN_ADDRESSES[protocol]
        method, url = "GET" if body is None else "POST", base.rstrip("/") + path
        try:
            response = _connections().request(method, url, json=body, headers=self._headers(), timeout=timeout)
        except httpx2.HTTPError as error:
            raise ModelError(explain(error), retryable=True) from error
        if not response.is_success:
            raise Refused(response)
        try:
            return response.json()
        except ValueError:
            raise ModelError(f"The answer is not JSON: {response.text}", retryable=True) from None

    def listed(self, path: str) -> list[Json]:
        page = self.send(path, None, self.endpoint.timeout)
        models = page.get("data") if isinstance(page, dict) else None
        return [each for each in models or () if isinstance(each, dict) and isinstance(each.get("id"), str)]

    def _headers(self) -> dict[str, str]:
        """Some servers want a key's header although they check no key."""
        key = variable(self.endpoint.key_variable) if self.endpoint.key_variable else "none"
        if self.endpoint.protocol == "anthropic":
            return {"x-api-key": key, "anthropic-version": "2023-06-01"}
        account = {name: os.environ.get(setting, "") for name, setting in _OPENAI_ACCOUNT.items()}
        return {"Authorization": f"Bearer {key}", **{name: value for name, value in account.items() if value}}


@cache
def _connections() -> httpx2.Client:
    """Keeping them spares each step a handshake. Every key shares them, so no cookie is kept."""
    no_cookies, limits = CookieJar(DefaultCookiePolicy(allowed_domains=[])), httpx2.Limits(max_connections=None)
    return httpx2.Client(verify=trusted(), follow_redirects=True, limits=limits, cookies=no_cookies)


def _message(response: httpx2.Response) -> str:
    try:
        return str(response.json()["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return response.text or response.reason_phrase


def _seconds_until(retry_after: str) -> float | None:
    """Retry-After is a number of seconds or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after[:12])
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
