"""Finds the parts of a text that a translation must keep exactly as they are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

import regex

from onlinemt.protection import patterns
from onlinemt.text.scripts import set_apart


class SpanKind(Enum):
    """How a protected span may move in a translation."""

    WORD = "word"  # It stands for a word, and may move like one: a path, or `{name}`.
    ARGUMENT = "argument"  # The same, but such spans keep their order: `%s`.
    OPENING = "opening"  # A tag or a mark of Markdown, before the words that it applies to...
    CLOSING = "closing"  # ...or after them.
    BREAK = "break"  # No word crosses it: a line break with its indentation, or ICU's syntax.


class ProtectedSpan(NamedTuple):
    start: int
    end: int
    kind: SpanKind


TEXTS_CACHED = 16  # Translating, checking and learning one segment read the same few texts.
BLANK = "\ufffc"  # Unicode's object replacement character. It covers a span that has been found.
VERBATIM_ELEMENTS = {"code", "kbd", "samp", "tt", "var", "pre", "script", "style"}
EMPTY_ELEMENTS = {"br", "hr", "img", "input", "wbr"}
# BBCode's tags around an address or code. With a value, as in `[url=...]`, they hold words.
VERBATIM_SQUARE_TAGS = {"[code]", "[img]", "[url]", "[email]", "[youtube]", "[video]"}
STYLED_POD = {"B", "I", "R", "S", "U"}  # The other codes hold code, a link or a character's name.

# A protected word that a program fills in or parses, unlike a path, or "$1", which may be a price.
PLACEHOLDER = regex.compile(r"[%`\\]|\$\D|\*?\|\w|([#@]).+\1|\[(?:%|\S+\])|.*[<{]", regex.DOTALL)
STRUCTURE = regex.compile(
    r".*(?:[\n\r\t{}\\\x1b§]|::)", regex.DOTALL
)  # A break that is more than spaces.
BETWEEN_PARTS = regex.compile(r"[-/:.,_\\]?")  # As in `%Y-%m-%d`, which moves as a whole.
PLURAL, SELECT, ARGUMENT = range(3)  # What an open brace belongs to.


@lru_cache(TEXTS_CACHED)
def protected_spans(text: str) -> tuple[ProtectedSpan, ...]:
    """Find the protected spans of a text, from left to right. None overlaps another."""
    return () if is_plain(text) else find_spans(text)


def is_plain(text: str) -> bool:
    """Return quickly whether a text is only words and punctuation, so that it has no spans."""
    has_spaces = "  " in text or text.strip(" ") != text
    return not (has_spaces or patterns.SUSPECT.search(text) or patterns.MAYBE_DATE.search(text))


def find_spans(text: str) -> tuple[ProtectedSpan, ...]:
    spans: list[ProtectedSpan] = []
    rest, characters = text, set(text)
    for cues, find in FINDERS:
        if not (cues and characters.isdisjoint(cues)) and (found := list(find(rest))):
            spans = outermost(spans + found)
            rest = blanked(text, spans)
    return tuple(_joined(spans, text))


def needed_spans(text: str) -> list[ProtectedSpan]:
    """Return the placeholders, tags and line breaks, without which a file would be broken.

    >>> text = "Press Ctrl+S to save <b>%s</b> as a.txt"
    >>> [text[start:end] for start, end, _ in needed_spans(text)]
    ['<b>', '%s', '</b>']
    """
    needed = {SpanKind.WORD: PLACEHOLDER, SpanKind.BREAK: STRUCTURE}
    return [
        span
        for span in protected_spans(text)
        if span.kind not in needed or needed[span.kind].match(text, span.start, span.end)
    ]


def blanked(text: str, spans: Iterable[ProtectedSpan]) -> str:
    """Return the text with `BLANK` in place of each character of the spans."""
    parts, done = [], 0
    for start, end, _ in spans:
        parts += [text[done:start], BLANK * (end - start)]
        done = end
    return "".join(parts) + text[done:]


def outermost(spans: list[ProtectedSpan]) -> list[ProtectedSpan]:
    kept: list[ProtectedSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or kept[-1].end <= span.start:
            kept.append(span)
    return kept


def _joined(spans: list[ProtectedSpan], text: str) -> list[ProtectedSpan]:
    """Join the breaks that touch, and the spans that are parts of one word."""
    joined, words = spans[:1], (SpanKind.WORD, SpanKind.ARGUMENT)
    for span in spans[1:]:
        last = joined[-1]
        if last.kind is span.kind is SpanKind.BREAK and not text[last.end : span.start].strip():
            joined[-1] = last._replace(end=span.end)
        elif {last.kind, span.kind} <= {*words} and BETWEEN_PARTS.fullmatch(
            text, last.end, span.start
        ):
            kind = last.kind if last.kind is span.kind else SpanKind.ARGUMENT
            joined[-1] = ProtectedSpan(last.start, span.end, kind)
        else:
            joined.append(span)
    return joined


def _span(found: regex.Match[str], kind: SpanKind, group: int = 0) -> ProtectedSpan:
    return ProtectedSpan(found.start(group), found.end(group), kind)


def _references(text: str) -> Iterator[ProtectedSpan]:
    return _pairs(patterns.REFERENCE, text)


def _literals(text: str) -> Iterator[ProtectedSpan]:
    return _words(patterns.LITERAL, text)


def _windows_paths(text: str) -> Iterator[ProtectedSpan]:
    return _words(patterns.WINDOWS_PATH, set_apart(text))


def _commands(text: str) -> Iterator[ProtectedSpan]:
    """Find the commands of TeX and Texinfo. The words in a style or a heading are translated."""
    styles = list(_pairs(patterns.TEX_STYLE, text))
    yield from styles
    yield from _words(patterns.COMMAND, blanked(text, styles))


def _styles(text: str) -> Iterator[ProtectedSpan]:
    """Find switches of colour or font. One that the next resets is a pair with that one."""
    switches = list(patterns.STYLE.finditer(text))
    kinds = [SpanKind.BREAK] * len(switches)
    resets = [each.end("reset") >= 0 for each in switches]
    for k in range(1, len(switches)):
        if resets[k] and not resets[k - 1] and (k == 1 or resets[k - 2]):
            kinds[k - 1 : k + 1] = SpanKind.OPENING, SpanKind.CLOSING
    return map(_span, switches, kinds)


def _pod(text: str) -> Iterator[ProtectedSpan]:
    """Find the codes of POD and po4a. The words in `B<bold>` and `I<italics>` are translated."""
    tags = list(patterns.TAG.finditer(text))  # "I<b>am</b>" is HTML, and "F</tmp>" is not.
    paired = {t["name"] for t in tags if t["closes"]} & {t["name"] for t in tags if not t["closes"]}
    html = {tag.start() for tag in tags if tag["name"] in paired}
    opened: list[regex.Match[str]] = []
    for found in patterns.POD_TOKEN.finditer(text):
        if found["opening"]:
            opened += [] if found.end("opening") in html else [found]
        elif opened and text.endswith(closing := _pod_closing(opened[-1]), 0, found.end()):
            opening, section = opened.pop(), patterns.MANUAL_SECTION.match(text, found.end())
            if opening["opening"] in STYLED_POD and not section:
                yield _span(opening, SpanKind.OPENING)
                yield ProtectedSpan(found.end() - len(closing), found.end(), SpanKind.CLOSING)
            else:
                yield ProtectedSpan(opening.start(), (section or found).end(), SpanKind.WORD)


def _pod_closing(opening: regex.Match[str]) -> str:
    """Return what closes a code: `>`, or ` >>` after `C<< `."""
    return " " + ">" * len(opening["more"]) if opening["more"] else ">"


def _square_tags(text: str) -> Iterator[ProtectedSpan]:
    """Find BBCode's tags, and as a whole each element that holds an address or code."""
    tags, opened = list(patterns.SQUARE_TAG.finditer(text)), defaultdict[str, list[int]](list)
    kinds = {
        k: SpanKind.ARGUMENT for k, t in enumerate(tags) if patterns.SURE_SQUARE_TAG.match(t[0])
    }
    for k, tag in enumerate(tags):
        name = (tag["name"] or "").lower()
        if not tag["closes"]:
            opened[name].append(k)
            opened[""].append(k)
        elif opened[name]:
            first = opened[name].pop()
            kinds |= {first: SpanKind.OPENING, k: SpanKind.CLOSING}
            if tags[first][0].lower() in VERBATIM_SQUARE_TAGS:
                yield ProtectedSpan(tags[first].start(), tag.end(), SpanKind.WORD)
    yield from (_span(tags[k], kind) for k, kind in kinds.items())


