import json
import shutil
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onlinemt
from onlinemt import InputError, Model
from onlinemt.arrays.hashing import word_keys
from onlinemt.phrase_based.alignment import hmm
from onlinemt.phrase_based.alignment.lexicon import Emissions
from onlinemt.phrase_based.alignment.links import grow_diag_final_and, mark_partners
from onlinemt.phrase_based.corpus import Text
from onlinemt.phrase_based.lm import kneser_ney
from onlinemt.phrase_based.lm.ngrams import MARKERS, compile_ngrams, word_log_ps
from onlinemt.phrase_based.phrases.extraction import TOKEN, Aligned, extract
from tests import toy


def test_a_model_translates_text_like_its_own(toy_model):
    pairs = toy.pairs(200, seed=9)
    assert sum(toy_model.translate(source) == target for source, target in pairs) >= 190


def test_training_is_repeatable(tmp_path):
    models = [onlinemt.train(toy.pairs(500), "en", "es", tmp_path / name) for name in "ab"]
    assert models[0].fingerprint == models[1].fingerprint


def test_training_that_is_cut_off_leaves_the_earlier_model(tmp_path):
    def interrupt(stage):
        if stage.startswith("Tuning"):
            raise KeyboardInterrupt

    earlier = onlinemt.train(toy.pairs(30), "en", "es", tmp_path / "model")
    with pytest.raises(KeyboardInterrupt):
        onlinemt.train(toy.pairs(500), "en", "es", tmp_path / "model", progress=interrupt)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert Model.load(tmp_path / "model").fingerprint == earlier.fingerprint


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match="other than a model"):
        onlinemt.train(toy.pairs(30), "en", "es", tmp_path)
    assert (tmp_path / "thesis.tex").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("entries.npy", lambda data: data[:-9], "entries.npy"),
        ("arcs.npy", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "arcs.npy"),
        ("words.npy", lambda data: b"", "words.npy"),
        ("model.json", lambda data: data[:50], "damaged"),
        ("model.json", lambda data: json.dumps({"version": 99}).encode(), "upgrade"),
    ],
)
def test_a_damaged_model_never_loads(toy_model_folder, tmp_path, name, damage, cause):
    folder = shutil.copytree(toy_model_folder, tmp_path / "model")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(InputError, match=cause):
        Model.load(folder)


sentences = st.lists(st.sampled_from("abcd"), max_size=7)


@given(st.lists(sentences, min_size=1, max_size=30), sentences, st.integers(2, 5))
def test_the_language_model_sums_to_one(corpus, context, order):
    text = Text.of(corpus)
    lm = compile_ngrams(kneser_ney.estimate(text, order), word_keys([*text.vocabulary, *MARKERS]))
    following = [*text.vocabulary, "unknown"]
    log_ps = [word_log_ps(lm, word_keys([*context, word]))[-2] for word in following]
    assert np.exp([*log_ps, word_log_ps(lm, word_keys(context))[-1]]).sum() == pytest.approx(1)


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 7)), min_size=1, max_size=8))
def test_extraction_finds_every_consistent_pair(links):
    pair = Aligned(np.zeros(6, TOKEN), np.zeros(8, TOKEN))
    mark_partners(np.array(sorted(links)), *pair)
    found = extract(pair, np.array([0, 6]), np.array([0, 8]))
    expected = [
        (s, m, t, n)
        for s, m, t, n in product(range(6), range(1, 6), range(8), range(1, 8))
        if s + m <= 6
        and t + n <= 8
        and any(s <= i < s + m for i, _ in links)
        and all((s <= i < s + m) == (t <= j < t + n) for i, j in links)
    ]
    spans = found[["source_start", "source_length", "target_start", "target_length"]]
    assert sorted(spans.tolist()) == expected


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 3))
def test_the_hmm_sums_over_every_alignment(seed, words, positions):
    random, jumps = np.random.default_rng(seed), hmm.even_jumps()
    linked, unlinked = (
        random.random(size, np.float32) + 0.01 for size in ((words, positions), words)
    )
    expected, total = np.zeros((words, positions)), 0
    for partners in product([None, *range(positions)], repeat=words):
        p, last = 1, -1
        for j, i in enumerate(partners):
            onward = jumps[np.arange(positions) - last + hmm.MAX_JUMP]
            if i is None:
                p *= hmm.UNLINKED * unlinked[j]
            else:
                p, last = p * (1 - hmm.UNLINKED) * onward[i] / onward.sum() * linked[j, i], i
        total += p
        expected += p * np.equal.outer(np.array(partners), range(positions))
    found = hmm.hmm_posteriors(Emissions(linked, unlinked), jumps)
    assert found == pytest.approx(expected / total, abs=1e-4)


def test_symmetrising_grows_from_agreement_and_then_pairs_free_words():
    links = grow_diag_final_and(np.array([0, 0, -1, 4, -1]), np.array([0, -1, -1, 0, -1]))
    assert np.argwhere(links).tolist() == [[0, 0], [1, 0], [3, 4]]
