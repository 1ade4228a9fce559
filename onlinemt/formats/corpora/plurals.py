"""Which of a PO entry's plural forms a count takes."""

import gettext
import re
from collections.abc import Callable
from typing import NamedTuple

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from onlinemt.text.languages import primary

HEADER = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
ENGLISH = "nplurals=2; plural=(n != 1);"
# CLDR gives the Romance languages a third form, which catalogues without a rule do not have.
MILLIONS = "n != 0 && n % 1000000 == 0 ? 1 : 2"
# Five takes the general plural in most languages that have special forms for two, three or four.
SEVERAL = 5


class PluralForms(NamedTuple):
    """A catalogue's rule.

    >>> polish = plural_forms("", "pl")
    >>> polish.total, polish.singular, polish.plural, polish.form_of(22)
    (3, 0, 2, 1)
    """

    header: str
    total: int
    form_of: Callable[[int], int]
    singular: int  # The form that translates msgid.
    plural: int  # The form that translates msgid_plural.


def plural_forms(header: str, language: str | None) -> PluralForms:
    """The rule of a `Plural-Forms` header. If that is missing or no rule, the language's own."""
    return parse(header) or parse(usual_header(language or "en")) or plural_forms(ENGLISH, None)


def parse(header: str) -> PluralForms | None:
    if not (found := HEADER.search(header)):
        return None
    try:
        form_of = gettext.c2py(found[2].strip())
        return PluralForms(header, int(found[1]), form_of, form_of(1), form_of(SEVERAL))
    except (ValueError, ZeroDivisionError):
        return None


def usual_header(language: str) -> str:
    try:
        header = get_plural(primary(language)).plural_forms
    except (UnknownLocaleError, ValueError):
        return ENGLISH
    return header.replace(MILLIONS, "1").replace("=3;", "=2;") if MILLIONS in header else header
