"""Bilingual documents in XLIFF 1.2 and 2, as Trados, memoQ and others write them."""

from collections.abc import Iterator

from onlinemt.formats.corpora.choice import Wanted, choose, distinct, fits
from onlinemt.formats.corpora.codes import tagged_texts
from onlinemt.formats.corpora.files import File
from onlinemt.formats.corpora.inline import text_of, texts_of
from onlinemt.formats.corpora.markup import XML_LANG, Element, elements, local_name
from onlinemt.formats.corpora.pair import Entry, Pair, Skip
from onlinemt.formats.corpora.reader import Reader
from onlinemt.formats.corpora.states import is_translatable, why_unfinished
from onlinemt.text.languages import agree

Segment = tuple[Element | None, Element | None]  # A source and its target.

UNNAMED = "und"  # The code for an undetermined language.
# Where converters from PO keep msgctxt, and where Angular keeps a message's meaning.
CONTEXTS = (
    "{*}context-group/{*}context[@context-type='x-gettext-msgctxt']",
    "{*}context-group/{*}context[@context-type='x-po-msgctxt']",
    "{*}note[@from='meaning']",
    "{*}notes/{*}note[@category='meaning']",
)


class XliffReader(Reader):
    document: File

    def __init__(self, path: File, wanted: Wanted) -> None:
        self.document = path
        directions, self.is_monolingual = {}, True
        for unit, _ in units(path):
            directions[direction(unit)] = True
            self.is_monolingual = self.is_monolingual and unit.find(".//{*}target") is None
        found = distinct(code for codes in directions for code in codes)
        self._stand_in = ""
        if len(found) == 1:  # The target language is optional in XLIFF 1.2.
            others = [code for code in reversed(wanted) if code and not agree(code, found[0])]
            self._stand_in = others[0] if others else UNNAMED
        self._chosen = choose(path, [*found, self._stand_in], wanted)
        source, target = (None if code == UNNAMED else code for code in self._chosen)
        self.languages = source, target

    def __iter__(self) -> Iterator[Entry]:
        for unit, document in units(self.document):
            codes = [code or self._stand_in for code in direction(unit)]
            is_forward, context = fits(codes, self._chosen), context_of(unit)
            for source, target in segments(unit):
                texts = texts_of(source, target)
                if not (is_forward or fits(codes[::-1], self._chosen)):
                    yield Skip.OTHER_LANGUAGES
                elif all(texts) and (reason := why_unfinished(unit, holder_of(source))):
                    yield reason
                else:
                    texts = texts if is_forward else texts[::-1]
                    tagged = tagged_texts(source, target) if is_forward else None
                    yield Pair(*texts, document, context=context, tagged=tagged)


def units(path: File) -> Iterator[tuple[Element, str]]:
    """Each unit that is meant for translation, and the name of its document."""
    for unit in elements(path, "xliff", "trans-unit", "unit", "group", "file"):
        if local_name(unit) in ("trans-unit", "unit") and not is_bare_code(unit):
            file = next(unit.iterancestors("{*}file"), unit)
            yield unit, file.get("original") or file.get("id", "")


def is_bare_code(unit: Element) -> bool:
    """Whether it holds a document's structure, as in Trados's files, or a catalogue's header."""
    is_structure = not is_translatable(unit) and unit.find(".//{*}target") is None
    return is_structure or unit.get("restype") == "x-gettext-domain-header"


def context_of(unit: Element) -> str:
    """What tells this unit from others with its source: a stated context, or else its name."""
    stated = next(filter(None, map(unit.findtext, CONTEXTS)), "")
    return (stated or unit.get("resname") or unit.get("name", "")).strip()


def holder_of(source: Element | None) -> Element | None:
    """The <mrk> or <segment> by which a segment's state is found, if it has one."""
    if source is None or local_name(source) == "mrk":
        return source
    return next(source.iterancestors("{*}segment"), None)


def direction(unit: Element) -> tuple[str, str]:
    source = target = ""
    for parent in unit.iterancestors("{*}file", "{*}xliff"):
        source = source or parent.get("source-language") or parent.get("srcLang", "")
        target = target or parent.get("target-language") or parent.get("trgLang", "")
    if not target and (translation := unit.find("{*}target")) is not None:
        target = translation.get(XML_LANG, "")
    return source, target


def segments(unit: Element) -> list[Segment]:
    if local_name(unit) == "unit":
        return [sides(segment) for segment in unit.iterchildren("{*}segment")]
    source, target = sides(unit)
    sources, targets = marked(unit.find("{*}seg-source")), marked(target)
    # A target that lacks a mark is laid out anew when written, which would lose any other text.
    in_marks = "".join(text_of(mark) for mid, mark in targets.items() if mid in sources)
    is_all_marked = sum(map(str.isalnum, text_of(target))) <= sum(map(str.isalnum, in_marks))
    if sources and (targets.keys() >= sources.keys() or is_all_marked):
        return [(segment, targets.get(mid)) for mid, segment in sources.items()]
    return [(source, target)]


def sides(parent: Element) -> Segment:
    return parent.find("{*}source"), parent.find("{*}target")


def marked(side: Element | None) -> dict[str, Element]:
    """The segments that XLIFF 1.2 marks inside one side of a unit, by their id."""
    marks = [] if side is None else side.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", f"#{place}"): mark for place, mark in enumerate(marks)}
