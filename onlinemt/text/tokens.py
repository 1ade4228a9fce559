"""A reversible tokeniser.

Punctuation carries `GLUE` on each side where it touches its neighbour, so an opening and a closing
quote are different words and spacing is translated like anything else. What must come through
unchanged becomes a slot: the model sees only its kind, and the source fills it in afterwards.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from onlinemt.text.languages import UNSPACED

GLUE = "￭"
ESCAPED_GLUE = "\ufdd0"  # A noncharacter stands in for a `GLUE` that the text itself holds.
TAG, CODE, NUMBER, YEAR = SLOTS = ("⦅tag⦆", "⦅code⦆", "⦅number⦆", "⦅year⦆")
HIDDEN = (TAG, CODE)  # The slots whose text an engine must copy exactly.

_UNSPACED = f"[{UNSPACED}]"
_LETTER = rf"[\w--{_UNSPACED}]"
_CLITIC = r"['’](?i:s|t|d|m|re|ve|ll)\b"
_CONVERSION = r"[-+\#0]?\d{0,3}(?:\.\d{1,3})?(?:ll?|h)?[sdifuxXeEgGcr@]"
_TOKEN = regex.compile(
    rf"""([^\S\n]*+)(?:
        ([\p{{L}}--{_UNSPACED}]++(?=[ ,]|$))                   # Most words, found quickly.
      | (</?[A-Za-z\d][^<>]{{0,500}}> | (?<!\d)%{_CONVERSION} | \{{\}} | \n)  # Their order matters.
      | ((?:(?:https?|ftp)://|www\.)[^\s<>"`]*[^\s<>"`.,;:!?)\]'»”]
          | [\w.+\-]{{1,64}}+@[\w\-]+(?:\.[\w\-]+)+
          | %(?:\(\w+\)|\d+\$){_CONVERSION} | (?<!\d)%\d
          | \{{\{{[^{{}}]{{1,80}}\}}\}} | [$%]?\{{[^{{}}\s]{{1,80}}\}}
          | &\#?\w{{1,12}};
          | ``[^`]{{1,200}}`` | (?::[\w:]{{1,30}}:)?`[^`\s][^`]{{0,200}}`_{{0,2}})
      | ((?:\d{{1,3}}(?:[ \u00a0\u202f]\d{{3}}(?!\d))+|[A-Z]\d+(?=-\d)|\d+)
          (?:[.,:/\-]\d+)*+(?!{_LETTER}))
      | ({_LETTER}++(?:(?!{_CLITIC})['’](?=\p{{L}}))?|(?<=\w){_CLITIC}|{_UNSPACED})
      | (\.+|-+|\*+|\S)
    )""",
    regex.VERBOSE | regex.V1,
)
# Without any of this, no token holds a space, and every run of letters between spaces is one token.
_INTRICATE = re.compile(r"[<{`\n\d\u0e00-\u1fff\u2e80-\U0010ffff](?:(?<!\d)| \d)")
_GLUED_MARKS = {mark: GLUE + mark for mark in ".,;:?!)"}
_YEAR = regex.compile(r"(?:19|20)\d\d")
_IS_UNSPACED = regex.compile(_UNSPACED)
_STRAY_COMMA = re.compile(f"{GLUE}, (?={GLUE}[,;:.)])|(?<={GLUE}[.?!] ){GLUE}, (?=[A-ZÀ-Þ])")


class Sentence(NamedTuple):
    """A tokenised text, as two lists of the same length."""

    words: list[str]  # What the model sees: lower case, or a slot's kind.
    forms: list[str]  # What was written.


def joined(parts: Iterable[Sentence]) -> Sentence:
    words: list[str] = []
    forms: list[str] = []
    for more_words, more_forms in parts:
        words += more_words
        forms += more_forms
    return Sentence(words, forms)


def tokenize(text: str) -> Sentence:
    """Split a text into words, marks and slots. Models and profiles store what this returns.

    >>> tokenize("See (<b>Annex</b> 3.5).").words
    ['see', '(￭', '⦅tag⦆', 'annex', '⦅tag⦆', '⦅number⦆', '￭)', '￭.']
    """
    text = unicodedata.normalize("NFC", text).strip().replace(GLUE, ESCAPED_GLUE)
    if _INTRICATE.search(text):
        return _tokens(text)
    words: list[str] = []
    forms: list[str] = []
    for chunk in text.split(" "):
        if chunk.isalpha():
            words.append(chunk.lower())
            forms.append(chunk)
        elif chunk[:-1].isalpha() and (mark := _GLUED_MARKS.get(chunk[-1])):
            words += chunk[:-1].lower(), mark
            forms += chunk[:-1], mark
        else:
            more_words, more_forms = _tokens(chunk)
            words += more_words
            forms += more_forms
    return Sentence(words, forms)


def _tokens(text: str) -> Sentence:
    words: list[str] = []
    forms: list[str] = []
    after_mark = False
    for gap, plain, tag, code, number, word, mark in _TOKEN.findall(text):
        form = plain or word or mark or tag or code or number
        touches = not gap and bool(words)
        if word and (word[0] in "'’" or word[-1] in "'’" or _IS_UNSPACED.match(word)):
            form = _self_glued(word)
            touches = touches and not form.startswith(GLUE)
        if touches and after_mark and not mark:
            words[-1] += GLUE
            forms[-1] += GLUE
        elif touches and (plain or word) and words[-1] in SLOTS:
            forms[-1] += GLUE
        elif touches and (mark or not forms[-1].endswith(GLUE)):
            form = GLUE + form
        forms.append(form)
        words.append(form.lower() if plain or word or mark else _slot(tag, code, number))
        after_mark = bool(mark)
    return Sentence(words, forms)


def _self_glued(word: str) -> str:
    """Glue a clitic to the word before, an elision to the next, and a Chinese character to both."""
    if word[0] in "'’":
        return GLUE + word
    return word + GLUE if word[-1] in "'’" else GLUE + word + GLUE


def _slot(tag: str, code: str, number: str) -> str:
    if number:
        return YEAR if _YEAR.fullmatch(number) else NUMBER
    return TAG if tag else CODE


def is_markup(tag: str) -> bool:
    """Return whether a tag bounds a stretch of text, or only stands for a word as `%s` does."""
    return tag.lstrip(GLUE)[0] in "<\n"


class Token(NamedTuple):
    """A token with its place in the text."""

    kind: str  # A token's word or slot.
    start: int
    end: int


def located(text: str) -> Iterator[Token]:
    """Yield each token with its place. The text must be in NFC."""
    unescaped, end = text.replace(ESCAPED_GLUE, GLUE), 0
    for word, form in zip(*tokenize(text), strict=True):
        written = form.replace(GLUE, "").replace(ESCAPED_GLUE, GLUE)
        start = unescaped.index(written, end)
        end = start + len(written)
        yield Token(word, start, end)


def is_word(kind: str) -> bool:
    return kind not in SLOTS and any(map(str.isalpha, kind))


def has_words(text: str) -> bool:
    return any(map(is_word, tokenize(text).words))


def split(text: str) -> Sentence:
    """Split at spaces only, for imported models, whose input is tokenised already."""
    words = text.split()
    return Sentence(words, words)


def plain(forms: list[str]) -> str:
    """Join the forms in lower case with spaces, as learning and tuning compare them."""
    return " ".join(forms).replace(GLUE, "").lower()


def detokenize(forms: list[str], tidy: bool = False) -> str:
    """Join forms into text. `tidy` drops the commas that reordering has left beside other marks."""
    text = " ".join(forms)
    if tidy:
        text = _STRAY_COMMA.sub("", text)
    for glued in f"{GLUE} {GLUE}", f"{GLUE} ", f" {GLUE}", GLUE:
        text = text.replace(glued, "")
    return text.replace(ESCAPED_GLUE, GLUE)
