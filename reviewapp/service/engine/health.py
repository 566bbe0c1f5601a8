"""Health is judged by work completed, from outside the worker: a live process can still have stopped consuming."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.log import log_response

from reviewapp.core.celery import LANES
from reviewapp.core.outages import outage_in
from reviewapp.service.engine.models import Heartbeat

BEAT, ROUND, WATCH = "beat", "round", "watch"
"""A round of the watch begins every two leases. `WATCH` is when one last ended."""
LATE_AFTER = 5
"""In leases."""


def beat(part: str) -> None:
    if not Heartbeat.objects.filter(part=part).update(at=timezone.now()):
        Heartbeat.objects.get_or_create(part=part, defaults={"at": timezone.now()})


def leases_ago(count: float) -> datetime:
    return timezone.now() - timedelta(seconds=count * settings.LEASE_SECONDS)


def silent(*parts: str) -> list[str]:
    """By default, of the lanes."""
    heard = set(Heartbeat.objects.filter(at__gt=leases_ago(1)).values_list("part", flat=True))
    return [part for part in parts or LANES if part not in heard]


def problem() -> str:
    """What has stopped, and what to start."""
    heard = dict(Heartbeat.objects.values_list("part", "at"))
    beat_is_silent, *lanes = (part not in heard or heard[part] <= leases_ago(1) for part in (BEAT, *LANES))
    if beat_is_silent and any(lanes):
        return "The clock has stopped, so no schedule fires, and workers cannot be checked. Start “secondlook beat”."
    if names := [lane for lane, is_silent in zip(LANES, lanes, strict=True) if is_silent]:
        where = f"the {', '.join(names)} lane{'s' * (len(names) > 1)}"
        return f"No worker answers on {where}, so work waits. Start “secondlook worker”, and check the broker."
    if WATCH in heard and heard.get(ROUND, timezone.now()) - heard[WATCH] > timezone.now() - leases_ago(LATE_AFTER):
        return "The health checks have not finished lately, so they are out of date. The workers' log says why."
    return ""


def livez(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def healthz(request: HttpRequest) -> HttpResponse:
    try:
        problems = [problem()] if silent() else []
    except DatabaseError as error:
        problems = [outage_in(error) or "The database does not answer."]
    if not problems:
        return JsonResponse({"status": "ok", "problems": []})
    response = JsonResponse({"status": "failing", "problems": problems}, status=503)
    # The answer is the report, and is usual during a start. Django would log it as an error.
    log_response("Not healthy: %s", " ".join(problems), response=response, request=request, level="info")
    return response
