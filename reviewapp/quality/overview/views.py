from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from harness.analysis.findings import name_of
from reviewapp.execution.jobs import spending
from reviewapp.execution.runs.views import find_agent
from reviewapp.platform.accounts.access import MemberRequest, form_target, requires
from reviewapp.platform.accounts.models import Role
from reviewapp.quality.overview import job_table
from reviewapp.quality.overview.checklist import Checklist
from reviewapp.quality.overview.overview import overview
from reviewapp.quality.overview.priorities import priorities
from reviewapp.quality.overview.safety import Safety
from reviewapp.quality.overview.scope import ScopeForm
from reviewapp.quality.watch.models import Status


class CapForm(forms.Form):
    cap = forms.FloatField(required=False, min_value=0)


class ThresholdForm(forms.Form):
    detector = forms.CharField(required=False, label="Kind of flag")
    threshold = forms.FloatField(
        label="Try a threshold", required=False, min_value=0, max_value=1, widget=forms.NumberInput({"step": 0.01})
    )

    def __init__(self, detectors: list[str], data: Any) -> None:
        super().__init__(data)
        self.fields["detector"].widget = forms.Select(
            choices=[("", "All flags"), *((kind, name_of(kind)) for kind in detectors)]
        )


@requires(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    form = ScopeForm(request.project, request.GET)
    if scope := form.scope():
        context = {"scope": scope, "overview": overview(scope), "priorities": priorities(scope, request.member)}
        return render(request, "quality/overview/index.html", {"form": form} | context)
    return render(request, "quality/overview/index.html", {"form": form}, status=400)


@requires(Role.VIEWER)
def reliability(request: MemberRequest) -> HttpResponse:
    checks = list(request.project.checks.worst_first())
    rows, left_out = job_table.rows(request.project)
    context = {
        "checks": [each for each in checks if each.status != Status.PASS],
        "passing": sum(each.status == Status.PASS for each in checks),
        "rows": rows,
        "left_out": left_out,
        "spent": spending.spent(request.project),
    }
    return render(request, "quality/overview/reliability.html", context)


@form_target
@requires(Role.ADMIN)
def set_cap(request: MemberRequest) -> HttpResponse:
    form = CapForm(request.POST)
    if form.is_valid():
        messages.success(
            request, f"{spending.set_cap(request.project, form.cleaned_data['cap'], request.member.user)}."
        )
    else:
        messages.error(request, "A cap is a number of dollars, from 0 up.")
    return redirect("overview:reliability", request.project.slug)


@requires(Role.VIEWER)
def safety(request: MemberRequest, name: str) -> HttpResponse:
    context, figures = find_agent(request, name), Safety(request.project, name)
    form = ThresholdForm(sorted({kind for _, kind, _ in figures.scores}), request.GET)
    chosen = form.cleaned_data if form.is_valid() else {}
    proposed = [] if chosen.get("threshold") is None else [chosen["threshold"]]
    thresholds = sorted({0.3, 0.5, 0.7, 0.9, *proposed})
    table = [figures.at(each, chosen.get("detector", "")) for each in thresholds]
    return render(request, "quality/overview/safety.html", context | {"safety": figures, "form": form, "table": table})


@requires(Role.VIEWER)
def checklist(request: MemberRequest, name: str, as_markdown: bool = False) -> HttpResponse:
    context = find_agent(request, name)
    found = Checklist(request.project, name, context["job"])
    if as_markdown:
        headers = {"Content-Disposition": f'attachment; filename="{slugify(name)[:60] or "agent"}-checklist.md"'}
        return HttpResponse(found.as_markdown(), content_type="text/markdown; charset=utf-8", headers=headers)
    return render(request, "quality/overview/checklist.html", context | {"checklist": found})
