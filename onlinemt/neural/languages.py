"""Tells a model which languages to translate, or finds that it cannot."""

import re
from collections.abc import Collection
from typing import NamedTuple

from babel.core import get_global
from langcodes.data_dicts import LANGUAGE_ALPHA3

from onlinemt.errors import InputError
from onlinemt.neural.network import Description, Tokens
from onlinemt.neural.vocabulary import Vocabulary
from onlinemt.text.languages import closest, matches, primary

# OPUS-MT's `>>fra<<` and MADLAD's `<2fr>` stand before the source and name the target.
TARGET_TOKEN = re.compile(r">>(\w+)<<|<2([a-z]{2,3}(?:_\w+)?)>")
# M2M100's `__fr__`, NLLB's `fra_Latn` and mBART's `fr_XX` name the language of their own side.
SIDE_TOKEN = re.compile(r"__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})")
NOT_LANGUAGES = {"mul", "und"}  # ISO 639's "several" and "undetermined".
WITH_SCRIPT = re.compile(r"[a-z]+_[A-Z][a-z]{3}")
# What a family's code stands for, where CLDR does not know the code or reads it otherwise.
MEANINGS = {
    "pob": "pt-BR",  # OPUS-MT
    "zhs": "zh-Hans",
    "zht": "zh-Hant",
    "ns": "nso",  # M2M100
    "fuv_Latn": "ff",  # NLLB, which has one language of each of these macrolanguages.
    "pbt_Arab": "ps",
    "quy_Latn": "qu",
    "kor_Hang": "ko",  # CLDR calls its script Kore.
    "prs_Arab": "fa-AF",
}


class Frame(NamedTuple):
    """The tokens that surround a source's text, and those that the decoder starts with."""

    before_source: Tokens
    after_source: Tokens
    before_target: Tokens


def language_of(token: str) -> str | None:
    """Return the code in a language token, or None for any other token."""
    found = TARGET_TOKEN.fullmatch(token) or SIDE_TOKEN.fullmatch(token)
    return found and (found[1] or found[2])


def best_code(wanted: str, codes: Collection[str]) -> str | None:
    """Return the model's code for the wanted language, script and variety, if it has one.

    >>> best_code("pt-BR", ["por", "pob"]), best_code("zh-CN", ["cmn", "cmn_Hans", "cmn_Hant"])
    ('pob', 'cmn_Hans')
    """
    # CLDR takes some languages for one, as Akan and Twi. The one that was named then comes first.
    own = LANGUAGE_ALPHA3.get(language := re.split("[-_]", wanted)[0], language)
    ordered = sorted(codes, key=lambda code: (not code.startswith(own), code))
    meanings = {MEANINGS[code]: code for code in ordered if code in MEANINGS}
    by_meaning = meanings | {code: code for code in ordered}
    if (found := closest(wanted, by_meaning)) is None:
        return None
    # Beside `cmn_Hans`, OPUS-MT's `cmn` marks the text whose script was not recognized.
    exact = (code for code in ordered if WITH_SCRIPT.fullmatch(code) and matches(code, found))
    return next(exact, by_meaning[found]) if found.isalpha() else by_meaning[found]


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
            source = model.language_tokens[self._source_token()]
            target = model.language_tokens[self._token(SIDE_TOKEN, self._target)]
            before = [source if each in named else each for each in before]
            after = [source if each in named else each for each in after]
            start = [token for token in start[:1] if token not in named] + [target]
        text = (self._prefix() if prefix is None else prefix).strip()
        first, _, rest = text.partition(" ")
        asking, token = vocabulary.as_source(text), model.language_tokens.get(first)
        # MADLAD's tokenizer finds the token, and puts a space before it. Marian's does neither.
        if token is not None and token not in asking:
            asking = [token, *vocabulary.as_source(rest.strip())]
        if not start:
            raise InputError(f"{self._name} has no decoder_start_token_id in its configuration.")
        return Frame((*before, *asking), tuple(after), tuple(start))

    def _prefix(self) -> str:
        """Return the text before the source: T5's name for the task, or the target's token."""
        if tasks := self._model.task_prefixes:
            for pair, prefix in tasks.items():
                source, _, target = pair.partition(" to ")
                if matches(primary(self._source), source) and matches(self._target, target):
                    return prefix
            wanted = f"{self._source} to {self._target}"
            raise InputError(f"{self._name} translates {', '.join(tasks)}, not {wanted}.")
        offered, own = self._offered(TARGET_TOKEN), self._model.target_language
        if best_code(self._target, [own]) and not best_code(self._target, offered):
            return ""
        if not offered and matches(primary(self._target), own):
            raise InputError(f"{self._name} writes {own}, and not the script of {self._target}.")
        return self._token(TARGET_TOKEN, self._target) if offered else ""

    def _source_token(self) -> str:
        """Return the source's token. One that names no script stands for all of its language's."""
        offered = self._offered(SIDE_TOKEN)
        is_exact = best_code(self._source, offered) or any(map(WITH_SCRIPT.fullmatch, offered))
        return self._token(SIDE_TOKEN, self._source if is_exact else primary(self._source))

    def _offered(self, kind: re.Pattern[str]) -> dict[str, str]:
        """Return the model's language tokens of one kind, by their codes."""
        tokens = sorted(filter(kind.fullmatch, self._model.language_tokens))
        return {language_of(token) or "": token for token in tokens}

    def _token(self, kind: re.Pattern[str], wanted: str) -> str:
        offered = self._offered(kind)
        if code := best_code(wanted, offered):
            return offered[code]
        near = [code for code in offered if matches(primary(wanted), code)]
        codes = ", ".join(near or offered)
        raise InputError(f"{self._name} has no token for the language {wanted}, only {codes}.")


def _may_cover(own: str, wanted: str) -> bool:
    """Return whether the languages that a model names, such as `fr+es`, may include `wanted`.

    A model's name says nothing of scripts. A code that CLDR does not know as a language is a group,
    whose members CLDR does not list.
    """
    codes, known = own.split("+"), get_global("likely_subtags").keys() - NOT_LANGUAGES
    is_named = any(matches(primary(wanted), code) for code in codes)
    return is_named or not known.issuperset(map(primary, [*codes, wanted]))
