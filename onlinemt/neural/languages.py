"""Tells a model which languages to translate, or finds that it cannot."""

import re
from typing import NamedTuple

from babel.core import get_global

from onlinemt.errors import InputError
from onlinemt.neural.network import Description, Tokens
from onlinemt.neural.vocabulary import Vocabulary
from onlinemt.text.languages import closest, matches, primary

# OPUS-MT's `>>fra<<` and MADLAD's `<2fr>` stand before the source and name the target.
TARGET_TOKEN = re.compile(r">>(\w+)<<|<2([a-z]{2,3}(?:_\w+)?)>")
# M2M100's `__fr__`, NLLB's `fra_Latn` and mBART's `fr_XX` name the language of their own side.
SIDE_TOKEN = re.compile(r"__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})")
NOT_LANGUAGES = {"mul", "und"}  # ISO 639's "several" and "undetermined".


class Frame(NamedTuple):
    """The tokens that surround a source's text, and those that the decoder starts with."""

    before_source: Tokens
    after_source: Tokens
    before_target: Tokens


def language_of(token: str) -> str | None:
    """Return the code in a language token, or None for any other token."""
    found = TARGET_TOKEN.fullmatch(token) or SIDE_TOKEN.fullmatch(token)
    return found and (found[1] or found[2])


class Direction:
    """The pair of languages that the model called `name` is asked to translate."""

    def __init__(self, name: str, model: Description, source: str, target: str) -> None:
        self._name, self._model, self._source, self._target = name, model, source, target
        own = model.source_language, model.target_language
        if not (_may_cover(own[0], source) and _may_cover(own[1], target)):
            raise InputError(f"{name} translates {' to '.join(own)}, not {source} to {target}.")

    def frame(self, vocabulary: Vocabulary, prefix: str | None) -> Frame:
        """Return the tokens that ask for this pair. A `prefix` replaces the model's own."""
        model = self._model
        before, after, start = model.before_source, model.after_source, model.before_target
        named = set(model.language_tokens.values())
        if named.intersection(before + after):
            # A model with one token for a language reads all its scripts, but writes only one.
            token = self._token(SIDE_TOKEN, self._source, primary(self._source))
            source = model.language_tokens[token]
            target = model.language_tokens[self._token(SIDE_TOKEN, self._target)]
            before = [source if each in named else each for each in before]
            after = [source if each in named else each for each in after]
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
        """Return the text before the source: T5's name for the task, or the target's token."""
        if tasks := self._model.task_prefixes:
            for pair, prefix in tasks.items():
                source, _, target = pair.partition(" to ")
                if matches(primary(self._source), source) and matches(self._target, target):
                    return prefix
            wanted = f"{self._source} to {self._target}"
            raise InputError(f"{self._name} translates {', '.join(tasks)}, not {wanted}.")
        offered = self._offered(TARGET_TOKEN)
        is_only_target = matches(self._target, self._model.target_language)
        if not offered or (is_only_target and not closest(self._target, offered)):
            return ""
        return self._token(TARGET_TOKEN, self._target)

    def _offered(self, kind: re.Pattern[str]) -> dict[str, str]:
        """Return the model's language tokens of one kind, by their codes."""
        tokens = sorted(filter(kind.fullmatch, self._model.language_tokens))
        return {language_of(token) or "": token for token in tokens}

    def _token(self, kind: re.Pattern[str], *wanted: str) -> str:
        """Return the token for the first of the `wanted` codes that the model has one for."""
        offered = self._offered(kind)
        for language in wanted:
            if code := closest(language, offered):
                return offered[code]
        codes = ", ".join(offered)
        raise InputError(f"{self._name} has no token for the language {wanted[0]}, only {codes}.")


def _may_cover(own: str, wanted: str) -> bool:
    """Return whether the languages that a model names, such as `fr+es`, may include `wanted`.

    A model's name says nothing of scripts. A code that CLDR does not know as a language is a group,
    whose members CLDR does not list.
    """
    codes, known = own.split("+"), get_global("likely_subtags").keys() - NOT_LANGUAGES
    is_named = any(matches(primary(wanted), code) for code in codes)
    return is_named or not known.issuperset(map(primary, [*codes, wanted]))
