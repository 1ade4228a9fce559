"""The rule of `msgfmt --check-format`: a translation takes the same arguments as its source."""

import re
from collections.abc import Iterable
from itertools import count

from onlinemt.errors import InputError

# A percent sign that starts no directive is matched too, as one of no type.
PRINTF = re.compile(
    r"""%% | %(?:(?P<name>\d+\$|\([^)]*\))?[-+\ \#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?
        (?P<type>(?:hh?|ll?|[Lqjzt])?[A-Za-z@]|<PRI\w+>))?""",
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
    for flag in flags:
        if directive := DIRECTIVES.get(flag.removesuffix("-format")):
            wanted, found = _arguments(directive, source), _arguments(directive, translation)
            if extra := found.keys() - wanted.keys():
                raise InputError(f"the source has no {found[min(extra)]} in that place ({flag})")
            if (missing := wanted.keys() - found.keys()) and not may_omit:
                raise InputError(f"{wanted[min(missing)]} is missing ({flag})")


def same_arguments(flags: Iterable[str], first: str, second: str) -> bool:
    directives = filter(None, (DIRECTIVES.get(flag.removesuffix("-format")) for flag in flags))
    return all(_arguments(d, first).keys() == _arguments(d, second).keys() for d in directives)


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
