"""Tunes a model's weights for BLEU, by batch MIRA over N-best lists (Cherry and Foster, 2012)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, in_parallel, inlined, kernel
from onlinemt.phrase_based import features
from onlinemt.phrase_based.model import PhraseModel
from onlinemt.scoring import ORDER, corpus_bleu
from onlinemt.scoring.quality import (
    LENGTH,
    MATCHES,
    REFERENCE_LENGTH,
    STATISTICS,
    TOTALS,
    bleu_statistics,
)
from onlinemt.text.tokens import Sentence, plain

EPOCHS = 20
C = 0.01
SCALE = 0.3  # `C` suits weights of this size, against normalised ones.
DECAY = 0.999  # Of the background, the pseudo-corpus in which a sentence's BLEU is measured.


class MergedLists(NamedTuple):
    features: Array  # A row for each entry of each sentence's list.
    statistics: Array
    starts: Array


@inlined
def _bleu(background: Array, statistics: Array, row: int) -> float:
    """Return the BLEU of the background plus one sentence, times the reference's length."""
    product = 1.0
    for n in range(ORDER):
        matches = background[MATCHES + n] + statistics[row, MATCHES + n]
        product *= matches / (background[TOTALS + n] + statistics[row, TOTALS + n])
    length = background[LENGTH] + statistics[row, LENGTH]
    wanted = background[REFERENCE_LENGTH] + statistics[row, REFERENCE_LENGTH]
    brevity = np.exp(1 - wanted / length) if length < wanted else 1.0
    return wanted * brevity * np.sqrt(np.sqrt(product))


@inlined
def _score(features: Array, row: int, weights: Array) -> float:
    score = 0.0
    for feature in range(len(weights)):
        score += weights[feature] * features[row, feature]
    return score


@kernel
def _choose(
    lists: MergedLists, sentence: int, weights: Array, background: Array
) -> tuple[int, int, int]:
    """Return a sentence's hope and fear entries, and the entry that the weights prefer."""
    hope = fear = best = (-np.inf, 0)
    for row in range(lists.starts[sentence], lists.starts[sentence + 1]):
        score, bleu = _score(lists.features, row, weights), _bleu(background, lists.statistics, row)
        if score + bleu > hope[0]:
            hope = (score + bleu, row)
        if score - bleu > fear[0]:
            fear = (score - bleu, row)
        if score > best[0]:
            best = (score, row)
    return hope[1], fear[1], best[1]


@kernel
def _epoch(
    lists: MergedLists, order: Array, rates: Array, weights: Array, total: Array, background: Array
) -> None:
    features, statistics, _ = lists
    for sentence in order:
        hope, fear, best = _choose(lists, sentence, weights, background)
        loss = _bleu(background, statistics, hope) - _bleu(background, statistics, fear)
        loss -= _score(features, hope, weights) - _score(features, fear, weights)
        norm = 0.0
        for k in range(len(weights)):
            norm += rates[k] * (features[hope, k] - features[fear, k]) ** 2
        step = min(C, loss / norm) if loss > 0 and norm > 0 else 0.0
        for k in range(len(weights)):
            weights[k] += step * rates[k] * (features[hope, k] - features[fear, k])
            total[k] += weights[k]
        for k in range(STATISTICS):
            background[k] = DECAY * background[k] + statistics[best, k]


def mira(lists: MergedLists, weights: Array, rates: Array, random: np.random.Generator) -> Array:
    """Run MIRA, and return its averaged weights. A feature whose rate is zero stays as it is."""
    sentences = len(lists.starts) - 1
    current, total = SCALE * weights.astype(np.float64), np.zeros(len(weights))
    background = 1 + lists.statistics[lists.starts[:-1]].sum(axis=0, dtype=np.float64)
    for _ in range(EPOCHS):
        _epoch(lists, random.permutation(sentences), rates, current, total, background)
    return (total / (EPOCHS * sentences * SCALE)).astype(np.float32)


class Pool:
    """The N-best lists of a development set, merged over the rounds of tuning."""

    def __init__(self, sentences: int) -> None:
        self._entries: list[dict[bytes, None]] = [{} for _ in range(sentences)]
        self._width = 0

    def add(self, sentence: int, features: Array, statistics: Array) -> None:
        rows = np.hstack([statistics, features.round(2)], dtype=np.float32)
        self._entries[sentence] |= dict.fromkeys(map(np.ndarray.tobytes, rows))
        self._width = rows.shape[1]

    def lists(self) -> MergedLists:
        entries = [each for each in self._entries if each]
        joined = b"".join(map(b"".join, entries))
        rows = np.frombuffer(joined, np.float32).reshape(-1, self._width)
        starts = np.cumsum([0, *map(len, entries)])
        return MergedLists(rows[:, STATISTICS:].copy(), rows[:, :STATISTICS].copy(), starts)


ROUNDS = 8
TRUST = (0.25, 0.5, 0.5, 0.75)  # How far the first rounds move, while their lists show little.
NBEST = 100


def tune(
    model: PhraseModel,
    dev: list[tuple[Sentence, Sentence]],
    seed: int,
    progress: Callable[[str], None],
) -> Array:
    """Decode and optimise in turns, and return the weights of the round with the best BLEU."""
    random, pool = np.random.default_rng(seed), Pool(len(dev))
    rates = np.ones(features.STATIC)
    rates[features.COPIED] = 0
    weights, tried = model.weights, []
    for done in range(ROUNDS):
        if done:
            tuned = mira(pool.lists(), weights[: features.STATIC], rates, random)
            tuned = features.normalised(np.pad(tuned, (0, features.COUNT - features.STATIC)))
            trust = TRUST[done - 1] if done <= len(TRUST) else 1
            weights = features.normalised(weights + trust * (tuned - weights))
            weights[features.COPIED] = model.weights[features.COPIED]
        firsts = []
        for sentence, (values, rows) in enumerate(
            in_parallel(partial(_decode_and_score, model, weights), dev)
        ):
            pool.add(sentence, values, rows)
            firsts.append(rows[0])
        tried.append((corpus_bleu(np.sum(firsts, axis=0)), weights))
        progress(f"Tuning, round {done + 1} of {ROUNDS}: BLEU {tried[-1][0]:.2f}")
    return max(tried, key=lambda each: each[0])[1]


def _decode_and_score(
    model: PhraseModel, weights: Array, pair: tuple[Sentence, Sentence]
) -> tuple[Array, Array]:
    source, reference = pair
    nbest = model.decoder.decode(source, weights, NBEST)
    phrases = [plain(phrase.target.forms) for phrase in nbest.phrases]
    rows = bleu_statistics(phrases, nbest.paths, nbest.starts, plain(reference.forms))
    return nbest.features[:, : features.STATIC], rows
