"""Reads XLIFF 1.2 and 2, and the dialects of Trados, memoQ, Phrase and Wordfast.

`segments_of` serves both a corpus, which streams the file, and `xliff_document`, which edits it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from onlinemt.formats.document import State
from onlinemt.formats.files import File
from onlinemt.formats.inline import pair_of, text_of
from onlinemt.formats.languages import Wanted, choose, distinct, fits
from onlinemt.formats.markup import XML_LANG, elements, inherited, local_name
from onlinemt.formats.pairs import Entry, Reader, Skip
from onlinemt.text.languages import agree
from onlinemt.text.numbered_tags import NUMBERED_TAG

UNITS = ("trans-unit", "unit")  # In XLIFF 1.2 and in XLIFF 2.
UNNAMED = "und"  # The code for an undetermined language.
# Where converters from PO keep msgctxt, and where Angular keeps a message's meaning.
CONTEXTS = (
    "{*}context-group/{*}context[@context-type='x-gettext-msgctxt']",
    "{*}context-group/{*}context[@context-type='x-po-msgctxt']",
    "{*}note[@from='meaning']",
    "{*}notes/{*}note[@category='meaning']",
)

# Why each state is unfinished. A state that is not listed is a finished one.
STANDARD = {
    **dict.fromkeys(["new", "needs-translation"], Skip.UNTRANSLATED),
    **dict.fromkeys(["initial", "needs-adaptation", "needs-l10n"], Skip.UNCONFIRMED),
    **dict.fromkeys(
        ["needs-review-translation", "needs-review-adaptation", "needs-review-l10n"],
        Skip.UNCONFIRMED,
    ),
}
PROPOSALS = {"mt-suggestion", "tm-suggestion", "leveraged-mt", "fuzzy-match"}  # Qualifiers.
TRADOS = {
    "Unspecified": Skip.UNTRANSLATED,
    "Draft": Skip.UNCONFIRMED,
    **dict.fromkeys(["RejectedTranslation", "RejectedSignOff"], Skip.REJECTED),
}
MEMOQ = {
    "NotStarted": Skip.UNTRANSLATED,
    **dict.fromkeys(
        ["PreTranslated", "MachineTranslated", "AssembledFromFragments", "PartiallyEdited"],
        Skip.UNCONFIRMED,
    ),
    "Rejected": Skip.REJECTED,
}
MEMOQ_STATUS = "{MQXliff}status"
PHRASE_CONFIRMED = "{http://www.memsource.com/mxlf/2.0}confirmed"


class XliffSegment(NamedTuple):
    """A segment's place. Its source and target are those elements, or <mrk>s inside them."""

    unit: Element
    source: Element
    target: Element | None

    @property
    def holder(self) -> Element | None:
        """The <mrk> of XLIFF 1.2 or the <segment> of XLIFF 2, by which a state is found."""
        if local_name(self.source) == "mrk":
            return self.source
        return next(self.source.iterancestors("{*}segment"), None)

    @property
    def trados_state(self) -> Element | None:
        """The <sdl:seg> in which Trados keeps the segment's state, beside the text."""
        for each in self.unit.iterfind("{*}seg-defs/{*}seg"):
            # The id of a segment that was split has a space.
            if self.source.get("mid", "").replace("_x0020_", " ") in ("", each.get("id")):
                return each
        return None

    def why_unfinished(self) -> Skip | None:
        """Return why the target is not to be learned. A tool's own state outranks the standard."""
        unit = self.unit
        if not _is_translatable(unit):
            return Skip.NOT_TRANSLATABLE
        if (trados := self.trados_state) is not None:
            return TRADOS.get(trados.get("conf", "Unspecified"))
        if status := unit.get(MEMOQ_STATUS):
            return MEMOQ.get(status)
        if unit.get(PHRASE_CONFIRMED) in ("0", "false"):
            return Skip.UNCONFIRMED
        if (
            holder := self.holder if local_name(unit) == "unit" else unit.find("{*}target")
        ) is None:
            return None
        state = holder.get("state", "")
        detail = holder.get("state-qualifier") or holder.get("subState", "")
        if "rejected" in f"{state} {detail}".lower():
            return Skip.REJECTED
        reason = Skip.UNCONFIRMED if not state and detail in PROPOSALS else STANDARD.get(state)
        return None if unit.get("approved") == "yes" and reason is Skip.UNCONFIRMED else reason

    def state(self, source: str, target: str) -> State:
        """Return the state, given the tagged texts. A target with words of its own is a draft."""
        if not _is_translatable(self.unit) or _is_locked(self.unit, self.trados_state):
            return State.LOCKED
        reason, holder = self.why_unfinished(), self.holder
        # XLIFF 2 has one state both for a draft and for a copy of the source.
        stated = holder is not None and (holder.get("state"), holder.get("subState"))
        is_unstarted = reason is Skip.UNTRANSLATED or stated == ("initial", None)
        source_words, words = (NUMBERED_TAG.sub("", text).split() for text in (source, target))
        if not target or (is_unstarted and words in ([], source_words)):
            return State.UNTRANSLATED
        return State.FOR_REVIEW if reason else State.CONFIRMED


