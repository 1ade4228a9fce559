import pytest

from onlinemt.scoring.significance import Estimate
from onlinemt.scoring.totals import ScoreSeries
from simulator.analysis.summary import summary_totals
from simulator.report.tables import as_csv, as_latex
from simulator.report.variants import headline, ranking

TABLE = {
    "title": "Gains",
    "note": "Two\nlines.",
    "columns": ["Mode", "Gain", "Errors"],
    "rows": [["=a_b & 5%", Estimate(-1.5, 0.25), 2], ["[c]", None, 1_000]],
}


def modes(**edit_rates):
    found = {label: summary_totals(ScoreSeries()) for label in edit_rates}
    for label, totals in found.items():
        totals.edit_rate_baseline, totals.edit_rate_adaptive = edit_rates[label]
    return found


@pytest.mark.parametrize(
    ("rates", "said"),
    [
        (
            {"a": (0.5, 0.6), "b": (0.5, 0.5), "c": (0.5, 0.25)},
            "saved 50% of the editing in c, added 20% to the editing in a, "
            "and saved no editing in b.",
        ),
        (
            {"a": (0.5, 0.4), "b": (0.5, 0.3), "c": (0.5, 0.25), "d": (0.5, 0.5)},
            "saved 20% to 50% of the editing in 3 variants, and saved no editing in d.",
        ),
    ],
)
def test_the_headline_leaves_no_variant_out(rates, said):
    assert headline(modes(**rates)) == f"Learning from post-edits {said}"


def test_a_large_saving_on_a_poor_baseline_does_not_make_the_best_system():
    assert "left by ours: 40.0" in ranking(modes(ours=(0.5, 0.4), theirs=(1.0, 0.6)))


def test_csv_has_each_intervals_ends_and_runs_no_formula():
    assert as_csv(TABLE).splitlines() == [
        'Mode,Gain,"Gain, low","Gain, high",Errors',
        "'=a_b & 5%,-1.5,-1.75,-1.25,2",
        "[c],,,,1000",
    ]


def test_latex_keeps_text_as_text():
    lines = as_latex(TABLE).splitlines()
    assert lines[:2] == ["% Gains. Two lines.", r"\begin{tabular}{lrr}"]
    assert lines[5:7] == [r"=a\_b \& 5\% & $-$1.50 $\pm$ 0.25 & 2 \\", r"{[}c] & -- & 1,000 \\"]
