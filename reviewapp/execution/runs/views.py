from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from harness.common.text import as_text
from harness.job.definition import Job
from harness.record.events import Message
from reviewapp.core import paging
from reviewapp.core.errors import Refusal
from reviewapp.core.paging import distinct
from reviewapp.execution.runs import lifecycle, search
from reviewapp.execution.runs.models import Output, Run
from reviewapp.execution.runs.steps import steps_of
from reviewapp.execution.runs.tags import progress
from reviewapp.platform.accounts.access import MemberRequest, form_target, requires
from reviewapp.platform.accounts.models import Project, Role, User


class RunFilterForm(forms.Form):
    q = forms.CharField(required=False, label="Search")
    job = forms.CharField(required=False)
    status = forms.ChoiceField(required=False, choices=[("", "Any status"), *Run.Status.choices])
    check = forms.ChoiceField(required=False, label="Flags", choices=[("", "Flagged or not"), *Run.Check.choices])
    verdict = forms.ChoiceField(
        required=False, choices=[("", "Any verdict"), ("failure", "Failure"), ("fine", "Fine"), ("none", "Not judged")]
    )
    output = forms.ChoiceField(required=False, label="Answer", choices=[("", "Any answer"), *Output.State.choices])

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        names = distinct(Run, project.pk, "name")
        self.fields["job"].widget = forms.Select(choices=[("", "All jobs"), *((name, name) for name in names)])


class InputsForm(forms.Form):
    """One field for each of a job's inputs."""

    def __init__(self, job: Job, data: Any = None) -> None:
        super().__init__(data, prefix="input", label_suffix="")
        for name, spec in job.inputs.items():
            self.fields[name] = forms.CharField(
                label=name,
                help_text=spec.description,
                initial=spec.default,
                required=spec.default is None,
                widget=forms.Textarea({"rows": 3}),
            )


def find_run(request: MemberRequest, run_id: int) -> Run:
    runs = request.project.runs.select_related("output", "item", "label").defer("search_text")
    return get_object_or_404(runs, pk=run_id).whole


def find_agent(request: MemberRequest, name: str) -> dict[str, Any]:
    """What the head of a job's tabs needs. An agent that runs elsewhere may have runs and no job."""
    job = request.project.jobs.select_related("current").filter(name=name).first()
    if not (job or request.project.runs.filter(name=name).exists()):
        raise Http404
    return {"name": name, "job": job}


@requires(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    form = RunFilterForm(request.project, request.GET)
    runs = search.matching(request.project, **form.cleaned_data) if form.is_valid() else Run.objects.none()
    if form.data.get("q") and not request.member.can_review:  # a match would give away what is hidden
        runs = runs.exclude(Run.objects.is_unreleased("pk"))
    if form.data.get("verdict") or form.data.get("output"):  # or a first verdict, to whoever gives the second
        runs = runs.exclude(item__open=True, item__kind="second")
    runs = runs.select_related("item", "label")
    page = search.page_of(runs, paging.before(request.GET), by_words=bool(form.data.get("q")))
    return render(request, "execution/runs/index.html", {"form": form, "page": page})


@requires(Role.VIEWER)
def detail(request: MemberRequest, run_id: int) -> HttpResponse:
    run = find_run(request, run_id)
    if request.htmx and request.GET.get("seen") == progress(run):
        return HttpResponse(status=204)
    entries = request.project.entries.filter(run__in=[run.pk, *run.parts.values_list("pk", flat=True)]).order_by(
        "number"
    )
    return render(request, "execution/runs/detail.html", {"run": run, "entries": entries})


@requires(Role.VIEWER)
def step_text(request: MemberRequest, run_id: int, number: int) -> HttpResponse:
    """The whole of a body that pages cut short."""
    run = find_run(request, run_id)
    step = next((step for step in steps_of(run.episode) if step.number == number), None)
    hidden = run.hides_output_from(request.member)
    if step is None or (hidden and isinstance(step.event, Message) and step.event.role == "assistant"):
        raise Http404
    call = f"{step.call.tool}({step.call.request.malformed or as_text(step.call.arguments)})\n\n" if step.call else ""
    return HttpResponse(call + step.full_text, content_type="text/plain; charset=utf-8")


@requires(Role.REVIEWER)
def start(request: MemberRequest, name: str) -> HttpResponse:
    job = get_object_or_404(request.project.jobs, name=name)
    assert job.current
    if job.current.definition.outside:
        return redirect(job)
    form = InputsForm(job.current.definition, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect(lifecycle.start(job.current, form.cleaned_data, request.member.user))
        except Refusal as refusal:
            messages.error(request, str(refusal))
    return render(request, "execution/runs/start.html", {"job": job, "form": form})


@form_target
@requires(Role.REVIEWER)
def control(request: MemberRequest, run_id: int, action: Callable[[Run, User, str], None]) -> HttpResponse:
    run = find_run(request, run_id)
    try:
        action(run, request.member.user, request.POST.get("reason", "").strip())
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(run)
