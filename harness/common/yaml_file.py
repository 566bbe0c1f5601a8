"""A YAML file that remembers its line numbers, so that every error can point at one."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent
from ruamel.yaml.scalarbool import ScalarBoolean
from ruamel.yaml.scalarfloat import ScalarFloat
from ruamel.yaml.scalarint import ScalarInt

from harness.common.spec import WrittenFloat, WrittenInt
from harness.common.text import clean, decode, suggest

M = TypeVar("M", bound=BaseModel)
Location = Sequence[str | int]

_LARGEST = 2**20
_DEEPEST = 50
_MOST_VALUES = 100_000  # aliases can make a tiny file expand without end
_WIDE_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_WORDS = re.compile(r"\S(?:.*\S)?")
_UNSEEN = {
    "\t": "a tab. Indent with spaces",
    _WIDE_SPACE.pattern: "a no-break or wide space. Type a plain one in its place",
    "[\u200b-\u200f\u2060\ufeff]": "an invisible character. Type it again",
    "[\u2018\u2019\u201c\u201d]": "curly quotes, which YAML does not take for quotes. Type straight ones",
}
_EXPECTED = {
    "tuple_type": "a list, with each item on a line that starts with '- '",
    "dict_type": "a mapping of 'name: value' lines",
    "model_type": "a mapping of 'name: value' lines",
    "model_attributes_type": "a mapping of 'name: value' lines",
    "string_type": "text. Put it in quotes, or after '|' on lines of its own",
}


class JobError(Exception):
    """What is wrong with job files: one line a problem, each with its file, line and field."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(dict.fromkeys(problems)))
        self.problems = problems


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST + 1)
        if len(data) > _LARGEST:
            raise ValueError(f"it is larger than the limit of {_LARGEST // 2**20} MiB")
        return re.sub(r"\r\n?", "\n", clean(decode(data)))
    except OSError as error:
        raise JobError(f"{path}: {error.strerror}.") from None
    except ValueError as error:
        raise JobError(f"{path}: {error}.") from None


