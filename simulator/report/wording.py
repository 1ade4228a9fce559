"""Formats the numbers and the findings of a report. `FILTERS` gives them to the templates."""

from collections.abc import Callable, Sequence
from typing import Any

from onlinemt.scoring.significance import Estimate
from onlinemt.scoring.totals import ScoreTotals

SIGNIFICANT = 0.05  # The conventional level.


def signed(value: float, digits: int = 1) -> str:
    if not round(value, digits):
        return f"{0:.{digits}f}"
    return f"{value:+,.{digits}f}".replace("-", "−")


def fixed(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:,.{digits}f}".replace("-", "−")


def change(pair: Sequence[float | None] | None, digits: int = 0) -> str:
    """The baseline's figure and the adaptive one, if the run measured them."""
    if not pair or None in pair:
        return "–"
    return " → ".join(fixed(value, digits) for value in pair)


def percent(share: float | None) -> str:
    """With a decimal near the ends, where rounding would say "none" or "all"."""
    if share is None:
        return "–"
    rough = share == 0 or abs(share) >= 1 or 0.095 <= abs(share) < 0.995
    return f"{fixed(100 * share, 0 if rough else 1)}%"


def probability(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_phrase(p: float) -> str:
    return f"p {probability(p)}" if p < 0.001 else f"p = {probability(p)}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def cell(value: object) -> str:
    """Any value of a table or a setting."""
    if isinstance(value, Estimate):
        margin = "" if value.margin is None else f" ± {fixed(value.margin, 2)}"
        return fixed(round(value.value, 2) or 0, 2) + margin
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return fixed(value)
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.01 else fixed(value, 2)
    if isinstance(value, dict):
        given = {key: each for key, each in value.items() if each not in (None, "", [], {})}
        return ", ".join(f"{key}: {cell(each)}" for key, each in given.items())
    if isinstance(value, list):
        return "; ".join(map(cell, value))
    return "–" if value is None else str(value)


def sign_class(value: float | None) -> str:
    """The CSS class that colours a gain or a loss."""
    return "" if not value else "gain" if value > 0 else "loss"


def verdict(totals: ScoreTotals) -> str:
    """The report's headline."""
    if not totals.segments:
        return "No segment was scored."
    if totals.baseline.edits == totals.adaptive.edits:
        return "Learning from post-edits left the amount of editing unchanged."
    if totals.editing_saved is None:
        return "Learning from post-edits added editing where the baseline needed none."
    if totals.editing_saved < 0:
        return f"Learning from post-edits added {percent(-totals.editing_saved)} to the editing."
    return f"Learning from post-edits saved {percent(totals.editing_saved)} of the editing."


def saving(totals: ScoreTotals) -> str:
    """What learning did to the editing of some segments, as the end of a sentence."""
    before, after = totals.baseline.edits, totals.adaptive.edits
    if before == after:
        return f"learning changed nothing: {counted(after, 'word')} to edit either way"
    words = f"{counted(after, 'word')} to edit instead of {before:,}"
    if totals.editing_saved is None:
        return f"learning added editing: {words}"
    if totals.editing_saved < 0:
        return f"learning added {percent(-totals.editing_saved)} to the editing: {words}"
    return f"learning saved {percent(totals.editing_saved)} of the editing: {words}"


def significance(difference: float, p: float) -> str:
    if difference <= 0:
        return "By BLEUMIX, the suggestions were no better than the baseline."
    if p < SIGNIFICANT:
        return f"The gain in BLEUMIX is unlikely to be chance ({p_phrase(p)})."
    return f"The gain in BLEUMIX could be chance ({p_phrase(p)})."


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(signed, fixed, change, percent, probability, counted, duration, cell, sign_class),
        *(verdict, saving, significance),
    )
}
