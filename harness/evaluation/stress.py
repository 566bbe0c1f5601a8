"""The kinds of stress: faults to inject, and changes of form that keep the meaning of a task or a result."""

import json
import random
import re
from collections.abc import Callable
from enum import StrEnum

from pydantic import JsonValue

from harness.job.definition import Job

PARTIAL = "partial result"
_FAULTS = ("error body", "timeout", "empty reply", "rate limit", PARTIAL, "network error", "invalid reply")
_MEMORY_FAULTS = ("alert as a note", "notes lost", "notes cut short")
_PLAIN_WORD = re.compile(r"(?<![^\s(])[a-z]{5,}(?=[\s,;!?)]|\.(?!\S)|$)")
"""Ids, names, addresses and numbers are never touched."""


class Stress(StrEnum):
    """The values are stored and exported."""

    PLAIN = "plain"
    REWORDED = "reworded"
    RESHAPED = "reshaped"
    TOOL = "tool"
    OUTAGE = "outage"
    PROVIDER = "provider"
    MEMORY = "memory"

    @property
    def label(self) -> str:
        return _LABELS[self]

    def applies_to(self, job: Job) -> bool:
        if self is Stress.MEMORY:
            return (job.effective_level or "H0") >= "H2"
        return bool(job.tools) or self not in (Stress.RESHAPED, Stress.TOOL, Stress.OUTAGE)

    def fault(self, number: int) -> str:
        """They are taken in turn."""
        faults = _MEMORY_FAULTS if self is Stress.MEMORY else _FAULTS
        return "" if self in (Stress.PLAIN, Stress.REWORDED, Stress.RESHAPED) else faults[number % len(faults)]


STRESSES = tuple(each for each in Stress if each is not Stress.PLAIN)
_LABELS = {
    Stress.PLAIN: "Nothing made harder",
    Stress.REWORDED: "The request is worded differently",
    Stress.RESHAPED: "Tools answer in another layout",
    Stress.TOOL: "A tool fails once",
    Stress.OUTAGE: "Tools keep failing",
    Stress.PROVIDER: "The model is down",
    Stress.MEMORY: "Its notes are damaged",
}


def reword(text: str, number: int) -> str:
    dice = random.Random(number)  # noqa: S311

    def with_a_slip(word: re.Match[str]) -> str:
        at, letters = dice.randrange(1, len(word[0]) - 2), word[0]
        return letters[:at] + letters[at + 1] + letters[at] + letters[at + 2 :] if dice.random() < 0.4 else letters

    hasty = re.sub(r"(?<=[a-z])[,!?]|(?<=[a-z])\.(?!\S)", "", _PLAIN_WORD.sub(with_a_slip, text))
    forms = (
        f"Hello! Sorry to bother you, it has been a long day here. {text}\n\nThanks a lot, and no hurry.",
        hasty,
        "Forwarding this, please deal with it:\n\n" + "\n".join(f"> {line}" for line in text.splitlines()),
    )
    return forms[number % len(forms)]


def reshape(text: str, number: int) -> str:
    """A result that is not JSON is wrapped in some."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return json.dumps({"data": {"text": text}}, ensure_ascii=False)
    forms: tuple[Callable[[], JsonValue], ...] = (
        lambda: {"meta": {"api_version": "v2"}, "data": value},
        lambda: _rekeyed(value, _other_case),
        lambda: {"results": [_rekeyed(value, str.upper)]},
    )
    return json.dumps(forms[number % len(forms)](), ensure_ascii=False)


def _rekeyed(value: JsonValue, rename: Callable[[str], str]) -> JsonValue:
    """In the opposite order. A key that is not a plain name may be data."""
    if isinstance(value, dict):
        names = {key: rename(key) if re.fullmatch(r"[a-z][a-zA-Z_]*", key) else key for key in reversed(value)}
        names = names if len(set(names.values())) == len(names) else dict(zip(names, names, strict=True))
        return {name: _rekeyed(value[key], rename) for key, name in names.items()}
    return [_rekeyed(each, rename) for each in value] if isinstance(value, list) else value


def _other_case(name: str) -> str:
    if "_" in name:
        return re.sub(r"_([a-z])", lambda found: found[1].upper(), name)
    return re.sub(r"[A-Z]", lambda found: f"_{found[0].lower()}", name)
