"""Markdown: the sentences of its headings, paragraphs, lists, quotations and tables."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from onlinemt.formats.documents.document import Segment
from onlinemt.formats.documents.text import Extent, TextDocument
from onlinemt.text.numbered_tags import NUMBERED_TAG, check_tags, unused_numbers

PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
PREAMBLE = re.compile(
    r"\ufeff?(?:(---|\+\+\+)[ \t]*\r?\n[\w\"#\[].*?\n\1[ \t]*(?=[\r\n]|\Z))?", re.S
)
LINE_END = re.compile(r"\r\n?|\n")
ALERT = re.compile(r"\[![A-Z]+\]")  # As GitHub's `[!NOTE]`, which must stay alone on its line.
# The inline syntax that a profile does not protect by itself, and code, in which there is none.
SYNTAX = re.compile(
    r"""(?P<code>(?P<ticks>`+).+?(?P=ticks))
      | \[\^[^\]\s]+\]:? | \{[\#:][^{}]+\} | \\[!-/:-@\[-`{-~]  # A footnote, attributes, an escape.
      | (?<!\])(?P<opening>!?\[)(?P<label>[^\[\]]+)\](?:\[\])?(?![(\[])  # A link by its text.""",
    re.VERBOSE,
)


class MarkdownDocument(TextDocument):
    """Front matter, blocks of code or HTML, and the addresses of links stay as they are."""

    def _read(self) -> Iterator[Segment]:
        self._codes: list[dict[str, str]] = []  # What each segment's numbered tags stand for.
        self._definitions: dict[str, Any] = {}  # The parser puts those of links here.
        return super()._read()

    def check(self, index: int, text: str) -> None:
        check_tags(text, self._codes[index], self.segments[index].source)

    def _paragraphs(self) -> Iterator[list[Extent]]:
        preamble = PREAMBLE.match(self._text)
        done = preamble.end() if preamble else 0
        starts = [done, *(found.end() for found in LINE_END.finditer(self._text, done))]
        self._cells: set[int] = set()  # The indexes of the segments in tables.
        is_cell = False
        for token in PARSER.parse(self._text[done:], self._definitions):
            if token.type != "inline":
                is_cell = token.type in ("th_open", "td_open")
            elif token.map and token.content:
                content = token.content.replace("|", r"\|") if is_cell else token.content
                lines = self._lines(content, max(done, starts[token.map[0]]))
                done, first = lines[-1].end, len(self._spans)
                yield from self._between_hard_breaks(lines)
                self._cells.update(range(first, len(self._spans)) if is_cell else ())

    def _lines(self, content: str, start: int) -> list[Extent]:
        """Where a block's lines stand, for the parser tells only the number of the first."""
        lines = []
        for line in map(str.strip, content.split("\n")):
            found = self._text.index(line, start)
            start = found + len(line)
            lines.append(Extent(found, start))
        return lines

    def _between_hard_breaks(self, lines: list[Extent]) -> Iterator[list[Extent]]:
        paragraph = []
        for start, end in lines:
            is_last, has_backslash = end == lines[-1].end, self._text.endswith("\\", start, end)
            if not (is_alert := ALERT.fullmatch(self._text, start, end)):
                paragraph.append(Extent(start, end - (has_backslash and not is_last)))
            if is_last or is_alert or has_backslash or self._text.startswith("  ", end):
                yield paragraph
                paragraph = []

    def _source(self, sentence: str) -> str:
        numbers, codes = unused_numbers(sentence), {}

        def as_tags(found: re.Match[str]) -> str:
            label, references = found["label"], self._definitions.get("references", {})
            if found["code"] or (label and normalizeReference(label) not in references):
                return found[0]
            number = next(numbers)
            if not label:
                codes[f"<{number}/>"] = found[0]
                return f"<{number}/>"
            codes[f"<{number}>"], codes[f"</{number}>"] = found["opening"], f"][{label}]"
            return f"<{number}>{label}</{number}>"

        self._codes.append(codes)
        return SYNTAX.sub(as_tags, sentence)

    def _written(self, index: int, translation: str) -> str:
        """On one line, since a new one would lack the marks of its list or quotation."""
        codes, text = self._codes[index], LINE_END.sub(" ", translation)
        text = NUMBERED_TAG.sub(lambda tag: codes.get(tag[0], tag[0]), text)
        return re.sub(r"(?<!\\)\|", r"\\|", text) if index in self._cells else text
