"""Cuts a text into sentences, and a sentence that is too long for a model into parts."""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import accumulate

import regex
import sentencex

from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.text.languages import primary
from onlinemt.text.marks import STOPS
from onlinemt.text.tokens import GLUE, HIDDEN, TAG, Sentence, is_markup, is_word, located

# sentencex never cuts between these marks, but a model drops sentences there as it does elsewhere.
BRACKETS = regex.compile(r"""["“”„«»‘()\[\]]|(?<!\w)['’]|['’](?!\w)""")
CLOSERS = regex.compile(r"""(?:\s?»|["'”“’)\]]|</[^<>]*>)*""")
LINE_BREAK = regex.compile(r"\n\s*+")
FRENCH_TITLE = regex.compile(r"(?r)\bMM?\.")  # sentencex takes it for an end. Matches backwards.
# Where a sentence that is too long is cut: at a clause, at a word, or anywhere.
BREAKS = [regex.compile(pattern, regex.DOTALL) for pattern in (r"[,;:]\s+|[，；、]", r"\s+", ".")]
PAUSES = {GLUE + mark for mark in ",;:"}


def split(text: str, language: str) -> list[str]:
    """Split a text, stripped and in NFC, into sentences. Each keeps the space that follows it.

    >>> split("1. Warning! <b>It is lost.</b> Use os.Path instead.", "en")
    ['1. Warning! ', '<b>It is lost.</b> ', 'Use os.Path instead.']
    """
    text = unicodedata.normalize("NFC", text).strip()
    words = [token.start for token in located(text) if is_word(token.kind)]
    sentences, start = [], 0
    lines = (found.end() for found in LINE_BREAK.finditer(text))
    for cut in sorted({*_boundaries(text, language), *lines}):
        if bisect_left(words, start) < bisect_left(words, cut) < len(words):  # Words on both sides.
            sentences.append(text[start:cut])
            start = cut
    return [*sentences, text[start:]]


def shortened(sentence: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve a sentence at the strongest break near its middle, until each part fits."""
    if fits(sentence):
        return [sentence]
    size, inside = len(sentence), _inside_protected(sentence)
    cuts = [
        (not size <= 4 * cut <= 3 * size, strength, abs(2 * cut - size), cut)
        for strength, pattern in enumerate(BREAKS)
        for found in pattern.finditer(sentence)
        if (cut := found.end()) not in inside and cut < size
    ]
    if not cuts:
        return [sentence]
    cut = min(cuts)[-1]
    return shortened(sentence[:cut], fits) + shortened(sentence[cut:], fits)


def _boundaries(text: str, language: str) -> Iterator[int]:
    """Yield the start of each sentence after the first."""
    prose, inside = _prose(text), _inside_protected(text)
    for cut in accumulate(map(len, sentencex.segment(primary(language), prose))):
        if not (stop := len(prose[:cut].rstrip())):
            continue
        closers = CLOSERS.match(text, stop)
        end = closers.end() if closers else stop
        start = len(text) - len(text[end:].lstrip())
        is_joined = start == stop and text[stop - 1].isascii()  # As in `os.Path`.
        goes_on = end > stop and text[start : start + 1].islower()  # As in `"Why?" he asked`.
        is_title = FRENCH_TITLE.match(text, endpos=stop)
        if not (is_joined or goes_on or is_title or start in inside):
            yield start


def _prose(text: str) -> str:
    """Turn code into a word, and markup and brackets into spaces, keeping the text's length."""
    characters = list(BRACKETS.sub(" ", text))
    for kind, start, end in located(text):
        if kind in HIDDEN and text[start] != "\n":
            is_space = kind == TAG and is_markup(text[start:end])
            characters[start:end] = (" " if is_space else "X") * (end - start)
    return "".join(characters)


def _inside_protected(text: str) -> set[int]:
    spans = ((start, end) for kind, start, end in located(text) if kind in HIDDEN)
    return {place for start, end in spans for place in range(start + 1, end)}


def pieces(sentence: Sentence) -> Iterator[Sentence]:
    """Cut a tokenised segment into pieces that the decoder takes, best at a stop or a comma."""
    words, start = sentence.words, 0
    while start < len(words):
        end = start + MAX_PIECE_WORDS
        if end < len(words):
            ends = range(start + MAX_PIECE_WORDS // 2, end + 1)
            end = max(ends, key=lambda i: (words[i - 1] in STOPS, words[i - 1] in PAUSES, i))
        yield Sentence(words[start:end], sentence.forms[start:end])
        start = end
