"""Tells a model which languages to translate, or finds that it cannot."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from babel.core import get_global

from onlinemt.errors import InputError
from onlinemt.neural.network import Description, Tokens
from onlinemt.neural.vocabulary import Vocabulary
from onlinemt.text.languages import primary

# OPUS-MT's `>>fra<<` and MADLAD's `<2fr>` stand before the source and name the target.
TARGET_TOKEN = re.compile(r">>(\w+)<<|<2([a-z]{2,3}(?:_\w+)?)>")
# M2M100's `__fr__`, NLLB's `fra_Latn` and mBART's `fr_XX` name the language of their own side.
SIDE_TOKEN = re.compile(r"__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})")
NOT_LANGUAGES = {"mul", "und"}  # ISO 639's "several" and "undetermined".
SAME = {"no": "nb"}  # Models write Bokmål under either code.


class Frame(NamedTuple):
    """The tokens that surround a source's text, and those that the decoder starts with."""

    before_source: Tokens
    after_source: Tokens
    before_target: Tokens


def language_of(token: str) -> str | None:
    """The code in a language token."""
    found = TARGET_TOKEN.fullmatch(token) or SIDE_TOKEN.fullmatch(token)
    return found and (found[1] or found[2])


def canonical(code: str) -> str:
    """
    >>> [canonical(code) for code in ("fra", "ger", "pt-BR", "cmn_Hant")]
    ['fr', 'de', 'pt', 'zh']
    """
    language = primary(get_global("language_aliases").get(primary(code), code))
    return SAME.get(language, language)


class Direction:
    """Of a model called `name`, from one language to another."""

    def __init__(self, name: str, model: Description, source: str, target: str) -> None:
        self._name, self._model, self._source, self._target = name, model, source, target
        own = model.source_language, model.target_language
        if not (_may_cover(own[0], source) and _may_cover(own[1], target)):
            raise InputError(f"{name} translates {' to '.join(own)}, not {source} to {target}.")

    def frame(self, vocabulary: Vocabulary, prefix: str | None) -> Frame:
        """A `prefix` takes the place of the task's name or the target's token before the source."""
        model = self._model
        before, after, start = model.before_source, model.after_source, model.before_target
        named = set(model.language_tokens.values())
        if named.intersection(before + after):
            source, target = (self._token(SIDE_TOKEN, c) for c in (self._source, self._target))
            before, after = (
                [source if t in named else t for t in each] for each in (before, after)
            )
            start = [token for token in start[:1] if token not in named] + [target]
        first, _, rest = (self._prefix() if prefix is None else prefix).partition(" ")
        if first in model.language_tokens:
            before = [*before, model.language_tokens[first], *vocabulary.as_source(rest.strip())]
        else:
            before = [*before, *vocabulary.as_source(f"{first} {rest}".strip())]
        if not start:
            raise InputError(f"{self._name} has no decoder_start_token_id in its configuration.")
        return Frame(tuple(before), tuple(after), tuple(start))

    def _prefix(self) -> str:
        if tasks := self._model.task_prefixes:
            pair = f"{canonical(self._source)} to {canonical(self._target)}"
            if pair not in tasks:
                raise InputError(f"{self._name} translates {', '.join(tasks)}, not {pair}.")
            return tasks[pair]
        offered = self._offered(TARGET_TOKEN)
        is_only_target = canonical(self._model.target_language) == canonical(self._target)
        if not offered or (is_only_target and not _closest(offered, self._target)):
            return ""
        return self._token_name(TARGET_TOKEN, self._target)

    def _offered(self, kind: re.Pattern[str]) -> list[str]:
        return sorted(filter(kind.fullmatch, self._model.language_tokens))

    def _token(self, kind: re.Pattern[str], language: str) -> int:
        return self._model.language_tokens[self._token_name(kind, language)]

    def _token_name(self, kind: re.Pattern[str], language: str) -> str:
        offered = self._offered(kind)
        if found := _closest(offered, language):
            return found
        codes = ", ".join(language_of(token) or "" for token in offered)
        raise InputError(f"{self._name} has no token for the language {language}, only {codes}.")


def _may_cover(own: str, wanted: str) -> bool:
    """A code that CLDR does not know as a language is a group, whose members it does not list."""
    languages = {canonical(code) for code in own.split("+")}
    known = get_global("likely_subtags").keys() - NOT_LANGUAGES
    return canonical(wanted) in languages or not {*languages, canonical(wanted)} <= known


def _closest(tokens: Iterable[str], language: str) -> str | None:
    """The language's token with the same code, or else with its script and region."""
    given = _subtags(language)
    likely = get_global("likely_subtags")
    full = "_".join([canonical(language), *re.split("[-_]", language)[1:]])
    implied = _subtags(likely.get(full) or likely.get(canonical(language), ""))

    def fit(token: str) -> tuple[int, bool, int, bool]:
        code = language_of(token) or ""
        own = _subtags(code)
        return len(own & given), not own, len(own & implied), primary(code) == primary(language)

    same = (token for token in tokens if canonical(language_of(token) or "") == canonical(language))
    return max(same, key=fit, default=None)


def _subtags(code: str) -> set[str]:
    """Its script and region."""
    return set(re.split("[-_]", code.lower())[1:])
