"""Talking to apprise. It loads over a hundred plugins, so it is imported only when there is something to send."""

import re
from html import escape
from typing import Any
from urllib.parse import parse_qsl

from harness.common.deadline import Overdue, within
from reviewapp.alerts import addresses
from reviewapp.alerts.messages import Notification, Sent
from reviewapp.core.errors import Invalid

_TIMEOUT = 20
_READS_FILES = re.compile(r"template|pgp.*|.*file", re.IGNORECASE)


def label_of(url: str) -> str:
    service = _service(url)
    return " at ".join([str(service.service_name), *_hosts(service)[-1:]])


def send(url: str, message: Notification) -> Sent:
    import apprise

    try:
        service = _service(url)
        for host in _hosts(service):
            addresses.resolve(host)
    except (Invalid, addresses.AddressRefused) as error:
        return Sent(error=str(error))
    body, body_format = _body(service, message)
    words = {"title": message.title, "body": body, "body_format": body_format}
    try:
        result = within(_TIMEOUT, lambda: apprise.Apprise(service).notify(**words))  # type: ignore[arg-type]
    except Overdue as error:
        return Sent(error=str(error))
    return Sent(error="" if result else " ".join(entry.message for entry in result.logs()) or "It was not accepted.")


def _body(service: Any, message: Notification) -> tuple[str, str]:
    """Apprise makes no link of a bare address, so Teams and HTML mail get one in their own markup."""
    from apprise import NotifyFormat
    from apprise.conversion import text_to_markdown

    kind, lines, link = type(service).__name__, message.text.splitlines(), message.link
    if link and kind == "NotifyWorkflows":
        return "\n\n".join([*map(text_to_markdown, lines), f"[Open in Second Look]({link})"]), NotifyFormat.MARKDOWN
    if link and kind == "NotifyEmail" and service.resolve_format(NotifyFormat.HTML) == NotifyFormat.HTML:
        return "<br>\n".join([*map(escape, lines), f'<a href="{escape(link)}">{escape(link)}</a>']), NotifyFormat.HTML
    return f"{message.text}\n{link}" if link else message.text, NotifyFormat.TEXT


def _service(url: str) -> Any:
    import apprise

    for name, _ in parse_qsl(url.partition("?")[2].replace(";", "&")):
        if _READS_FILES.fullmatch(name.strip()):
            raise Invalid(f"'{name}' would read a file of the server, so a channel cannot have it.")
    if (service := apprise.Apprise.instantiate(url)) is None:
        raise Invalid(
            "That is not a webhook's https URL, nor an apprise URL such as slack://A/B/C. For e-mail, ask whoever "
            "runs your mail for an account to send from, and write mailtos://USER:PASSWORD@HOST?to=ADDRESS."
        )
    service.redirects = False
    return service


def _hosts(service: Any) -> list[str]:
    """A service with a fixed address may have a token where the host would be."""
    if smtp := getattr(service, "smtp_host", None):
        return [smtp]
    has_host = service.host and any("{host}" in template for template in service.templates)
    return [service.host.strip("[]")] if has_host else []
