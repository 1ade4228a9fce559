"""An XLIFF segment's state, read and written in the standard's attributes or its tool's own."""

from collections.abc import Iterator

from lxml import etree

from onlinemt.formats.corpora.markup import Element
from onlinemt.formats.corpora.pair import Skip
from onlinemt.formats.corpora.states import (
    MEMOQ_STATUS,
    PHRASE_CONFIRMED,
    is_translatable,
    trados_segment,
    why_unfinished,
)
from onlinemt.formats.documents.document import State
from onlinemt.formats.documents.xml_text import Attributes, XmlText
from onlinemt.text.edits import Edit
from onlinemt.text.numbered_tags import NUMBERED_TAG

UNTRANSLATED, FOR_REVIEW, CONFIRMED = State.UNTRANSLATED, State.FOR_REVIEW, State.CONFIRMED

INITIAL = "initial", None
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


def state_of(unit: Element, holder: Element | None, source: str, target: str) -> State:
    """`holder` is XLIFF 2's <segment>, or in XLIFF 1.2 a <mrk> if the unit is segmented."""
    if not is_translatable(unit) or _is_locked(unit) or _is_locked(trados_segment(unit, holder)):
        return State.LOCKED
    reason = why_unfinished(unit, holder)
    # XLIFF 2 has one state both for a draft and for a copy of the source that awaits translation.
    is_initial = holder is not None and (holder.get("state"), holder.get("subState")) == INITIAL
    awaits_translation = is_initial or reason is Skip.UNTRANSLATED
    source_words, words = (NUMBERED_TAG.sub("", text).split() for text in (source, target))
    if not target or (awaits_translation and words in ([], source_words)):
        return UNTRANSLATED
    return FOR_REVIEW if reason else CONFIRMED


def target_attributes(unit: Element, target: Element | None, state: State) -> Attributes:
    """The standard's state in XLIFF 1.2. A tool that keeps its own is not given a second."""
    is_trados = trados_segment(unit, None) is not None
    has_own = is_trados or MEMOQ_STATUS in unit.attrib or PHRASE_CONFIRMED in unit.attrib
    if has_own and (target is None or target.get("state") is None):
        return {}
    return {"state": VERSION_1[state], "state-qualifier": None}


def marking_unit(xml: XmlText, unit: Element, state: State) -> Iterator[Edit]:
    prefixes = {address: f"{prefix}:" for prefix, address in unit.nsmap.items() if prefix}
    names = {name: etree.QName(name) for name in UNIT_ATTRIBUTES if name in unit.attrib}
    attributes = {
        prefixes.get(parts.namespace or "", "") + parts.localname: UNIT_ATTRIBUTES[name][state]
        for name, parts in names.items()
    }
    return xml.setting(unit, attributes)


def marking_segment(
    xml: XmlText, unit: Element, holder: Element | None, state: State
) -> Iterator[Edit]:
    if (trados := trados_segment(unit, holder)) is not None:
        yield from xml.setting(trados, TRADOS[state])
    elif holder is not None and etree.QName(holder).localname == "segment":
        yield from xml.setting(holder, VERSION_2[state])


def _is_locked(element: Element | None) -> bool:
    """Trados, memoQ, Phrase and Wordfast each have `locked` in a namespace of their own."""
    attributes = [] if element is None else element.items()
    return any(
        etree.QName(name).localname == "locked" and value in ("true", "locked", "yes", "1")
        for name, value in attributes
    )
