from random import Random

import pytest
from msgspec.structs import replace
from sacrebleu.metrics import CHRF, TER

from simulator.analysis.figures import (
    BANDS,
    Figures,
    band,
    losing_windows,
    max_drawdown,
    recalled_terms,
    repetition_rate,
)
from simulator.analysis.rows import Row
from tests.replies import NEAR, RIGHT, WRONG, outcome


def rows(count, seed=0, documents=1):
    """Wins, ties and losses on distinct sources, shared out between three translators."""
    random = Random(seed)
    played = (
        outcome(
            f"t{n % 3}",
            n // 3,
            source=f"Sitting {n}",
            suggestion=random.choice([RIGHT, RIGHT, NEAR, WRONG]),
            document=str(n * documents // count),
        )
        for n in range(count)
    )
    return list(map(Row.of, played))


def everything(figures):
    streams = figures.max_drawdown, figures.losing_windows, figures.term_recall()
    return figures.summary_totals(), figures.intervals, figures.ter("suggestion"), streams


@pytest.mark.parametrize("documents", [1, 6])
@pytest.mark.parametrize("seed", range(3))
def test_no_figure_depends_on_the_order_in_which_outcomes_arrived(seed, documents):
    played = rows(60, seed, documents)
    assert everything(Figures(Random(seed).sample(played, 60))) == everything(Figures(played))


@pytest.mark.parametrize(("documents", "groups"), [(4, "20 stretches"), (6, "6 documents")])
@pytest.mark.parametrize("is_renamed", [False, True])
def test_the_same_40_rows_under_five_names_make_nothing_more_certain(documents, groups, is_renamed):
    once = Figures(rows(40, documents=documents))
    again = Figures(
        replace(row, translator=name + row.translator, document=name * is_renamed + row.document)
        for name in "abcde"
        for row in once.rows
    )
    assert again.verdict.p_value == pytest.approx(once.verdict.p_value)
    assert again.intervals["Gain"].margin == pytest.approx(once.intervals["Gain"].margin)
    assert again.sampling.description.startswith(groups)


def test_chrf_and_ter_are_sacrebleus():
    figures = Figures(rows(30))
    for side in "baseline", "suggestion":
        texts = [getattr(row, side) for row in figures.rows], [[RIGHT] * 30]
        assert figures.chrf(side) == pytest.approx(CHRF().corpus_score(*texts).score)
        assert figures.ter(side) == pytest.approx(TER(normalized=True).corpus_score(*texts).score)


def test_a_variant_that_learns_nothing_is_the_same_rival_as_the_baseline():
    learning = Figures(rows(30))
    static = Figures(
        Row.of(outcome(row.translator, row.seq, source=row.source, suggestion=NEAR))
        for row in learning.rows
    )
    assert everything(learning.against(static)) == everything(learning)
    assert learning.has_baseline_of(static)
    assert not learning.has_baseline_of(Figures([]))


def test_measures_of_a_stream():
    assert max_drawdown([5, -2, 1, -3, 9, -1]) == 4
    assert losing_windows([1, 1, -3, 1, 1], size=2) == 0.5
    assert [band(match) for match in (100, 99, 85, 75, 74)] == list(BANDS)
    assert repetition_rate(["a b c d"] * 9) == 100
    assert repetition_rate(["a b c d e"]) == 0
    references = ["el aeropatín", "un aeropatín verde", "verde", "aeropatín"]
    assert recalled_terms(["", "aeropatín", "rojo", ""], references) == (1, 2)
