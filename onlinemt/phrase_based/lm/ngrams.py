"""A back-off language model as an automaton: a state is the longest context that it knows."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import mix, mixed, probe, table_of, word_key
from onlinemt.arrays.kernels import Array, Records, inlined, kernel, record
from onlinemt.text.tokens import TAG

START, END, UNKNOWN = MARKERS = ("<s>", "</s>", "<unk>")
START_KEY, END_KEY, UNKNOWN_KEY = map(word_key, MARKERS)
TAG_KEY = word_key(TAG)
ROOT = 0  # The empty context.

# A model as a list, by rising order, after a first row that stands for `ROOT`. `context` and
# `suffix` are the rows of the n-gram without its last and its first word. Logarithms are natural.
NGRAM = record(
    word=np.int32, context=np.int32, suffix=np.int32, log_p=np.float32, back_off=np.float32
)
ARC = record(key=np.int64, log_p=np.float32, state=np.int32)
STATE = record(back_off=np.float32, suffix=np.int32)
SPELLING = record(word=np.int32, context=np.int32)


class LanguageModel(NamedTuple):
    arcs: Records  # A table keyed by state and word.
    states: Records
    spellings: Array  # Read only to export the model.


def compile_ngrams(ngrams: Array, keys: Array) -> LanguageModel:
    """Build the automaton of a list of `NGRAM`s, whose words are indices into `keys`."""
    matters = ngrams["back_off"] != 0
    matters[ngrams["context"]] = True
    states = np.arange(len(ngrams))
    while not (settled := matters[states]).all():
        states = np.where(settled, states, ngrams["suffix"][states])
    arcs = np.empty(len(ngrams), ARC)
    arcs["key"] = mixed(ngrams["context"], keys[ngrams["word"]])
    arcs["log_p"], arcs["state"] = ngrams["log_p"], states
    return LanguageModel(
        table_of(arcs[1:]),
        ngrams[["back_off", "suffix"]][: states.max() + 1].astype(STATE),
        ngrams[["word", "context"]].astype(SPELLING),
    )


@inlined
def advance(lm: LanguageModel, state: int, word: int) -> tuple[float, int]:
    """Return the log probability of `word` in `state`, and the state after it.

    A model that was trained without tags reads through them, so the words around one still agree.
    """
    log_p, context = 0.0, state
    while True:
        arc = lm.arcs[probe(lm.arcs, mix(state, word))]
        if arc.key != 0:
            return log_p + arc.log_p, np.int64(arc.state)  # type: ignore[return-value]
        if state == ROOT:
            unknown = lm.arcs[probe(lm.arcs, mix(ROOT, UNKNOWN_KEY))].log_p
            return (unknown, context) if word == TAG_KEY else (log_p + unknown, ROOT)
        log_p += lm.states[state].back_off
        state = lm.states[state].suffix


@inlined
def start_state(lm: LanguageModel) -> int:
    return advance(lm, ROOT, START_KEY)[1]


@inlined
def phrase_log_p(lm: LanguageModel, words: Array, start: int, end: int) -> float:
    """Return the log probability of a phrase whose context is not known yet."""
    total, state = 0.0, ROOT
    for position in range(start, end):
        log_p, state = advance(lm, state, words[position])
        total += log_p
    return total


@kernel
def _score_words(lm: LanguageModel, words: Array, log_ps: Array) -> None:
    state = start_state(lm)
    for position in range(len(words)):
        log_ps[position], state = advance(lm, state, words[position])


def word_log_ps(lm: LanguageModel, words: Array) -> Array:
    """Return the log probability of each word of a sentence, and of its end."""
    log_ps = np.empty(len(words) + 1)
    _score_words(lm, np.append(words, END_KEY), log_ps)
    return log_ps
