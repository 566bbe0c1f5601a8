"""Markdown, both ways: an agent's as safe HTML with highlights, and anyone's text escaped for a Markdown file."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import unescape
from itertools import groupby, pairwise
from typing import Any

import nh3
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from markdown_it.token import Token

from harness.common.memo import remembered
from reviewapp.core import sourcemap
from reviewapp.core.json_layout import Entry, Layout, Value, layout_of, values_in
from reviewapp.core.sourcemap import Piece, parser

LONGEST_MARKDOWN = 50_000
"""Beyond this the text is shown as it is, so that no answer can stall a page."""

_Marked = Callable[[Iterable[Piece]], str]
_MOST_MARKS = 1000
_KEPT_WHOLE = 100  # a cut in a short value, such as an amount, would mislead
_WORD = re.compile(r"[^\W_]+")
_LIST_NUMBER = re.compile(r"^[ \t>*-]*\d+[.)](?=\s)", re.MULTILINE)
_TAGS = {"a", "blockquote", "br", "code", "em", "hr", "li", "mark", "ol", "p", "pre", "s", "span", "strong", "ul"}
_TAGS |= {"table", "tbody", "td", "th", "thead", "tr"}
_PLACE = {"data-at", "data-to"}
_ATTRIBUTES = {"a": {"href"}, "ol": {"start"}, "span": _PLACE}
_ATTRIBUTES["mark"] = {"class", "data-link", "data-of", "data-by", "tabindex", *_PLACE}
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=:]|(?:(?<=^\d)|(?<=\d\d))[.)]$")
_ADDRESS = re.compile(r"@|://|\w\.[^\W\d]{2}")  # many viewers make a link of one, escaped or not


@dataclass(frozen=True)
class Highlight:
    start: int
    end: int
    status: str
    link: str = ""
    by: str = ""
    is_sentence: bool = False


def render(text: str, marks: Sequence[Highlight] = (), *, placed: bool = False, cut: int | None = None) -> SafeString:
    """Raw HTML stays text, and an image becomes its address, so nothing is ever loaded. JSON is laid out by field.

    If `placed`, each piece of text has its offset in `data-at`, so that a selection can be traced to the source.
    What lies beyond the offset `cut` is left out.
    """
    marker, shown = _Marker(marks, placed), text[:cut]
    if layout := layout_of(text):
        return _Fields(marker, len(shown)).html(layout, text)
    return _prose(shown, marker, as_markdown=len(shown) <= LONGEST_MARKDOWN)


def _prose(text: str, marker: "_Marker", value: Value | None = None, *, as_markdown: bool) -> SafeString:
    """The text may be that of a `value` in JSON."""

    def marked(pieces: Iterable[Piece]) -> SafeString:
        return marker.html(value.as_sent(pieces) if value else pieces)

    if as_markdown:
        begun = set(marker.begun)
        html = parser.renderer.render(sourcemap.parse(text), parser.options, {"marked": marked})
        safe = nh3.clean(html, tags=_TAGS, attributes=_ATTRIBUTES, url_schemes={"http", "https", "mailto"})
        if _shows_every_word(safe, text):
            return mark_safe(safe)  # noqa: S308 (sanitised above)
        marker.begun = begun
    return format_html('<pre class="plain">{}</pre>', marked(sourcemap.plain(text)))


def _shows_every_word(html: str, text: str) -> bool:
    """Markdown drops some text, such as a table's surplus cells. The user may still get it, so the reviewer must."""
    shown = set(_WORD.findall(unescape(re.sub(r"</?(?:mark|span)\b[^>]*>", "", html))))
    return shown.issuperset(_WORD.findall(unescape(_LIST_NUMBER.sub("", text))))


def highlight(text: str, marks: Iterable[Highlight] = (), *, placed: bool = False, at: int = 0) -> SafeString:
    """Plain text with marks. It may be an excerpt, which starts `at` that offset."""
    return _Marker(marks, placed).html(sourcemap.plain(text, at))


@remembered(entries=16, characters=1_000_000)
def pieces_of(text: str) -> list[Piece]:
    """The text that a reader sees, without its markup. Callers share the list, and must not change it."""
    as_markdown = len(text) <= LONGEST_MARKDOWN
    if layout := layout_of(text):
        return [piece for value in values_in(layout.body) for piece in _pieces_of_value(value, as_markdown)]
    return sourcemap.pieces_of(sourcemap.parse(text)) if as_markdown else sourcemap.plain(text)


def _pieces_of_value(value: Value, as_markdown: bool) -> Iterable[Piece]:
    text = value.part.text
    if value.is_prose and as_markdown:
        return value.as_sent(sourcemap.pieces_of(sourcemap.parse(text)))
    return value.pieces(text)


