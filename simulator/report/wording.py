"""Puts figures into words, for the report and the terminal alike."""

from collections.abc import Callable, Mapping, Sequence
from math import isclose
from typing import Any

from onlinemt.scoring.significance import CONFIDENCE, Estimate
from onlinemt.scoring.totals import ScoreTotals, editing_saved
from onlinemt.scoring.verdict import Method, Verdict
from simulator.analysis.summary import MemoryBaseline, Summary, SummaryTotals

MOST_NAMED = 3  # More variants are counted in the headline, and named below it.
# What learning can do to the editing, in the order in which a headline says it.
CHANGES = SAVED, ADDED, ADDED_TO_NONE, UNCHANGED = (
    "saved {} of the editing",
    "added {} to the editing",
    "added editing where the baseline needed none",
    "saved no editing",
)

METHODS = {
    Method.OWN: "The baseline's edits are counted against the same translator's post-edit of it. "
    "Faithful translators, and a log's, write the same whatever they are shown.",
    Method.LOGGED: "The baseline is the MT that the log's translators were shown. Their post-edits "
    "lean towards it, so this understates the saving.",
    Method.SHARED: "The baseline's edits were counted against the suggestion's post-edit, which "
    "overstates the saving of any translator who keeps what is shown.",
}

Modes = Mapping[str, SummaryTotals]  # By the variant's label.


def signed(value: float, digits: int = 1) -> str:
    if not round(value, digits):
        return f"{0:.{digits}f}"
    return f"{value:+,.{digits}f}".replace("-", "−")


def fixed(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:,.{digits}f}".replace("-", "−")


def change(pair: Sequence[float | None] | None, digits: int = 0) -> str:
    """Format the baseline's figure and the suggestions' as `a → b`, or a dash if one is absent."""
    if not pair or None in pair:
        return "–"
    return " → ".join(fixed(value, digits) for value in pair)


def percent(share: float | None) -> str:
    """Format a share, with a decimal near the ends where rounding would say "none" or "all"."""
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
    """Format any value of a table or a setting."""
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
    """Return the CSS class that colours a gain or a loss."""
    return "" if not value else "gain" if value > 0 else "loss"


def interval(figure: Estimate, show: Callable[[float], str]) -> str:
    """Give a figure's confidence interval and p-value, in brackets."""
    if figure.margin is None:
        return "(too little text for an interval)"
    low, high = show(figure.value - figure.margin), show(figure.value + figure.margin)
    return f"({CONFIDENCE:.0%} interval {low} to {high}, {p_phrase(figure.p_value)})"


def significance(verdict: Verdict) -> str:
    """Say whether the saving that a headline states could be chance."""
    found = verdict.saving
    if not found or not found.value:
        return ""
    subject = "The saving" if found.value > 0 else "The added editing"
    chance = "is unlikely to be" if found.is_significant else "could be"
    size = Estimate(abs(found.value), found.margin, found.p_value)
    return f"{subject} {chance} chance {interval(size, percent)}."


def quality(totals: SummaryTotals) -> str:
    """Say what learning did to the quality, which a saving of effort does not show."""
    gain, errors = totals.verdict.clean_gain, totals.verdict.taught_errors
    if not totals.changed:
        return "Learning changed no suggestion."
    return (
        f"Learning changed {counted(totals.changed, 'suggestion')} of {totals.segments:,}. Against "
        f"the clean reference, it spared edits in {totals.better:,} and added some in "
        f"{totals.worse:,}, and "
        f"BLEUMIX moved by {signed(gain.value, 2)} per segment "
        f"{interval(gain, lambda value: signed(value, 2))}."
    ) + (f" A translator's error came back in {counted(errors, 'suggestion')}." if errors else "")


def harmed_kinds(summary: Summary) -> str:
    """Name the kinds of translator whose harm the whole run's figures hide."""
    kinds = [kind for kind, totals in summary.kinds.items() if totals.verdict.is_harmful]
    is_hidden = kinds and not summary.verdict.is_harmful
    return f"Learning was harmful for the {listed(kinds)} translators." if is_hidden else ""


def saved(verdict: Verdict) -> str:
    """Format the saving for a table, with its margin."""
    if not verdict.saving:
        return "–"
    value, margin = verdict.saving.value, verdict.saving.margin
    return percent(value) + (f" ± {percent(margin)}" if margin else "")


