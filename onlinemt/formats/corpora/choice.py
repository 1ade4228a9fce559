"""Which of a file's languages the user means."""

import re
from collections.abc import Iterable, Mapping

from onlinemt.errors import InputError
from onlinemt.formats.corpora.files import File
from onlinemt.text.languages import agree, matches, normal, primary

Wanted = tuple[str | None, str | None]  # The source and target languages, where given.

SIDES = (("source", "--src"), ("target", "--tgt"))  # Each with its flag.
CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,8})*", re.IGNORECASE)


class NotBilingualError(InputError):
    """A file may be sound, but it has no pairs in the languages that were asked for."""


def check_wanted(wanted: Wanted) -> None:
    for code in wanted:
        if code and not CODE.fullmatch(code):
            raise InputError(f"{code!r} is not a language code, such as en or pt-BR")
    source, target = wanted
    if source and target and normal(source) == normal(target):
        raise InputError(f"the source and target languages are both {source}")


def choose(path: File | str, found: Iterable[str], wanted: Wanted) -> tuple[str, str]:
    """The source and target among `found`, whose first is the file's own source language."""
    languages = distinct(found)
    source, target = (code and match(path, languages, code) for code in wanted)
    others = [code for code in languages if code not in (source, target)]
    if len(languages) == 2:
        source = source or others.pop(0)
        target = target or others.pop(0)
    if source and target and source != target:
        return source, target
    if len(languages) < 2:
        raise NotBilingualError(f"{path} needs two languages; it has {listed(languages)}")
    raise InputError(f"{path} has {listed(languages)}: choose two with --src and --tgt")


def match(path: File | str, languages: list[str], code: str) -> str:
    exact = [language for language in languages if normal(language) == normal(code)]
    fitting = exact or [each for each in languages if matches(code, each) and agree(code, each)]
    if not fitting:
        raise NotBilingualError(f"{path} has no {code}; its languages are {listed(languages)}")
    if len(fitting) > 1:
        raise InputError(f"{path} has several kinds of {code}: choose one of {listed(fitting)}")
    return fitting[0]


def fits(stated: Iterable[str], chosen: Iterable[str | None]) -> bool:
    """Whether an entry's source and target languages, where it states them, are those chosen."""
    sides = zip(stated, chosen, strict=True)
    return all(not code or normal(code) == normal(language or "") for code, language in sides)


def distinct(codes: Iterable[str]) -> list[str]:
    """Each language once, in its first spelling."""
    spellings: dict[str, str] = {}
    for code in filter(None, codes):
        spellings.setdefault(normal(code), code.strip())
    return list(spellings.values())


def listed(languages: list[str]) -> str:
    return ", ".join(languages) or "none"


def common_languages(parts: Mapping[str, Wanted]) -> Wanted:
    """The languages of a corpus, from those of its named parts. Only their regions may differ."""

    def common(side: int) -> str | None:
        stated = {name: code for name, codes in parts.items() if (code := codes[side])}
        examples = {primary(code): f"{code} in {name}" for name, code in stated.items()}
        if len(examples) > 1:
            role, flag = SIDES[side]
            found = listed(list(examples.values()))
            raise InputError(f"the {role} language is {found}: choose one with {flag}")
        codes = distinct(stated.values())
        return primary(codes[0]) if len(codes) > 1 else next(iter(codes), None)

    return common(0), common(1)
