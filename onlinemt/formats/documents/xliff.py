"""XLIFF 1.2 and 2, and the dialects of Trados, memoQ, Phrase and Wordfast."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from onlinemt.errors import InputError
from onlinemt.formats.corpora.codes import NamedCodes
from onlinemt.formats.corpora.markup import XML_SPACE, Element, local_name
from onlinemt.formats.corpora.xliff import (
    context_of,
    direction,
    holder_of,
    is_bare_code,
    marked,
    segments,
)
from onlinemt.formats.documents import xliff_states as states
from onlinemt.formats.documents.document import Document, Segment, State, Target, state_of_all
from onlinemt.formats.documents.xliff_codes import check_codes, with_codes
from onlinemt.formats.documents.xml_text import Attributes, XmlText, with_attributes
from onlinemt.text.edits import Edit, with_edges_of

ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


class Place(NamedTuple):
    """Where a segment stands. Its source and target are those elements, or <mrk>s inside them."""

    unit: Element
    source: Element
    target: Element | None
    codes: NamedCodes


class XliffDocument(Document):
    """Of a file for several pairs of languages, the parts for the other pairs are left alone."""

    def check(self, index: int, text: str) -> None:
        super().check(index, text)
        check_codes(text, self._places[index].codes)

    def _declared_encoding(self, data: bytes) -> str | None:
        return found[1].decode() if (found := ENCODING.match(data)) else None

    def _encode(self, text: str) -> bytes:
        return text.encode(self._encoding, "xmlcharrefreplace")

    def _read(self) -> Iterator[Segment]:
        self._xml = XmlText(self.name, self._text)
        self._places: list[Place] = []
        self._indexes: defaultdict[Element, list[int]] = defaultdict(list)  # By unit.
        for unit in self._units():
            context = context_of(unit)
            notes = (*unit.iterfind("{*}note"), *unit.iterfind("{*}notes/{*}note"))
            note = "\n".join(filter(None, ((each.text or "").strip() for each in notes)))
            for source, target in segments(unit):
                if source is None:
                    continue
                codes = NamedCodes(source, target)
                if (texts := (codes.source.strip(), codes.target.strip()))[0]:
                    self._indexes[unit].append(len(self._places))
                    self._places.append(Place(unit, source, target, codes))
                    state = states.state_of(unit, holder_of(source), *texts)
                    translation = "" if state is State.UNTRANSLATED else texts[1]
                    yield Segment(texts[0], translation, state, context, note=note)

    def _units(self) -> list[Element]:
        if (root := local_name(self._xml.root)) != "xliff":
            raise InputError(f"{self.name} is not XLIFF: its root is <{root}>")
        units = list(self._xml.root.iter("{*}trans-unit", "{*}unit"))
        self.stated = direction(units[0]) if units else self.stated
        wanted = [unit for unit in units if self._is_in_languages(direction(unit))]
        if units and not wanted:
            raise self._wrong_languages()
        return [unit for unit in wanted if not is_bare_code(unit)]

    def _edits(self, targets: Mapping[int, Target]) -> Iterator[Edit]:
        units = dict.fromkeys(self._places[index].unit for index in targets)
        yield from self._naming_language(list(units))
        for unit in units:
            contents, found = {}, set()
            for index in self._indexes[unit]:
                place, target = self._places[index], targets.get(index)
                found.add((target or self.segments[index]).state)
                if target:
                    text = with_edges_of(place.codes.source, target.text)
                    content = with_codes(text, place.codes, self._xml)
                    contents[place] = re.sub(r"\r?\n", self._newline, content)
                    holder = holder_of(place.source)
                    yield from states.marking_segment(self._xml, unit, holder, target.state)
            if local_name(unit) == "unit":
                for place, content in contents.items():
                    yield self._filling(place.source, place.target, content, {})
            else:
                yield from self._filling_unit(unit, contents, state_of_all(found))

    def _naming_language(self, units: list[Element]) -> Iterator[Edit]:
        """XLIFF 2 is not valid with targets in no stated language."""
        language = self.languages[1].replace("_", "-")
        unnamed = [unit for unit in units if not direction(unit)[1]]
        if unnamed and local_name(unnamed[0]) == "unit":
            yield from self._xml.setting(self._xml.root, {"trgLang": language})
            return
        for file in {file for unit in unnamed for file in unit.iterancestors("{*}file")}:
            yield from self._xml.setting(file, {"target-language": language})

    def _filling_unit(
        self, unit: Element, contents: dict[Place, str], state: State
    ) -> Iterator[Edit]:
        """In XLIFF 1.2 one <target> holds all the segments of a unit."""
        place, content = next(iter(contents.items()))
        source, segmented, target = map(unit.find, ("{*}source", "{*}seg-source", "{*}target"))
        if segmented is not None and place.source is not source:
            content = self._segmented(segmented, target, contents)
        attributes = states.target_attributes(unit, target, state)
        yield self._filling(
            place.source if segmented is None else segmented, target, content, attributes
        )
        yield from states.marking_unit(self._xml, unit, state)

    def _segmented(self, source: Element, target: Element | None, new: dict[Place, str]) -> str:
        """A target that lacks the <mrk> of a segment is laid out as its source is."""
        xml, sources, targets = self._xml, marked(source), marked(target)
        by_source = {place.source: content for place, content in new.items()}
        contents = {mid: xml.content(mark) for mid, mark in targets.items()}
        contents |= {mid: by_source[mark] for mid, mark in sources.items() if mark in by_source}
        is_complete = target is not None and contents.keys() == targets.keys()
        parent, marks = (target, targets) if is_complete else (source, sources)
        changed = (
            xml.holding(mark, contents.get(mid, ""), {})
            for mid, mark in marks.items()
            if contents.get(mid, "") != xml.content(mark)
        )
        return xml.content(parent, changed)

    def _filling(
        self, source: Element, target: Element | None, content: str, attributes: Attributes
    ) -> Edit:
        """The edit that gives a <target> its content, or puts a new one after `source`."""
        xml = self._xml
        if target is not None:
            return xml.holding(target, content, attributes)
        name, end = f"{source.prefix}:target" if source.prefix else "target", xml.span(source)[1]
        opening = with_attributes(f"<{name}>", {"xml:space": source.get(XML_SPACE), **attributes})
        return Edit(end, end, f"{xml.indentation(source)}{opening}{content}</{name}>")
