"""What every format's reader yields: pairs, bans, and the reasons why other entries are skipped."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple, Self

from onlinemt.formats.languages import Wanted

# Ticks as people type them and Excel saves them, also in German, Spanish, French, Italian, Dutch
# and Portuguese.
YES = re.compile(
    "true|yes|y|1|x|fuzzy|forbidden|wahr|ja|verdade(ir|r)o|s[iíì]m?|vrai|oui|vero|waar"
)
NO = re.compile("|false|no|n|na|0|falsch|nein|falso|faux|non|onwaar|nee|não")
# TBX's statuses, as in deprecatedTerm-admn-sts, and those of TBX-Basic and MultiTerm.
FORBIDDEN = re.compile("deprecated|superseded|obsolete|forbidden|notrecommended|donotuse")
PREFERRED = re.compile("preferred|standardized")
DRAFT = re.compile("fuzzy|draft|needs|untranslated|nottranslated")

MAX_CODES = 400  # On each side of a segment. Both sides' tags share numbers of three digits.


class Texts(NamedTuple):
    source: str
    target: str
    document: str = ""  # Empty where the file names none.


class Pair(Texts):
    """A source, its translation and its document.

    A pair unpacks and compares as these three texts. Its other fields are read by name:

    >>> pair = Pair("Open", "Abrir", context="menu")
    >>> tuple(pair), pair.context
    (('Open', 'Abrir', ''), 'menu')
    """

    context: str = ""  # What tells two uses of one source apart, such as PO's msgctxt.
    time: float | None = None  # When the pair was last changed, in seconds since the epoch.
    tagged: tuple[str, str] | None = None  # Both sides with numbered tags, if there are any.

    def __new__(
        cls,
        source: str,
        target: str,
        document: str = "",
        *,
        context: str = "",
        time: float | None = None,
        tagged: tuple[str, str] | None = None,
    ) -> Self:
        pair = tuple.__new__(cls, (source, target, document))
        if context or tagged or time is not None:  # Others need no dictionary of attributes.
            pair.context, pair.time, pair.tagged = context, time, tagged
        return pair


class Ban(NamedTuple):
    """A wording that a glossary forbids for a source, or for any source if that is empty."""

    source: str
    target: str


class Skip(StrEnum):
    """Why a part of a file is not learned or translated. Each value completes "Skipped ..."."""

    EMPTY = "for an empty side"
    UNTRANSLATED = "as new or still to be translated"
    UNCONFIRMED = "as drafts or awaiting review"
    REJECTED = "as rejected"
    NOT_TRANSLATABLE = 'as marked translate="no"'
    FUZZY = "as fuzzy"
    OBSOLETE = "as obsolete"
    CREDITS = "as translators' credits"
    OTHER_LANGUAGES = "as being in other languages"
    KEY = "as keys, whose text is in another file"
    TOO_MANY_CODES = f"for being over the limit of {MAX_CODES} inline codes"
    SOURCE_COPIED = "as copies of their sources"
    FRONT_MATTER = "as front matter"
    CODE = "as blocks of code or mathematics"
    HTML = "as blocks of HTML or JSX"
    DIRECTIVE = "as a site's directives, with their attributes"


Entry = Pair | Ban | Skip


class Reader(ABC):
    """Reads one file of a corpus. Making a reader checks the whole file and chooses languages."""

    languages: Wanted  # The source and the target, as far as the file says.
    is_dated = False  # Whether any pair has a time.
    is_monolingual = False  # Whether the file seems to hold no translation into another language.
    is_document = False  # Whether translators work in the file itself, as in PO and XLIFF.
    left_out: Sequence[str] = ()  # The parts of the file that are not read, each with its cause.

    @abstractmethod
    def __iter__(self) -> Iterator[Entry]:
        """Yield the file's entries as they stand, even pairs with an empty side."""


def tidy(text: str) -> str:
    """Trim and compose a text, as every source is before it is remembered or looked up."""
    return unicodedata.normalize("NFC", text).strip()


def status_key(status: str) -> str:
    """Reduce a status or a tick to the lower-case letters and digits that the patterns match."""
    return status and re.sub(r"[\W_]", "", status.lower())