def _measure(text: str) -> None:
    """Apply the limits to the parser's events, with each alias at its full size, before anything is built."""
    values = characters = 0
    opened: list[tuple[str, int, int]] = []
    anchors: dict[str, tuple[int, int]] = {}
    for event in YAML().parse(text):
        if isinstance(event, AliasEvent):
            endless = any(anchor == event.anchor for anchor, _, _ in opened)
            more, longer = (_MOST_VALUES, 0) if endless else anchors.get(event.anchor, (0, 0))
            values, characters = values + more, characters + longer
        elif isinstance(event, ScalarEvent | CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values, characters = values + 1, characters + len(getattr(event, "value", ""))
        if isinstance(event, ScalarEvent | CollectionEndEvent):
            anchor, before, shorter = opened.pop()
            anchors[anchor] = (values - before, characters - shorter)
        if len(opened) > _DEEPEST:
            raise MarkedYAMLError(
                problem=f"it is nested more than {_DEEPEST} levels deep", problem_mark=event.start_mark
            )
        if values > _MOST_VALUES or characters > _LARGEST:
            problem = f"it holds more than {_MOST_VALUES:,} values or {_LARGEST // 2**20} MiB, counting aliases in full"
            raise MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _unseen(text: str) -> str:
    """A hint at a character that looks right on the screen."""
    return next((f" It holds {cause}." for pattern, cause in _UNSEEN.items() if re.search(pattern, text)), "")


def _with_plain_spaces(text: str) -> str:
    """Text that was pasted from a page has no-break spaces, which YAML takes for letters. Inside a value they stay."""
    plain = _WIDE_SPACE.sub(" ", text)
    if plain == text:
        return text
    letters = list(plain)
    try:
        _measure(plain)
        for scalar in (event for event in YAML().parse(plain) if isinstance(event, ScalarEvent)):
            start = scalar.start_mark.index
            for words in _WORDS.finditer(plain, start, scalar.end_mark.index):
                if not (scalar.style in ("|", ">") and words.start() == start):
                    letters[words.start() : words.end()] = text[words.start() : words.end()]
    except YAMLError:
        return text
    return "".join(letters)


def _keeping_spelling(node: ScalarFloat | ScalarInt) -> float:
    plain, number = (float(node), WrittenFloat(node)) if isinstance(node, float) else (int(node), WrittenInt(node))
    number.written = YAML().representer.represent_data(node).value
    return plain if number.written == str(plain) else number


class Document:
    def __init__(self, path: Path, text: str | None = None) -> None:
        """With a `text`, the path only names it."""
        self.path = path
        self.text = read_text(path) if text is None else re.sub(r"\r\n?", "\n", clean(text))
        try:
            _measure(spaced := _with_plain_spaces(self.text))
            self._tree = YAML().load(spaced)
            self._data = self._plain(self._tree)
        except (YAMLError, ValueError, TypeError, RecursionError) as error:
            raise JobError(self._syntax_problem(error)) from None
        if not isinstance(self._data, dict):
            raise JobError(f"{path}:1: Expected lines of 'field: value'. `secondlook init` writes an example.")

    def validate(self, model: type[M]) -> M:
        try:
            return model.model_validate(self._data)
        except ValidationError as error:
            raise JobError(*map(self._describe, error.errors())) from None

    def problem(self, location: Location, message: str) -> str:
        """`file:line: field: message`. Parts of the location that pydantic made up are left out."""
        node, line, field = self._tree, 1, ""
        for part in location:
            if isinstance(node, dict) and part in node:
                line = (node.lc.data or {}).get(part, [line - 1])[0] + 1  # type: ignore[attr-defined]
                node, field = node[part], f"{field}.{part}"
            elif isinstance(node, list) and isinstance(part, int):
                line = node.lc.item(part)[0] + 1  # type: ignore[attr-defined]
                node, field = node[part], f"{field}[{part}]"
        return f"{self.path}:{line}: " + (f"{field.lstrip('.')}: " if field else "") + message

    def _describe(self, error: ErrorDetails) -> str:
        kind, location, context = error["type"], error["loc"], error.get("ctx", {})
        if kind == "unknown_field":
            return self.problem((*location, context["key"]), error["msg"] + _unseen(context["key"]))
        if kind == "missing":
            return self.problem(location, f"The field '{location[-1]}' is missing. Add it.")
        if kind == "union_tag_not_found":
            return self.problem(location, f"The field {context['discriminator']} is missing. Add it.")
        if kind == "literal_error" and location[-1] == "version":
            advice = "This release reads version 1. Write 'version: 1', or upgrade Second Look."
            return self.problem(location, advice + _unseen(str(error["input"])))
        if kind in ("literal_error", "union_tag_invalid"):
            given = str(context.get("tag", error["input"]))
            choices = re.findall(r"'(\w+)'", context.get("expected") or context["expected_tags"])
            location = (*location, *re.findall(r"\w+", context.get("discriminator", "")))
            return self.problem(location, f"'{given}' is not possible here. {suggest(given, choices)}{_unseen(given)}")
        if kind in _EXPECTED:
            return self.problem(location, f"Expected {_EXPECTED[kind]}.")
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "This should")
        return self.problem(location, message if message.endswith((".", "?")) else f"{message}.")

    def _syntax_problem(self, error: Exception) -> str:
        mark = getattr(error, "problem_mark", None)
        template = re.search(r"^[^#\n]*:\s+\{\{", self.text, re.MULTILINE)
        line = mark.line + 1 if mark else self.text.count("\n", 0, template.start() if template else 0) + 1
        # A duplicate key's message goes on to quote both values, and a value may be a secret.
        cause = str(getattr(error, "problem", None) or error).partition(" with value")[0]
        source = self.text.split("\n")[line - 1 : line]
        unquoted = source and re.search(r":\s+\{\{|:\s.*:\s", source[0])
        hint = " Put quotes around text that starts with {{ or holds a colon." if unquoted else ""
        return f"{self.path}:{line}: This is not valid YAML: {cause}.{hint or _unseen(''.join(source))}"

    def _plain(self, node: Any) -> Any:
        if isinstance(node, dict):
            if any(hasattr(key, "keys") for key in node):
                raise ValueError("text that starts with {{ needs quotes around it")
            return {clean(str(key)): self._plain(value) for key, value in node.items()}
        if isinstance(node, list):
            return [
                _keeping_spelling(item) if isinstance(item, ScalarFloat | ScalarInt) else self._plain(item)
                for item in node
            ]
        if isinstance(node, date):
            return node.isoformat()
        if isinstance(node, bool | ScalarBoolean):
            return bool(node)
        return clean(next((kind(node) for kind in (int, float, str) if isinstance(node, kind)), node))
