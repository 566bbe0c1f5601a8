"""Settings. Operators change them through the environment: see docs/reference.md."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from reviewapp.core import home, limits

PACKAGE = Path(__file__).parent
HOME = home.home()
SECRET_KEY = home.secret_key()
REDIS_URL = os.environ.get("REDIS_URL", "")
LEASE_SECONDS = float(os.environ.get("SECONDLOOK_LEASE_SECONDS") or 30)
SAMPLE = float(os.environ.get("SECONDLOOK_SAMPLE") or 0.02)
ALLOWED_ADDRESSES = os.environ.get("SECONDLOOK_ALLOWED_ADDRESSES", "").replace(",", " ").split()
HEARTBEAT_URL = os.environ.get("SECONDLOOK_HEARTBEAT_URL", "")
DEMO_MODEL = os.environ.get("SECONDLOOK_DEMO_MODEL", "")

PUBLIC_URL = home.public_url()
_public_host = urlsplit(PUBLIC_URL).hostname or ""
ALLOWED_HOSTS = [f"[{_public_host}]" if ":" in _public_host else _public_host, "localhost", "127.0.0.1"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")

DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(os.environ["DATABASE_URL"])
    if os.environ.get("DATABASE_URL")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(HOME / "secondlook.sqlite3")}
}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    # IMMEDIATE takes the write lock at the start, which stands in for `select_for_update`.
    # Episodes and spans are larger than the default page.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    # A process that freezes inside a transaction must not keep its locks for longer than a lease.
    _timeout = f"-c idle_in_transaction_session_timeout={LEASE_SECONDS * 1000:.0f}"
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("options", _timeout)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "reviewapp.accounts",
    "reviewapp.ledger",
    "reviewapp.alerts",
    "reviewapp.jobs",
    "reviewapp.runs",
    "reviewapp.deliveries",
    "reviewapp.incidents",
    "reviewapp.guards",
    "reviewapp.cases",
    "reviewapp.approvals",
    "reviewapp.review",
    "reviewapp.observations",
    "reviewapp.reports",
    "reviewapp.gate",
    "reviewapp.intake",
    "reviewapp.ladder",
    "reviewapp.schedules",
    "reviewapp.trials",
    "reviewapp.integrity",
    "reviewapp.engine",
    "reviewapp.api",
]
MIDDLEWARE = [
    "reviewapp.core.middleware.stream_under_asgi",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviewapp.core.middleware.browser_time_zone",
]
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.LARGEST_BODY
ROOT_URLCONF = "reviewapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "OPTIONS": {
            "builtins": ["django.templatetags.static", "reviewapp.core.filters"],
            "libraries": {
                app: f"reviewapp.{app}.tags"
                for app in ("runs", "incidents", "guards", "approvals", "review", "observations", "reports", "ladder")
            },
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviewapp.navigation.context",
            ],
        },
    }
]

# Files are served straight from the package, so there is no collectstatic step.
STATIC_URL = "/static/"
_NINJA = Path(find_spec("ninja").origin).parent  # type: ignore[arg-type, union-attr]
STATICFILES_DIRS = [PACKAGE / "static", _NINJA / "static"]  # for its copy of Swagger UI
WHITENOISE_USE_FINDERS = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 24 * 3600  # Django's name for how long a sign-in link lasts

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "reviewapp.core.logs.ScrubbingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
