"""gettext's rules: which plural form a count takes, and which arguments a translation needs."""

import gettext
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count, islice
from typing import NamedTuple

import msgspec
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from onlinemt.errors import InputError
from onlinemt.formats.pairs import MAX_CODES
from onlinemt.protection.spans import BLANK, blanked, protected_spans
from onlinemt.text.languages import primary
from onlinemt.text.numbered_tags import unused_numbers

PLURAL_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
ENGLISH = "nplurals=2; plural=(n != 1);"
# CLDR gives the Romance languages a third form, which catalogues without a rule do not have.
MILLIONS = "n != 0 && n % 1000000 == 0 ? 1 : 2"
# Five takes the general plural in most languages that have special forms for two, three or four.
SEVERAL = 5
COUNTS = range(1_001)  # The counts that msgfmt tries...
OFTEN = 5  # ...and how many of them a form must serve for it to need the number's placeholder.

# A percent sign that starts no directive is matched too, as one of no type.
PRINTF = re.compile(
    r"""%% | %(?:(?P<name>\d++\$|\([^)]{0,200}+\))?[-+\ \#0']*+[\d*$]*+(?:\.[\d*$]*+)?
        (?P<type>(?:hh?|ll?|[LqjtzZ])?[A-Za-z@]|<PRI\w+>))?""",
    re.VERBOSE,
)
BRACES = re.compile(r"\{\{|\}\}|\{(?P<name>[^{}:!,]*+)(?P<type>)[^{}]*+\}|[{}]")
NUMBERED = re.compile(r"%L?(?P<name>\d{1,2}|n)(?P<type>)")
SHELL = re.compile(r"\$\{?(?P<name>[A-Za-z_]\w*)(?P<type>)")
TILDE = re.compile(r"~~|~[-+\d,#:@]*+(?P<name>)(?P<type>[^\s\w]|[A-Za-z])")
PRINTF_LANGUAGES = "c objc python php perl awk javascript ruby lua tcl go java-printf elisp librep"
DIRECTIVES = {
    **dict.fromkeys(PRINTF_LANGUAGES.split(), PRINTF),
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "java", "c++", "rust"], BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit", "smalltalk", "ycp"], NUMBERED),
    **dict.fromkeys(["lisp", "scheme"], TILDE),
    "sh": SHELL,
}
ESCAPES = "%%", "{{", "}}", "~~"


class PluralForms(NamedTuple):
    """A catalogue's rule for plurals.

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
    """Return the rule of a `Plural-Forms` header, or if it has none, the language's own."""
    return (
        _parse_rule(header)
        or _parse_rule(_usual_rule(language or "en"))
        or plural_forms(ENGLISH, None)
    )


@lru_cache
def _parse_rule(header: str) -> PluralForms | None:
    if not (found := PLURAL_RULE.search(header)):
        return None
    try:
        form_of = gettext.c2py(found[2].strip())
        return PluralForms(header, int(found[1]), form_of, form_of(1), form_of(SEVERAL))
    except (ValueError, ZeroDivisionError):
        return None


def _usual_rule(language: str) -> str:
    try:
        header = get_plural(primary(language)).plural_forms
    except (UnknownLocaleError, ValueError):
        return ENGLISH
    return header.replace(MILLIONS, "1").replace("=3;", "=2;") if MILLIONS in header else header


@lru_cache
def counts_of(rule: PluralForms, form: int) -> list[int]:
    """List the counts that take this plural form."""
    try:
        return [number for number in COUNTS if rule.form_of(number) == form]
    except ZeroDivisionError:
        return []


class FormatRules(msgspec.Struct, frozen=True, tag="format"):
    """The arguments that a translation needs, by its entry's flags such as `c-format`."""

    flags: tuple[str, ...]
    source: str
    model: str  # The text whose arguments count, which for any plural form is `msgid_plural`.
    may_omit: bool  # Whether this plural form serves so few counts that it can spell them out.

    def check(self, translation: str) -> None:
        """Refuse what `msgfmt --check-format` would."""
        translation = HiddenDirectives(self.flags, self.source).show(translation)
        for flag, directive in _formats(self.flags):
            wanted, found = _arguments(directive, self.model), _arguments(directive, translation)
            if extra := found.keys() - wanted.keys():
                raise InputError(f"the source has no {found[min(extra)]} in that place ({flag})")
            if (missing := wanted.keys() - found.keys()) and not self.may_omit:
                raise InputError(f"{wanted[min(missing)]} is missing ({flag})")


def same_arguments(flags: Iterable[str], first: str, second: str) -> bool:
    directives = (directive for _, directive in _formats(flags))
    return all(_arguments(d, first).keys() == _arguments(d, second).keys() for d in directives)


class HiddenDirectives:
    """Numbered tags for the directives that only an entry's flag tells from words, such as `% d`.

    >>> hidden = HiddenDirectives(["c-format"], "%s has mode 0%o")
    >>> hidden.hide("%s has mode 0%o"), hidden.show("modo 0<1/>")
    ('%s has mode 0<1/>', 'modo 0%o')
    """

    def __init__(self, flags: Iterable[str], source: str) -> None:
        self._patterns = [directive for _, directive in _formats(flags)]
        found = [each for pattern in self._patterns for each in pattern.finditer(source)]
        exposed = blanked(source, protected_spans(source)) if found else source
        missed = (f[0] for f in found if f["type"] and _is_misread(f, exposed))
        tags = (f"<{number}/>" for number in islice(unused_numbers(source), MAX_CODES))
        self.tags = dict(zip(dict.fromkeys(missed), tags, strict=False))

    def hide(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(lambda found: self.tags.get(found[0], found[0]), text)
        return text

    def show(self, text: str) -> str:
        for directive, tag in self.tags.items():
            text = text.replace(tag, directive)
        return text


def _is_misread(directive: re.Match[str], exposed: str) -> bool:
    """Return whether protection leaves part of a directive out, or takes in a word after it."""
    start, end = directive.span()
    takes_word = directive.string[end : end + 1].islower() and exposed[end] == BLANK
    return takes_word or bool(exposed[start:end].strip(BLANK))


def _formats(flags: Iterable[str]) -> list[tuple[str, re.Pattern[str]]]:
    languages = {flag: flag.removesuffix("-format") for flag in flags}
    return [(flag, DIRECTIVES[name]) for flag, name in languages.items() if name in DIRECTIVES]


def _arguments(directive: re.Pattern[str], text: str) -> dict[tuple[str, str], str]:
    """Return a text's directives as they are written, by their name or number and their type."""
    numbers = count(1 if directive is PRINTF else 0)
    return {
        ((found["name"] or str(next(numbers))).rstrip("$"), _type(found)): found[0]
        for found in directive.finditer(text)
        if found[0] not in ESCAPES
    }


def _type(found: re.Match[str]) -> str:
    return found[0] if found["type"] is None else found["type"].replace("i", "d")
