from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from harness.analysis.guards import Guard as GuardRule
from harness.analysis.guards.rule import SUFFIX
from reviewapp.core.errors import Invalid, Refusal
from reviewapp.feedback.guards import authoring, drafting, offers, proving
from reviewapp.feedback.guards.editor import Editor, ModeForm
from reviewapp.feedback.guards.models import Guard, Mode
from reviewapp.feedback.incidents.models import Incident
from reviewapp.platform.accounts.access import MemberRequest, form_target, requires
from reviewapp.platform.accounts.models import Role
from reviewapp.platform.ledger.models import Kind

_CHANGES = (Kind.GUARD_CREATED, Kind.GUARD_CHANGED, Kind.GUARD_DEAD)
_NO_SOURCE = "A guard is drafted from a mark or a learnt pattern. Review one of the runs, and mark what is wrong."
_UNTESTED = "The rule has changed, so here is what it would have caught. Save again if it is as you want it."


@requires(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    counts = {"fired": Count("hits"), "stopped": Count("hits", filter=Q(hits__stopped=True))}
    guards = request.project.guards.with_doubts().annotate(**counts).order_by("-pk")
    return render(
        request, "feedback/guards/index.html", {"page": Paginator(guards, 50).get_page(request.GET.get("page"))}
    )


@requires(Role.VIEWER)
def detail(request: MemberRequest, guard_id: int) -> HttpResponse:
    guard = _find(request, guard_id)
    hits = guard.hits.select_related("run__label").defer("run__search_text").order_by("-pk")
    proof = proving.prove(guard.rule, *proving.specimens_of(guard))
    context = {
        "guard": guard,
        "hidden": guard.hides_rule_from(request.member),
        "proof": proving.Proof([*proof.steps, (False, guard.doubt)]) if guard.doubt else proof,
        "page": Paginator(hits, 20).get_page(request.GET.get("page")),
        "modes": [(mode, guard.meaning_of(mode), not authoring.obstacle_to(guard, mode, proof)) for mode in Mode],
        "form": ModeForm(),
        "changes": request.project.entries.filter(subject=guard.subject, kind__in=_CHANGES).order_by("-number")[:10],
        "wrong": hits.filter(run__label__failed=False, run__label__in_group=False).count(),
    }
    return render(request, "feedback/guards/detail.html", context)


@requires(Role.VIEWER)
def download(request: MemberRequest, guard_id: int) -> HttpResponse:
    guard = _find(request, guard_id)
    if guard.hides_rule_from(request.member):
        raise PermissionDenied("This rule may quote an answer that is not released, so only reviewers can download it.")
    headers = {"Content-Disposition": content_disposition_header(True, guard.name + SUFFIX)}
    return HttpResponse(guard.rule.as_yaml(), content_type="application/yaml; charset=utf-8", headers=headers)


@requires(Role.REVIEWER)
def draft(request: MemberRequest, incident_id: int) -> HttpResponse:
    incident = get_object_or_404(request.project.incidents, pk=incident_id)
    if not (source := _source(request, incident)):
        messages.error(request, _NO_SOURCE)
        return redirect(incident)
    blank = GuardRule(name=f"incident-{incident.pk}", job=incident.job, when=('answer asserts "…"',))
    rules, chosen = source.drafts or [blank], _number(request, "draft") or 1
    if chosen > len(rules):
        raise Http404
    guard = Guard(project=request.project, incident=incident, created_by=request.member.user)
    editor = Editor(guard, source.specimen, rules[chosen - 1], request.POST)
    return _edit_with(request, editor, source=source, chosen=chosen)


@requires(Role.REVIEWER)
def edit(request: MemberRequest, guard_id: int) -> HttpResponse:
    guard = _find(request, guard_id)
    return _edit_with(request, Editor(guard, proving.specimens_of(guard)[0], guard.rule, request.POST))


@form_target
@requires(Role.REVIEWER)
def set_mode(request: MemberRequest, guard_id: int) -> HttpResponse:
    guard, form = _find(request, guard_id), ModeForm(request.POST)
    try:
        if not form.is_valid():
            raise Invalid(" ".join(f"{name.capitalize()}: {errors[0]}" for name, errors in form.errors.items()))
        sent = form.cleaned_data
        guard.revision = guard.revision if sent["revision"] is None else sent["revision"]
        authoring.set_mode(guard, sent["mode"], request.member.user, sent["reason"])
        messages.success(request, f"The guard is set to {sent['mode'].label.lower()}.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(guard)


def _source(request: MemberRequest, incident: Incident) -> drafting.DraftSubject | None:
    run, pattern = _number(request, "run"), _number(request, "pattern")
    if pattern is not None:
        return drafting.pattern_source(incident, run, pattern)
    sources = drafting.sources(incident, run) or [each.source for each in offers.for_incident(incident)]
    return next((each for each in sources if each.number == _number(request, "fault")), next(iter(sources), None))


def _edit_with(request: MemberRequest, editor: Editor, **context: object) -> HttpResponse:
    if "save" in request.POST and editor.rule and not editor.problem:
        try:
            if not editor.is_tested:
                raise Refusal(_UNTESTED)
            if twin := editor.twin:
                raise Refusal(f"This incident already has that guard, named {twin}.")
            return redirect(editor.save(request.member.user))
        except Refusal as refusal:
            messages.error(request, str(refusal))
    return render(request, "feedback/guards/editor.html", editor.context() | context)


def _find(request: MemberRequest, guard_id: int) -> Guard:
    return get_object_or_404(request.project.guards, pk=guard_id)


def _number(request: MemberRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else None
