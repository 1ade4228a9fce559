"""What the header of a table says about its columns."""

import re
from functools import cache
from typing import NamedTuple

from babel import Locale, localedata

from onlinemt.formats.corpora.choice import CODE, Wanted, distinct
from onlinemt.text.languages import agree, primary

ROLES = {
    **dict.fromkeys(["source", "src", "original", "term", "msgid"], "source"),
    **dict.fromkeys(["target", "tgt", "trg", "translation", "reference", "msgstr"], "target"),
    **dict.fromkeys(["document", "doc", "docs", "file"], "document"),
    **dict.fromkeys(["context", "msgctxt"], "context"),
    **dict.fromkeys(["comment", "comments", "note", "notes"], "comment"),
    "postedit": "target",
    "fuzzy": "fuzzy",
    **dict.fromkeys(["forbidden", "forbiddenterms", "deprecated", "donotuse"], "forbidden"),
    **dict.fromkeys(["status", "state"], "status"),
    **{
        name + word: f"{side} language"
        for side, names in {"source": ["source", "src"], "target": ["target", "tgt", "trg"]}.items()
        for name in names
        for word in ("language", "lang", "locale", "languagecode")
    },
}
ROW_NUMBERS = {"id", "no", "nr"}  # Also the codes of Indonesian, Norwegian and Ndebele.
NAMING_LOCALES = ["de", "es", "fr", "it", "nl", "pl", "pt", "en"]  # "Spanish", "Español", ...
TEXT = "text|segment|term|string|sentence"  # Words that say no more than that a column is text.
# "Source text (en)", and "SourceTerm" once it is in lower case.
QUALIFIED = re.compile(rf"(.+?)(?:[ _-]?(?:{TEXT}))? ?(?:\((.*)\))?")
SUFFIXED = re.compile(rf"(source|src|target|tgt|trg|translation|{TEXT})[ _-](.+)")  # "text_en".
SPACED_CODE = re.compile("[a-z]{2} [a-z]{2}")
SEPARATORS = re.compile("[ _-]")


class Header(NamedTuple):
    roles: dict[str, int]  # The column of each value of ROLES that it has.
    languages: list[tuple[str, int]]  # Each column that names a language.

    @property
    def has_sides(self) -> bool:
        return "source" in self.roles and "target" in self.roles

    @property
    def lacks_a_side(self) -> bool:
        """Whether it names just one side, and a column that is no side."""
        sides = self.roles.keys() & {"source", "target"}
        return len(self.roles) > len(sides) and (len(sides) == 1 or len(self.languages) == 1)

    @property
    def codes(self) -> list[str]:
        return distinct(code for code, _ in self.languages)


def read_header(row: list[str], wanted: Wanted) -> Header:
    roles: dict[str, int] = {}
    languages = []
    headings = list(map(parts_of, row))
    for column, (name, detail) in enumerate(headings):
        role = ROLES.get(SEPARATORS.sub("", name))
        if name in ("src", "tgt", "trg") and (role, "") in headings:
            role = f"{role} language"  # Beside `source`, `src` holds the language's code.
        if role:
            roles.setdefault(role, column)
        is_generic = role or re.fullmatch(TEXT, name)
        if code := language(detail, "") if is_generic else language(name, detail):
            languages.append((code, column))
    if len(languages) > 2 or {"source", "target"} <= roles.keys():
        languages = [item for item in languages if is_meant(item[0], wanted)]
    if not all(has_three_letters(code) for code, _ in languages):
        # Beside `en`, `cat` is more likely a category or a word than Catalan.
        languages = [
            (code, column)
            for code, column in languages
            if not has_three_letters(code) or is_wanted(code, wanted)
        ]
    return Header(roles, languages)


def parts_of(cell: str) -> tuple[str, str]:
    """A heading's name, and the language or other detail that follows it."""
    heading = " ".join(cell.lower().split())
    if heading in ROLES:  # "context" ends in "text".
        return heading, ""
    parts = SUFFIXED.fullmatch(heading)
    if not (parts and language(parts[2], "") and parts[2] not in ROW_NUMBERS):
        parts = QUALIFIED.fullmatch(heading)
    return (parts[1], parts[2] or "") if parts else ("", "")


def has_three_letters(code: str) -> bool:
    """Whether it is the bare long code of a language that has a short one."""
    return len(code) == 3 and len(primary(code)) == 2


def is_wanted(code: str, wanted: Wanted) -> bool:
    return any(agree(code, other) for other in wanted if other)


def is_meant(code: str, wanted: Wanted) -> bool:
    return code not in ROW_NUMBERS or is_wanted(code, wanted)


def language(name: str, detail: str) -> str | None:
    """The code in `es_ES`, `es es`, `spa`, `Spanish`, `Spanish (MX)` or `Spanish (es-MX)`."""
    if SPACED_CODE.fullmatch(name) and localedata.exists(name.replace(" ", "_")):
        name = name.replace(" ", "-")
    code = name if is_known_code(name) else names().get(name)
    if code and CODE.fullmatch(detail):
        return detail if agree(code, detail) else f"{code}-{detail}"
    return code


def is_known_code(text: str) -> bool:
    return bool(CODE.fullmatch(text)) and primary(text) in known_codes()


@cache
def known_codes() -> set[str]:
    """Codes that have only three letters are too often words, so few of those count."""
    codes = map(str, Locale("en").languages)
    return {code for code in codes if len(code) == 2} | {"ast", "fil", "yue"}


@cache
def names() -> dict[str, str]:
    return {
        name.lower(): code
        for locale in NAMING_LOCALES
        for code, name in Locale(locale).languages.items()
        if code in known_codes()
    }
