"""Finds the parts of a text that a translation must keep exactly as they are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

import regex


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

# Most sentences have none of this, and need no further look.
SUSPECT = regex.compile(
    r"""[^\p{L}\p{M}0-9 ,.;:!?'’‘"“”«»¿¡()\-–—]|[ (][ :.\-][\w\-]|\w[.:]\w|\p{Ll}\p{Lu}"""
    r"|\d['\"]|\(\)|\(\(|\)\)\)|^[^\p{L}]|^\w[.)] | $|   "
)
TAG = regex.compile(
    r"""<(?P<closes>/)?(?P<name>[A-Za-z][\w:.\-]{0,60}+|\d{1,3}+(?=/?>))
        (?:\s(?:"[^"<]{0,2000}"|'[^'<]{0,2000}'|[^<>]){0,500}+)?/?>""",
    regex.VERBOSE,
)
NOT_TRANSLATED = regex.compile(r"""\stranslate\s*=\s*["']?no\b|\bnotranslate\b""", regex.IGNORECASE)
# These may hold anything, so they are found first.
LITERAL = regex.compile(
    r"""```.{1,5000}?``` | ``[^`]{1,500}`` | (?::[\w:]{1,30}:)?`[^`\s][^`]{0,500}+`_{0,2}
      | \ufffc | <!--.{0,2000}?--> | <[%?].{1,500}?[%?]> | \{%.{1,500}?%\}""",
    regex.VERBOSE | regex.DOTALL,
)
# In reStructuredText a reference's title is translated, and its target is not.
REFERENCE = regex.compile(
    r"(?<![\w:`])(:(?:ref|term|doc):`|`)\w[^`<]{0,200}?( <[^`<>]{1,500}>`_{0,2})"
)
LINK = regex.compile(
    r"(!?\[)[^\[\]]{0,500}+(\](?:\((?:[^()\n]|\([^()\n]{0,200}+\)){1,2000}+\)|\[[\w \-]{1,60}\]))"
)
# What follows the percent sign of a printf directive, and its argument's name or number.
_CONVERSION = (
    r"[-+\#0']{0,3}(?:\d{1,3}|\*(?:\d\$)?)?(?:\.(?:\d{1,3}|\*(?:\d\$)?))?"
    r"(?:(?:ll?|hh?|[LqjtzZ])[diouxXneEfFgGaAcs]|[A-Za-z@])"
)
_NAME = r"[\w\-]{1,100}+"
# The rest of an address, without the marks of the sentence around it.
_REST = r"""[^\s<>"`\ufffc]*[^\s<>"`\ufffc.,;:!?)\]'»”*]"""
_STEP = r"[\w.\-~$%@+*{}]"  # A character of a path's step.
_ARGUMENTS = r"\([^()\n]{0,100}+\)"
_ALONE = r"""(?<![^\s(\["'“«=\ufffc])"""  # Nothing of another word comes before.
# These are found before the breaks, since `\new` holds no line break.
WINDOWS_PATH = regex.compile(
    rf"""(?:\b[A-Za-z]:|{_ALONE}(?:\\(?=\\\w)|%\w{{1,60}}%(?!\\n)|\.{{1,2}}(?!\\n)
            | \w{{1,100}}+(?=\\[^nrt\W])))
        (?:\\(?:[\w ()]{{1,40}}(?=\\\w)|{_STEP}*))+(?<!\.)""",
    regex.VERBOSE,
)
INLINE = regex.compile(
    rf"""
    (?=[^\p{{L}}\s\ufffc] | (?<!\p{{L}})\p{{L}}\p{{Ll}}*+(?:[^\s,]|\ [<=>≤≥]))  # Skips plain words.
    (?:(?P<word>
        %[A-Z][A-Z0-9_]{{1,60}}% | %%                            # Placeholders.
      | \[X\d{{1,6}}X\]                                          # Weblate's stand-in for one.
      | %(?:\(\w+\)|\d+\$){_CONVERSION} | (?<!\d)%L?\d{{1,2}}(?![.\d]*[a-z])
      | \{{\{{\{{?[^{{}}]{{1,200}}\}}\}}\}}? | [$%\#]?\{{[^{{}}\n]{{1,200}}\}}
      | (?<![\p{{L}}\d])\$(?:\([\w.]{{1,60}}\)|[A-Za-z_]\w*+(?:\.[a-z_]\w*+)*+\$?)
      | {_ALONE}(?::[a-z_]\w++:?|[@\#][A-Za-z_]\w++)
      | &\#?\w{{1,30}}; | <[^<>\s]{{1,500}}>
      | \b(?:[a-z][a-z+]{{1,15}}://|www\.|mailto:){_REST}         # Addresses and paths.
      | (?<![\w.+\-])[\w.+\-]{{1,64}}+@{_NAME}(?:\.{_NAME})++
      | {_ALONE}(?:~|\.{{1,2}})?(?:/{_STEP}+)++/?(?<=[A-Za-z].{{0,200}})
      | {_ALONE}(?:--[A-Za-z][\w\-]*+(?:={_REST})?        # Options.
          | -(?:[A-Za-z]|[b-df-hj-np-tv-z]{{2,4}})(?![\w\-'’])
          | \*?\.[a-z]\w++(?:\.\w++)*+)
      | (?<![\w\-])(?:{_NAME}/){{0,20}}+                       # Domains, files, dotted names.
        (?=\w\w|\w\.\w\w){_NAME}(?:\.{_NAME}){{1,20}}+
        (?<=\.[a-z_][\w\-]*|[A-Z]{{3}}\.[A-Z]{{3}}|[a-z_]{{2}}\.\p{{Lu}}\w*[a-z][A-Z_]\w*)
        (?<!\d\.(?:er?|os?|as?))(?:(?::\d+)?/{_REST}|{_ARGUMENTS})?
      | (?<![\w.])\w{{1,100}}+(?:(?:\.|::|->)\w{{1,100}}+){{0,20}}+\(\)  # Identifiers.
      | \b(?:__[a-z]\w*__|_*+[^\W_]++(?:_++[^\W_]++)++|_[a-z]\w*+(?<!_)
          | (?:[a-z]{{2,}}+|[A-Z][a-z]{{3,}}+)(?:[A-Z][a-z]++)++\d*+)\b(?:{_ARGUMENTS})?
      | \b\p{{Lu}}\w{{1,10}}+(?:\+\w{{1,10}}+)++                   # Keys, as in Ctrl+S.
      | (?<![\w.,])\d++(?:\.\d++)?(?:[′″]|['"](?<!(?:^|\W)['"‘“]\w.{{0,300}}.))  # Feet and inches.
        (?:\d++["″])?(?!\w)
      | {_ALONE}\+\d{{1,3}}(?:[ \-](?:\(\d++\)|\d{{1,4}}+)){{3,6}}+(?!\w)  # Telephones.
      | {_ALONE}[a-z](?=\ ?[<=>≤≥]\ ?-?\.?\d)                      # Variables, as in p < 0.05.
      | \(&\w\) | \({{3,}}+ | \){{3,}}+ | \[\] | \|{{2,}}+
      | (?=\p{{Emoji_Presentation}})\X
    )
    | (?P<argument>(?<!\d)%{_CONVERSION} | \{{\}}))
    """,
    regex.VERBOSE,
)
EMPHASIS = regex.compile(
    r"(?=[*_~])(?<![\w*~\\/=.]|[$%]\{)(?!__[a-z]\w*__|\*\.\w)(\*{1,3}+|_{1,3}+|~~)(?=\S)"
    r".{1,500}?(?<=[^\s*_\\/])(\1)(?![\p{L}\d])"
)
_LINE_END = r"[\n\r\t\v\f\x1c-\x1e\x85\u2028\u2029]|\\[nrt]"
_LINE_MARKS = r"(?:(?:\#{1,6}|>+|[-*+•‣◦–—]|\d{1,3}[.)]|\[[ xX]\]) ++)"
BREAK = regex.compile(
    rf"(?=\A|[^\w ]|  | [^\w]| \Z)(?:\A(?:\s*+{_LINE_MARKS}++|\s++)"
    rf"|(?:(?<! ) ++)?(?:(?:{_LINE_END})\s*+)++{_LINE_MARKS}*+"
    r"|(?<!\s)\s++\Z|  ++)"
)
# A protected word that a program fills in or parses, unlike a path or the name of a key.
PLACEHOLDER = regex.compile(r"[%$`]|\[X\d|.*[<{]", regex.DOTALL)
STRUCTURE = regex.compile(r".*[\n\r\t{}\\]", regex.DOTALL)  # A break that is more than spaces.
BETWEEN_PARTS = regex.compile(r"[-/:.,_\\]?")  # As in `%Y-%m-%d`, which moves as a whole.
_SELECTOR = r"\s*+(?:=?[\w.\-]{1,60}+)\s*+\{"
ICU_TOKEN = regex.compile(
    rf"""(?P<choice>\{{\s*+[\w.\-]{{1,100}}+\s*+,\s*+(?P<type>plural|selectordinal|select)\s*+,
            (?:\s*+offset:\s*+\d++)?{_SELECTOR})
       | (?P<quoted>'[{{}}\#][^']{{0,200}}+')
       | (?P<opening>\{{) | (?P<closing>\}}) | \#""",
    regex.VERBOSE,
)
AFTER_BRANCH = regex.compile(rf"\}}(?:(?P<next>{_SELECTOR})|\s*+\}})?")
PLURAL, SELECT, ARGUMENT = range(3)  # What an open brace belongs to.


