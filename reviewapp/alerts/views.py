from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from reviewapp.accounts.access import MemberRequest, requires
from reviewapp.accounts.models import Role
from reviewapp.alerts import channels
from reviewapp.alerts.models import Channel
from reviewapp.core.errors import Invalid, Refusal


@requires(Role.ADMIN)
def index(request: MemberRequest) -> HttpResponse:
    added, status = None, 200
    if request.method == "POST":
        try:
            if not ((added := _change(request)) and added.secret):
                return redirect("alerts:channels", request.project.slug)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            status = 409
    context = {"added": added, "uses": Channel.Use.choices, "typed": request.POST if status != 200 else {}}
    return render(request, "alerts/channels.html", context, status=status)


def _change(request: MemberRequest) -> Channel | None:
    """Returns the channel that it added, if any."""
    sent, project, user = request.POST, request.project, request.member.user
    if "test" in sent:
        channels.test(channels.find(project, sent["test"]))
        messages.success(request, "The test message was accepted.")
    elif "remove" in sent:
        channels.remove(channels.find(project, sent["remove"]), user)
        messages.success(request, "The channel is removed.")
    elif sent.get("use") not in Channel.Use.values:
        raise Invalid("Choose what the channel is for.")
    else:
        added = channels.add(project, sent.get("url", ""), user, name=sent.get("name", "").strip(), use=sent["use"])
        messages.success(request, f"Added {added}." + ("" if added.secret else " It took a test message."))
        return added
    return None
