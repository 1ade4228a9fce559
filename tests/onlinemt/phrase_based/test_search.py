"""The search against trying every segmentation, order and option."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onlinemt import Model, Profile
from onlinemt.arrays.hashing import word_keys
from onlinemt.phrase_based import features as f
from onlinemt.phrase_based.decoding import decoder
from onlinemt.phrase_based.decoding.inputs import Search
from onlinemt.phrase_based.decoding.options import OPTIONS
from onlinemt.phrase_based.lm.adaptive import sentence_gain
from onlinemt.phrase_based.lm.ngrams import word_log_ps
from tests import toy

WORDS = ["the", "new", "law", "report", "is", "long", "supports", "today", "bakiwu"]
sources = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)


@pytest.fixture(scope="module")
def model(toy_model_folder):
    return Model.load(toy_model_folder)  # Its settings change here.


def derivations(offered, size, limit, covered=frozenset(), end=0):
    if len(covered) == size:
        yield []
        return
    gap = min(set(range(size)) - covered)
    for number, (start, stop) in offered.items():
        is_near = abs(start - end) <= limit and (start == gap or stop - gap <= limit)
        if is_near and covered.isdisjoint(range(start, stop)):
            for rest in derivations(offered, size, limit, covered | {*range(start, stop)}, stop):
                yield [number, *rest]


def exhaustive(model, size, weights, adaptation):
    """The best score of each translation, from the options that the last search was given."""
    options = decoder.workspace.options
    rows = options.all[: options.used[OPTIONS]]
    spans = {(int(row["start"]), int(row["end"])) for row in rows[1:]}
    kept = [n for span in spans for n in options.ranked[slice(*options.spans[span].item()[:2])]]
    offered = {n: (int(rows[n]["start"]), int(rows[n]["end"])) for n in kept}
    best, pairs = {}, dict(adaptation.pair_weights.tolist())
    for path in derivations(offered, size, model.decoder.settings.distortion_limit):
        values = options.values[path].sum(axis=0, dtype=float)
        values[f.BEFORE : f.STORED] = 0
        for before, this in zip([0, *path], path, strict=False):
            (low, high), (start, stop) = offered.get(before, (0, 0)), offered[this]
            how = 0 if start == high else 1 if stop == low else 2
            values[f.BEFORE + how] += options.values[this, f.BEFORE + how]
            values[f.AFTER + how] += options.values[before, f.AFTER + how]
            values[f.DISTORTION] += abs(start - high)
        words = np.hstack([options.words[rows[n]["first"] :][: rows[n]["length"]] for n in path])
        log_ps = word_log_ps(model.parts.lm, words)
        values[f.LANGUAGE_MODEL] = log_ps.sum()
        values[f.ADAPTIVE_LANGUAGE_MODEL] = sentence_gain(adaptation.mixture, words, log_ps)
        score = values @ weights + sum(pairs.get(rows[n]["key"] % 2**32, 0) for n in path)
        best[words.tobytes()] = max(score, best.get(words.tobytes(), -np.inf))
    return best


@pytest.mark.parametrize("taught", [0, 20])
@settings(max_examples=25)
@given(source=sources, limit=st.integers(0, 5))
def test_a_wide_search_finds_the_best_translations(model, taught, source, limit):
    model.decoder.settings = Search(pops=5_000, beam=1_000, distortion_limit=limit, options=2)
    profile = Profile(model)
    for pair in toy.document(0, taught):
        profile.learn(profile.translate(pair[0]), pair[1])
    learner = profile._learner
    adaptation = learner.adaptation(np.zeros(taught, np.float32))
    weights = model.weights + learner.weights.dense(0.5)
    sentence = model.tokenize(source)
    nbest = model.decoder.decode(sentence, weights, 10, adaptation)
    best = exhaustive(model, len(sentence.words), weights, adaptation)
    found = [word_keys(nbest[rank].words).tobytes() for rank in range(len(nbest))]
    assert len(set(found)) == len(found) == min(10, len(best))
    assert nbest.scores == pytest.approx(sorted(best.values())[::-1][:10], abs=2e-3)
    assert nbest.scores == pytest.approx([best[words] for words in found], abs=2e-3)


@given(source=sources)
def test_scores_are_the_weighted_features(toy_model, source):
    nbest = toy_model.decoder.decode(toy_model.tokenize(source), toy_model.weights, 20)
    assert nbest.features @ toy_model.weights == pytest.approx(nbest.scores, abs=2e-3)


@given(st.lists(st.sampled_from([*WORDS, "<b>", "</b>", "%s", "7"]), min_size=1, max_size=40))
def test_the_narrowest_search_covers_every_word_once(model, words):
    model.decoder.settings = Search(pops=1, beam=0.1)
    nbest = model.decoder.decode(model.tokenize(" ".join(words)), model.weights)
    covered = [i for n in nbest.paths for i in range(*nbest.phrases[n][:2])]
    assert sorted(covered) == list(range(len(words)))
