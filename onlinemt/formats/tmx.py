"""Reads and writes translation memories in TMX, as streams."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import islice
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from lxml.etree import _Element as Element

from onlinemt.errors import InputError
from onlinemt.formats.files import File
from onlinemt.formats.inline import ALONE, CLOSING, INDENTATION, OPENING, pair_of
from onlinemt.formats.languages import Wanted, choose
from onlinemt.formats.markup import FORBIDDEN_IN_XML, as_xml, elements, language_of, local_name
from onlinemt.formats.pairs import Entry, Pair, Reader
from onlinemt.text.languages import agree, normal
from onlinemt.text.numbered_tags import NUMBERED_TAG, check_tags, unused_numbers, without_tags

# What we, Okapi, Phrase, OmegaT, memoQ and the DGT call the property that names a unit's document.
DOCUMENT = {"x-document", "txt::filename", "filename", "file", "document", "txt::doc. no."}
# Trados's x-Context, with a capital, is a hash of the neighbouring segments.
CONTEXT = {"x-context", "context", "x-msgctxt", "msgctxt"}
DATES = ("changedate", "creationdate")
# What each kind of numbered tag is written as. Without a type, a <ph> could be read as a variable.
CODES = {
    OPENING: '<bpt i="{0}" x="{0}"/>',
    CLOSING: '<ept i="{0}"/>',
    ALONE: '<ph x="{0}" type="x-fmt"/>',
}


class TmxReader(Reader):
    """Reads each `tu` as a pair. A first pass over the file finds its languages."""

    def __init__(self, path: File, wanted: Wanted) -> None:
        self._path = path
        found, self.is_dated = _survey(path)
        self.languages = self._chosen = choose(path, found, wanted)

    def __iter__(self) -> Iterator[Entry]:
        codes = list(map(normal, self._chosen))
        for unit in elements(self._path, "tmx", "tu"):
            variants: dict[str, Element] = {}
            for variant in unit.iterchildren("{*}tuv"):
                variants.setdefault(normal(language_of(variant)), variant)
            source, target = map(variants.get, codes)
            document, context = _document_and_context(unit)
            time = _latest_date(target, unit) if self.is_dated else None
            yield pair_of(_segment_of(source), _segment_of(target), document, context, time)


def _survey(path: File) -> tuple[list[str], bool]:
    """Return the file's languages, first the source of most units, and whether it has dates."""
    declared, is_dated = "", False
    sources: Counter[str] = Counter()
    found: dict[str, None] = {}
    for element in elements(path, "tmx", "header", "tu"):
        if local_name(element) == "header":
            declared = element.get("srclang", "")
            continue
        sources[normal(element.get("srclang", declared))] += 1
        is_dated = is_dated or _has_date(element)
        for variant in element.iterchildren("{*}tuv"):
            found[language_of(variant)] = None
            is_dated = is_dated or _has_date(variant)
    source = next((code for code, _ in sources.most_common() if code not in ("", "*all*")), "")
    in_order = sorted(found, key=lambda code: (normal(code) != source, not agree(code, source)))
    return in_order, is_dated


def _segment_of(variant: Element | None) -> Element | None:
    return None if variant is None else next(variant.iterchildren("{*}seg"), None)


def _document_and_context(unit: Element) -> tuple[str, str]:
    document = context = ""
    for prop in unit.iter("{*}prop"):
        name = prop.get("type", "")
        if name.lower() in DOCUMENT:
            document = document or prop.text or ""
        elif name in CONTEXT:
            context = context or prop.text or ""
    return document, context


def _has_date(element: Element) -> bool:
    return any(map(element.get, DATES))


def _latest_date(*holders: Element | None) -> float | None:
    """Return the latest date of these elements in seconds. One that is no ISO date is ignored."""
    dates = [each.get(name) for each in holders if each is not None for name in DATES]
    return max(filter(None, map(_as_seconds, filter(None, dates))), default=None)


def _as_seconds(date: str) -> float | None:
    try:
        moment = datetime.fromisoformat(date.strip())
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class TranslationUnit(NamedTuple):
    """A profile's pair to write, with who made it and when. Its texts may have numbered tags."""

    source: str
    target: str
    document: str = ""
    author: str = ""
    time: float | None = None  # Seconds since the epoch.
    context: str = ""


def write_tmx(
    pairs: Iterable[Pair | TranslationUnit], source_language: str, target_language: str
) -> Iterator[str]:
    """Yield TMX 1.4 in pieces, to be saved as UTF-8. Characters that XML forbids become spaces."""
    source, target = (
        quoteattr(code.replace("_", "-")) for code in (source_language, target_language)
    )
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="catstream" creationtoolversion="{version("catstream")}" '
        f'segtype="sentence" o-tmf="catstream" adminlang="en" srclang={source} '
        'datatype="plaintext"/>\n<body>\n'
    )
    for pair in pairs:
        props = (("x-document", pair.document), ("x-context", pair.context))
        codes = _inline_codes(pair) if isinstance(pair, TranslationUnit) else {}
        yield (
            f"<tu{_attribution(pair)}>\n"
            + "".join(f'  <prop type="{x}">{as_xml(text)}</prop>\n' for x, text in props if text)
            + f"  <tuv xml:lang={source}>{_as_segment(pair.source, codes)}</tuv>\n"
            + f"  <tuv xml:lang={target}>{_as_segment(pair.target, codes)}</tuv>\n</tu>\n"
        )
    yield "</body>\n</tmx>\n"


def _attribution(pair: Pair | TranslationUnit) -> str:
    attributes = ""
    if isinstance(pair, TranslationUnit) and pair.author:
        attributes += f" creationid={quoteattr(FORBIDDEN_IN_XML.sub(' ', pair.author))}"
    if pair.time is not None:
        attributes += f' creationdate="{datetime.fromtimestamp(pair.time, UTC):%Y%m%dT%H%M%SZ}"'
    return attributes


def _inline_codes(unit: TranslationUnit) -> dict[str, str]:
    """Return TMX's inline code for each numbered tag of a unit's source.

    There are none unless the codes would be read back as the same tags. So the `<2>` of
    "Press <2>" stays text.
    """
    if not (tags := NUMBERED_TAG.findall(unit.source)):
        return {}
    codes = {}
    for tag in tags:
        number = tag.strip("</>")
        codes[tag] = CODES[tag.replace(number, "{}")].format(number)
    try:
        for text in unit[:2]:
            check_tags(text, codes, own_text=text)
    except InputError:
        return {}
    # A reader numbers the codes in their order, avoiding the tags that stay text.
    numbers = [tag.strip("</>") for tag in tags if not tag.startswith("</")]
    free = unused_numbers("".join(set(NUMBERED_TAG.findall(unit.target)) - codes.keys()))
    is_same = numbers == list(map(str, islice(free, len(numbers))))
    return codes if is_same and all(map(without_tags, unit[:2])) else {}


def _as_segment(text: str, codes: dict[str, str]) -> str:
    """Write a <seg>. Indented lines are marked, or a reader would take them for layout."""
    space = ' xml:space="preserve"' if "\n" in text and INDENTATION.search(text) else ""
    parts = re.split(f"({NUMBERED_TAG.pattern})", text) if codes else [text]
    return f"<seg{space}>{''.join(codes.get(part) or as_xml(part) for part in parts)}</seg>"
