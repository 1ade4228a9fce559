"""The rule of `msgfmt --check-format`: a translation takes the same arguments as its source."""

import re
from collections.abc import Iterable
from itertools import count

from onlinemt.errors import InputError
from onlinemt.protection.spans import BLANK, blanked, protected_spans
from onlinemt.text.numbered_tags import unused_numbers

# A percent sign that starts no directive is matched too, as one of no type.
PRINTF = re.compile(
    r"""%% | %(?:(?P<name>\d+\$|\([^)]*\))?[-+\ \#0']*[\d*$]*(?:\.[\d*$]*)?
        (?P<type>(?:hh?|ll?|[LqjtzZ])?[A-Za-z@]|<PRI\w+>))?""",
    re.VERBOSE,
)
BRACES = re.compile(r"\{\{|\}\}|\{(?P<name>[^{}:!,]*)(?P<type>)[^{}]*\}|[{}]")
NUMBERED = re.compile(r"%L?(?P<name>\d{1,2})(?P<type>)")
SHELL = re.compile(r"\$\{?(?P<name>[A-Za-z_]\w*)(?P<type>)")
PRINTF_LANGUAGES = "c objc python php perl awk javascript ruby lua tcl go java-printf"
DIRECTIVES = {
    **dict.fromkeys(PRINTF_LANGUAGES.split(), PRINTF),
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "java", "c++", "rust"], BRACES),
    **dict.fromkeys(["qt", "kde", "kde-kuit"], NUMBERED),
    "sh": SHELL,
}
ESCAPES = "%%", "{{", "}}"


def check_format(flags: Iterable[str], source: str, translation: str, may_omit: bool) -> None:
    """`may_omit` is for a plural form that serves so few counts that it can spell them out."""
    for flag, directive in _formats(flags):
        wanted, found = _arguments(directive, source), _arguments(directive, translation)
        if extra := found.keys() - wanted.keys():
            raise InputError(f"the source has no {found[min(extra)]} in that place ({flag})")
        if (missing := wanted.keys() - found.keys()) and not may_omit:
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
        missed = (f[0] for f in found if f["type"] and exposed[slice(*f.span())].strip(BLANK))
        tags = (f"<{number}/>" for number in unused_numbers(source))
        self._tags = dict(zip(dict.fromkeys(missed), tags, strict=False))

    def hide(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(lambda found: self._tags.get(found[0], found[0]), text)
        return text

    def show(self, text: str) -> str:
        for directive, tag in self._tags.items():
            text = text.replace(tag, directive)
        return text


def _formats(flags: Iterable[str]) -> list[tuple[str, re.Pattern[str]]]:
    languages = {flag: flag.removesuffix("-format") for flag in flags}
    return [(flag, DIRECTIVES[name]) for flag, name in languages.items() if name in DIRECTIVES]


def _arguments(directive: re.Pattern[str], text: str) -> dict[tuple[str, str], str]:
    """Each as it is written, by its name or number and its type."""
    numbers = count(1 if directive is PRINTF else 0)
    return {
        ((found["name"] or str(next(numbers))).rstrip("$"), _type(found)): found[0]
        for found in directive.finditer(text)
        if found[0] not in ESCAPES
    }


def _type(found: re.Match[str]) -> str:
    return found[0] if found["type"] is None else found["type"].replace("i", "d")
