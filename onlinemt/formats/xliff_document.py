"""Writes translations into XLIFF, and marks their states as the file's own tool expects."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from lxml import etree
from lxml.etree import _Element as Element

from onlinemt.formats.document import Document, Segment, State, Target, state_of_all
from onlinemt.formats.inline import TaggedTexts
from onlinemt.formats.markup import XML_SPACE, Attributes, XmlText, local_name, with_attributes
from onlinemt.formats.xliff import (
    MEMOQ_STATUS,
    PHRASE_CONFIRMED,
    XliffSegment,
    context_of,
    is_text_unit,
    languages_of,
    marks_in,
    segments_of,
)
from onlinemt.text.edits import Edit, with_edges_of

ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
UNTRANSLATED, FOR_REVIEW, CONFIRMED = State.UNTRANSLATED, State.FOR_REVIEW, State.CONFIRMED
VERSION_1 = {
    UNTRANSLATED: "needs-translation",
    FOR_REVIEW: "needs-review-translation",
    CONFIRMED: "translated",
}
VERSION_2: dict[State, Attributes] = {
    UNTRANSLATED: {"state": "initial", "subState": None},
    FOR_REVIEW: {"state": "initial", "subState": "catstream:needs-review"},
    CONFIRMED: {"state": "translated", "subState": None},
}
TRADOS: dict[State, Attributes] = {
    UNTRANSLATED: {"conf": None, "origin": None, "origin-system": None, "percent": None},
    FOR_REVIEW: {"conf": "Draft", "origin": "mt", "origin-system": "catstream", "percent": None},
    CONFIRMED: {"conf": "Translated", "origin": "interactive"},
}
# Each is changed only in a unit that has it.
UNIT_ATTRIBUTES = {
    MEMOQ_STATUS: {
        UNTRANSLATED: "NotStarted",
        FOR_REVIEW: "MachineTranslated",
        CONFIRMED: "ManuallyConfirmed",
    },
    PHRASE_CONFIRMED: {UNTRANSLATED: "0", FOR_REVIEW: "0", CONFIRMED: "1"},
    "approved": {UNTRANSLATED: "no", FOR_REVIEW: "no", CONFIRMED: "yes"},
}


class XliffDocument(Document):
    """An XLIFF file. Its parts for other pairs of languages are left alone."""

    def check(self, index: int, text: str) -> None:
        super().check(index, text)
        self._places[index][1].check(text)

    def _declared_encoding(self, data: bytes) -> str | None:
        return found[1].decode() if (found := ENCODING.match(data)) else None

    def _encode(self, text: str) -> bytes:
        return text.encode(self._encoding, "xmlcharrefreplace")

    def _read(self) -> Iterator[Segment]:
        self._xml = XmlText(self.name, self._text, "xliff")
        self._places: list[tuple[XliffSegment, TaggedTexts]] = []
        self._indexes: defaultdict[Element, list[int]] = defaultdict(list)  # By unit.
        units = list(filter(is_text_unit, self._xml.root.iter(etree.Element)))
        wanted = [unit for unit in units if self.is_for(languages_of(unit))]
        self.stated = languages_of((wanted or units)[0]) if units else self.stated
        for unit in wanted:
            notes = (*unit.iterfind("{*}note"), *unit.iterfind("{*}notes/{*}note"))
            note = "\n".join(filter(None, ((each.text or "").strip() for each in notes)))
            for segment in segments_of(unit):
                texts = TaggedTexts(segment.source, segment.target)
                source, target = texts.source.strip(), texts.target.strip()
                if source:
                    self._indexes[unit].append(len(self._places))
                    self._places.append((segment, texts))
                    state = segment.state(source, target)
                    target = "" if state is UNTRANSLATED else target
                    yield Segment(source, target, state, context_of(unit), note=note)

    def _edits(self, targets: Mapping[int, Target]) -> Iterator[Edit]:
        units = dict.fromkeys(self._places[index][0].unit for index in targets)
        yield from self._name_target_language(list(units))
        for unit in units:
            contents, states = {}, set()
            for index in self._indexes[unit]:
                (segment, texts), target = self._places[index], targets.get(index)
                states.add((target or self.segments[index]).state)
                if target:
                    text = with_edges_of(texts.source, target.text)
                    contents[segment] = texts.to_xml(text, self._xml)
                    yield from self._mark_segment(segment, target.state)
            if local_name(unit) == "unit":
                for segment, content in contents.items():
                    yield self._fill_target(segment.source, segment.target, content, {})
            else:
                yield self._fill_unit(unit, contents, state_of_all(states))
                yield from self._mark_unit(unit, state_of_all(states))

    def _name_target_language(self, units: list[Element]) -> Iterator[Edit]:
        """State the target language where it is missing, as XLIFF 2 needs for any target."""
        language = self.languages[1].replace("_", "-")
        unnamed = [unit for unit in units if not languages_of(unit)[1]]
        if unnamed and local_name(unnamed[0]) == "unit":
            yield from self._xml.with_start_tag(self._xml.root, {"trgLang": language})
            return
        for file in {file for unit in unnamed for file in unit.iterancestors("{*}file")}:
            yield from self._xml.with_start_tag(file, {"target-language": language})

    def _fill_unit(self, unit: Element, contents: dict[XliffSegment, str], state: State) -> Edit:
        """Fill the one <target> that holds all the segments of a unit of XLIFF 1.2."""
        segment, content = next(iter(contents.items()))
        source, segmented, target = map(unit.find, ("{*}source", "{*}seg-source", "{*}target"))
        if segmented is not None and segment.source is not source:
            content = self._fill_marks(segmented, target, contents)
        attributes: Attributes = {"state": VERSION_1[state], "state-qualifier": None}
        # A tool that keeps a state of its own is not given a second.
        has_own = segment.trados_state is not None or {MEMOQ_STATUS, PHRASE_CONFIRMED} & {
            *unit.attrib
        }
        if has_own and (target is None or target.get("state") is None):
            attributes = {}
        before = segment.source if segmented is None else segmented
        return self._fill_target(before, target, content, attributes)

    def _fill_marks(
        self, source: Element, target: Element | None, new: dict[XliffSegment, str]
    ) -> str:
        """Return a segmented target's content. One that lacks a <mrk> is laid out as its source."""
        xml, sources, targets = self._xml, marks_in(source), marks_in(target)
        by_source = {segment.source: content for segment, content in new.items()}
        contents = {mid: xml.content(mark) for mid, mark in targets.items()}
        contents |= {mid: by_source[mark] for mid, mark in sources.items() if mark in by_source}
        is_complete = target is not None and contents.keys() == targets.keys()
        parent, marks = (target, targets) if is_complete else (source, sources)
        changed = (
            xml.with_content(mark, contents.get(mid, ""), {})
            for mid, mark in marks.items()
            if contents.get(mid, "") != xml.content(mark)
        )
        return xml.content(parent, changed)

    def _fill_target(
        self, source: Element, target: Element | None, content: str, attributes: Attributes
    ) -> Edit:
        """Give a <target> its content, or put a new one after `source`."""
        xml = self._xml
        if target is not None:
            return xml.with_content(target, content, attributes)
        name, end = f"{source.prefix}:target" if source.prefix else "target", xml.span(source)[1]
        opening = with_attributes(f"<{name}>", {"xml:space": source.get(XML_SPACE), **attributes})
        return Edit(end, end, f"{xml.indentation(source)}{opening}{content}</{name}>")

    def _mark_segment(self, segment: XliffSegment, state: State) -> Iterator[Edit]:
        if (trados := segment.trados_state) is not None:
            yield from self._xml.with_start_tag(trados, TRADOS[state])
        elif (holder := segment.holder) is not None and local_name(holder) == "segment":
            yield from self._xml.with_start_tag(holder, VERSION_2[state])

    def _mark_unit(self, unit: Element, state: State) -> Iterator[Edit]:
        prefixes = {address: f"{prefix}:" for prefix, address in unit.nsmap.items() if prefix}
        names = {name: etree.QName(name) for name in UNIT_ATTRIBUTES if name in unit.attrib}
        attributes = {
            prefixes.get(parts.namespace or "", "") + parts.localname: UNIT_ATTRIBUTES[name][state]
            for name, parts in names.items()
        }
        return self._xml.with_start_tag(unit, attributes)
