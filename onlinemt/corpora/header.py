"""What the header of a table says about its columns."""

import re
from functools import cache
from typing import NamedTuple

from babel import Locale

from onlinemt.corpora.choice import CODE, Wanted, agree, distinct
from onlinemt.languages import primary

ROLES = {
    **dict.fromkeys(["source", "src", "original", "term", "msgid"], "source"),
    **dict.fromkeys(["target", "tgt", "trg", "translation", "reference", "msgstr"], "target"),
    **dict.fromkeys(["document", "doc", "docs", "file"], "document"),
}
ROW_NUMBERS = {"id", "no", "nr"}  # Also the codes of Indonesian, Norwegian and Ndebele.
NAMING_LOCALES = ["de", "es", "fr", "it", "nl", "pl", "pt", "en"]  # "Spanish", "Español", ...
QUALIFIED = re.compile(r"(.*?)(?: text| segment| term)? ?(?:\((.*)\))?")  # "Source text (en)"


class Header(NamedTuple):
    roles: dict[str, int]  # The column of the source, the target and the document.
    languages: list[tuple[str, int]]  # Each column that names a language.

    @property
    def has_sides(self) -> bool:
        return "source" in self.roles and "target" in self.roles

    @property
    def lacks_a_side(self) -> bool:
        """Whether it names the document and just one side."""
        return "document" in self.roles and (len(self.roles) == 2 or len(self.languages) == 1)

    @property
    def codes(self) -> list[str]:
        return distinct(code for code, _ in self.languages)


def read_header(row: list[str], wanted: Wanted) -> Header:
    header = Header({}, [])
    for column, cell in enumerate(row):
        parts = QUALIFIED.fullmatch(" ".join(cell.lower().replace("_text", " text").split()))
        name, detail = parts.groups("") if parts else ("", "")
        if name in ROLES:
            header.roles.setdefault(ROLES[name], column)
        if code := language(name, detail):
            header.languages.append((code, column))
    if len(header.languages) > 2 or header.has_sides:
        header.languages[:] = [item for item in header.languages if is_meant(item[0], wanted)]
    return header


def is_meant(code: str, wanted: Wanted) -> bool:
    return code not in ROW_NUMBERS or any(agree(code, other) for other in wanted if other)


def language(name: str, detail: str) -> str | None:
    """The code in `es_ES`, `Spanish`, `Spanish (MX)`, `Spanish (es-MX)` or `Target (es)`."""
    if name in ROLES:
        return language(detail, "")
    code = name if CODE.fullmatch(name) and primary(name) in known_codes() else names().get(name)
    if code and CODE.fullmatch(detail):
        return detail if agree(code, detail) else f"{code}-{detail}"
    return code


@cache
def known_codes() -> set[str]:
    """Three-letter codes are too often words, so only those in common use count."""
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
