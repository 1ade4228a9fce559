"""Translation memories in TMX."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from onlinemt.corpora.choice import Wanted, agree, choose, normal
from onlinemt.corpora.markup import XML_LANG, Element, elements, text_of
from onlinemt.corpora.pair import Pair

# What we, Okapi, Phrase, OmegaT, memoQ and the DGT call the property that names a unit's document.
DOCUMENT = {"x-document", "txt::filename", "filename", "file", "document", "txt::doc. no."}
FORBIDDEN_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class TmxReader:
    def __init__(self, path: Path, wanted: Wanted) -> None:
        self._path = path
        self.languages = choose(path, survey(path), wanted)

    def __iter__(self) -> Iterator[Pair]:
        source, target = map(normal, self.languages)
        for unit in elements(self._path, "tmx", "tu"):
            segments: dict[str, Element | None] = {}
            for variant in unit.iterchildren("{*}tuv"):
                segment = next(variant.iterchildren("{*}seg"), None)
                segments.setdefault(normal(language_of(variant)), segment)
            yield Pair(text_of(segments.get(source)), text_of(segments.get(target)), document(unit))


def survey(path: Path) -> list[str]:
    """The languages of the whole file, the header's source language first."""
    declared = ""
    found: dict[str, None] = {}
    for element in elements(path, "tmx", "header", "tu"):
        declared = declared or normal(element.get("srclang", ""))
        for variant in element.iterchildren("{*}tuv"):
            found[language_of(variant)] = None
    return sorted(found, key=lambda code: (normal(code) != declared, not agree(code, declared)))


def language_of(variant: Element) -> str:
    return variant.get(XML_LANG) or variant.get("lang", "")  # `lang` is from TMX 1.1.


def document(unit: Element) -> str:
    for prop in unit.iter("{*}prop"):
        if prop.get("type", "").lower() in DOCUMENT:
            return prop.text or ""
    return ""


class TranslationUnit(NamedTuple):
    """A pair to write, with who made it and when."""

    source: str
    target: str
    document: str = ""
    author: str = ""
    time: float | None = None  # Seconds since the epoch.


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
        prop = f'  <prop type="x-document">{as_xml(pair.document)}</prop>\n'
        yield (
            f"<tu{attribution(pair)}>\n{prop if pair.document else ''}"
            f"  <tuv xml:lang={source}><seg>{as_xml(pair.source)}</seg></tuv>\n"
            f"  <tuv xml:lang={target}><seg>{as_xml(pair.target)}</seg></tuv>\n</tu>\n"
        )
    yield "</body>\n</tmx>\n"


def attribution(pair: Pair | TranslationUnit) -> str:
    attributes = ""
    if isinstance(pair, TranslationUnit) and pair.author:
        attributes += f" creationid={quoteattr(FORBIDDEN_IN_XML.sub(' ', pair.author))}"
    if isinstance(pair, TranslationUnit) and pair.time is not None:
        attributes += f' creationdate="{datetime.fromtimestamp(pair.time, UTC):%Y%m%dT%H%M%SZ}"'
    return attributes


def as_xml(text: str) -> str:
    return escape(FORBIDDEN_IN_XML.sub(" ", text), {"\r": "&#13;"})
