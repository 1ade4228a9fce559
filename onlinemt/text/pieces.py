"""Cuts a long segment into pieces that the decoder takes."""

from collections.abc import Iterator

from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.text.casing import STOPS
from onlinemt.text.tokens import GLUE, Sentence

PAUSES = {GLUE + mark for mark in ",;:"}


def pieces(sentence: Sentence) -> Iterator[Sentence]:
    words, start = sentence.words, 0
    while start < len(words):
        end = start + MAX_PIECE_WORDS
        if end < len(words):
            ends = range(start + MAX_PIECE_WORDS // 2, end + 1)
            end = max(ends, key=lambda i: (words[i - 1] in STOPS, words[i - 1] in PAUSES, i))
        yield Sentence(words[start:end], sentence.forms[start:end])
        start = end
