"""Reads termbases in TBX, of 2008 (`martif`) and of 2019 (`tbx`)."""

from collections.abc import Iterator
from typing import NamedTuple

from lxml.etree import _Element as Element

from onlinemt.errors import InputError
from onlinemt.formats.files import File
from onlinemt.formats.inline import text_of
from onlinemt.formats.languages import Wanted, choose
from onlinemt.formats.markup import XML_LANG, elements, inherited, language_of, local_name
from onlinemt.formats.pairs import FORBIDDEN, PREFERRED, Ban, Entry, Pair, Reader, Skip, status_key
from onlinemt.text.languages import agree, normal

CONCEPTS = ("termEntry", "conceptEntry")
LANGUAGE_SECTIONS = ("{*}langSet", "{*}langSec")
TERM_SECTIONS = ("{*}tig", "{*}ntig", "{*}termSec")
STATUS_TYPES = {"administrativestatus", "normativeauthorization", "usagestatus", "status"}
MAX_SYNONYMS = 100  # In one language of a concept. Each source is paired with each ban.


class TbxTerm(NamedTuple):
    text: str
    is_preferred: bool
    is_forbidden: bool


class TbxReader(Reader):
    """Pairs each source term of a concept with its preferred target, and bans forbidden ones."""

    def __init__(self, path: File, wanted: Wanted) -> None:
        self._path = path
        self.languages = self._chosen = choose(path, _survey(path), wanted)

    def __iter__(self) -> Iterator[Entry]:
        for concept in elements(self._path, "tbx", *CONCEPTS):
            sources, targets = (_terms_of(concept, code) for code in self._chosen)
            if max(len(sources), len(targets)) > MAX_SYNONYMS:
                raise InputError(
                    f"{self._path}, line {concept.sourceline}: "
                    f"a concept is over the limit of {MAX_SYNONYMS} terms in one language"
                )
            allowed = [term for term in targets if not term.is_forbidden]
            best = max(allowed, key=lambda term: term.is_preferred, default=None)
            if not (sources and targets):
                yield Skip.EMPTY
            # A deprecated source term still needs its translation where a text uses it.
            for source in sources:
                if best:
                    yield Pair(source.text, best.text)
                yield from (Ban(source.text, term.text) for term in targets if term.is_forbidden)


def _survey(path: File) -> list[str]:
    """Return the languages of the whole file, first the one that its root declares."""
    declared = ""
    found: dict[str, None] = {}
    for concept in elements(path, "tbx", *CONCEPTS):
        declared = concept.getroottree().getroot().get(XML_LANG, "")
        for section in concept.iter(*LANGUAGE_SECTIONS):
            found[language_of(section)] = None
    return sorted(found, key=lambda code: not agree(code, declared))


def _terms_of(concept: Element, language: str) -> list[TbxTerm]:
    sections = concept.iter(*LANGUAGE_SECTIONS)
    chosen = (each for each in sections if normal(language_of(each)) == normal(language))
    terms = (_read_term(each) for section in chosen for each in section.iter(*TERM_SECTIONS))
    return [term for term in terms if term.text]


def _read_term(section: Element) -> TbxTerm:
    # A note's kind is its `type`, or in one style of 2019 the name of its element.
    notes = [
        (note.get("type", local_name(note)).lower(), (note.text or "").strip().lower())
        for note in section.iter("{*}*")
    ]
    statuses = [value for kind, value in notes if kind in STATUS_TYPES]
    # Phrase has a note for each of the two, whose value is true or false.
    statuses += [kind for kind, value in notes if value == "true"]
    statuses += (inherited(section, "weblate-flags") or "").split(",")
    text = text_of(section.find(".//{*}term")).strip()
    keys = list(map(status_key, statuses))
    return TbxTerm(text, any(map(PREFERRED.match, keys)), any(map(FORBIDDEN.match, keys)))