def _date_patterns(text: str) -> Iterator[ProtectedSpan]:
    fields = (
        patterns.DATE_PATTERN.finditer(set_apart(text)) if patterns.MAYBE_DATE.search(text) else ()
    )
    return (_span(found, SpanKind.WORD) for found in fields if patterns.DATE_CUE.search(found[0]))


def _elements(text: str) -> Iterator[ProtectedSpan]:
    """Find each tag, and as a whole each element whose content is not to be translated."""
    unclosed: defaultdict[str, list[regex.Match[str]]] = defaultdict(list)
    tags = {}
    for tag in patterns.TAG.finditer(text):
        name = tag["name"].lower()
        tags[tag.start()] = _span(tag, SpanKind.ARGUMENT)
        if not tag["closes"]:
            if not (name in EMPTY_ELEMENTS or tag[0].endswith("/>")):
                unclosed[name].append(tag)
        elif unclosed[name]:
            opening = unclosed[name].pop()
            tags[opening.start()] = _span(opening, SpanKind.OPENING)
            tags[tag.start()] = _span(tag, SpanKind.CLOSING)
            if name in VERBATIM_ELEMENTS or patterns.NOT_TRANSLATED.search(opening[0]):
                yield ProtectedSpan(opening.start(), tag.end(), SpanKind.WORD)
    yield from tags.values()


