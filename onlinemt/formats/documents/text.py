"""Plain text, as the sentences of its paragraphs."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import regex

from onlinemt.formats.documents.document import Document, Segment, Target
from onlinemt.protection.spans import SpanKind, blanked, protected_spans
from onlinemt.text import sentences
from onlinemt.text.edits import Edit

BLOCK = regex.compile(r"(?:[^\S\r\n]*+\S[^\r\n]*+(?:\r\n?|\n|\Z))++")  # Up to a blank line.
LINE = regex.compile(r"[^\s\ufeff](?:[^\r\n]*\S)?")  # Without the white space around it.
BULLET = regex.compile(r"(?:[-*+•‣◦–—]|\d{1,3}[.)]|[a-z]\))\s+")
SENTENCE_END = regex.compile(r"[.?!:…][\"'”’»)]*\Z")
LETTER = regex.compile(r"\p{L}")
# With its accents, so that the count is the same in any of Unicode's normal forms.
VISIBLE_CHARACTER = regex.compile(r"(?=\S)\X")
NARROWEST_WRAP = 50  # Columns. Editors wrap at 72 to 100, and a narrower block is often a list.


class Extent(NamedTuple):
    start: int
    end: int


class TextDocument(Document):
    """A segment without a translation keeps its source. An empty translation removes it."""

    def _read(self) -> Iterator[Segment]:
        self._spans: list[Extent] = []
        for lines in self._paragraphs():
            is_first = True
            for sentence, span in self._sentences(lines):
                if has_words := bool(LETTER.search(blanked(sentence, protected_spans(sentence)))):
                    self._spans.append(span)
                    yield Segment(self._source(sentence), joinable=not is_first)
                is_first = not has_words

    def _edits(self, targets: Mapping[int, Target]) -> Iterator[Edit]:
        for index, target in targets.items():
            (start, end), text = self._spans[index], target.text.strip()
            if not text and self.segments[index].joinable:
                start = self._spans[index - 1].end
            yield Edit(start, end, self._written(index, text))

    def _paragraphs(self) -> Iterable[list[Extent]]:
        """Each as the lines that it is wrapped over."""
        for block in BLOCK.finditer(self._text):
            if lines := [Extent(*line.span()) for line in LINE.finditer(self._text, *block.span())]:
                yield from self._unwrapped(lines)

    def _source(self, sentence: str) -> str:
        """The next segment's source."""
        return sentence

    def _written(self, index: int, translation: str) -> str:
        return regex.sub(r"\r?\n", self._newline, translation)

    def _unwrapped(self, block: list[Extent]) -> Iterator[list[Extent]]:
        """Lines with no blank one between them are one paragraph where they look wrapped."""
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
        """Each on one line, and where it stands in the text."""
        found = [each for line in lines for each in VISIBLE_CHARACTER.finditer(self._text, *line)]
        paragraph, done = " ".join(self._text[start:end] for start, end in lines), 0
        for sentence in _sentences_with_whole_markup(paragraph, self.languages[0]):
            first, done = done, done + len(VISIBLE_CHARACTER.findall(sentence))
            yield sentence.strip(), Extent(found[first].start(), found[done - 1].end())


def _sentences_with_whole_markup(paragraph: str, language: str) -> Iterator[str]:
    """A link or an emphasis that spans two sentences keeps them in one segment."""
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
