"""Translation memories in TMX."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from onlinemt.formats.corpora.choice import Wanted, choose
from onlinemt.formats.corpora.codes import tagged_texts
from onlinemt.formats.corpora.files import File
from onlinemt.formats.corpora.inline import INDENTATION, texts_of
from onlinemt.formats.corpora.markup import XML_LANG, Element, elements, local_name
from onlinemt.formats.corpora.pair import Pair
from onlinemt.formats.corpora.reader import Reader
from onlinemt.text.languages import agree, normal

# What we, Okapi, Phrase, OmegaT, memoQ and the DGT call the property that names a unit's document.
DOCUMENT = {"x-document", "txt::filename", "filename", "file", "document", "txt::doc. no."}
# Trados's x-Context, with a capital, is a hash of the neighbouring segments.
CONTEXT = {"x-context", "context", "x-msgctxt", "msgctxt"}
DATES = ("changedate", "creationdate")
FORBIDDEN_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class TmxReader(Reader):
    def __init__(self, path: File, wanted: Wanted) -> None:
        self._path = path
        found, self.is_dated = survey(path)
        self.languages = self._chosen = choose(path, found, wanted)

    def __iter__(self) -> Iterator[Pair]:
        codes = list(map(normal, self._chosen))
        for unit in elements(self._path, "tmx", "tu"):
            variants: dict[str, Element] = {}
            for variant in unit.iterchildren("{*}tuv"):
                variants.setdefault(normal(language_of(variant)), variant)
            source, target = map(variants.get, codes)
            document, context = properties(unit)
            time = time_of(target, unit) if self.is_dated else None
            sides = segment_of(source), segment_of(target)
            tagged = tagged_texts(*sides)
            yield Pair(*texts_of(*sides), document, context=context, time=time, tagged=tagged)


def survey(path: File) -> tuple[list[str], bool]:
    """The file's languages, first the source of most units, and whether any unit has a date."""
    declared, is_dated = "", False
    sources: Counter[str] = Counter()
    found: dict[str, None] = {}
    for element in elements(path, "tmx", "header", "tu"):
        if local_name(element) == "header":
            declared = element.get("srclang", "")
            continue
        sources[normal(element.get("srclang", declared))] += 1
        is_dated = is_dated or has_date(element)
        for variant in element.iterchildren("{*}tuv"):
            found[language_of(variant)] = None
            is_dated = is_dated or has_date(variant)
    source = next((code for code, _ in sources.most_common() if code not in ("", "*all*")), "")
    in_order = sorted(found, key=lambda code: (normal(code) != source, not agree(code, source)))
    return in_order, is_dated


def language_of(variant: Element) -> str:
    return variant.get(XML_LANG) or variant.get("lang", "")  # `lang` is from TMX 1.1.


def segment_of(variant: Element | None) -> Element | None:
    return None if variant is None else next(variant.iterchildren("{*}seg"), None)


def properties(unit: Element) -> tuple[str, str]:
    """A unit's document and context."""
    document = context = ""
    for prop in unit.iter("{*}prop"):
        name = prop.get("type", "")
        if name.lower() in DOCUMENT:
            document = document or prop.text or ""
        elif name in CONTEXT:
            context = context or prop.text or ""
    return document, context


def has_date(element: Element) -> bool:
    return any(map(element.get, DATES))


def time_of(*holders: Element | None) -> float | None:
    """The latest date that these elements give. One that is no ISO date counts as absent."""
    dates = [each.get(name) for each in holders if each is not None for name in DATES]
    return max(filter(None, map(as_seconds, filter(None, dates))), default=None)


def as_seconds(date: str) -> float | None:
    try:
        moment = datetime.fromisoformat(date.strip())
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


class TranslationUnit(NamedTuple):
    """A pair to write, with who made it and when."""

    source: str
    target: str
    document: str = ""
    author: str = ""
    time: float | None = None  # Seconds since the epoch.
    context: str = ""


def write_tmx(
    pairs: Iterable[Pair | TranslationUnit], source_language: str, target_language: str
) -> Iterator[str]:
    """TMX 1.4 in pieces, to be saved as UTF-8. Characters that XML forbids become spaces."""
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
        yield (
            f"<tu{attribution(pair)}>\n"
            + "".join(f'  <prop type="{x}">{as_xml(text)}</prop>\n' for x, text in props if text)
            + f"  <tuv xml:lang={source}>{as_segment(pair.source)}</tuv>\n"
            + f"  <tuv xml:lang={target}>{as_segment(pair.target)}</tuv>\n</tu>\n"
        )
    yield "</body>\n</tmx>\n"


def attribution(pair: Pair | TranslationUnit) -> str:
    attributes = ""
    if isinstance(pair, TranslationUnit) and pair.author:
        attributes += f" creationid={quoteattr(FORBIDDEN_IN_XML.sub(' ', pair.author))}"
    if pair.time is not None:
        attributes += f' creationdate="{datetime.fromtimestamp(pair.time, UTC):%Y%m%dT%H%M%SZ}"'
    return attributes


def as_segment(text: str) -> str:
    """Indented lines are marked, or a reader would take them for the XML's layout."""
    space = ' xml:space="preserve"' if "\n" in text and INDENTATION.search(text) else ""
    return f"<seg{space}>{as_xml(text)}</seg>"


def as_xml(text: str) -> str:
    return escape(FORBIDDEN_IN_XML.sub(" ", text), {"\r": "&#13;"})
