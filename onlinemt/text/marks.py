"""The structure of a tokenised text: where sentences start, headings, paired marks and walls."""

from collections.abc import Iterator

import regex

from onlinemt.text.tokens import CODE, GLUE, SLOTS, TAG, Sentence, is_markup

STOPS = {GLUE + stop for stop in ".?!"} | set("?!")
BRACKETS = {"(": ")", "[": "]", "（": "）"}
# Each opening quotation mark, with those that may close it.
QUOTES = {'"': '"”', "“": '”"', "„": "“”", "«": "»", "»": "«", "'": "'’", "‘": "’'", "「": "」"}
QUOTATION_MARKS = frozenset([*QUOTES, *"".join(QUOTES.values())])
SINGLE_QUOTES = "'‘’"
COLONS = {":", f"{GLUE}:"}
ABBREVIATION = regex.compile(r"[A-Z][b-df-hj-np-tv-z]{0,3}")  # As in "J.", "St." and "Mrs."
_PAIRED = {*BRACKETS, *BRACKETS.values(), *QUOTATION_MARKS}
_STRUCTURAL = {TAG, *STOPS, *COLONS}
_STRUCTURAL |= {
    left + mark + right for mark in _PAIRED for left in ("", GLUE) for right in ("", GLUE)
}


def openings(words: list[str]) -> Iterator[int]:
    """Yield the positions of the words that start a sentence."""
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
    """Return whether a text is written as a heading. "ISO 9001" is not: it holds an acronym."""
    if any(form.islower() and word not in SLOTS for word, form in zip(*sentence, strict=True)):
        return False  # As most sentences show by their second word.
    text = "".join(form for word, form in zip(*sentence, strict=True) if word not in (TAG, CODE))
    return text.isupper() and sum(map(str.isalpha, text)) > max(1, sum(map(str.isdigit, text)))


def has_structure(sentence: Sentence) -> bool:
    """Return quickly whether a sentence may have any paired marks or walls."""
    words = sentence.words
    return not _STRUCTURAL.isdisjoint(words[:-1] if words[-1] in STOPS else words)


def paired_marks(sentence: Sentence) -> list[tuple[int, int]]:
    """Find the positions of each pair of brackets, quotation marks or tags. No two pairs cross."""
    pairs: list[tuple[int, int]] = []
    opened: list[tuple[int, str]] = []  # Each with what closes it.
    for position, (word, form) in enumerate(zip(*sentence, strict=True)):
        if word not in _STRUCTURAL:
            continue
        mark = form.strip(GLUE)
        depth = next((k for k in reversed(range(len(opened))) if _closes(form, opened[k][1])), None)
        if depth is not None:
            pairs.append((opened[depth][0], position))
            del opened[depth:]
        elif word == TAG and mark[0] == "<" and "/" not in mark[1] + mark[-2]:
            opened.append((position, f"</{mark[1:-1].split()[0]}>"))
        elif mark in BRACKETS or (mark in QUOTES and (form[-1] == GLUE or mark in "«“")):
            opened.append((position, BRACKETS.get(mark) or QUOTES[mark]))
    return pairs


def _closes(form: str, closing: str) -> bool:
    mark = form.strip(GLUE)
    if closing.startswith("</"):
        return mark == closing
    return len(mark) == 1 and mark in closing and (form[0] == GLUE or mark not in "\"'")


def walls(sentence: Sentence, pairs: list[tuple[int, int]]) -> Iterator[int]:
    """Yield the positions that no word may cross: a sentence's end, a colon, or unpaired markup."""
    paired = {position for pair in pairs for position in pair}
    closings = {closing for _, closing in pairs if sentence.words[closing] == TAG}
    for position, (word, form) in enumerate(zip(*sentence, strict=True)):
        if word == TAG:
            follows_pair = position - 1 in closings and position not in closings  # As in </li><li>.
            if is_markup(form) and (follows_pair or position not in paired):
                yield position
        elif word in COLONS or _ends_sentence(sentence, position):
            yield position


def _ends_sentence(sentence: Sentence, position: int) -> bool:
    """Return whether the word is a stop that another sentence, a tag or a line break follows."""
    words, forms = sentence
    if words[position].removesuffix(GLUE) not in STOPS or position + 1 == len(words):
        return False
    if words[position + 1] == TAG:
        return True
    if words[position] not in STOPS or forms[position + 1][0].islower():
        return False
    return forms[position][-1] != "." or not ABBREVIATION.fullmatch(forms[position - 1])
