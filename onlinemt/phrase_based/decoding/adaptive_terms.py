"""Constrains a search: gives a span its only translation, or penalises banned words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import mix, word_keys
from onlinemt.arrays.kernels import Array, Records, kernel
from onlinemt.phrase_based import features as f
from onlinemt.phrase_based.decoding.adaptive_options import USUAL_ORIENTATIONS
from onlinemt.phrase_based.decoding.adaptive_targets import score_target
from onlinemt.phrase_based.decoding.collect import IMPOSSIBLE, join_spans
from onlinemt.phrase_based.decoding.options import (
    GIVEN,
    OPTIONS,
    WORDS,
    Options,
    add_option,
    add_word,
)
from onlinemt.phrase_based.decoding.search import Task
from onlinemt.phrase_based.lm.adaptive import is_empty
from onlinemt.phrase_based.lm.ngrams import phrase_log_p
from onlinemt.text.negation import Negations, negation_words
from onlinemt.text.tokens import Sentence, detokenize

# What an option loses for a banned word. It is less than copying costs, so that a word with no
# other translation is not left untranslated.
BAN_COST = 8.0


class Constraint(NamedTuple):
    """The only translation of a span of the source, or words that its options should not have."""

    start: int
    end: int
    target: Sentence
    is_ban: bool = False


def constrain(task: Task, constraints: Sequence[Constraint], prefixes: Records) -> None:
    """Apply constraints to the options that have been collected.

    A given translation becomes an option with the origin `GIVEN`, whose `at` is its index in
    `constraints`.
    """
    size = len(task.words)
    for start, end, target, _ in (each for each in constraints if each.is_ban):
        _ban(task.options, start, end, word_keys(target.words))
    for number, (start, end, target, is_ban) in enumerate(constraints):
        if not is_ban:
            overlapping = task.options.spans[:end, start + 1 : size + 1]
            overlapping["last"], overlapping["best"] = overlapping["first"], IMPOSSIBLE
            _add_given(task, start, end, number, word_keys(target.words), prefixes)
    join_spans(task.options.spans, size)


def _ban(options: Options, start: int, end: int, words: Array) -> None:
    listed = options.all[: options.used[OPTIONS]]
    places = np.flatnonzero(np.isin(options.words[: options.used[WORDS]], words))
    banned = np.unique(np.searchsorted(listed["first"], places, side="right") - 1)
    banned = banned[(listed["start"][banned] < end) & (listed["end"][banned] > start)]
    listed["score"][banned] -= BAN_COST
    listed["estimate"][banned] -= BAN_COST
    for first, last in set(listed[["start", "end"]][banned].tolist()):
        span = options.spans[first, last]
        own = options.ranked[span["first"] : span["last"]]
        own[:] = own[np.argsort(-listed["estimate"][own], kind="stable")]


@kernel
def _add_given(task: Task, start: int, end: int, at: int, words: Array, prefixes: Records) -> None:
    """Add a span's only option. Every translation uses it, so only its context is scored."""
    options, weights = task.options, task.weights
    number = add_option(options, start, end, GIVEN, at)
    for word in words:
        add_word(options, word)
    option, span = options.all[number], options.spans[start, end]
    option.score, option.key, option.ordering_key = 0, mix(start, option.target_key), start
    for how, share in enumerate(USUAL_ORIENTATIONS):
        option.before[how] = weights[f.BEFORE + how] * np.log(share)
        option.after[how] = weights[f.AFTER + how] * np.log(share)
    option.estimate = weights[f.LANGUAGE_MODEL] * phrase_log_p(task.lm, words, 0, len(words))
    if not is_empty(task.mixture):
        gain, _ = score_target(task.lm, task.mixture, words, prefixes)
        option.estimate += weights[f.ADAPTIVE_LANGUAGE_MODEL] * gain
    options.ranked[number] = number
    span.first, span.last = number, number + 1
    span.best = option.estimate + option.before[0] + option.after[0]


def negation_bans(source: Sentence, source_language: str, target_language: str) -> list[Constraint]:
    """Ban the target language's negations, if the source has none.

    The entries of a long sentence's N-best list differ in few places, so all of them may share an
    added negation.
    """
    own, banned = negation_words(source_language), negation_words(target_language)
    if not (own and banned) or Negations(detokenize(source.words), own).explicit:
        return []
    words = Sentence(banned.negations, banned.negations)
    return [Constraint(0, len(source.words), words, is_ban=True)]
