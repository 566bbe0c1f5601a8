"""Settings. Operators change them through the environment: see docs/reference.md."""

import os
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32

from reviewapp.core import home, limits, logs
from reviewapp.platform.accounts import provider_settings

_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
"""Templates and static files are at the top of a checkout, and inside the package in a wheel."""
HOME = home.home()
SECRET_KEY = home.secret_key()
REDIS_URL = os.environ.get("REDIS_URL", "")
LEASE_SECONDS = home.number("SECONDLOOK_LEASE_SECONDS", 30, 1, 3600)
SAMPLE = home.number("SECONDLOOK_SAMPLE", 0.02, 0, 1)
ALLOWED_ADDRESSES = os.environ.get("SECONDLOOK_ALLOWED_ADDRESSES", "").replace(",", " ").split()
CHECKPOINT_HOURS = home.number("SECONDLOOK_CHECKPOINT_HOURS", 24, 0, 8760)
HEARTBEAT_URL = os.environ.get("SECONDLOOK_HEARTBEAT_URL", "")
SLACK_API_URL = os.environ.get("SECONDLOOK_SLACK_API_URL") or "https://slack.com/api/"
DEMO_MODEL = os.environ.get("SECONDLOOK_DEMO_MODEL", "")

PUBLIC_URL = home.public_url()
_public_host = urlsplit(PUBLIC_URL).hostname or ""
ALLOWED_HOSTS = [f"[{_public_host}]" if ":" in _public_host else _public_host, "localhost", "127.0.0.1"]
ALLOWED_HOSTS += os.environ.get("SECONDLOOK_INTERNAL_HOSTS", "").replace(",", " ").split()
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public_host in ("localhost", "127.0.0.1"):
    # A cookie goes to every port, so two installations on one machine would sign each other out.
    SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = (f"{name}-{crc32(bytes(HOME)):x}" for name in ("sessionid", "csrftoken"))
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = 365 * 86400, True, True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^livez$", "^healthz$", "^metrics$", "^api/", "^v1/"]  # machines may call from inside

DATABASES: dict[str, Any] = {"default": home.database()}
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
    DATABASES["default"]["OPTIONS"].setdefault("connect_timeout", 5)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "axes",
    "reviewapp.core",
    "reviewapp.platform.accounts",
    "reviewapp.platform.ledger",
    "reviewapp.platform.team",
    "reviewapp.alerts",
    "reviewapp.execution.jobs",
    "reviewapp.execution.runs",
    "reviewapp.deliveries",
    "reviewapp.feedback.learning",
    "reviewapp.feedback.incidents",
    "reviewapp.feedback.guards",
    "reviewapp.feedback.cases",
    "reviewapp.oversight.approvals",
    "reviewapp.oversight.judging",
    "reviewapp.oversight.slack",
    "reviewapp.oversight.review",
    "reviewapp.oversight.marks",
    "reviewapp.oversight.teaching",
    "reviewapp.oversight.reports",
    "reviewapp.oversight.gate",
    "reviewapp.oversight.intake",
    "reviewapp.quality.levels",
    "reviewapp.execution.schedules",
    "reviewapp.quality.trials",
    "reviewapp.quality.watch",
    "reviewapp.quality.overview",
    "reviewapp.service.engine",
    "reviewapp.service.erasure",
    "reviewapp.service.api",
]
MIDDLEWARE = [
    "reviewapp.core.middleware.stream_under_asgi",
    "reviewapp.core.middleware.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "reviewapp.platform.accounts.sessions.follow_the_provider",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviewapp.core.middleware.browser_time_zone",
    "axes.middleware.AxesMiddleware",
]
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.LARGEST_BODY
ROOT_URLCONF = "reviewapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "OPTIONS": {
            "builtins": ["django.templatetags.static", "reviewapp.core.filters"],
            "libraries": {
                app.rpartition(".")[2]: f"{app}.tags"
                for app in INSTALLED_APPS
                if (_PACKAGE.parent / app.replace(".", "/") / "tags.py").exists()
            },
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviewapp.service.navigation.context",
            ],
        },
    }
]

# Files are served straight from the package, so there is no collectstatic step.
STATIC_URL = "/static/"
_NINJA = Path(find_spec("ninja").origin).parent  # type: ignore[arg-type, union-attr]
STATICFILES_DIRS = [_ASSETS / "static", _NINJA / "static"]  # for its copy of Swagger UI
WHITENOISE_USE_FINDERS = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

OIDC: Any = provider_settings.read()
AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By name alone: behind a proxy all share one address, and a guesser can have many. A sign-in link still works.
AXES_LOCKOUT_PARAMETERS, SILENCED_SYSTEM_CHECKS = ["username"], ["axes.W006"]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 10, timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_CALLABLE = "reviewapp.platform.accounts.views.locked_out"
AXES_USERNAME_CALLABLE = "reviewapp.platform.accounts.views.name_to_lock"
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 24 * 3600  # Django's name for how long a sign-in link lasts

TIME_ZONE = "UTC"
USE_I18N = False

_LOG_LEVEL = home.choice("SECONDLOOK_LOG_LEVEL", "warning", "info", "error").upper()
_LOG_FORMAT = home.choice("SECONDLOOK_LOG_FORMAT", "text", "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "reviewapp.core.logs.TextFormatter"},
        "json": {"()": "reviewapp.core.logs.JsonFormatter"},
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": _LOG_FORMAT, "filters": [logs.hide_tokens]},
        "nowhere": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "reviewapp": {"level": _LOG_LEVEL},
        "apprise": {"handlers": ["nowhere"], "propagate": False},  # what it logs is stored as the alert's error
    },
}