@dataclass(frozen=True)
class _Fields:
    """JSON, as far as the offset `end`. The line breaks in the HTML end sentences for the keyboard."""

    marker: "_Marker"
    end: int

    def html(self, layout: Layout, text: str) -> SafeString:
        is_cut = self.end < len(text)
        return format_html(
            '{}\n{}<details class="as-sent"><summary>Sent as JSON{}</summary><pre>{}{}</pre></details>',
            self._body(layout.body),
            SafeString('<p class="quiet">…</p>' if is_cut else ""),
            f", in the field “{layout.wrapper}”" if layout.wrapper else "",
            highlight(text[: self.end], placed=self.marker.placed),
            "…" if is_cut else "",
        )

    def _body(self, body: Value | list[Entry]) -> SafeString:
        if isinstance(body, Value):
            return self._value(body)
        rows = format_html_join("\n", "{}", ((self._entry(entry),) for entry in body if entry.start < self.end))
        return format_html('<dl class="fields">{}</dl>' if body[0].name else '<ul class="items">{}</ul>', rows)

    def _entry(self, entry: Entry) -> SafeString:
        value = entry.value
        if entry.name is None:
            return format_html("<li>{}</li>", self._body(value))
        shape = "nested" if isinstance(value, list) else "long" if value.is_prose else "short"
        name, gap = self._value(entry.name), " " if shape == "short" else "\n"
        return format_html('<div class="{}-field"><dt>{}</dt>{}<dd>{}</dd></div>', shape, name, gap, self._body(value))

    def _value(self, value: Value) -> SafeString:
        text = value.before(max(self.end, value.part.start + _KEPT_WHOLE))
        if value.is_prose:
            return _prose(text, self.marker, value, as_markdown=self.end <= LONGEST_MARKDOWN)
        html = self.marker.html(value.pieces(text))
        return html if text else format_html('<span class="quiet">{}</span>', html)


class _Marker:
    """Wraps each run of text on its own, so that a mark may run across emphasis, lines or another mark."""

    def __init__(self, marks: Iterable[Highlight], placed: bool) -> None:
        """Where marks overlap, the shorter is the inner one, or else the earlier in the list."""
        kept = [mark for mark in marks if mark.start < mark.end][:_MOST_MARKS]
        self._marks, self.placed = sorted(kept, key=lambda mark: mark.end - mark.start), placed
        self.begun: set[Highlight] = set()

    def html(self, pieces: Iterable[Piece]) -> SafeString:
        runs = groupby((part for piece in pieces for part in self._divide(piece)), self._over)
        return mark_safe("".join(self._wrap(list(run), marks) for marks, run in runs))  # noqa: S308 (all is escaped)

    def _divide(self, piece: Piece) -> list[Piece]:
        if not piece.verbatim:
            return [piece]
        edges = {edge for mark in self._over(piece) for edge in (mark.start, mark.end)}
        inner = sorted(edge for edge in edges if piece.start < edge < piece.end)
        return [piece.within(start, end) for start, end in pairwise([piece.start, *inner, piece.end])]

    def _over(self, piece: Piece) -> list[Highlight]:
        return [mark for mark in self._marks if mark.start < piece.end and piece.start < mark.end]

    def _wrap(self, run: list[Piece], marks: list[Highlight]) -> str:
        if marks and len(run) == 1:
            html, place = str(escape(run[0].text)), self._place(run[0])
        else:
            html, place = "".join(map(self._span, run)), ""
        for mark in marks:
            style = escape(mark.status) + (" sentence" if mark.is_sentence else "")
            html, place = f'<mark class="{style}"{self._opening(mark)}{place}>{html}</mark>', ""
        return html

    def _span(self, piece: Piece) -> str:
        place = self._place(piece)
        return f"<span{place}>{escape(piece.text)}</span>" if place else escape(piece.text)

    def _place(self, piece: Piece) -> str:
        if not (self.placed and piece.start < piece.end):
            return ""
        return f' data-at="{piece.start}"' + ("" if piece.verbatim else f' data-to="{piece.end}"')

    def _opening(self, mark: Highlight) -> str:
        """A mark in several runs is still one stop for the keyboard, and each of them can be clicked."""
        if not mark.link:
            return ""
        if mark in self.begun:
            return f' data-of="{escape(mark.link)}"'
        self.begun.add(mark)
        return f' data-link="{escape(mark.link)}" tabindex="0"' + (f' data-by="{escape(mark.by)}"' if mark.by else "")


def _render_content(_: Any, tokens: Sequence[Token], index: int, options: Any, env: dict[str, _Marked]) -> str:
    token, marked = tokens[index], env["marked"]
    info, html = marked(token.meta.get("info", ())), marked(token.meta["pieces"])
    match token.type:
        case "text" | "text_special":
            return html
        case "image":
            return f"[image: {html} {escape(token.attrs['src'])}]"
        case "code_inline":
            return f"<code>{html}</code>"
    return f"<pre><em>{info}</em>\n<code>{html}</code></pre>" if info else f"<pre><code>{html}</code></pre>"


def _render_heading(_: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """An agent's headings stay out of the page's outline."""
    return "</strong></p>" if tokens[index].nesting < 0 else "<p><strong>"


for _rule in ("text", "text_special", "code_inline", "code_block", "fence", "image"):
    parser.add_render_rule(_rule, _render_content)
for _rule in ("heading_open", "heading_close"):
    parser.add_render_rule(_rule, _render_heading)


def escape_inline(text: str) -> str:
    return " ".join(_code(word) if _ADDRESS.search(word) else _MARKUP.sub(r"\\\g<0>", word) for word in text.split())


def escape_prose(text: str) -> str:
    return "\n\n".join(filter(None, map(escape_inline, text.splitlines())))


def _code(word: str) -> str:
    ticks = "`" * (_most_ticks(word) + 1)
    return f"{ticks} {word} {ticks}" if "`" in word else f"`{word}`"


def fenced(text: str) -> str:
    fence = "`" * max(3, _most_ticks(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def _most_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