def time_saved(verdict: Verdict) -> str:
    share = verdict.time_saved.value
    if abs(share) < 0.005:  # The pace goes by bands of edit rate, so small changes do not show.
        return ""
    more = "more" if share < 0 else "less"
    return f"At a post-editor's modelled pace, the work took {percent(abs(share))} {more} time."


def measured(method: Method) -> str:
    return METHODS[method]


def headline(modes: Modes) -> str:
    """Say what learning did to the editing in every variant, after any harm that it did."""
    if not modes:
        return "No segment was scored."
    changes = {
        label: _change(totals.edit_rate_baseline, totals.edit_rate_adaptive)
        for label, totals in modes.items()
    }
    parts = []
    for wording in CHANGES:
        shares = {label: share for label, (found, share) in changes.items() if found == wording}
        alike = sorted(shares, key=shares.__getitem__, reverse=True)
        for group in [[label] for label in alike] if len(modes) <= MOST_NAMED else [alike]:
            if group:
                span = " to ".join(dict.fromkeys(percent(shares[group[end]]) for end in (-1, 0)))
                where = group[0] if len(group) == 1 else f"{len(group)} variants"
                parts.append(wording.format(span) + (f" in {where}" if len(modes) > 1 else ""))
    *earlier, last = parts
    editing = f"{', '.join(earlier)}{', and ' if earlier else ''}{last}"
    if not (harmful := [label for label in modes if modes[label].verdict.is_harmful]):
        return f"Learning from post-edits {editing}."
    if len(modes) > 1:
        where = listed(harmful) if len(harmful) <= MOST_NAMED else f"{len(harmful)} variants"
        return f"Learning from post-edits was harmful in {where}. It {editing}."
    verdict = modes[harmful[0]].verdict
    causes = {
        "made the suggestions worse": verdict.clean_gain.is_significant
        and verdict.clean_gain.value < 0,
        "repeated translators' errors": verdict.spreads_errors,
    }
    cause = listed([words for words, holds in causes.items() if holds])
    return f"Learning from post-edits was harmful: it {f'{cause}. It ' * bool(cause)}{editing}."


def change_in_editing(before: float, after: float) -> str:
    """Say what learning did, given the edits or the edit rates without it and with it.

    >>> change_in_editing(12, 3)
    'saved 75% of the editing'
    """
    wording, share = _change(before, after)
    return wording.format(percent(share))


def _change(before: float, after: float) -> tuple[str, float]:
    if before == after:
        return UNCHANGED, 0
    if (saved := editing_saved(before, after)) is None:
        return ADDED_TO_NONE, 0
    return SAVED if saved > 0 else ADDED, abs(saved)


def saving(totals: ScoreTotals) -> str:
    """Say what learning did to the editing of some segments, with the words left to edit."""
    before, after = totals.baseline.edits, totals.adaptive.edits
    words = f"{counted(after, 'word')} to edit"
    contrast = "either way" if before == after else f"instead of {before:,}"
    return f"learning {change_in_editing(before, after)}: {words} {contrast}"


def against_memory(memory: MemoryBaseline, edit_rate: float) -> str:
    """Say how suggestions with `edit_rate` did against the baseline behind the user's memory."""
    to_clean = edit_rate if memory.edit_rate_adaptive is None else memory.edit_rate_adaptive
    whose = "" if isclose(to_clean, edit_rate) else " that a faithful translator would do"
    return (
        "Against the baseline with your memory in front of it, learning "
        f"{change_in_editing(memory.edit_rate, to_clean)}{whose}: {100 * to_clean:.1f} edits per "
        f"100 words to reach the clean reference, against {100 * memory.edit_rate:.1f}. "
        "That memory began with "
        f"{counted(memory.pairs, 'pair')}, and served {counted(memory.matched, 'segment')} with "
        f"matches from {memory.least_match}%, the threshold that left the least to edit."
    )


def ranking(modes: Modes) -> str:
    """Say which variant left the least to edit. It need not be the one that saved the most."""
    rate = min(totals.edit_rate_adaptive for totals in modes.values())
    equals = [label for label in modes if modes[label].edit_rate_adaptive == rate]
    return (
        f"The least editing was left by {' and '.join(equals)}: "
        f"{100 * rate:.1f} edits per 100 words, against the baseline's "
        f"{100 * modes[equals[-1]].edit_rate_baseline:.1f}."
    )


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(signed, fixed, change, percent, probability, counted, duration, cell, sign_class),
        *(significance, saved, time_saved, quality, harmed_kinds, measured),
        *(headline, change_in_editing, saving, against_memory, ranking),
    )
}
