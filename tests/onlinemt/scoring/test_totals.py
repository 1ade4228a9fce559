from math import fsum

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from onlinemt import bleumix
from onlinemt.checks import Checker
from onlinemt.scoring.totals import ScoreTotals, score_segment

texts = st.lists(st.sampled_from("abcd"), max_size=9).map(" ".join)
segments = st.builds(score_segment, texts, texts, texts, clean=st.none() | texts)


@given(st.lists(segments, max_size=30), st.randoms(), st.integers(1, 5))
def test_totals_depend_neither_on_order_nor_on_how_they_are_split(scored, random, count):
    parts = [ScoreTotals() for _ in range(count)]
    for scores in random.sample(scored, len(scored)):
        random.choice(parts).add(scores)
    assert ScoreTotals.merged(parts) == ScoreTotals.of(scored)


@given(st.lists(segments, max_size=30))
def test_the_sums_are_exact(scored):
    totals, differences = ScoreTotals.of(scored), [each.difference for each in scored]
    assert totals.difference == fsum(differences)
    assert totals.clean_difference == fsum(each.clean_difference for each in scored)
    assert (totals.segments, totals.ties) == (len(scored), differences.count(0))
    assert totals.wins == sum(difference > 0 for difference in differences)


@given(st.lists(st.tuples(texts, texts, texts), min_size=1, max_size=10))
def test_corpus_bleu_is_sacrebleus(triples):
    totals = ScoreTotals.of(score_segment(*triple) for triple in triples)
    baselines, suggestions, post_edits = zip(*triples, strict=True)
    for system, translations in (totals.baseline, baselines), (totals.adaptive, suggestions):
        assert system.bleu == pytest.approx(BLEU().corpus_score(translations, [post_edits]).score)


@given(texts, texts, texts, texts)
def test_a_clean_reference_changes_only_the_clean_difference(baseline, shown, post_edit, clean):
    faithful = score_segment(baseline, shown, post_edit)
    other = score_segment(baseline, shown, post_edit, clean=clean)
    assert faithful.clean_difference == faithful.difference == other.difference
    assert other.clean_difference == bleumix(shown, clean) - bleumix(baseline, clean)


@pytest.mark.parametrize(
    ("baseline", "suggestion", "saved"),
    [("x y c d", "a y c d", 0.5), ("x b c d", "x y z d", -2), ("a b c d", "x b c d", None)],
)
def test_editing_saved_is_a_share_of_the_baselines_edits(baseline, suggestion, saved):
    assert ScoreTotals.of([score_segment(baseline, suggestion, "a b c d")]).editing_saved == saved


def test_each_text_is_compared_with_its_own_post_edit():
    kept = score_segment("a b c", "x y c", "x y c", clean="a b d", baseline_post_edit="a b c")
    assert (kept.baseline.edits, kept.suggestion.edits, kept.edits_spared) == (0, 0, -2)
    assert kept.difference > 0 > kept.clean_difference


def test_changed_suggestions_are_counted_as_better_worse_or_neither():
    shown = "a b x", "a b c", "a b y", "x y z", "a y z"
    totals = ScoreTotals.of(score_segment("a b x", each, "a b c") for each in shown)
    assert (totals.changed, totals.better, totals.worse) == (4, 1, 2)


def test_no_segments_are_no_evidence():
    totals = ScoreTotals()
    assert (totals.mean_difference, totals.adaptive.bleu, totals.editing_saved) == (0, 0, None)


cased = st.lists(st.sampled_from(["a", "A", "b", "B,", "Σ.b"]), max_size=9).map(" ".join)


@given(st.lists(st.tuples(cased, cased), min_size=1, max_size=10))
def test_cased_bleu_and_lower_cased_bleu_are_sacrebleus(pairs):
    totals = ScoreTotals.of(score_segment(text, text, post_edit) for text, post_edit in pairs)
    texts, post_edits = zip(*pairs, strict=True)
    for ours, lowercase in (totals.adaptive.cased_bleu, False), (totals.adaptive.bleu, True):
        assert ours == pytest.approx(BLEU(lowercase).corpus_score(texts, [post_edits]).score)


def test_a_segment_counts_once_for_each_check_that_it_fails():
    check = Checker("Not 1 or 2.", "en", "es")
    scores = score_segment("3 o 4.", "Ni 1 ni 3.", "Ni 1 ni 2.", check=check)
    totals = ScoreTotals.merged([ScoreTotals.of([scores]), ScoreTotals(), ScoreTotals.of([scores])])
    passed = {"protected-text": 0, "terms": 0}
    assert totals.baseline.check_failures == passed | {"numbers": 2, "negation": 2}
    assert totals.adaptive.check_failures == passed | {"numbers": 2, "negation": 0}
