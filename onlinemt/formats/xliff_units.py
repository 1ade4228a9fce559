"""What a unit of XLIFF holds: its segments, their context, and how far each has come.

This covers XLIFF 1.2 and 2, and the customs of Trados, memoQ, Phrase, Wordfast, Okapi and Xcode.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from onlinemt.formats.document import State
from onlinemt.formats.inline import text_of
from onlinemt.formats.markup import (
    XML_LANG,
    inherited,
    local_name,
)
from onlinemt.formats.pairs import Skip
from onlinemt.text.languages import primary
from onlinemt.text.numbered_tags import NUMBERED_TAG

UNITS = ("trans-unit", "unit")  # In XLIFF 1.2 and in XLIFF 2.
# Where converters from PO keep msgctxt, and where Angular keeps a message's meaning.
CONTEXTS = (
    "{*}context-group/{*}context[@context-type='x-gettext-msgctxt']",
    "{*}context-group/{*}context[@context-type='x-po-msgctxt']",
    "{*}note[@from='meaning']",
    "{*}notes/{*}note[@category='meaning']",
)
# How Xcode's string dictionaries and catalogues, and the Translate Toolkit, name a plural form.
PLURAL_ID = re.compile(
    r"(?:/|plural\.)(?P<name>zero|one|two|few|many|other)(?::dict/:string)?\Z|\[(?P<number>\d)\]\Z"
)
XCODE_TOOL = "{*}tool[@tool-id='com.apple.dt.xcode']"
NAMED_ID = re.compile(r"\D{3,}")  # The ids that tools make up, such as tu1 or a hash, have digits.
PHRASE = re.compile(r"\w[,:]? [^\W\dA-Z]{2,},? \w|[\u3041-\u9fff]{8}")  # Unlike "OK" or a name.
COPIED_PHRASES = (
    0.1  # The share of a file's targets from which its short copies are unfinished too.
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
WORDFAST_STATUS = "{http://www.gs4tr.org/schema/xliff-ext}editStatus"
PHRASE_CONFIRMED = "{http://www.memsource.com/mxlf/2.0}confirmed"
OWN_STATES = {MEMOQ_STATUS, PHRASE_CONFIRMED}


class XliffSegment(NamedTuple):
    """A segment's place. Its source and target are those elements, or <mrk>s inside them."""

    unit: Element
    source: Element
    target: Element | None
    trados_state: Element | None  # The <sdl:seg> in which Trados keeps the state, beside the text.

    @property
    def holder(self) -> Element | None:
        """The element with the standard state: the <segment> of XLIFF 2, or else the <target>."""
        if local_name(self.unit) == "unit":
            return self.source.getparent()
        return self.unit.find("{*}target")

    @property
    def is_stateless(self) -> bool:
        """Whether the segment has a target, and nothing tells how far that has come."""
        unit, holder = self.unit, self.holder
        if self.target is None or holder is None or self.trados_state is not None:
            return False
        is_approved = unit.get("approved") == "yes" or self.is_edited_in_wordfast
        return not (holder.get("state") or is_approved or any(map(unit.get, OWN_STATES)))

    @property
    def is_edited_in_wordfast(self) -> bool:
        holders = (each for each in (self.unit, self.holder) if each is not None)
        return any(each.get(WORDFAST_STATUS) == "modified" for each in holders)

    @property
    def copied_words(self) -> str:
        """The source's words if the target only repeats them, and otherwise nothing."""
        if self.target is None:
            return ""
        source, target = ("".join(side.itertext()).split() for side in (self.source, self.target))
        return " ".join(source) if source == target else ""

    def why_unfinished(self, copies: "Copies") -> Skip | None:
        """Return why the target is not to be learned. A tool's own state outranks the standard."""
        unit, holder = self.unit, self.holder
        if not _is_translatable(unit):
            return Skip.NOT_TRANSLATABLE
        if self.trados_state is not None:
            return TRADOS.get(self.trados_state.get("conf", "Unspecified"))
        if status := unit.get(MEMOQ_STATUS):
            return MEMOQ.get(status)
        if unit.get(PHRASE_CONFIRMED) in ("0", "false"):
            return Skip.UNCONFIRMED
        if holder is None:
            return None
        if copies.is_filler(self):
            return Skip.SOURCE_COPIED
        state, approved = holder.get("state", ""), unit.get("approved")
        detail = holder.get("state-qualifier") or holder.get("subState", "")
        if "rejected" in f"{state} {detail}".lower():
            return Skip.REJECTED
        if reason := STANDARD.get(state):
            return None if approved == "yes" and reason is Skip.UNCONFIRMED else reason
        # Wordfast keeps the qualifier of a suggestion that a person has edited.
        if approved == "yes" or state in ("final", "signed-off") or self.is_edited_in_wordfast:
            return None
        is_draft = approved == "no" or (not state and detail in PROPOSALS)
        return Skip.UNCONFIRMED if is_draft else None

    def state(self, source: str, target: str, copies: "Copies") -> State:
        """Return the state, given the tagged texts. A target with words of its own is a draft."""
        if not _is_translatable(self.unit) or _is_locked(self.unit, self.trados_state):
            return State.LOCKED
        reason, holder = self.why_unfinished(copies), self.holder
        # XLIFF 2 has one state both for a draft and for a copy of the source.
        stated = holder is not None and (holder.get("state"), holder.get("subState"))
        is_unstarted = reason is Skip.UNTRANSLATED or stated == ("initial", None)
        source_words, words = (NUMBERED_TAG.sub("", text).split() for text in (source, target))
        is_blank = is_unstarted and words in ([], source_words)
        if not target or is_blank or reason is Skip.SOURCE_COPIED:
            return State.UNTRANSLATED
        return State.FOR_REVIEW if reason else State.CONFIRMED


