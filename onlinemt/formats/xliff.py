"""Reads XLIFF as a stream of pairs, and edits it as a document.

A translation's state is written as the file's own tool expects it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from lxml import etree
from lxml.etree import _Element as Element

from onlinemt.formats.document import Document, Segment, State, Target, state_of_all
from onlinemt.formats.files import File
from onlinemt.formats.inline import TaggedTexts, has_too_many_codes, pair_of
from onlinemt.formats.languages import Wanted, choose, distinct, fits
from onlinemt.formats.markup import (
    XML_SPACE,
    Attributes,
    XmlText,
    elements,
    local_name,
    with_attributes,
)
from onlinemt.formats.pairs import Entry, Pair, Reader, Skip
from onlinemt.formats.xliff_units import (
    MEMOQ_STATUS,
    OWN_STATES,
    PHRASE_CONFIRMED,
    UNITS,
    Copies,
    XliffSegment,
    context_of,
    is_text_unit,
    languages_of,
    marks_in,
    segments_of,
)
from onlinemt.text.edits import Edit, with_edges_of
from onlinemt.text.languages import agree

UNNAMED = "und"  # The code for an undetermined language.
ENCODING = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
# How each version and tool writes a state.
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
TRADOS_ATTRIBUTES: dict[State, Attributes] = {
    UNTRANSLATED: {"conf": None, "origin": None, "origin-system": None, "percent": None},
    FOR_REVIEW: {"conf": "Draft", "origin": "mt", "origin-system": "catstream", "percent": None},
    CONFIRMED: {"conf": "Translated", "origin": "interactive"},
}
# A person's draft differs from a machine's only in these.
TRADOS_TYPED: Attributes = {"origin": "interactive", "origin-system": None}
MEMOQ_TYPED = "PartiallyEdited"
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


class XliffReader(Reader):
    """Reads the finished segments as pairs. Each <file> may have its own languages."""

    is_document = True

    def __init__(self, path: File, wanted: Wanted) -> None:
        self._path, self.is_monolingual, directions = path, True, {}
        self._copies = Copies()
        for unit in self._units():
            self._copies.count(unit)
            directions[languages_of(unit)] = True
            self.is_monolingual = self.is_monolingual and unit.find(".//{*}target") is None
        found = distinct(code for codes in directions for code in codes)
        self._unstated = ""  # The language of a side that names none, as XLIFF 1.2 allows.
        if len(found) == 1:
            others = [code for code in reversed(wanted) if code and not agree(code, found[0])]
            self._unstated = others[0] if others else UNNAMED
        self._chosen = choose(path, [*found, self._unstated], wanted) if found else (UNNAMED,) * 2
        source, target = (None if code == UNNAMED else code for code in self._chosen)
        self.languages = source, target

    def __iter__(self) -> Iterator[Entry]:
        for unit in self._units():
            codes = [code or self._unstated for code in languages_of(unit)]
            is_forward, context = fits(codes, self._chosen), context_of(unit)
            file = next(unit.iterancestors("{*}file"), unit)
            document = file.get("original") or file.get("id", "")
            for segment in segments_of(unit):
                if is_forward or fits(codes[::-1], self._chosen):
                    source, target = segment[1:3] if is_forward else segment[2:0:-1]
                    pair = pair_of(source, target, document, context)
                    is_whole = isinstance(pair, Pair) and all(pair[:2])
                    yield (segment.why_unfinished(self._copies) if is_whole else None) or pair
                else:
                    yield Skip.OTHER_LANGUAGES

    def _units(self) -> Iterator[Element]:
        # Groups and files are asked for only so that they are freed too.
        return filter(is_text_unit, elements(self._path, "xliff", *UNITS, "group", "file"))


class XliffDocument(Document):
    """An XLIFF file. Its parts for other pairs of languages are left alone."""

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
        if len(wanted) < len(units):
            self._left_out[Skip.OTHER_LANGUAGES] = len(units) - len(wanted)
        copies = Copies()
        for unit in units:
            copies.count(unit)
        for unit in wanted:
            yield from self._read_unit(unit, copies)

    def _read_unit(self, unit: Element, copies: Copies) -> Iterator[Segment]:
        notes = (*unit.iterfind("{*}note"), *unit.iterfind("{*}notes/{*}note"))
        note = "\n".join(filter(None, ((each.text or "").strip() for each in notes)))
        context = context_of(unit)
        for segment in segments_of(unit):
            if has_too_many_codes(segment.source, segment.target):
                self._left_out[Skip.TOO_MANY_CODES] += 1
                continue
            texts = TaggedTexts(segment.source, segment.target)
            source, target = texts.source.strip(), texts.target.strip()
            if source:
                self._indexes[unit].append(len(self._places))
                self._places.append((segment, texts))
                state = segment.state(source, target, copies)
                target = "" if state is UNTRANSLATED else target
                yield Segment(source, target, state, context, note=note, rules=texts.rules)

    def _edits(self, targets: Mapping[int, Target]) -> Iterator[Edit]:
        units = dict.fromkeys(self._places[index][0].unit for index in targets)
        yield from self._name_target_language(list(units))
        for unit in units:
            contents, states, is_typed = {}, set(), False
            for index in self._indexes[unit]:
                (segment, texts), target = self._places[index], targets.get(index)
                states.add((target or self.segments[index]).state)
                if target:
                    text = with_edges_of(texts.source, target.text)
                    contents[segment] = texts.to_xml(text, self._xml)
                    is_typed = is_typed or target.typed
                    yield from self._mark_segment(segment, target)
            if local_name(unit) == "unit":
                for segment, content in contents.items():
                    yield self._fill_target(segment.source, segment.target, content, {})
            else:
                yield self._fill_unit(unit, contents, state_of_all(states))
                yield from self._mark_unit(unit, state_of_all(states), is_typed)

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
        has_own = segment.trados_state is not None or OWN_STATES & {*unit.attrib}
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

    def _mark_segment(self, segment: XliffSegment, target: Target) -> Iterator[Edit]:
        state = target.state
        if (trados := segment.trados_state) is not None:
            typed = TRADOS_TYPED if target.typed and state is not UNTRANSLATED else {}
            yield from self._xml.with_start_tag(trados, {**TRADOS_ATTRIBUTES[state], **typed})
        elif (holder := segment.holder) is not None and local_name(holder) == "segment":
            yield from self._xml.with_start_tag(holder, VERSION_2[state])

    def _mark_unit(self, unit: Element, state: State, is_typed: bool) -> Iterator[Edit]:
        values = {name: states[state] for name, states in UNIT_ATTRIBUTES.items()}
        if is_typed and state is FOR_REVIEW:
            values[MEMOQ_STATUS] = MEMOQ_TYPED
        prefixes = {address: f"{prefix}:" for prefix, address in unit.nsmap.items() if prefix}
        names = {name: etree.QName(name) for name in values if name in unit.attrib}
        attributes = {
            prefixes.get(parts.namespace or "", "") + parts.localname: values[name]
            for name, parts in names.items()
        }
        return self._xml.with_start_tag(unit, attributes)
