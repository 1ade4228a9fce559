"""What readers yield: pairs, bans, and the reasons why other entries are no pairs."""

from enum import StrEnum
from typing import NamedTuple, Self


class Texts(NamedTuple):
    source: str
    target: str
    document: str = ""  # Empty where the file names none.


class Pair(Texts):
    """A source, its translation and its document.

    It unpacks and compares as those three. The rest are had by name only:

    >>> pair = Pair("Open", "Abrir", context="menu")
    >>> tuple(pair), pair.context
    (('Open', 'Abrir', ''), 'menu')
    """

    context: str = ""  # What tells two uses of one source apart, such as PO's msgctxt.
    time: float | None = None  # When it was last changed, in seconds since the epoch.
    tagged: tuple[str, str] | None = None  # Both sides with their inline codes as numbered tags.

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
    """Why an entry is not learned. Each value completes "Skipped ..."."""

    EMPTY = "for an empty side"
    UNTRANSLATED = "as new or still to be translated"
    UNCONFIRMED = "as drafts or awaiting review"
    REJECTED = "as rejected"
    NOT_TRANSLATABLE = 'as marked translate="no"'
    FUZZY = "as fuzzy"
    OBSOLETE = "as obsolete"
    CREDITS = "as translators' credits"
    OTHER_LANGUAGES = "as being in other languages"


Entry = Pair | Ban | Skip
