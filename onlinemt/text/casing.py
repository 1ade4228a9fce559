"""Finds the capitals that a word owes to its place: at a sentence's start, or in a heading."""

from collections.abc import Iterator

from onlinemt.text.tokens import CODE, GLUE, SLOTS, TAG, Sentence

STOPS = {GLUE + stop for stop in ".?!"} | set("?!")


def openings(words: list[str]) -> Iterator[int]:
    """The positions of the words that start a sentence."""
    opening = True
    for position, word in enumerate(words):
        if word in STOPS:
            opening = True
        elif opening and word != SLOTS[0] and (word[0].isalnum() or word in SLOTS):
            opening = False
            yield position
            if STOPS.isdisjoint(words[position:-1]):
                return


def in_capitals(sentence: Sentence) -> bool:
    """Whether it is written as a heading. "ISO 9001" is not: it only holds an acronym."""
    if any(form.islower() and word not in SLOTS for word, form in zip(*sentence, strict=True)):
        return False  # As most sentences show by their second word.
    text = "".join(form for word, form in zip(*sentence, strict=True) if word not in (TAG, CODE))
    return text.isupper() and sum(map(str.isalpha, text)) > max(1, sum(map(str.isdigit, text)))
