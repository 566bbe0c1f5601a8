from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from reviewapp.accounts.access import MemberRequest, requires
from reviewapp.accounts.models import Role
from reviewapp.insights import detectors
from reviewapp.insights.charts import Range
from reviewapp.insights.failures import Failures
from reviewapp.insights.scope import Scope, ScopeForm
from reviewapp.review import sampling, second


@requires(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    form = ScopeForm(request.project, request.GET)
    if scope := form.scope():
        return render(request, "insights/index.html", {"form": form, **_figures(scope)})
    return render(request, "insights/index.html", {"form": form}, status=400)


def _figures(scope: Scope) -> dict[str, Any]:
    estimate = sampling.estimate(scope.project, job=scope.job, since=scope.since)
    return {
        "scope": scope,
        "failures": Failures(scope),
        "precision": detectors.precision(scope),
        "estimate": estimate,
        "unflagged_failures": Range(estimate.failure_rate) if estimate else None,
        "missed": Range(estimate.missed_share) if estimate and estimate.missed_share else None,
        "agreement": second.agreement(scope.project, job=scope.job, since=scope.since),
    }