@lru_cache(TEXTS_CACHED)
def protected_spans(text: str) -> tuple[ProtectedSpan, ...]:
    """Find the protected spans of a text, from left to right. None overlaps another."""
    if not SUSPECT.search(text):
        return ()
    spans: list[ProtectedSpan] = []
    rest = text
    for find in FINDERS:
        if found := list(find(rest)):
            spans = outermost(spans + found)
            rest = blanked(text, spans)
    return tuple(_joined(spans, text))


def needed_spans(text: str) -> list[ProtectedSpan]:
    """Return the placeholders, tags and line breaks, without which a file would be broken.

    >>> text = "Press Ctrl+S to save <b>%s</b> as a.txt"
    >>> [text[start:end] for start, end, _ in needed_spans(text)]
    ['<b>', '%s', '</b>']
    """
    patterns = {SpanKind.WORD: PLACEHOLDER, SpanKind.BREAK: STRUCTURE}
    return [
        span
        for span in protected_spans(text)
        if span.kind not in patterns or patterns[span.kind].match(text, span.start, span.end)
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
    return _pairs(REFERENCE, text if " <" in text else "")


def _literals(text: str) -> Iterator[ProtectedSpan]:
    return (_span(found, SpanKind.WORD) for found in LITERAL.finditer(text))


def _windows_paths(text: str) -> Iterator[ProtectedSpan]:
    paths = WINDOWS_PATH.finditer(text) if "\\" in text else ()
    return (_span(found, SpanKind.WORD) for found in paths)


def _elements(text: str) -> Iterator[ProtectedSpan]:
    """Find each tag, and as a whole each element whose content is not to be translated."""
    unclosed: defaultdict[str, list[regex.Match[str]]] = defaultdict(list)
    tags = {}
    for tag in TAG.finditer(text):
        name = tag["name"].lower()
        tags[tag.start()] = _span(tag, SpanKind.ARGUMENT)
        if not tag["closes"]:
            if not (name in EMPTY_ELEMENTS or tag[0].endswith("/>")):
                unclosed[name].append(tag)
        elif unclosed[name]:
            opening = unclosed[name].pop()
            tags[opening.start()] = _span(opening, SpanKind.OPENING)
            tags[tag.start()] = _span(tag, SpanKind.CLOSING)
            if name in VERBATIM_ELEMENTS or NOT_TRANSLATED.search(opening[0]):
                yield ProtectedSpan(opening.start(), tag.end(), SpanKind.WORD)
    yield from tags.values()


def _icu_syntax(text: str) -> Iterator[tuple[int, int]]:
    """Find the syntax around an ICU message's branches, and each `#` that stands for a count.

    PyICU has no wheels, and a parser would refuse a segment that holds only part of a message.

    >>> text = "{n, plural, one {# file} other {# files of {owner}}}"
    >>> [text[start:end] for start, end in _icu_syntax(text)]
    ['{n, plural, one {', '#', '} other {', '#', '}}']
    """
    if "{" not in text:
        return
    braces: list[int] = []
    position = plurals = 0
    while found := ICU_TOKEN.search(text, position):
        position = found.end()
        if found["choice"]:
            braces.append(SELECT if found["type"] == "select" else PLURAL)
            plurals += braces[-1] == PLURAL
            yield found.span()
        elif found["opening"]:
            braces.append(ARGUMENT)
        elif found["closing"] and braces and braces[-1] == ARGUMENT:
            braces.pop()
        elif found["closing"] and braces and (after := AFTER_BRANCH.match(text, found.start())):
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
    return _pairs(LINK, text)


def _inline(text: str) -> Iterator[ProtectedSpan]:
    for found in INLINE.finditer(text):
        start, end = found.span()
        if found[0].endswith(".") and "/" in found[0]:  # A path takes the sentence's full stop.
            end = start + len(found[0].rstrip("."))
        yield ProtectedSpan(start, end, SpanKind.WORD if found["word"] else SpanKind.ARGUMENT)


def _emphasis(text: str) -> Iterator[ProtectedSpan]:
    """Find Markdown's marks of emphasis, to a depth of two."""
    outer = list(_pairs(EMPHASIS, text))
    yield from outer
    if outer:
        yield from _pairs(EMPHASIS, blanked(text, outer))


def _pairs(pattern: regex.Pattern[str], text: str) -> Iterator[ProtectedSpan]:
    for found in pattern.finditer(text):
        yield _span(found, SpanKind.OPENING, group=1)
        yield _span(found, SpanKind.CLOSING, group=2)


def _breaks(text: str) -> Iterator[ProtectedSpan]:
    return (_span(found, SpanKind.BREAK) for found in BREAK.finditer(text))


# Each finder sees the text with what the earlier ones have found blanked.
FINDERS = (
    _references,
    _literals,
    _elements,
    _messages,
    _links,
    _windows_paths,
    _breaks,
    _emphasis,
    _inline,
)
