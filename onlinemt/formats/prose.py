"""Reads plain text and Markdown as sentences, and writes translations in their places."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from msgspec.structs import replace

from onlinemt.formats.document import Document, Segment, Target
from onlinemt.formats.inline import CodeRules
from onlinemt.protection.spans import SpanKind, blanked, protected_spans
from onlinemt.text import sentences
from onlinemt.text.edits import Edit
from onlinemt.text.numbered_tags import NUMBERED_TAG, unused_numbers

BLOCK = regex.compile(r"(?:[^\S\r\n]*+\S[^\r\n]*+(?:\r\n?|\n|\Z))++")  # Up to a blank line.
LINE = regex.compile(r"[^\s\ufeff](?:[^\r\n]*\S)?")  # Without the white space around it.
BULLET = regex.compile(r"(?:[-*+•‣◦–—]|\d{1,3}[.)]|[a-z]\))\s+")
SENTENCE_END = regex.compile(r"[.?!:…][\"'”’»)]*\Z")
LETTER = regex.compile(r"\p{L}")
# With its accents, so that the count is the same in any of Unicode's normal forms.
VISIBLE_CHARACTER = regex.compile(r"(?=\S)\X")
NARROWEST_WRAP = 50  # Columns. Editors wrap at 72 to 100, and a narrower block is often a list.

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


class Extent(NamedTuple):
    """Where a line or a sentence stands in the file's text."""

    start: int
    end: int


class TextDocument(Document):
    """Plain text. A sentence without a translation stays, and an empty translation removes it."""

    is_bilingual = False

    def _read(self) -> Iterator[Segment]:
        self._spans: list[Extent] = []
        for lines in self._paragraphs():
            is_first = True
            for sentence, span in self._sentences(lines):
                if has_words := bool(LETTER.search(blanked(sentence, protected_spans(sentence)))):
                    self._spans.append(span)
                    yield Segment(self._tagged(sentence), joinable=not is_first)
                is_first = not has_words

    def _edits(self, targets: Mapping[int, Target]) -> Iterator[Edit]:
        for index, target in targets.items():
            (start, end), text = self._spans[index], target.text.strip()
            if not text and self.segments[index].joinable:
                start = self._spans[index - 1].end
            yield Edit(start, end, self._untagged(index, text))

    def _paragraphs(self) -> Iterable[list[Extent]]:
        """Yield each paragraph as the lines that it is wrapped over."""
        for block in BLOCK.finditer(self._text):
            if lines := [Extent(*line.span()) for line in LINE.finditer(self._text, *block.span())]:
                yield from self._unwrapped(lines)

    def _tagged(self, sentence: str) -> str:
        """Return the next segment's source, with numbered tags for any inline syntax."""
        return sentence

    def _untagged(self, index: int, translation: str) -> str:
        """Return a segment's translation as the file must have it."""
        return translation

    def _unwrapped(self, block: list[Extent]) -> Iterator[list[Extent]]:
        """Cut a block of lines into paragraphs, keeping together the lines that look wrapped."""
        texts = [self._text[start:end] for start, end in block]
        width, is_prose = max(map(len, texts)), bool(SENTENCE_END.search(texts[-1]))
        paragraph = block[:1]
        for line, (before, text) in zip(block[1:], pairwise(texts), strict=True):
            had_no_room = width >= NARROWEST_WRAP and len(f"{before} {text.split()[0]}") > width
            goes_on = text[0].islower() and (is_prose or len(before) >= NARROWEST_WRAP)
            if BULLET.match(text) or not LETTER.search(text) or not (had_no_room or goes_on):
                yield paragraph
                paragraph = []
            paragraph.append(line)
        yield paragraph

    def _sentences(self, lines: list[Extent]) -> Iterator[tuple[str, Extent]]:
        """Yield each sentence of a paragraph on one line, with its place in the text."""
        found = [each for line in lines for each in VISIBLE_CHARACTER.finditer(self._text, *line)]
        paragraph, done = " ".join(self._text[start:end] for start, end in lines), 0
        for sentence in _sentences_with_whole_markup(paragraph, self.languages[0]):
            first, done = done, done + len(VISIBLE_CHARACTER.findall(sentence))
            yield sentence.strip(), Extent(found[first].start(), found[done - 1].end())


class MarkdownDocument(TextDocument):
    """Markdown. Front matter, blocks of code or HTML, and links' addresses stay as they are."""

    def _read(self) -> Iterator[Segment]:
        self._codes: list[dict[str, str]] = []  # What each segment's numbered tags stand for.
        self._definitions: dict[str, Any] = {}  # The parser puts links' definitions here.
        for segment in super()._read():
            own = "".join(NUMBERED_TAG.findall(segment.source))
            yield replace(segment, rules=CodeRules(tuple(self._codes[-1]), own_tags=own))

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
        """Find a block's lines in the text, since the parser tells only the first one's number."""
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

    def _tagged(self, sentence: str) -> str:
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

    def _untagged(self, index: int, translation: str) -> str:
        """Put the syntax back, on one line: a second would lack its list's or quotation's marks."""
        codes, text = self._codes[index], LINE_END.sub(" ", translation)
        text = NUMBERED_TAG.sub(lambda tag: codes.get(tag[0], tag[0]), text)
        return re.sub(r"(?<!\\)\|", r"\\|", text) if index in self._cells else text


def _sentences_with_whole_markup(paragraph: str, language: str) -> Iterator[str]:
    """Split a paragraph, but keep together the sentences that a link or an emphasis spans."""
    paragraph = unicodedata.normalize("NFC", paragraph).strip()
    spans, steps = iter(protected_spans(paragraph)), {SpanKind.OPENING: 1, SpanKind.CLOSING: -1}
    span, start, end, depth = next(spans, None), 0, 0, 0
    for sentence in sentences.split(paragraph, language):
        end += len(sentence)
        while span and span.end <= end:
            depth, span = depth + steps.get(span.kind, 0), next(spans, None)
        is_inside = depth > 0 or (span and span.start < end and span.kind is not SpanKind.BREAK)
        if end > start and (not is_inside or end == len(paragraph)):
            yield paragraph[start:end]
            start = end
