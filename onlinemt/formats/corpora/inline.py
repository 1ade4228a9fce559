"""The text of a TMX or XLIFF segment, and what becomes of its inline codes."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import count
from typing import TypeAlias

from lxml import etree

from onlinemt.formats.corpora.markup import XML_SPACE, Element, inherited, local_name
from onlinemt.protection.spans import protected_spans

NATIVE = {"bpt", "ept", "it", "ph", "ut"}  # Their content is the original file's code.
STANDALONE = {"ph", "x"}  # A variable, a line break, an image: no word runs across one.

GAP = "\0"  # Stands for a code that is dropped; XML cannot hold it.
GAP_BETWEEN_WORDS = re.compile(r"(?<=[\w.,:;!?)])\0+(?=[^\W\u2e80-\u9fff])")
GAP_BETWEEN_SPACES = re.compile(r"(?<= )(\0+ +)+")
CODED_BREAK = "\1"  # Stands for a line break that is a code, and so is not the XML's own layout.
CODED_BREAK_WITH_SPACES = re.compile(r"(?:(?<! ) +)?\x01 *")
INDENTATION = re.compile(r"(?<![ \t\n])[ \t]*\n+[ \t][ \t\n]*")

LINE_BREAK = re.compile(r"(\\r)?\\n|\r?\n|<br\s*/?>", re.IGNORECASE)
FORMATTING = re.compile(r"[<&\\\s]|\{\\")  # How HTML, RTF, an entity or an escape begins.
EMPTY_ELEMENT = re.compile(r"<(?!img|hr)\w[^<>]*/>")  # Such as DITA's <keyword keyref="product"/>.
FORMATTING_TYPES = {"image", "pb", "cb", "fnote", "enote", "index", "fmt", "link"}
FORMATTING_NAME = re.compile(r"(START|CLOSE|TAG)_")  # Angular's names for HTML tags.
VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,60}|[A-Za-z_]{2,60}")  # NAME_1 or name, but not ph1.
# What may touch a word on each side: nothing, a space, a mark, or a script that has no spaces.
BEFORE_WORD = re.compile(r"""|[\s(\[«“‘"'¿¡:=/#$\-\u2e80-\u9fff\uff00-\uff60]""")
AFTER_WORD = re.compile(r"""|[\s)\]»”’"'.,;:!?…%/\-\u2e80-\u9fff\uff00-\uff60]""")
MEMOQ_VALUE = re.compile(r'<mq:\w+ [^>]*?\bval="([^"]*)"')

Piece: TypeAlias = str | Element  # Text, or a standalone code.


def text_of(segment: Element | None) -> str:
    return texts_of(segment, None)[0]


def texts_of(source: Element | None, target: Element | None) -> tuple[str, str]:
    """Both sides as text. Formatting is dropped, and a variable is spelled alike on both."""
    codes = {} if source is None or len(source) == 0 else spell_codes(source)
    spellings = {identity(code): spelling for code, spelling in codes.items()}
    return joined(source, spellings), joined(target, spellings)


def spell_codes(source: Element) -> dict[Element, str]:
    """What each standalone code reads as. Of one that is dropped, that is nothing.

    A code that the file does not explain is a variable if it stands where a word could.
    """
    parts = ["", *filter(lambda part: part != "", pieces(source)), ""]
    spellings, numbers = {}, count(1)
    for before, code, after in zip(parts, parts[1:], parts[2:], strict=False):
        if not isinstance(code, str):
            spelling = stated_spelling(code)
            if spelling is None and stands_apart(before, after):
                spelling = f"{{{next(numbers)}}}"
            spellings[code] = spelling or ""
    return spellings


def stated_spelling(code: Element) -> str | None:
    """None if neither the code's type, its native text nor its name says what it is."""
    kind, native = code.get("ctype") or code.get("type"), native_text(code)
    name = code.get("equiv") or code.get("id", "")
    if kind == "lb" or code.get("subType") == "xlf:lb" or LINE_BREAK.fullmatch(native):
        return "\n"
    is_markup = FORMATTING.match(native) and not EMPTY_ELEMENT.fullmatch(native)
    if is_markup or kind in FORMATTING_TYPES or FORMATTING_NAME.match(name):
        return ""
    for text in native, name:
        if is_placeholder(text):
            return text
    return f"{{{name}}}" if VARIABLE_NAME.fullmatch(name) else None


def native_text(code: Element) -> str:
    """What the original file has in the code's place, if the segment's file tells."""
    text = code.get("equiv-text") or code.get("disp") or code.text or original_data(code)
    return unescape(wrapped[1]) if (wrapped := MEMOQ_VALUE.match(text)) else text


def original_data(code: Element) -> str:
    """XLIFF 2 lists native code at the start of the unit."""
    for unit in code.iterancestors("{*}unit"):
        for data in unit.iterfind("{*}originalData/{*}data"):
            if data.get("id") == code.get("dataRef"):
                return data.text or ""
    return ""


def is_placeholder(text: str) -> bool:
    """Whether translation would keep all of this as one variable, like `%s` or `{{ total }}`."""
    spans = protected_spans(text) if text.startswith(("%", "{", "$")) else ()
    return [span[:2] for span in spans] == [(0, len(text))]


def stands_apart(before: Piece, after: Piece) -> bool:
    """Whether a word could stand between these pieces, which is not so of a footnote's mark."""
    left = before[-1:] if isinstance(before, str) else ""
    right = after[:1] if isinstance(after, str) else ""
    return bool(BEFORE_WORD.fullmatch(left) and AFTER_WORD.fullmatch(right))


def identity(code: Element) -> str:
    """What a code shares with its counterpart on the other side."""
    return code.get("x") or code.get("id") or code.text or ""


def joined(segment: Element | None, spellings: dict[str, str]) -> str:
    if segment is None:
        return ""
    text = with_codes(segment, spellings) if len(segment) else segment.text or ""
    if "\n" in text and inherited(segment, XML_SPACE) != "preserve":
        text = INDENTATION.sub(" ", text)
    if GAP in text:
        text = GAP_BETWEEN_WORDS.sub(" ", GAP_BETWEEN_SPACES.sub("", text)).replace(GAP, "")
    return CODED_BREAK_WITH_SPACES.sub("\n", text) if CODED_BREAK in text else text


def with_codes(segment: Element, spellings: dict[str, str]) -> str:
    """A segment that has only codes has no text."""
    parts = list(pieces(segment))
    if not any(isinstance(part, str) and part.strip(f"{GAP} \t\n") for part in parts):
        return ""
    return "".join(x if isinstance(x, str) else spelling_of(x, spellings) for x in parts)


def spelling_of(code: Element, spellings: dict[str, str]) -> str:
    spelling = stated_spelling(code)
    if spelling is None:
        spelling = spellings.get(identity(code))
    return CODED_BREAK if spelling == "\n" else spelling or GAP


def pieces(segment: Element) -> Iterator[Piece]:
    walk = etree.iterwalk(segment, events=("start", "end"))
    for event, element in walk:
        name = local_name(element)
        if name == "sub":
            yield GAP
        if event == "end":
            if element is not segment and local_name(element.getparent()) not in NATIVE:
                yield element.tail or ""
        elif is_deleted(element):
            walk.skip_subtree()
        elif name in STANDALONE:
            yield element
        elif name == "cp":
            yield code_point(element.get("hex", ""))
        elif name not in NATIVE:
            yield element.text or ""


def is_deleted(element: Element) -> bool:
    """Whether this is text struck out under Trados's tracked changes."""
    return element.get("mtype") == "x-sdl-deleted"


def code_point(digits: str) -> str:
    """XLIFF 2 spells out what XML forbids: control characters, of which spaces part words."""
    return " " if digits.upper().lstrip("0") in ("B", "C", "1C", "1D", "1E", "1F") else ""