def _icu_syntax(text: str) -> Iterator[tuple[int, int]]:
    """Find the syntax around an ICU message's branches, and each `#` that stands for a count.

    PyICU has no wheels, and a parser would refuse a segment that holds only part of a message.

    >>> text = "{n, plural, one {# file} other {# files of {owner}}}"
    >>> [text[start:end] for start, end in _icu_syntax(text)]
    ['{n, plural, one {', '#', '} other {', '#', '}}']
    """
    braces: list[int] = []
    position = plurals = 0
    while found := patterns.ICU_TOKEN.search(text, position):
        position = found.end()
        if found["choice"]:
            braces.append(SELECT if found["type"] == "select" else PLURAL)
            plurals += braces[-1] == PLURAL
            yield found.span()
        elif found["opening"]:
            braces.append(ARGUMENT)
        elif found["closing"] and braces and braces[-1] == ARGUMENT:
            braces.pop()
        elif (
            found["closing"]
            and braces
            and (after := patterns.AFTER_BRANCH.match(text, found.start()))
        ):
            position = after.end()
            if not after["next"]:
                plurals -= braces.pop() == PLURAL
            yield after.span()
        elif found[0] == "#" and plurals:
            yield found.span()


def _messages(text: str) -> Iterator[ProtectedSpan]:
    for start, end in _icu_syntax(text):
        is_count = text[start:end] == "#"
        yield ProtectedSpan(start, end, SpanKind.ARGUMENT if is_count else SpanKind.BREAK)


def _links(text: str) -> Iterator[ProtectedSpan]:
    yield from _pairs(patterns.WIKI_LINK, text)
    yield from _pairs(patterns.LINK, text)


def _inline(text: str) -> Iterator[ProtectedSpan]:
    for found in patterns.INLINE.finditer(set_apart(text)):
        start, end = found.span()
        if found[0].endswith(".") and "/" in found[0]:  # A path takes the sentence's full stop.
            end = start + len(found[0].rstrip("."))
        yield ProtectedSpan(start, end, SpanKind.WORD if found["word"] else SpanKind.ARGUMENT)


def _emphasis(text: str) -> Iterator[ProtectedSpan]:
    """Find Markdown's marks of emphasis, to a depth of two."""
    outer = list(_pairs(patterns.EMPHASIS, text))
    yield from outer
    if outer:
        yield from _pairs(patterns.EMPHASIS, blanked(text, outer))


def _words(pattern: regex.Pattern[str], text: str) -> Iterator[ProtectedSpan]:
    return (_span(found, SpanKind.WORD) for found in pattern.finditer(text))


def _pairs(pattern: regex.Pattern[str], text: str) -> Iterator[ProtectedSpan]:
    for found in pattern.finditer(text):
        yield _span(found, SpanKind.OPENING, group=1)
        yield _span(found, SpanKind.CLOSING, group=2)


def _breaks(text: str) -> Iterator[ProtectedSpan]:
    return (_span(found, SpanKind.BREAK) for found in patterns.BREAK.finditer(text))


# Each finder sees the text with what the earlier ones have found blanked. It is asked only if the
# text has one of its cues, or if it has none.
FINDERS = (
    ("`", _references),
    (f"`<{{[{BLANK}", _literals),
    ("\x1b\\§", _styles),
    ("<", _pod),
    ("<", _elements),
    ("[", _square_tags),
    ("\\@", _commands),
    ("{", _messages),
    ("[", _links),
    ("\\", _windows_paths),
    ("", _breaks),
    ("*_~", _emphasis),
    ("", _inline),
    ("", _date_patterns),
)
