"""The compiled measures give what sacrebleu gives."""

from random import Random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import CHRF, TER

from onlinemt.scoring.chrf import chrf, chrf_statistics
from onlinemt.scoring.ter import ter, ter_statistics

PIECES = [*"abcab", "A", "it's", ",", ".", "3", "-", "&amp;", "lt;", "会", "议", "\n", "\xa0"]
texts = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])), max_size=16)
texts = texts.map(lambda pieces: "".join(map("".join, pieces))) | st.text(max_size=12)
quick = settings(max_examples=200, deadline=None, derandomize=True)


@quick
@given(texts, texts, st.booleans())
@example("it's, a", "it's, a", True)
def test_ter_of_any_text(translation, reference, normalized):
    metric = TER(normalized=normalized, asian_support=normalized)
    expected = metric.sentence_score(translation, [reference])
    found = ter_statistics(translation, reference, normalized)
    assert found == (expected.num_edits, expected.ref_length)
    assert ter(np.array(found)) == pytest.approx(expected.score)


def moved_about(words, random):
    words = list(words)
    for _ in range(3):
        start = random.randrange(len(words))
        phrase = words[start : start + random.randint(1, 13)]
        del words[start : start + len(phrase)]
        place = random.randint(0, len(words))
        words[place:place] = phrase
    return words


@pytest.mark.parametrize(
    ("length", "reference_length", "vocabulary"),
    [(1, 70, 20), (2, 130, 60), (70, 2, 9), (20, 75, 50), (75, 30, 80), (70, 70, 500), (26, 26, 2)],
)
@pytest.mark.parametrize("seed", range(2))
def test_ter_at_the_limits_of_the_search(length, reference_length, vocabulary, seed):
    random = Random(seed)
    words = [f"w{random.randrange(vocabulary)}" for _ in range(max(length, reference_length))]
    translation = " ".join(moved_about(words, random)[:length])
    reference = " ".join(words[-reference_length:])
    expected = TER().sentence_score(translation, [reference])
    assert ter_statistics(translation, reference) == (expected.num_edits, expected.ref_length)


@quick
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=3))
def test_chrf_of_any_corpus(pairs):
    translations, references = zip(*pairs, strict=True)
    statistics = np.sum([chrf_statistics(*pair) for pair in pairs], axis=0)
    assert chrf(statistics) == pytest.approx(CHRF().corpus_score(translations, [references]).score)
