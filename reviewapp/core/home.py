"""The data folder, and reading settings from it and from the environment."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

ADDRESS_FILE, KEY_FILE = "address", "secret-key"


def home() -> Path:
    folder = Path(os.environ.get("SECONDLOOK_HOME") or "~/.secondlook").expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"SECONDLOOK_HOME: {folder} cannot be used: {error.strerror}.") from None
    return folder


def secret_key() -> str:
    if key := os.environ.get("SECONDLOOK_SECRET_KEY"):
        return key
    path = home() / KEY_FILE
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()


def public_url() -> str:
    """The setting, or else where `secondlook up` last listened, so that other commands print links that work."""
    remembered = home() / ADDRESS_FILE
    url = os.environ.get("SECONDLOOK_PUBLIC_URL") or (remembered.exists() and remembered.read_text())
    parts = urlsplit(url or "http://127.0.0.1:8000")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise ImproperlyConfigured(
            f"SECONDLOOK_PUBLIC_URL is '{url}'. Give a scheme and a host with no path, like https://review.example.com."
        )
    return f"{parts.scheme}://{parts.netloc.lower()}"


def database() -> dict[str, Any]:
    if not (url := os.environ.get("DATABASE_URL")):
        if not (file := home() / "secondlook.sqlite3").exists():
            file.touch(0o600)  # the folder may be one that others can read
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(file)}
    with suppress(ValueError):
        if (found := dj_database_url.parse(url))["ENGINE"].endswith((".postgresql", ".sqlite3")):
            return dict(found)
    raise ImproperlyConfigured(
        "DATABASE_URL cannot be read. Write it like postgres://USER:PASSWORD@HOST/NAME, with the password's "
        "punctuation percent-encoded."
    )


def number(name: str, default: float, low: float, high: float) -> float:
    with suppress(ValueError):
        if low <= (value := float(os.environ.get(name) or default)) <= high:
            return value
    raise ImproperlyConfigured(f"{name} is '{os.environ[name]}'. Give a number from {low:g} to {high:g}.")


def choice(name: str, default: str, *others: str) -> str:
    if (value := os.environ.get(name, "").lower() or default) not in (default, *others):
        raise ImproperlyConfigured(f"{name} is '{value}'. Give one of: {', '.join((default, *others))}.")
    return value
