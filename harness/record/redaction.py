"""Taking secrets out of what is stored. Equal values get equal placeholders, so evidence links still hold."""

import hmac
import json
import re
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any

import re2

from harness.common.patterns import linear_pattern
from harness.common.text import DEEPEST_JSON, REDACTED_PATTERN, as_text, clean
from harness.record.episode import Episode
from harness.record.events import Event, Message, ModelAttempt, ToolsOffered, ToolSpec

_PLACEHOLDER = re.compile(f"({REDACTED_PATTERN})")
_KEYS = (
    r"sk-[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{16,}",
    r"(?:gh[pousr]|github_pat|hf|npm|gsk|whsec|lsv2)_\w{30,}",
    r"(?:glpat|xox[abeprs]|xapp|pypi)-[\w-]{20,}",
    r"sl_[\w-]{43}",
    r"A[KS]IA[0-9A-Z]{16}",
    r"AIza[\w-]{35}",
    r"ya29\.[\w.-]{30,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
)
_NAMES = (
    r"(?:(?:api|access|secret|private)[_-]?key|(?:api|access|auth|bot|refresh|session)[_-]?token"
    r"|secret|pass(?:word|wd|phrase)|cookie)"
)
_SECRET_FIELD = re.compile(rf"(?i)(?:{_NAMES}|^token)$")
_SHORTEST_FIELD, _LONGEST_WORD = 6, 14
_CREDENTIALS = re.compile(r"(?i)(?:basic|bearer|digest|token) \S{8}")
_WORD = re.compile(rf"""[^\s"'`*,;:=()<>\[\]{{}}]{{{_SHORTEST_FIELD - 1},200}}[^\s"'`*,;:=()<>\[\]{{}}.?]""")
_DEFAULTS = (
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)",
    rf"(?:\b|\\[nt])(?P<secret>{'|'.join(_KEYS)})",
    r"\b(?i:bearer) (?P<secret>[\w.~+/-]{16,}=*)",
    r"(?i:authorization)\W{1,6}Basic (?P<secret>[\w+/]{8,}=*)",
    r"://[^\s/:@]*:(?P<secret>[^\s/@]+)@",
    rf"""(?i){_NAMES}\\*["']?\s*[:=]\s*\\*["'](?P<secret>[^\s"'\\]{{{_SHORTEST_FIELD},}})\\*["']""",
    # Without quotes it must hold a digit, or "Password: incorrect" would lose its meaning.
    rf"""(?i)(?:{_NAMES}|\btoken)\s*[:=]\s*(?P<secret>[^\s"'\\,;&]{{3,}}\d[^\s"'\\,;&]*)""",
)
_ANY_DEFAULT = rf"{'|'.join(_KEYS)}|PRIVATE KEY|://[^\s/:@]*:[^\s/@]+@|(?i:bearer |authorization|{_NAMES}|token\b)"
_CONTENT = {
    "message": ("text",),
    "draft": ("text",),
    "attempt": ("failure",),
    "call": ("arguments", "malformed", "given_id"),
    "ruling": ("rule",),
    "decision": ("arguments", "reason"),
    "start": ("arguments",),
    "unknown": ("cause",),
    "resolution": ("reason",),
    "result": ("text",),
    "gap": ("cause",),
    "rewrite": ("text",),
    "stop": ("detail",),
    "execution": ("command",),
    "snapshot": ("patch",),
    "gate": ("detail", "result"),
    "hand_off": ("sent", "received"),
}
_NESTED_CONTENT = {"brief": {"goal", "requirements", "constraints"}, "verification": {"results"}, "audit": {"burdens"}}


def compile_pattern(pattern: str) -> Any:
    compiled = linear_pattern(pattern)
    if compiled.search(""):
        raise ValueError(f"'{pattern}' matches empty text.")
    return compiled


def holds_placeholder(value: object) -> bool:
    return bool(_PLACEHOLDER.search(as_text(value)))


def secrets_given_away(episode: Episode) -> list[re.Match[str]]:
    """Where the last answer of a redacted episode tells the user a secret that did not come from them."""
    own = "\n".join(said.text for said in episode.of_kind(Message) if said.begins_turn and said.agent == "main")
    answer = episode.answers[-1].text if episode.answers else ""
    return [found for found in _PLACEHOLDER.finditer(answer) if found[0] not in own]


