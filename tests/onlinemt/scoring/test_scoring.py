from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from onlinemt import bleumix
from onlinemt.scoring import corpus_bleu, score
from onlinemt.scoring.quality import Quality, qualities
from onlinemt.scoring.significance import p_value

texts = st.lists(st.sampled_from(["a", "b", "c", "D", "."]), max_size=9).map(" ".join)
ORDERS = [
    BLEU(lowercase=True, smooth_method="none", effective_order=True, max_ngram_order=n)
    for n in (1, 2, 3, 4)
]


@given(texts, texts)
def test_bleumix_is_sacrebleus(text, reference):
    expected = fmean(bleu.sentence_score(text, [reference]).score for bleu in ORDERS)
    assert bleumix(text, reference) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "reference", "expected"),
    [("Sí", "sí", 100), ("a b", "a b", 100), ("a b c", "a b c", 100), ("", "a", 0), ("b", "a", 0)],
)
def test_bleumix_at_its_ends(text, reference, expected):
    assert bleumix(text, reference) == pytest.approx(expected)


def test_chinese_is_scored_by_characters():
    assert bleumix("会议结束", "会议开始", "zh-CN") > 0 == bleumix("会议结束", "会议开始")


@given(st.lists(st.tuples(texts, texts), min_size=1))
def test_statistics_add_up_to_corpus_bleu(pairs):
    shown, references = zip(*pairs, strict=True)
    total = np.sum([score(*pair).statistics for pair in pairs], axis=0)
    expected = BLEU(lowercase=True).corpus_score(shown, [references]).score
    assert corpus_bleu(total) == pytest.approx(expected)


@given(st.lists(texts.map(str.lower), min_size=3, max_size=3), texts.map(str.lower))
def test_the_list_kernel_is_bleumix(phrases, reference):
    paths, starts = np.array([0, 1, 2, 2, 0, 1]), np.array([0, 3, 5, 6])
    entries = [" ".join(phrases[k] for k in path) for path in ([0, 1, 2], [2, 0], [1])]
    found = qualities(Quality.BLEUMIX, phrases, paths, starts, reference)
    assert found == pytest.approx([bleumix(entry, reference) for entry in entries])


@pytest.mark.parametrize(
    ("differences", "expected"),
    [([], 1), ([0, 0], 1), ([1], 0.5), ([1, 2, 3], 1 / 8), ([-1, -2], 1)],
)
def test_p_values_are_near_the_exact_ones(differences, expected):
    assert p_value(differences) == pytest.approx(expected, abs=0.02)
