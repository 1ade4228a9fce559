"""Reads plain text as sentences, and writes translations in their places."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import regex
from msgspec.structs import replace

from onlinemt.formats.document import Document, Segment, Target
from onlinemt.protection.spans import ProtectedSpan, SpanKind, blanked, protected_spans
from onlinemt.text import sentences
from onlinemt.text.edits import Edit

BLOCK = regex.compile(r"(?:[^\S\r\n]*+\S[^\r\n]*+(?:\r\n?|\n|\Z))++")  # Up to a blank line.
LINE = regex.compile(r"[^\s\ufeff](?:[^\r\n]*\S)?")  # Without the white space around it.
BULLET = regex.compile(r"(?:[-*+•‣◦–—]|\d{1,3}[.)]|[a-z]\))\s+")
SENTENCE_END = regex.compile(r"[.?!:…][\"'”’»)]*\Z")
LETTER = regex.compile(r"\p{L}")
GRAPHEME = regex.compile(r"\X")
# Chinese and Japanese have no space where a line is wrapped, nor after a sentence. Korean has both.
WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\u30fc\uff01-\uff60]"
WIDE_PAIR = regex.compile(WIDE * 2)
WIDE_END = regex.compile(rf"(?r){WIDE}[”’…]*")  # Matches backwards.
NON_SPACE = re.compile(r"\S")
WINDOW = 4_000  # Characters.
NARROWEST_WRAP = 50  # Columns. Editors wrap at 72 to 100, and a narrower block is often a list.


class Extent(NamedTuple):
    """Where a line or a sentence stands in the file's text."""

    start: int
    end: int


class Paragraph:
    """Lines of a file that are read as one text, and the way back from that text to the file."""

    def __init__(self, file: str, lines: list[Extent]) -> None:
        self.lines = lines
        texts = [file[start:end] for start, end in lines]
        spaced = [a if WIDE_PAIR.match(a[-1:] + b[:1]) else f"{a} " for a, b in pairwise(texts)]
        self.text = "".join([*spaced, texts[-1]])
        self.starts = [0, *accumulate(map(len, spaced))]  # Of each line, in the paragraph's text.

    def in_file(self, start: int, end: int) -> Extent:
        return Extent(self._offset(start), self._offset(end - 1) + 1)

    def _offset(self, place: int) -> int:
        line = bisect_right(self.starts, place) - 1
        return self.lines[line].start + place - self.starts[line]


# A sentence that is not to be translated has no segment.
PlacedSentence = tuple[Extent, Segment | None]


class TextDocument(Document):
    """Plain text. A sentence without a translation stays, and an empty translation removes it."""

    is_bilingual = False

    def _read(self) -> Iterator[Segment]:
        self._spans: list[Extent] = []
        for run in self._runs():
            follows = False
            for span, segment in run:
                if segment:
                    self._spans.append(span)
                    yield replace(segment, joinable=follows)
                follows = segment is not None

    def _edits(self, targets: Mapping[int, Target]) -> Iterator[Edit]:
        # A sentence with an empty translation is part of the translation before it.
        joined = {n for n, x in targets.items() if self.segments[n].joinable and not x.text.strip()}
        for index, target in targets.items():
            if index in joined:
                yield Edit(self._spans[index - 1].end, self._spans[index].end, "")
                continue
            yield Edit(*self._spans[index], text := self._written(index, target.text.strip()))
            following = index + 1
            while following in joined:
                following += 1
            if text and following < len(self.segments) and self.segments[following].joinable:
                yield from self._space_before(following, text)

    def _space_before(self, index: int, previous: str) -> Iterator[Edit]:
        """Part a sentence from the translation before it, as that translation's script does."""
        start, end = self._spans[index - 1].end, self._spans[index].start
        gap = self._text[start:end]
        if WIDE_END.match(previous):
            if not gap.strip(" "):
                yield Edit(start, end, "")
        elif not gap.strip("\u3000"):
            yield Edit(start, end, " ")

    def _runs(self) -> Iterator[Iterable[PlacedSentence]]:
        """Yield the sentences in runs, such as paragraphs, within which they may be joined."""
        for block in BLOCK.finditer(self._text):
            if lines := [Extent(*line.span()) for line in LINE.finditer(self._text, *block.span())]:
                for unwrapped in self._unwrapped(lines):
                    yield self._sentences(Paragraph(self._text, unwrapped))

    def _sentences(self, paragraph: Paragraph) -> Iterator[PlacedSentence]:
        for start, end in sentences_of(paragraph.text, self.languages[0]):
            text = paragraph.text[start:end]
            yield paragraph.in_file(start, end), Segment(text) if has_words(text) else None

    def _written(self, index: int, translation: str) -> str:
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


def has_words(text: str) -> bool:
    return bool(LETTER.search(text) and LETTER.search(blanked(text, protected_spans(text))))


def sentences_of(text: str, language: str, markup: Iterable[ProtectedSpan] = ()) -> list[Extent]:
    """Find a paragraph's sentences, keeping together those that a link or an emphasis spans."""
    composed = _composed_in_place(text)
    cuts = list(_sentence_starts(composed, language))
    if len(cuts) > 1:
        steps = [0] * (len(text) + 1)
        for start, end, kind in chain(markup, protected_spans(composed)):
            if kind is not SpanKind.BREAK:
                steps[start + 1] += kind is not SpanKind.CLOSING
                steps[end] -= kind is not SpanKind.OPENING
        depths = list(accumulate(steps))
        cuts = [cut for cut in cuts if depths[cut] <= 0]
    extents = (Extent(a, a + len(composed[a:b].rstrip())) for a, b in pairwise([*cuts, len(text)]))
    return [each for each in extents if each.end > each.start]


def _sentence_starts(text: str, language: str) -> Iterator[int]:
    """Split a window at a time, since the time that sentencex takes grows as the square."""
    start, is_new = 0, True
    while word := NON_SPACE.search(text, start):
        start = word.start()
        if is_new:
            yield start
        parts = sentences.split(text[start : start + WINDOW], language)
        cuts = list(accumulate(map(len, parts[:-1]), initial=start))[1:]
        # The window may have cut its last sentence short, so that one is read again.
        is_new = bool(cuts) and start + WINDOW < len(text)
        yield from cuts[:-1] if is_new else cuts
        start = cuts[-1] if is_new else start + WINDOW


def _composed_in_place(text: str) -> str:
    """Return a text in NFC, padded so that every character keeps its offset."""

    def padded(found: regex.Match[str]) -> str:
        composed = unicodedata.normalize("NFC", found[0])
        return composed if len(composed) == len(found[0]) else composed[0].ljust(len(found[0]), "x")

    return text if unicodedata.is_normalized("NFC", text) else GRAPHEME.sub(padded, text)
