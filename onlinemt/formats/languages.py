"""Recognises the languages that a file names, and chooses the two that the user means."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from babel import Locale, localedata

from onlinemt.errors import InputError
from onlinemt.formats.files import File
from onlinemt.text.languages import agree, matches, normal, primary

Wanted = tuple[str | None, str | None]  # The source and target languages, where given.

SIDES = (("source", "--src"), ("target", "--tgt"))  # Each with its flag.
CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,8})*", re.IGNORECASE)
SPACED_CODE = re.compile("[a-z]{2} [a-z]{2}")
NAMING_LOCALES = ["de", "es", "fr", "it", "nl", "pl", "pt", "en"]  # "Spanish", "Español", ...


class NotBilingualError(InputError):
    """The file is not broken, but has no pairs in the languages that were asked for."""


def check_wanted(wanted: Wanted) -> None:
    for code in wanted:
        if code and not CODE.fullmatch(code):
            raise InputError(f"{code!r} is not a language code, such as en or pt-BR")
    source, target = wanted
    if source and target and normal(source) == normal(target):
        raise InputError(f"the source and target languages are both {source}")


def choose(path: File | str, found: Iterable[str], wanted: Wanted) -> tuple[str, str]:
    """Return the source and target among `found`, whose first is the file's own source language."""
    languages = distinct(found)
    source, target = (code and match(path, languages, code) for code in wanted)
    others = [code for code in languages if code not in (source, target)]
    if len(languages) == 2:
        source = source or others.pop(0)
        target = target or others.pop(0)
    if source and target and source != target:
        return source, target
    if len(languages) < 2:
        raise NotBilingualError(f"{path} needs two languages; it has {_listed(languages)}")
    raise InputError(f"{path} has {_listed(languages)}: choose two with --src and --tgt")


def match(path: File | str, languages: list[str], code: str) -> str:
    """Return the one of a file's `languages` that `code` asks for."""
    exact = [language for language in languages if normal(language) == normal(code)]
    fitting = exact or [each for each in languages if matches(code, each) and agree(code, each)]
    if not fitting:
        raise NotBilingualError(f"{path} has no {code}; its languages are {_listed(languages)}")
    if len(fitting) > 1:
        raise InputError(f"{path} has several kinds of {code}: choose one of {_listed(fitting)}")
    return fitting[0]


def fits(stated: Iterable[str], chosen: Iterable[str | None]) -> bool:
    """Return whether an entry's two languages, where it states them, are the chosen ones."""
    sides = zip(stated, chosen, strict=True)
    return all(not code or normal(code) == normal(language or "") for code, language in sides)


def distinct(codes: Iterable[str]) -> list[str]:
    """Return each language once, in its first spelling."""
    spellings: dict[str, str] = {}
    for code in filter(None, codes):
        spellings.setdefault(normal(code), code.strip())
    return list(spellings.values())


def _listed(languages: list[str]) -> str:
    return ", ".join(languages) or "none"


def common_languages(parts: Mapping[str, Wanted]) -> Wanted:
    """Return the languages that the named parts of a corpus share. Their regions may differ."""

    def common(side: int) -> str | None:
        stated = {name: code for name, codes in parts.items() if (code := codes[side])}
        examples = {primary(code): f"{code} in {name}" for name, code in stated.items()}
        if len(examples) > 1:
            role, flag = SIDES[side]
            found = _listed(list(examples.values()))
            raise InputError(f"the {role} language is {found}: choose one with {flag}")
        codes = distinct(stated.values())
        return primary(codes[0]) if len(codes) > 1 else next(iter(codes), None)

    return common(0), common(1)


def code_named(name: str, detail: str) -> str | None:
    """Return the code for `es_ES`, `es es`, `spa` or `spanish`, with a region given as `detail`."""
    if SPACED_CODE.fullmatch(name) and localedata.exists(name.replace(" ", "_")):
        name = name.replace(" ", "-")
    code = name if is_known_code(name) else _codes_by_name().get(name)
    if code and CODE.fullmatch(detail):
        return detail if agree(code, detail) else f"{code}-{detail}"
    return code


def is_known_code(text: str) -> bool:
    return bool(CODE.fullmatch(text)) and primary(text) in _known_codes()


@cache
def _known_codes() -> set[str]:
    """Return CLDR's codes of two letters. Longer ones are too often words, so few count."""
    codes = map(str, Locale("en").languages)
    return {code for code in codes if len(code) == 2} | {"ast", "fil", "yue"}


@cache
def _codes_by_name() -> dict[str, str]:
    return {
        name.lower(): code
        for locale in NAMING_LOCALES
        for code, name in Locale(locale).languages.items()
        if code in _known_codes()
    }
