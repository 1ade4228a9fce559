"""What documents of every format have in common."""

import codecs
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from onlinemt.errors import InputError
from onlinemt.formats.corpora.corpus import tidy
from onlinemt.text.edits import Edit, edited
from onlinemt.text.languages import matches

BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "UTF-8",
    codecs.BOM_UTF16_LE: "UTF-16-LE",
    codecs.BOM_UTF16_BE: "UTF-16-BE",
}


class State(StrEnum):
    UNTRANSLATED = "untranslated"
    FOR_REVIEW = "for-review"
    CONFIRMED = "confirmed"
    LOCKED = "locked"  # It is not to be translated or changed.


class Segment(msgspec.Struct, frozen=True):
    """One text to translate, without the white space around it."""

    source: str
    target: str = ""
    state: State = State.UNTRANSLATED
    context: str = ""  # Tells apart the meanings of one source, as gettext's `msgctxt` does.
    id: str = ""  # Tells apart a document's segments that have the same source and context.
    note: str = ""  # For the translator's eyes.
    joinable: bool = False  # Whether it continues the paragraph of the segment before it.


class Target(NamedTuple):
    """A translation to write. Unless it is confirmed, the file marks it for review."""

    text: str
    confirmed: bool = False

    @property
    def state(self) -> State:
        if not self.text.strip():
            return State.UNTRANSLATED
        return State.CONFIRMED if self.confirmed else State.FOR_REVIEW


class Document(ABC):
    """A file's segments. It is written by editing its text, so all else stays byte for byte."""

    def __init__(self, name: str, data: bytes, source_language: str, target_language: str) -> None:
        self.name, self.languages = name, (source_language, target_language)
        self.stated = "", ""  # The languages that the file names first, if it does.
        marked = (codec for mark, codec in BYTE_ORDER_MARKS.items() if data.startswith(mark))
        self._encoding = next(marked, None) or self._declared_encoding(data) or "UTF-8"
        self._text = self._decode(data)  # With its byte-order mark, which is thus written again.
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        self.segments = list(_numbered(self._read()))

    def check(self, index: int, text: str) -> None:
        """Raise `InputError` if `text` cannot be written as that segment's translation."""
        if self.segments[index].state is State.LOCKED:
            raise InputError("it is locked")

    def write(self, targets: Mapping[int, Target]) -> bytes:
        """The file with these translations, by their segments' indexes."""
        for index, target in targets.items():
            if not 0 <= index < len(self.segments):
                raise InputError(f"{self.name} has no segment {index + 1}")
            try:
                self.check(index, target.text)
            except InputError as error:
                raise InputError(f"{self.name}, segment {index + 1}: {error}") from None
        return self._encode(edited(self._text, self._edits(targets) if targets else ()))

    @abstractmethod
    def _read(self) -> Iterable[Segment]:
        """The segments of the text, in its order."""

    @abstractmethod
    def _edits(self, targets: Mapping[int, Target]) -> Iterable[Edit]:
        """What puts these translations into the text."""

    def _declared_encoding(self, data: bytes) -> str | None:
        return None

    def _decode(self, data: bytes) -> str:
        try:
            text = data.decode(self._encoding)
        except LookupError:
            raise InputError(f"{self.name}: its encoding {self._encoding} is unknown") from None
        except UnicodeError:
            text = "\0"
        if "\0" in text:  # UTF-16 without a byte-order mark is often valid UTF-8.
            encoding = self._encoding
            raise InputError(f"{self.name}: not {encoding} text; save the file as {encoding}")
        return text

    def _encode(self, text: str) -> bytes:
        return text.encode(self._encoding)

    def _is_in_languages(self, stated: tuple[str, str]) -> bool:
        """A language that is not stated may be any, and so may a region."""
        both = zip(stated, self.languages, strict=True)
        return all(not b or matches(a, b) for a, b in both)

    def _wrong_languages(self) -> InputError:
        found = (code or wanted for code, wanted in zip(self.stated, self.languages, strict=True))
        return InputError(
            f"{self.name} is for {' to '.join(found)}, "
            f"and the model translates {' to '.join(self.languages)}"
        )


def state_of_all(states: set[State]) -> State:
    """That of a PO entry or an XLIFF unit, which has one state for all of its segments."""
    states = states - {State.LOCKED}
    return next(iter(states)) if len(states) == 1 else State.FOR_REVIEW


def repeat_id(number: int) -> str:
    """The id of the first, second or later segment with one source and context.

    Unlike a position in the file, it stays the same when other segments are added.
    """
    return "" if number == 1 else str(number)


def _numbered(segments: Iterable[Segment]) -> Iterable[Segment]:
    """With their ids, and spelled as a corpus's pairs are, so that they match a memory's."""
    seen: Counter[tuple[str, str]] = Counter()
    for segment in segments:
        source, context = key = tidy(segment.source), tidy(segment.context)
        seen[key] += 1
        yield replace(segment, source=source, context=context, id=repeat_id(seen[key]))
