"""Says in words what an experiment's variants came to."""

from collections.abc import Mapping

from onlinemt.scoring.totals import editing_saved
from simulator.analysis.summary import SummaryTotals
from simulator.report.wording import percent

Modes = Mapping[str, SummaryTotals]  # By the variant's label.

MOST_NAMED = 3  # More variants are counted in the headline, and named below it.
CHANGES = {1: "saved {} of the editing", -1: "added {} to the editing", 0: "saved no editing"}


def best_of(modes: Modes) -> str:
    """The one that left the least to edit, or the last of equals."""
    return min(reversed(list(modes)), key=lambda each: modes[each].edit_rate_adaptive, default="")


def headline(modes: Modes) -> str:
    """One sentence that covers every variant."""
    saved = {label: _saved(modes[label]) for label in modes}
    ranked = sorted(saved, key=saved.__getitem__, reverse=True)
    parts = []
    for sign, change in CHANGES.items():
        alike = [label for label in ranked if _sign(saved[label]) == sign]
        shares = [abs(saved[label]) for label in alike]
        if len(modes) <= MOST_NAMED:
            parts += [f"{change_in_editing(modes[each])} in {each}" for each in alike]
        elif alike:
            span = " to ".join(dict.fromkeys(map(percent, (min(shares), max(shares)))))
            where = alike[0] if len(alike) == 1 else f"{len(alike)} variants"
            parts.append(f"{change.format(span)} in {where}")
    *earlier, last = parts
    return f"Learning from post-edits {', '.join(earlier)}{', and ' if earlier else ''}{last}."


def change_in_editing(totals: SummaryTotals) -> str:
    """What learning did, as the end of a sentence."""
    return CHANGES[_sign(saved := _saved(totals))].format(percent(abs(saved)))


def ranking(modes: Modes) -> str:
    """Which variant is best. With baselines of their own, the largest saving need not be."""
    best = best_of(modes)
    rate = modes[best].edit_rate_adaptive
    equals = [label for label in modes if modes[label].edit_rate_adaptive == rate]
    return (
        f"The least editing was left by {' and '.join(equals)}: "
        f"{100 * rate:.1f} edits per 100 words, against the baseline's "
        f"{100 * modes[best].edit_rate_baseline:.1f}."
    )


def _saved(totals: SummaryTotals) -> float:
    """Where the baseline needed no editing, what was added is a share of the words."""
    saved = editing_saved(totals.edit_rate_baseline, totals.edit_rate_adaptive)
    return -totals.edit_rate_adaptive if saved is None else saved


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)


FILTERS = {function.__name__: function for function in (headline, change_in_editing, ranking)}
