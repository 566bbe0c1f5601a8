"""Health is judged by work completed, from outside the worker: a live process can still have stopped consuming."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.log import log_response

from reviewapp.core.celery import LANES
from reviewapp.engine.models import Heartbeat

BEAT, WATCH = "beat", "watch"
_WATCH_LATE_AFTER = 6
"""In leases. A round is due every two."""


def beat(part: str) -> None:
    if not Heartbeat.objects.filter(part=part).update(at=timezone.now()):
        Heartbeat.objects.get_or_create(part=part, defaults={"at": timezone.now()})


def leases_ago(count: float) -> datetime:
    return timezone.now() - timedelta(seconds=count * settings.LEASE_SECONDS)


def silent_lanes() -> list[str]:
    heard = set(Heartbeat.objects.filter(at__gt=leases_ago(1)).values_list("part", flat=True))
    return [lane for lane in LANES if lane not in heard]


def problem() -> str:
    """What has stopped, and what to start."""
    heard = dict(Heartbeat.objects.values_list("part", "at"))
    beat_is_silent, *lanes = (part not in heard or heard[part] <= leases_ago(1) for part in (BEAT, *LANES))
    if beat_is_silent and any(lanes):
        return "Beat has stopped, so no schedule fires and no lost work is found. Start `secondlook beat`."
    if silent := [lane for lane, is_silent in zip(LANES, lanes, strict=True) if is_silent]:
        where = f"the {', '.join(silent)} lane{'s' * (len(silent) > 1)}"
        return f"No worker answers on {where}, so work waits. Start `secondlook worker`, and check the broker."
    if WATCH in heard and heard[WATCH] <= leases_ago(_WATCH_LATE_AFTER):
        return "The watch has not finished a round lately, so its checks are out of date. The workers' log says why."
    return ""


def livez(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def healthz(request: HttpRequest) -> HttpResponse:
    try:
        problems = [problem()] if silent_lanes() else []
    except DatabaseError:
        problems = ["The database does not answer."]
    if not problems:
        return JsonResponse({"status": "ok", "problems": []})
    response = JsonResponse({"status": "failing", "problems": problems}, status=503)
    # The answer is the report, and is usual during a start. Django would log it as an error.
    log_response("Not healthy: %s", " ".join(problems), response=response, request=request, level="info")
    return response
