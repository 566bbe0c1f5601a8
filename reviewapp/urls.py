from django.urls import URLPattern, URLResolver, include, path

from reviewapp import navigation
from reviewapp.accounts.views import home
from reviewapp.core import outages
from reviewapp.engine import health
from reviewapp.intake import endpoint

_APPS_WITH_PAGES = (
    *("ledger", "jobs", "runs", "incidents", "guards", "cases", "approvals"),
    *("review", "observations", "intake", "ladder"),
    *("alerts", "trials", "drift", "integrity", "insights", "erasure"),
)
project_pages: list[URLPattern | URLResolver] = [
    path("", navigation.project_home, name="project"),
    path("status/", navigation.status, name="status"),
    *(path("", include(f"reviewapp.{app}.urls")) for app in _APPS_WITH_PAGES),
]

urlpatterns = [
    path("", home, name="home"),
    path("", include("reviewapp.accounts.urls")),
    path("", include("reviewapp.team.urls")),
    path("", include("reviewapp.reports.urls")),
    path("", include("reviewapp.deliveries.urls")),
    path("p/<slug:project>/", include(project_pages)),
    path("api/v1/", include("reviewapp.api.urls")),
    path("v1/traces", endpoint.traces),
    path("healthz", health.healthz),
    path("livez", health.livez),
]
handler500 = outages.server_error