@dataclass
class Copies:
    """Tells the copies with which Okapi and others fill targets from translations such as "OK".

    Neither kind has a state. A copied phrase is no translation, and short copies are judged by the
    rest of their file, which is counted first.
    """

    targets: int = 0  # Those with no state.
    copies: int = 0
    phrases: int = 0

    def count(self, unit: Element) -> None:
        for segment in segments_of(unit):
            texts = () if segment.target is None else segment.target.itertext()
            if segment.is_stateless and any(map(str.strip, texts)):
                self.targets += 1
                if words := segment.copied_words:
                    self.copies += 1
                    self.phrases += _is_foreign_phrase(words, unit)

    def is_filler(self, segment: XliffSegment) -> bool:
        if not (self.copies and segment.is_stateless and (words := segment.copied_words)):
            return False
        is_custom = self.copies == self.targets or self.phrases >= COPIED_PHRASES * self.targets
        return is_custom or _is_foreign_phrase(words, segment.unit)


def _is_foreign_phrase(words: str, unit: Element) -> bool:
    """Return whether a translation must differ, as one from en-US into en-GB need not."""
    source, target = languages_of(unit)
    return bool(PHRASE.search(words)) and not (target and primary(source) == primary(target))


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
    # Trados's id for a segment that was split has a space. A unit without marks takes the first.
    states = {each.get("id"): each for each in unit.iterfind("{*}seg-defs/{*}seg")}
    states[""] = next(iter(states.values()), None)
    return [
        XliffSegment(
            unit, source, target, states.get(source.get("mid", "").replace("_x0020_", " "))
        )
        for source, target in sides
        if source is not None
    ]


def marks_in(side: Element | None) -> dict[str, Element]:
    """Return the segments that XLIFF 1.2 marks inside one side of a unit, by their ids."""
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    outer = (x for x in marks if all(y.get("mtype") != "seg" for y in x.iterancestors("{*}mrk")))
    return {mark.get("mid", f"#{place}"): mark for place, mark in enumerate(outer)}


def context_of(unit: Element) -> str:
    """Return what tells a unit from others with its source: its context, its name or its key.

    A plural form is known by the form alone, so that it serves its text under any key.
    """
    stated, key = next(filter(None, map(unit.findtext, CONTEXTS)), ""), unit.get("id", "")
    name = (stated or unit.get("resname") or unit.get("name", "")).strip()
    if plural := PLURAL_ID.search(key):
        form = plural["name"] or plural["number"]
        return name if form in ("other", "1") else f"{name} [form {form}]".lstrip()
    is_key = NAMED_ID.fullmatch(key) or _is_from_xcode(unit)
    return name or (key.strip() if is_key and key != unit.findtext(".//{*}source") else "")


def _is_from_xcode(unit: Element) -> bool:
    headers = (next(iter(file)) for file in unit.iterancestors("{*}file"))
    return any(local_name(x) == "header" and x.find(XCODE_TOOL) is not None for x in headers)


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
