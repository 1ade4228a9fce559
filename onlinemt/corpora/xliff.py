"""Bilingual documents in XLIFF 1.2 and 2, as Trados, memoQ and others write them."""

from collections.abc import Iterator
from pathlib import Path

from onlinemt.corpora.choice import Wanted, agree, choose, distinct, normal
from onlinemt.corpora.markup import XML_LANG, Element, elements, local_name, text_of
from onlinemt.corpora.pair import Pair

Segment = tuple[Element | None, Element | None]  # A source and its target.

UNNAMED = "und"  # The code for an undetermined language.


class XliffReader:
    def __init__(self, path: Path, wanted: Wanted) -> None:
        self._path = path
        directions = dict.fromkeys(direction(unit) for unit, _ in units(path))
        found = distinct(code for codes in directions for code in codes)
        self._stand_in = ""
        if len(found) == 1:  # The target language is optional in XLIFF 1.2.
            others = [code for code in reversed(wanted) if code and not agree(code, found[0])]
            self._stand_in = others[0] if others else UNNAMED
        self._chosen = choose(path, [*found, self._stand_in], wanted)
        source, target = (None if code == UNNAMED else code for code in self._chosen)
        self.languages = source, target

    def __iter__(self) -> Iterator[Pair]:
        chosen = tuple(map(normal, self._chosen))
        for unit, document in units(self._path):
            codes = tuple(normal(code or self._stand_in) for code in direction(unit))
            for source, target in segments(unit):
                if fits(codes, chosen):
                    yield Pair(text_of(source), text_of(target), document)
                elif fits(codes, chosen[::-1]):
                    yield Pair(text_of(target), text_of(source), document)


def units(path: Path) -> Iterator[tuple[Element, str]]:
    """Each unit that is meant for translation, and the name of its document."""
    for unit in elements(path, "xliff", "trans-unit", "unit", "group", "file"):
        if local_name(unit) in ("trans-unit", "unit") and not is_bare_code(unit):
            file = next(unit.iterancestors("{*}file"), unit)
            yield unit, file.get("original") or file.get("id", "")


def is_bare_code(unit: Element) -> bool:
    """Trados keeps a document's structure in units that hold nothing to translate."""
    return (
        unit.get("translate") == "no"
        and unit.find("{*}target") is None
        and local_name(unit) != "unit"
    )


def direction(unit: Element) -> tuple[str, str]:
    source = target = ""
    for parent in unit.iterancestors("{*}file", "{*}xliff"):
        source = source or parent.get("source-language") or parent.get("srcLang", "")
        target = target or parent.get("target-language") or parent.get("trgLang", "")
    if not target and (translation := unit.find("{*}target")) is not None:
        target = translation.get(XML_LANG, "")
    return source, target


def fits(codes: tuple[str, ...], chosen: tuple[str, ...]) -> bool:
    return all(code in ("", language) for code, language in zip(codes, chosen, strict=True))


def segments(unit: Element) -> list[Segment]:
    if local_name(unit) == "unit":
        return [sides(segment) for segment in unit.iterchildren("{*}segment")]
    source, target = sides(unit)
    sources, targets = marked(unit.find("{*}seg-source")), marked(target)
    if sources and (targets or not text_of(target).strip()):
        return [(segment, targets.get(mid)) for mid, segment in sources.items()]
    return [(source, target)]


def sides(parent: Element) -> Segment:
    return parent.find("{*}source"), parent.find("{*}target")


def marked(side: Element | None) -> dict[str, Element]:
    """The segments that XLIFF 1.2 marks inside one side of a unit, by their id."""
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", f"#{place}"): mark for place, mark in enumerate(marks)}
