"""Where the entries of a PO file stand in its text. polib and Babel would lay the file out anew."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polib

from onlinemt.errors import InputError
from onlinemt.text.edits import Edit

QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
STRING = rf"\s*+{QUOTED}(?:\s*+{QUOTED})*+"
ENTRY = re.compile(
    rf"""(?P<keywords>(?:msgctxt(?P<context>{STRING})\s*+)?
        msgid(?P<msgid>{STRING})\s*+(?:msgid_plural(?P<plural>{STRING})\s*+)?)
        (?P<translations>(?:\s*+msgstr(?:\s*+\[\d+\])?{STRING})++)""",
    re.VERBOSE,
)
MSGSTR = re.compile(rf"msgstr(?:\s*+\[(?P<form>\d+)\])?(?P<text>{STRING})")
# The comments of the next entry start after the last obsolete line.
COMMENTS = re.compile(r"\ufeff?(?:(?:\s*+#(?!~).*)*+\s*+#~.*)*+(?P<own>(?:\s*+#.*)*+)\s*+")
FLAGS = re.compile(r"^#,(?P<flags>[^\r\n]*)\r?\n", re.MULTILINE)
NOTE = re.compile(r"^#[. ]\s*?(\S[^\r\n]*)", re.MULTILINE)
PREVIOUS = re.compile(r"^#\|", re.MULTILINE)
LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Entry(NamedTuple):
    """An entry that is not obsolete."""

    text: str  # Of the whole file.
    comments: tuple[int, int]
    found: re.Match[str]

    @property
    def context(self) -> str:
        return _unquoted(self.found["context"])

    @property
    def msgid(self) -> str:
        return _unquoted(self.found["msgid"])

    @property
    def msgid_plural(self) -> str | None:
        return None if self.found["plural"] is None else _unquoted(self.found["plural"])

    @property
    def translations(self) -> dict[int, str]:
        """By their plural forms."""
        each = MSGSTR.finditer(self.found["translations"])
        return {int(found["form"] or 0): _unquoted(found["text"]) for found in each}

    @property
    def notes(self) -> list[str]:
        return NOTE.findall(self.text, *self.comments)

    @property
    def flags(self) -> list[str]:
        return [flag for line in FLAGS.finditer(self.text, *self.comments) for flag in _flags(line)]

    @property
    def is_fuzzy(self) -> bool:
        return "fuzzy" in self.flags

    def translating(self, translations: dict[int, str], newline: str) -> Edit:
        """The edit that replaces all of its translations."""
        keyword = "msgstr" if self.msgid_plural is None else "msgstr[{}]"
        lines = (f"{keyword.format(n)} {quoted(text)}" for n, text in sorted(translations.items()))
        return Edit(*self.found.span("translations"), "\n".join(lines).replace("\n", newline))

    def marking(self, fuzzy: bool, newline: str) -> Iterator[Edit]:
        """The edits that set or clear its `fuzzy` flag."""
        if fuzzy == self.is_fuzzy:
            return
        lines = list(FLAGS.finditer(self.text, *self.comments))
        if not lines:
            previous = PREVIOUS.search(self.text, *self.comments)
            place = (previous or self.found).start()
            yield Edit(place, place, f"#, fuzzy{newline}")
        for line in lines[-1:] if fuzzy else lines:
            flags = ["fuzzy"] * fuzzy + [flag for flag in _flags(line) if flag != "fuzzy"]
            yield Edit(*line.span(), f"#, {', '.join(flags)}{newline}" if flags else "")


def entries(name: str, text: str) -> Iterator[Entry]:
    if "\r" in text and "\n" not in text:
        raise InputError(f"{name}: its lines end in CR alone; save it with LF or CRLF")
    place = 0
    while (comments := COMMENTS.match(text, place)) and comments.end() < len(text):
        if not (found := ENTRY.match(text, comments.end())):
            line = text.count("\n", 0, comments.end()) + 1
            raise InputError(f"{name}, line {line}: not a valid PO entry")
        yield Entry(text, (comments.start("own"), found.start()), found)
        place = found.end()


def quoted(text: str) -> str:
    """A text of several lines starts with an empty string, as gettext writes it."""
    lines = LINE.findall(text)
    return "\n".join(f'"{polib.escape(line)}"' for line in [""] * (len(lines) != 1) + lines)


def _unquoted(strings: str | None) -> str:
    return "".join(polib.unescape(each[1:-1]) for each in re.findall(QUOTED, strings or ""))


def _flags(line: re.Match[str]) -> list[str]:
    return [flag.strip() for flag in line["flags"].split(",") if flag.strip()]
