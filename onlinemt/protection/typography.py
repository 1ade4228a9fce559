"""Typography that an engine would garble.

Variant characters and accelerator keys are taken out of a source. Quotation marks, opening marks
and no-break spaces are mended in its translation.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from onlinemt.protection.patterns import OLD_QUOTE
from onlinemt.protection.spans import BLANK, TEXTS_CACHED, SpanKind, protected_spans
from onlinemt.text.edits import Edit, edited, share_before
from onlinemt.text.languages import HAN_SCRIPTS, language_data, script_of
from onlinemt.text.scripts import with_capital

_APOSTROPHE = r"(?:[’ʼ‘´′＇]|\\'|&(?:apos|rsquo|\#0*39|\#8217|\#[xX](?:0*27|2019));)"
VARIANT = regex.compile(
    rf"""(?P<apostrophe>(?<=\p{{L}})(?:{_APOSTROPHE}|')(?=\p{{L}}) | (?<=\p{{L}})`(?=[st]\b(?!`))
          | (?<=s)(?=&){_APOSTROPHE}(?=\ ))
      | (?P<quote>{OLD_QUOTE} | `(?<={OLD_QUOTE}[^`]{{1,700}}`))
      | (?P<invisible>(?<=\p{{L}})(?:[\u00ad\u200b\u2060\ufeff]|&shy;|&\#173;)++(?=[\p{{L}}&]))
      | &\#?\w{{2,8}};""",
    regex.VERBOSE,
)
# Every segment is searched for the patterns of `re`, which finds a single character far sooner.
SUSPECT = re.compile(r"[’ʼ‘´′＇&\u00ad\u200b\u2060\ufeff`\\](?:(?<!`)|[st]\b|[^`']*+')")
BARE_APOSTROPHE = re.compile(r"(?<!\\)'")
MOST_LABEL_WORDS = 12
MARK = re.compile("[&_~]")
# "R&D" and "AT&T" have none, and neither have `&amp;`, `_emphasis_` and `snake_case`.
MARKED_WORD = regex.compile(
    r"""(?<![\w&~/])(?:
        \p{L}*+(?P<mark>&(?!\w{1,30};)(?!(?<=\p{Lu}&)\p{Lu})|~(?!.*~))\p{L}++
      | (?:\p{Lu}\p{Ll}*+(?P<mark>_)\p{Ll}++ | (?P<mark>_)\p{Lu}\p{Ll}*+(?!.*_)
          | (?<=^\p{Lu}\w*\ (?:\w+\ )?)(?P<mark>_)\p{Ll}++(?!.*_|.*\w\.$))
    )(?![\w=(])""",
    regex.VERBOSE,
)
QUOTE = re.compile('["“”„«»]')
QUOTE_PAIRS = {'""', "“”", "””", "„“", "„”", "«»", "»«"}
SPECIAL_SPACE = re.compile(r"[^\S \n\x1f]")
NEIGHBOUR = rf"[\w{BLANK}]{{1,40}}|\S"
BEFORE, AFTER = regex.compile(f"(?r){NEIGHBOUR}"), regex.compile(NEIGHBOUR)
SPACE_AFTER_WIDE_MARK = regex.compile(r"(?<=[。！？，、；：][」』”）]?) ++(?=\S)")
WIDE_MARKS = dict(zip("。！？，、；：", ".!?,,;:", strict=True))
# A wide mark has its space built in. So a model copies one, or translates it, without a space.
UNSPACED_MARK = regex.compile(
    rf"(?:[。！？，、；：]|(?<=[\p{{Ll}}{BLANK}]{{2}})(?:[!?,;]|\.(?=\p{{Lu}}\p{{Ll}})))(?P<next>[\p{{L}}\d{BLANK}])?"
)
MOST_SPACES_SEARCHED = 50  # Further no-break spaces are put back by their positions alone.
# A sentence, or what a colon or a quotation mark starts, with the marks that end it.
SENTENCE = regex.compile(
    r"""(?:[^.?!:\n"“«]|[.:](?=\S)(?!["”»])|(?<=\b\p{Lu}{1,2}(?:[dlrs]{1,2}a?)?)\.|(?<=\S)"(?!\w)
        |["“«](?=[^"”»?!\n]{0,200}+["”»]))++[.?!]*+""",
    regex.VERBOSE,
)


@lru_cache(TEXTS_CACHED)
def plain_forms(text: str, apostrophe: str = "'") -> str:
    """Replace variant apostrophes, entities and soft hyphens, except in protected text.

    >>> plain_forms("It&#39;s a caf&eacute;, isn’t it? See `it’s` &amp; more.")
    "It's a café, isn't it? See `it’s` &amp; more."
    """
    text = unicodedata.normalize("NFC", text)
    if not (SUSPECT.search(text) or (apostrophe != "'" and "'" in text)):
        return text
    kept = {
        place
        for start, end, kind in protected_spans(text)
        if kind is not SpanKind.BREAK and not regex.fullmatch(r"(?:&#?\w+;)+", text[start:end])
        for place in range(start, end)
    }

    def plain(found: regex.Match[str]) -> str:
        if found.start() in kept:
            return found[0]
        if found["quote"]:
            return "'"
        if found["apostrophe"] or found["invisible"]:
            return apostrophe if found["apostrophe"] else ""
        letter = html.unescape(found[0])
        return letter if letter.isalpha() else found[0]

    return VARIANT.sub(plain, text)


def with_escaped_apostrophes(translation: str, source: str) -> str:
    """Put a backslash before each apostrophe if the source does, as Android's strings must."""
    is_escaped = "\\'" in source and not BARE_APOSTROPHE.search(source)
    return BARE_APOSTROPHE.sub(r"\\'", translation) if is_escaped else translation


class Accelerator(NamedTuple):
    """A label's accelerator key, as in `E&xit`, `_Close` or `~Save`."""

    mark: str
    letter: str

    def put_back(self, text: str) -> str:
        """Put the mark before the same letter, best at a word's start, or before the first one."""
        letter = regex.escape(self.letter)
        for pattern in rf"(?i)\b{letter}", f"(?i){letter}", r"\p{Cased}":
            if found := regex.search(pattern, text):
                return text[: found.start()] + self.mark + text[found.start() :]
        return f"{text}({self.mark}{self.letter.upper()})"  # As Chinese and Japanese labels do.


def without_accelerator(text: str) -> tuple[str, Accelerator | None]:
    """Split a label into its words and its accelerator, if it has one.

    >>> without_accelerator("Pri&nt R&D")
    ('Print R&D', Accelerator(mark='&', letter='n'))
    """
    if not MARK.search(text) or len(text.split()) > MOST_LABEL_WORDS:
        return text, None
    for found in MARKED_WORD.finditer(text[:1_000]):
        place = found.start("mark")
        around = [span for span in protected_spans(text) if span.start <= place < span.end]
        if not around or around[0][:2] == found.span():
            return text[:place] + text[place + 1 :], Accelerator(text[place], text[place + 1])
    return text, None


def with_paired_quotes(text: str, source: str) -> str:
    """Give the source's quotation marks to any pair whose two marks are of different styles."""
    given = QUOTE.findall(source)
    written = list(QUOTE.finditer(text)) if given else []
    if not given or len(given) != len(written) or len(given) % 2:
        return text
    edits = [
        Edit(written[k].start(), written[k].end(), given[k])
        for first in range(0, len(given), 2)
        if written[first][0] + written[first + 1][0] not in QUOTE_PAIRS
        for k in (first, first + 1)
    ]
    return edited(text, edits)


def with_own_punctuation(text: str, source_language: str, target_language: str) -> str:
    """Space the sentences of a translation into or out of Chinese or Japanese.

    >>> with_own_punctuation("Saved.Try again，now。", "zh", "en")
    'Saved. Try again, now.'
    >>> with_own_punctuation("已保存。 请重试。", "en", "zh")
    '已保存。请重试。'
    """
    if script_of(target_language) in HAN_SCRIPTS:
        return SPACE_AFTER_WIDE_MARK.sub("", text)
    if script_of(source_language) not in HAN_SCRIPTS:
        return text

    def spaced(found: regex.Match[str]) -> str:
        mark, letter = WIDE_MARKS.get(found[0][0], found[0][0]), found["next"] or ""
        letter = with_capital(letter, target_language) if mark in ".!?" else letter
        return mark + (letter and f" {letter}")

    return UNSPACED_MARK.sub(spaced, text)


def with_opening_marks(text: str, language: str) -> str:
    """Add the missing opening marks of questions and exclamations, and remove stray ones.

    >>> with_opening_marks("Bien. Está listo? El que ¿quiere, vota.", "es")
    'Bien. ¿Está listo? El que quiere, vota.'
    """
    for closing, opening in language_data(language).opening_marks.items():
        if text.endswith("."):  # An opening mark after the last closing one is a stray.
            last = text.rfind(closing) + 1
            text = text[:last] + text[last:].replace(opening, "")
        if text.count(opening) < text.count(closing):
            text = edited(text, _openings(text, opening, closing))
    return text


def _openings(text: str, opening: str, closing: str) -> Iterator[Edit]:
    done = 0
    for sentence in SENTENCE.finditer(text):
        if closing in sentence[0]:
            first = regex.search(rf"[\w{BLANK}\"“«¿¡]", sentence[0])
            if first and opening not in text[done : sentence.end()]:
                place = sentence.start() + first.start()
                yield Edit(place, place, opening)
            done = sentence.end()


def with_special_spaces(text: str, source: str) -> str:
    """Put each no-break or thin space of the source in place of a space of the translation.

    A space beside the same word is taken, or else the nearest. One beside a punctuation mark is
    the source language's typography, and is kept only if the translation has a space there too.
    """
    specials = list(SPECIAL_SPACE.finditer(source))
    if not specials:
        return text
    characters = list(text)
    for count, special in enumerate(specials):
        if text.count(special[0]) > source.count(special[0], 0, special.start()):
            continue
        before, after = BEFORE.match(source, 0, special.start()), AFTER.match(source, special.end())
        left, right = (side[0] if side else "" for side in (before, after))
        if left[-1:].isdigit() and right[:1].isdigit():
            continue  # It groups a number's digits, which the number's format decides.
        wanted = round(share_before(special.start(), special.end(), source) * len(text))
        places = _spaces_beside(text, left, right) if count < MOST_SPACES_SEARCHED else []
        if not places and not regex.match(r"\p{P}", right) and left not in "«“":
            places = [text.rfind(" ", 0, wanted), text.find(" ", wanted)]
        if free := [place for place in places if place >= 0 and characters[place] == " "]:
            characters[min(free, key=lambda place: abs(place - wanted))] = special[0]
    return "".join(characters)


def _spaces_beside(text: str, left: str, right: str) -> list[int]:
    left, right = regex.escape(left or "\0"), regex.escape(right or "\0")
    for pattern in rf"(?<={left}) (?={right})", rf" (?={right}(?!\w))", rf"(?<=(?<!\w){left}) ":
        if places := [found.start() for found in regex.finditer(pattern, text)]:
            return places
    return []
