"""Cuts a text into sentences, and a sentence that is too long for a model into parts."""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

import regex
import sentencex

from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.text.languages import primary
from onlinemt.text.marks import STOPS
from onlinemt.text.scripts import inside_words, set_apart, tokens_inside_words
from onlinemt.text.tokens import GLUE, HIDDEN, TAG, Sentence, Token, is_markup, is_word, located

# sentencex never cuts between these marks, but a model drops sentences there as it does elsewhere.
BRACKETS = regex.compile(r"""["“”„«»‘()\[\]]|(?<!\w)['’]|['’](?!\w)""")
CLOSERS = regex.compile(r"""(?:\s?»|["'”“’)\]]|</[^<>]*>)*""")
SPACE = regex.compile(r"\s++")
WIDE_SPACE = regex.compile(r"[^\S\0-\x7f]")  # sentencex panics at one before a full stop.
LINE_BREAK = regex.compile(r"\n\s*+")
FRENCH_TITLE = regex.compile(r"(?r)\bMM?\.")  # sentencex takes it for an end. Matches backwards.
# Where a sentence that is too long is cut: at a clause, at a space, or after any whole character.
BREAKS = [regex.compile(pattern) for pattern in (r"[,;:]\s+|[，；、]", r"\s+", r"\X")]
PAUSES = {*",;:，；、："}
ENDS = {*"。！？"}
WINDOW, MARGIN = 5_000, 500  # Characters. A cut in a window's margin may depend on what follows.
LETTER = regex.compile(r"\p{L}")


def split(text: str, language: str) -> list[str]:
    """Split a text, stripped and in NFC, into sentences. Each keeps the space that follows it.

    >>> split("1. Warning! <b>It is lost.</b> Use os.Path instead.", "en")
    ['1. Warning! ', '<b>It is lost.</b> ', 'Use os.Path instead.']
    """
    text = unicodedata.normalize("NFC", text).strip()
    apart = set_apart(text)
    tokens = list(located(apart))
    words = [token.start for token in tokens if is_word(token.kind)]
    hidden = [token for token in tokens if token.kind in HIDDEN]
    if apart != text:
        unspaced = {each.start() for each in LETTER.finditer(text) if apart[each.start()] == " "}
        words = sorted({*words, *unspaced - _inside(hidden)})
    sentences, start = [], 0
    lines = (found.end() for found in LINE_BREAK.finditer(text))
    for cut in sorted({*_boundaries(text, language, hidden), *lines}):
        if bisect_left(words, start) < bisect_left(words, cut) < len(words):  # Words on both sides.
            sentences.append(text[start:cut])
            start = cut
    return [*sentences, text[start:]]


def shortened(sentence: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve a sentence at the strongest break near its middle, until each part fits."""
    if fits(sentence):
        return [sentence]
    size, in_words = len(sentence), inside_words(sentence)
    inside = _inside(token for token in located(set_apart(sentence)) if token.kind in HIDDEN)
    cuts = [
        (cut in in_words, not size <= 4 * cut <= 3 * size, strength, abs(2 * cut - size), cut)
        for strength, pattern in enumerate(BREAKS)
        for found in pattern.finditer(sentence)
        if (cut := found.end()) not in inside and cut < size
    ]
    if not cuts:
        return [sentence]
    cut = min(cuts)[-1]
    return shortened(sentence[:cut], fits) + shortened(sentence[cut:], fits)


def _boundaries(text: str, language: str, hidden: list[Token]) -> Iterator[int]:
    """Yield the start of each sentence after the first."""
    prose, inside = _prose(text, hidden), _inside(hidden)
    for cut in _cuts(prose, primary(language)):
        if not (stop := _without_space_before(prose, cut)):
            continue
        closers = CLOSERS.match(text, stop)
        end = closers.end() if closers else stop
        start = space.end() if (space := SPACE.match(text, end)) else end
        is_joined = start == stop and text[stop - 1].isascii()  # As in `os.Path`.
        goes_on = end > stop and text[start : start + 1].islower()  # As in `"Why?" he asked`.
        is_title = FRENCH_TITLE.match(text, endpos=stop)
        if not (is_joined or goes_on or is_title or start in inside):
            yield start


def _cuts(prose: str, language: str) -> Iterator[int]:
    """Yield sentencex's cuts. It gets a window at a time, as its time grows with the square."""
    start = 0
    while start < len(prose):
        lengths = map(len, sentencex.segment(language, prose[start : start + WINDOW]))
        cuts = list(accumulate(lengths, initial=start))[1:]
        if start + WINDOW >= len(prose):
            yield from cuts
            return
        sure = [cut for cut in cuts if cut < start + WINDOW - MARGIN]
        yield from sure
        start = max([*sure, start + WINDOW // 2])


def _without_space_before(text: str, place: int) -> int:
    while place and text[place - 1].isspace():
        place -= 1
    return place


def _prose(text: str, hidden: list[Token]) -> str:
    """Turn code into a word, and markup and brackets into spaces, keeping the text's length."""
    characters = list(WIDE_SPACE.sub(" ", BRACKETS.sub(" ", text)))
    for kind, start, end in hidden:
        if text[start] != "\n":
            is_space = kind == TAG and is_markup(text[start:end])
            characters[start:end] = (" " if is_space else "X") * (end - start)
    return "".join(characters)


def _inside(tokens: Iterable[Token]) -> set[int]:
    return {place for _, start, end in tokens for place in range(start + 1, end)}


def pieces(sentence: Sentence) -> Iterator[Sentence]:
    """Cut a tokenised segment into pieces that the decoder takes, best at a stop or a comma."""
    words, start = sentence.words, 0
    while start < len(words):
        end = start + MAX_PIECE_WORDS
        if end < len(words):
            end = start + _best_end(words[start : end + MAX_PIECE_WORDS // 2])
        yield Sentence(words[start:end], sentence.forms[start:end])
        start = end


def _best_end(words: list[str]) -> int:
    """Choose where the piece that starts with these words ends."""
    inside = tokens_inside_words(word.strip(GLUE) for word in words)

    def strength(end: int) -> tuple[bool, bool, bool, int]:
        last = words[end - 1]
        is_stop = last in STOPS or last.strip(GLUE) in ENDS
        is_pause = last.strip(GLUE) in PAUSES and (last[-1] != GLUE or not last[-2].isascii())
        return is_stop, is_pause, end not in inside, end

    return max(range(MAX_PIECE_WORDS // 2, MAX_PIECE_WORDS + 1), key=strength)
