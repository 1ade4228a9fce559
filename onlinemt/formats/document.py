"""A file to translate, opened as segments and written back with everything else as it was."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from onlinemt.errors import InputError
from onlinemt.formats.files import decode, encoding_of, line_end, with_line_feeds
from onlinemt.formats.inline import CodeRules
from onlinemt.formats.markdown_inline import MarkdownRules
from onlinemt.formats.pairs import Skip, tidy
from onlinemt.formats.po_rules import FormatRules
from onlinemt.text.edits import Edit, edited
from onlinemt.text.languages import matches


class State(StrEnum):
    """How far a segment's translation has come."""

    UNTRANSLATED = "untranslated"  # Nobody's work is lost by filling the segment.
    FOR_REVIEW = "for-review"
    CONFIRMED = "confirmed"
    LOCKED = "locked"  # The segment is not to be translated or changed.


WHY_LEFT = {
    State.CONFIRMED: "translated already",
    State.FOR_REVIEW: "drafts or awaiting review",
    State.LOCKED: "locked or not to be translated",
}


class Segment(msgspec.Struct, frozen=True):
    """One text to translate, without the white space around it."""

    source: str
    target: str = ""
    state: State = State.UNTRANSLATED
    context: str = ""  # Tells apart the meanings of one source, as gettext's `msgctxt` does.
    id: str = ""  # Tells apart a document's segments that have the same source and context.
    note: str = ""  # For the translator's eyes.
    joinable: bool = False  # Whether the segment before is in the same paragraph.
    rules: CodeRules | FormatRules | MarkdownRules | None = None  # What a translation needs.
    why_locked: Skip | None = None  # Given where the lock is ours, and not the file's.

    def check(self, translation: str) -> None:
        """Raise `InputError` if the segment's file could not hold this translation."""
        if self.state is State.LOCKED:
            raise InputError("it is locked")
        if self.rules and translation.strip():
            self.rules.check(translation)


class Target(NamedTuple):
    """A translation to write. Unless it is confirmed, the file marks it for review."""

    text: str
    confirmed: bool = False
    typed: bool = False  # Whether a person wrote the text, and not a machine.

    @property
    def state(self) -> State:
        if not self.text.strip():
            return State.UNTRANSLATED
        return State.CONFIRMED if self.confirmed else State.FOR_REVIEW


class Document(ABC):
    r"""The segments of a PO, XLIFF, text or Markdown file, and the way to write translations.

    A subclass finds the segments in the file's text, and turns translations into edits of that
    text. So the file's layout, comments, encoding and line ends stay byte for byte.

    >>> from onlinemt.formats.opening import open_document
    >>> document = open_document("notes.md", b"# Rain\r\n\r\n`code`\r\n", "en", "es")
    >>> [segment.source for segment in document.segments]
    ['Rain']
    >>> document.write({0: Target("Lluvia")})
    b'# Lluvia\r\n\r\n`code`\r\n'
    """

    is_bilingual = True  # Whether a written file still has its sources.

    def __init__(self, name: str, data: bytes, source_language: str, target_language: str) -> None:
        self.name, self.languages, self._data = name, (source_language, target_language), data
        self.stated = "", ""  # The languages that the file names, if it does.
        self._encoding = encoding_of(data, self._declared_encoding(data))
        self._original = "".join(decode([data], name, self._encoding))
        self._text = with_line_feeds(self._original)  # Subclasses read this, and write LF.
        self._left_out: Counter[Skip] = Counter()  # The parts of the file that gave no segment.
        self.segments = list(_numbered(self._read()))

    def is_for(self, languages: tuple[str, str]) -> bool:
        """Return whether these are the document's languages. Regions and empty codes fit any."""
        both = zip(languages, self.languages, strict=True)
        return all(not b or matches(a, b) for a, b in both)

    def notes(self) -> list[str]:
        """Say how much of the file is not to be filled and why, in lines for the user."""
        left = (each for each in self.segments if each.state is not State.UNTRANSLATED)
        reasons = Counter(each.why_locked or f"as {WHY_LEFT[each.state]}" for each in left)
        reasons.update(self._left_out)
        return [f"Left unchanged {reason}: {count:,}" for reason, count in reasons.items()]

    def check(self, index: int, text: str) -> None:
        """Raise `InputError` if `text` cannot be written as that segment's translation."""
        self.segments[index].check(text)

    def write(self, targets: Mapping[int, Target]) -> bytes:
        """Return the file with these translations, which are given by their segments' indexes."""
        for index, target in targets.items():
            if not 0 <= index < len(self.segments):
                raise InputError(f"{self.name} has no segment {index + 1}")
            try:
                self.check(index, target.text)
            except InputError as error:
                raise InputError(f"{self.name}, segment {index + 1}: {error}") from None
        if not targets:
            return self._data
        newline = "\r\n" if "\r\n" in self._original else line_end(self._original)
        edits = (Edit(a, b, re.sub(r"\r?\n", newline, new)) for a, b, new in self._edits(targets))
        return self._encode(edited(self._original, edits))

    @abstractmethod
    def _read(self) -> Iterable[Segment]:
        """Yield the segments of the text, in its order."""

    @abstractmethod
    def _edits(self, targets: Mapping[int, Target]) -> Iterable[Edit]:
        """Yield the edits that put these translations into the text."""

    def _declared_encoding(self, data: bytes) -> str | None:
        return None

    def _encode(self, text: str) -> bytes:
        return text.encode(self._encoding)


def state_of_all(states: set[State]) -> State:
    """Return the one state that a PO entry or an XLIFF unit has for all of its segments."""
    states = states - {State.LOCKED}
    return next(iter(states)) if len(states) == 1 else State.FOR_REVIEW


def repeat_id(number: int) -> str:
    """Return the id of the first, second or later segment with one source and context.

    Unlike a position in the file, the id stays the same when other segments are added.
    """
    return "" if number == 1 else str(number)


def _numbered(segments: Iterable[Segment]) -> Iterable[Segment]:
    """Give segments their ids, and tidy their sources so that they match a memory's."""
    seen: Counter[tuple[str, str]] = Counter()
    for segment in segments:
        source, context = key = tidy(segment.source), tidy(segment.context)
        seen[key] += 1
        yield replace(segment, source=source, context=context, id=repeat_id(seen[key]))
