import shlex

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from harness.job import LONGEST_AGENT_NAME
from harness.text import clean, shorten
from reviewapp.accounts import tokens
from reviewapp.accounts.access import MemberRequest, form_target, requires
from reviewapp.accounts.models import Role
from reviewapp.core import links
from reviewapp.core.errors import Refusal
from reviewapp.intake import patterns
from reviewapp.team import keys


@requires(Role.VIEWER)
def connect(request: MemberRequest) -> HttpResponse:
    return _page(request)


@form_target
@requires(Role.ADMIN)
def create_token(request: MemberRequest) -> HttpResponse:
    """One step from an agent's name to settings that work."""
    agent = " ".join(clean(request.POST.get("agent", "")).split())
    try:
        if not (0 < len(agent) <= LONGEST_AGENT_NAME and agent.isprintable()):
            raise Refusal(f"Name the agent with 1 to {LONGEST_AGENT_NAME} printable characters.")
        token = keys.create(request.project, shorten(agent, tokens.LONGEST_NAME), Role.AGENT, None, request.member.user)
        return _page(request, agent=shlex.quote(agent), token=token)
    except Refusal as refusal:
        return _page(request, status=400, token_error=refusal, taken=isinstance(refusal, tokens.NameTaken))


@form_target
@requires(Role.ADMIN)
def set_patterns(request: MemberRequest) -> HttpResponse:
    text = request.POST.get("patterns", "")
    try:
        patterns.replace(
            request.project, [line.strip() for line in text.splitlines() if line.strip()], request.member.user
        )
    except Refusal as refusal:
        return _page(request, status=400, patterns=text, pattern_error=refusal)
    messages.success(request, "The patterns are saved. They apply to what arrives from now on.")
    return redirect("intake:connect", request.project.slug)


def _page(request: MemberRequest, status: int = 200, **extra: object) -> HttpResponse:
    sources = request.project.sources.order_by("-heard_at")[:50]
    context = {
        "sources": sources,
        "content_off": any(source.content is False for source in sources),
        "address": links.public("").rstrip("/"),
        "patterns": "\n".join(request.project.secret_patterns),
    }
    return render(request, "intake/connect.html", context | extra, status=status)