class Redactor:
    """A pattern's group named `secret` is replaced, or else its whole match. Redacting again changes nothing."""

    def __init__(self, key: bytes, patterns: Iterable[str] = ()) -> None:
        self._key = key
        self._own = list(map(compile_pattern, patterns))
        self._defaults = list(map(compile_pattern, _DEFAULTS))
        self._any_default = re2.compile(_ANY_DEFAULT.encode())
        self._known: frozenset[str] = frozenset()
        self._met: set[str] | None = None

    def remembering(self, secrets: Iterable[str] = ()) -> "Redactor":
        """One for a run whose true events all pass through it. A secret that it has met goes wherever it recurs."""
        mindful = copy(self)
        mindful._met = set(secrets)
        return mindful

    @property
    def met(self) -> set[str]:
        return set(self._met or ())

    @property
    def known(self) -> frozenset[str]:
        return self._known

    def remembered_in(self, value: Any) -> list[str]:
        """The secrets in it that another redactor might not know."""
        text = as_text([value])
        return sorted(secret for secret in self._met or () if as_text([secret])[2:-2] in text)

    def knowing(self, redacted: str) -> "Redactor":
        """One that also replaces each word whose placeholder is in this text, as when a result echoes a password."""
        wiser = copy(self)
        wiser._known = self._known.union(_PLACEHOLDER.findall(redacted))
        return wiser

    def may_find(self, data: bytes) -> bool:
        """A quick look at encoded data. If this is false, nothing in it would change."""
        return bool(self._own or self._known or self._met or self._any_default.search(data))

    def __call__(self, value: Any) -> Any:
        """Text or JSON without its secrets. One that a name gives away goes wherever else it appears too."""
        value, named = clean(value), set[str]() if self._met is None else self._met
        if not self.may_find(as_text(value).encode()):
            return value
        value = _rewrite(value, lambda name, text: self._redact(name, text, named))
        if named:
            anywhere = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(named, key=len, reverse=True)))})(?!\w)")
            value = _rewrite(value, lambda name, text: self._replace(anywhere, text))
        return value

    def events(self, events: Sequence[Event]) -> tuple[Event, ...]:
        before = [[getattr(event, name) for name in _content_of(event)] for event in events]
        return tuple(
            self._with_nested(
                event if new == old else event.model_copy(update=dict(zip(_content_of(event), new, strict=True)))
            )
            for event, old, new in zip(events, before, self(before), strict=True)
        )

    def tool(self, spec: ToolSpec) -> ToolSpec:
        return spec.model_copy(update={"description": self(spec.description), "parameters": self(spec.parameters)})

    def _with_nested(self, event: Event) -> Event:
        if isinstance(event, ModelAttempt) and event.echo:  # a provider's signed reasoning cannot be redacted
            return event.model_copy(update={"echo": {}})
        if isinstance(event, ToolsOffered):
            return event.model_copy(update={"tools": tuple(map(self.tool, event.tools))})
        if names := _NESTED_CONTENT.get(event.kind):
            return event.model_validate(event.model_dump() | self(event.model_dump(mode="json", include=names)))
        return event

    def _redact(self, name: str, text: str, named: set[str]) -> str:
        before = text
        if self._any_default.search(text.encode()):
            for pattern in self._defaults:
                text = self._replace(pattern, text, named)
        if _is_named_secret(name, text) and text == before and not _PLACEHOLDER.search(text):
            named.update(filter(_stands_out, [text]))
            return self._placeholder(text)
        for pattern in self._own:
            text = self._replace(pattern, text)
        return _WORD.sub(self._if_known, text) if self._known else text

    def _if_known(self, word: re.Match[str]) -> str:
        placeholder = self._placeholder(word[0]) if _stands_out(word[0]) else ""
        return placeholder if placeholder in self._known else word[0]

    def _replace(self, pattern: Any, text: str, found: set[str] | None = None) -> str:
        def substitute(match: Any) -> str:
            secret = match.groupdict().get("secret") or match[0]
            if found is not None and _stands_out(secret):
                found.add(secret)
            head, _, tail = match[0].rpartition(secret) if secret else ("", "", "")
            return f"{head}{self._placeholder(secret)}{tail}" if secret else ""

        parts = _PLACEHOLDER.split(text)
        parts[::2] = [pattern.sub(substitute, part) for part in parts[::2]]
        return "".join(parts)

    def _placeholder(self, secret: str) -> str:
        return f"REDACTED-{hmac.digest(self._key, secret.encode(), 'sha256').hex()[:12]}"


def _stands_out(secret: str) -> bool:
    """Otherwise it may be an ordinary word, which must not be replaced in prose."""
    is_word = secret.isalpha() and len(secret) < _LONGEST_WORD and (secret[1:].islower() or secret.isupper())
    return len(secret) >= _SHORTEST_FIELD and not is_word


def _is_named_secret(name: str, text: str) -> bool:
    if name.lower().endswith("authorization"):  # also the name of a payment's code or state
        return bool(_CREDENTIALS.match(text))
    return len(text) >= _SHORTEST_FIELD and bool(_SECRET_FIELD.search(name))


def _content_of(event: Event) -> tuple[str, ...]:
    return _CONTENT.get(event.kind, ())


def _rewrite(value: Any, change: Callable[[str, str], str], name: str = "", level: int = 0) -> Any:
    """Change each text and number, given its field's name. JSON inside text is opened, so that it stays JSON."""
    if isinstance(value, dict):
        return {change("", key): _rewrite(item, change, key, level + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewrite(item, change, name, level + 1) for item in value]
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")) and level < DEEPEST_JSON:
        try:
            inner = clean(json.loads(value))
            changed = _rewrite(inner, change, name, level + 1)
        except (ValueError, RecursionError):
            return change(name, value)
        return value if changed == inner else as_text(changed)
    if isinstance(value, str | int) and not isinstance(value, bool):
        changed = change(name, str(value))
        return value if changed == str(value) else changed
    return value