class XliffReader(Reader):
    """Reads the finished segments as pairs. Each <file> may have its own languages."""

    is_document = True

    def __init__(self, path: File, wanted: Wanted) -> None:
        self._path, self.is_monolingual, directions = path, True, {}
        for unit in self._units():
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
                    source, target = segment[1:] if is_forward else segment[:0:-1]
                    pair = pair_of(source, target, document, context)
                    yield (segment.why_unfinished() if all(pair[:2]) else None) or pair
                else:
                    yield Skip.OTHER_LANGUAGES

    def _units(self) -> Iterator[Element]:
        # Groups and files are asked for only so that they are freed too.
        return filter(is_text_unit, elements(self._path, "xliff", *UNITS, "group", "file"))


def is_text_unit(element: Element) -> bool:
    """Return whether this is a unit with text, and not a document's structure or a PO header."""
    if local_name(element) not in UNITS or element.get("restype") == "x-gettext-domain-header":
        return False
    return _is_translatable(element) or element.find(".//{*}target") is not None


def segments_of(unit: Element) -> list[XliffSegment]:
    """List a unit's segments. A unit that is not segmented alike on both sides is one."""
    parents = unit.iterchildren("{*}segment") if local_name(unit) == "unit" else [unit]
    sides = [(each.find("{*}source"), each.find("{*}target")) for each in parents]
    if sources := marks_in(unit.find("{*}seg-source")):
        targets = marks_in(target := unit.find("{*}target"))
        # A target that lacks a mark is laid out anew when written, which would lose other text.
        marked = (mark for mid, mark in targets.items() if mid in sources)
        if targets.keys() >= sources.keys() or _letters(target) <= sum(map(_letters, marked)):
            sides = [(mark, targets.get(mid)) for mid, mark in sources.items()]
    return [XliffSegment(unit, source, target) for source, target in sides if source is not None]


def marks_in(side: Element | None) -> dict[str, Element]:
    """Return the segments that XLIFF 1.2 marks inside one side of a unit, by their ids."""
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", f"#{place}"): mark for place, mark in enumerate(marks)}


def context_of(unit: Element) -> str:
    """Return what tells a unit from others with its source: its context, or else its name."""
    stated = next(filter(None, map(unit.findtext, CONTEXTS)), "")
    return (stated or unit.get("resname") or unit.get("name", "")).strip()


def languages_of(unit: Element) -> tuple[str, str]:
    source = target = ""
    for parent in unit.iterancestors("{*}file", "{*}xliff"):
        source = source or parent.get("source-language") or parent.get("srcLang", "")
        target = target or parent.get("target-language") or parent.get("trgLang", "")
    if not target and (translation := unit.find("{*}target")) is not None:
        target = translation.get(XML_LANG, "")
    return source, target


def _letters(element: Element | None) -> int:
    return sum(map(str.isalnum, text_of(element)))


def _is_translatable(unit: Element) -> bool:
    return inherited(unit, "translate") != "no"


def _is_locked(*holders: Element | None) -> bool:
    """Look for `locked`, which Trados, memoQ, Phrase and Wordfast each have in a namespace."""
    attributes = (item for each in holders if each is not None for item in each.items())
    return any(
        etree.QName(name).localname == "locked" and value in ("true", "locked", "yes", "1")
        for name, value in attributes
    )
