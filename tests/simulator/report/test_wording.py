import pytest

from simulator.analysis.figures import Figures
from simulator.report.wording import headline, ranking


def modes(**edit_rates):
    found = {label: Figures([]).summary_totals() for label in edit_rates}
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
