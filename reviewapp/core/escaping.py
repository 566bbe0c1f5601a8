"""Putting anyone's text into a Markdown file, so that it stays text."""

import re

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=:]|(?:(?<=^\d)|(?<=\d\d))[.)]$")
_ADDRESS = re.compile(r"@|://|\w\.[^\W\d]{2}")  # many viewers make a link of one, escaped or not


def inline(text: str) -> str:
    return " ".join(_code(word) if _ADDRESS.search(word) else _MARKUP.sub(r"\\\g<0>", word) for word in text.split())


def prose(text: str) -> str:
    return "\n\n".join(filter(None, map(inline, text.splitlines())))


def _code(word: str) -> str:
    ticks = "`" * (_most_ticks(word) + 1)
    return f"{ticks} {word} {ticks}" if "`" in word else f"`{word}`"


def fenced(text: str) -> str:
    fence = "`" * max(3, _most_ticks(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def _most_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
