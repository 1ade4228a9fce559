"""Tunes a model's weights for BLEU on a development set."""

from collections.abc import Callable
from functools import partial

import numpy as np

from onlinemt.arrays.kernels import Array, in_parallel
from onlinemt.phrase_based import features
from onlinemt.phrase_based.model import PhraseModel
from onlinemt.phrase_based.training.mira import mira
from onlinemt.phrase_based.training.pool import Pool
from onlinemt.scoring import corpus_bleu
from onlinemt.scoring.quality import bleu_statistics
from onlinemt.text.tokens import Sentence, plain

ROUNDS = 8
TRUST = (0.25, 0.5, 0.5, 0.75)  # How far the first rounds move, while their lists show little.
NBEST = 100


def tune(
    model: PhraseModel,
    dev: list[tuple[Sentence, Sentence]],
    seed: int,
    progress: Callable[[str], None],
) -> Array:
    """The weights that gave the best BLEU of any round."""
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
        for sentence, (values, rows) in enumerate(in_parallel(partial(_try, model, weights), dev)):
            pool.add(sentence, values, rows)
            firsts.append(rows[0])
        tried.append((corpus_bleu(np.sum(firsts, axis=0)), weights))
        progress(f"Tuning, round {done + 1} of {ROUNDS}: BLEU {tried[-1][0]:.2f}")
    return max(tried, key=lambda each: each[0])[1]


def _try(
    model: PhraseModel, weights: Array, pair: tuple[Sentence, Sentence]
) -> tuple[Array, Array]:
    source, reference = pair
    nbest = model.decoder.decode(source, weights, NBEST)
    phrases = [plain(phrase.target.forms) for phrase in nbest.phrases]
    rows = bleu_statistics(phrases, nbest.paths, nbest.starts, plain(reference.forms))
    return nbest.features[:, : features.STATIC], rows
