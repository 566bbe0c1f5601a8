"""Parses Markdown, and finds where in the source each piece of the shown text came from.

The parser keeps only line numbers. But what it shows is in the order of the source, so a cursor can follow it, as long
as it also passes what is not shown and could be mistaken for text: a list's numbers, a link's address, a table's rule.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_Rule = Callable[[StateInline, bool], bool]
_LINE_END = re.compile(r"\r\n?|\n")
_DELIMITERS = {"em_open", "em_close", "strong_open", "strong_close", "s_open", "s_close"}
_DELIMITERS |= {"blockquote_open", "list_item_open"}


class Piece(NamedTuple):
    """Shown text and its source. They differ for an escape or an entity, and for space that the parser added."""

    text: str
    start: int
    end: int

    @property
    def verbatim(self) -> bool:
        return len(self.text) == self.end - self.start

    def within(self, start: int, end: int) -> "Piece":
        """The part that these offsets cover. An entity cannot be divided."""
        start, end = max(start, self.start), min(end, self.end)
        return Piece(self.text[start - self.start : end - self.start], start, end) if self.verbatim else self


def parse(source: str) -> list[Token]:
    """Each token that shows text has `meta["pieces"]`. A fence also has `meta["info"]`."""
    source = source.replace("\0", "\ufffd")
    tokens, cursor = parser.parse(source), _Cursor(source)
    for token in _flat(tokens):
        cursor.follow(token)
    return tokens


def pieces_of(tokens: Sequence[Token]) -> list[Piece]:
    return [piece for token in _flat(tokens) for key in ("info", "pieces") for piece in token.meta.get(key, ())]


def plain(text: str, at: int = 0) -> list[Piece]:
    """Text that is shown as it is. A browser drops the first half of a CRLF, so no piece holds one."""
    runs = re.finditer(r"(?:[^\r]+|\r(?!\n))+", text)
    return [Piece(run[0], at + run.start(), at + run.end()) for run in runs]


def _flat(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from token.children or () if token.type == "inline" else [token]


class _Cursor:
    def __init__(self, source: str) -> None:
        self._source, self._at, self._link = source, 0, 0
        self._lines = [0, *(end.end() for end in _LINE_END.finditer(source)), len(source)]

    def follow(self, token: Token) -> None:
        if token.map:
            self._at = max(self._at, self._lines[token.map[0]])
        match token.type:
            case "text" | "code_block":
                token.meta["pieces"] = self._take(token.content)
            case "text_special":
                spelt = self._take(token.markup)
                token.meta["pieces"] = [Piece(token.content, spelt[0].start, spelt[-1].end)]
            case "code_inline":
                self._take(token.markup)
                token.meta["pieces"] = self._take(token.content)
                self._take(token.markup)
            case "fence":
                self._take(token.markup)
                token.meta["info"] = self._take(token.info)
                self._end_line()
                token.meta["pieces"] = self._take(token.content)
            case "image":
                self._take("![")
                token.meta["pieces"] = self._take(token.content)
                self._take(token.meta["source"][2 + len(token.content) :])
            case _:
                self._pass_markup(token)

    def _pass_markup(self, token: Token) -> None:
        match token.type:
            case "softbreak" | "hardbreak":
                self._end_line()
            case "link_open" if token.markup != "autolink":
                self._link = self._at
                self._take("[")
            case "link_close" if "source" in token.meta:
                self._at = self._link
                self._take(token.meta["source"])
            case "heading_open" if token.markup.startswith("#"):
                self._take(token.markup)
            case kind if kind in _DELIMITERS:
                self._take(token.info + token.markup)

    def _end_line(self) -> None:
        end = _LINE_END.search(self._source, self._at)
        self._at = end.end() if end else self._at

    def _take(self, text: str) -> list[Piece]:
        if text and self._source.startswith(text, start := self._next(text[0])):
            self._at = start + len(text)
            return [Piece(text, start, self._at)]
        pieces: list[Piece] = []  # something was left out within, such as the ">" before each line of a quotation
        for character in text:
            start = self._next(character)
            self._at = start + self._source.startswith(character, start)
            if pieces and pieces[-1].verbatim and pieces[-1].end == start < self._at:
                pieces[-1] = Piece(pieces[-1].text + character, pieces[-1].start, self._at)
            else:
                pieces.append(Piece(character, start, self._at))
        return pieces

    def _next(self, character: str) -> int:
        """The parser adds and changes white space, so that is never searched for."""
        return self._at if character.isspace() else max(self._at, self._source.find(character, self._at))


def _keeping_source(rule: _Rule) -> _Rule:
    def keep(state: StateInline, silent: bool) -> bool:
        start = state.pos
        if (matched := rule(state, silent)) and not silent:
            state.tokens[-1].meta["source"] = state.src[start : state.pos]
        return matched

    return keep


class _Parser(MarkdownIt):
    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        """An address is shown as it was written."""
        return link


# Reference definitions are off because they would hide their lines from the reviewer.
parser = _Parser("js-default", {"breaks": True}).disable(["reference", "text_join"])
parser.inline.ruler.at("link", _keeping_source(rules_inline.link))
parser.inline.ruler.at("image", _keeping_source(rules_inline.image))
