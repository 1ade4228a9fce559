"""The live page's JSON about translators: their table, their curves and their segments."""

from collections.abc import Callable, Iterator
from typing import Any

from agents.monitor.run_stats import RunStats
from agents.monitor.segments import SegmentStore
from agents.monitor.totals import scores_of
from agents.monitor.translator_stats import TranslatorStats
from agents.monitor.views import View, figures
from agents.monitor.word_diff import word_diff
from streams.events import Outcome

# Sizes chosen to fit the page.
PAGE_SIZE = 16
LISTED_SEGMENTS = 10
SPARKLINE_POINTS = 32
# The most that a page's copy of a run holds. Each takes about a second to write.
COPIED_TRANSLATORS = 10_000
COPIED_POINTS = 300_000  # Of their curves.
COPIED_SEGMENTS = 5_000
# The keys are those of a row, by which a page sorts its copy.
SORT_KEYS: dict[str, Callable[[TranslatorStats], Any]] = {
    "name": lambda each: each.name,
    "kind": lambda each: each.kind,
    "segments": lambda each: each.totals.scores.segments,
    "difference": lambda each: each.totals.scores.difference,
    "clean_difference": lambda each: each.totals.scores.clean_difference,
    "altered": lambda each: each.totals.altered_share,
    "mean": lambda each: each.totals.scores.mean_difference,
}


def ranked(run: RunStats, sort: str, descending: bool = False) -> list[TranslatorStats]:
    """Ties go by name, and not by the order in which the monitor met them."""
    found = (each for _, each in sorted(run.translators.items()) if each.totals.scores.segments)
    return sorted(found, key=SORT_KEYS[sort], reverse=descending)


def table(run: RunStats, sort: str, descending: bool, search: str, page: int) -> View:
    """One page of the translators who match `search`."""
    search = search.casefold()
    found = [
        each
        for each in ranked(run, sort, descending)
        if search in f"{each.name} {each.profile} {each.kind}".casefold()
    ]
    page = max(0, min(page, (len(found) - 1) // PAGE_SIZE))
    return {
        "count": len(found),
        "losing": sum(each.totals.scores.clean_difference < 0 for each in found),
        "page": page,
        "page_size": PAGE_SIZE,
        "rows": [row(each) for each in found[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]],
    }


def row(translator: TranslatorStats) -> View:
    names = ("name", "profile", "mode", "kind", "worst")
    *_, values = translator.curve()
    spark = [*values[: -1 : max(1, len(values) // SPARKLINE_POINTS)], values[-1]]
    about = {name: getattr(translator, name) for name in names} | figures(translator.totals)
    return about | {"spark": [round(value, 1) for value in spark]}


def detail(run: RunStats, translator: TranslatorStats, last: int | None = None) -> View:
    """One translator's curves, and their segments up to number `last` or else the latest."""
    last = min(last or translator.totals.scores.segments, translator.totals.scores.segments)
    numbers = range(last, max(-1, last - LISTED_SEGMENTS), -1)
    return _with_segments(run, translator, numbers)


def copies(run: RunStats, with_text: bool) -> Iterator[View]:
    """Each translator's detail, worst first, with all their segments for as long as those fit."""
    room, points = COPIED_SEGMENTS if with_text else 0, 0
    for translator in ranked(run, "clean_difference")[:COPIED_TRANSLATORS]:
        numbers = range(translator.totals.scores.segments, 0, -1)[:room]
        room -= len(numbers)
        yield (copy := _with_segments(run, translator, numbers))
        if (points := points + len(copy["clean_curve"])) > COPIED_POINTS:
            return


def _with_segments(run: RunStats, translator: TranslatorStats, numbers: range) -> View:
    latest = [
        segment(outcome, number, run.segments)
        for number in numbers
        for outcome in reversed(run.segments.at(translator.profile, translator.name, number))
    ]
    counts, values, clean = translator.curve()
    return row(translator) | {"curve": (counts, values), "clean_curve": clean, "latest": latest}


def segment(outcome: Outcome, point: int, store: SegmentStore) -> View:
    """A second post-edit has no `number`, and is listed at the `point` of the curve before it."""
    return {
        "number": None if outcome.revision else point,
        "point": point,
        "document": outcome.document,
        "match": outcome.match,
        "difference": scores_of(outcome).difference,
        "clean_difference": outcome.clean_difference,
        "altered": outcome.altered,
        "bleumix": [outcome.baseline_score.bleumix, outcome.suggestion_score.bleumix],
        "failed_checks": [
            outcome.baseline_score.failed_checks,
            outcome.suggestion_score.failed_checks,
        ],
        "source": outcome.source,
        "baseline": word_diff(outcome.baseline, outcome.reference),
        "suggestion": word_diff(outcome.suggestion, outcome.reference),
        "post_edit": word_diff(outcome.reference, outcome.suggestion),
        "is_baseline": outcome.suggestion == outcome.baseline,
        "origins": [
            {name: getattr(origin, name) for name in ("kind", "translator", "source", "target")}
            | {"number": store.number_of(outcome.profile, origin.translator, origin.segment)}
            for origin in outcome.origins
        ],
        "phrases_added": outcome.phrases_added,
        "learned": outcome.learned,
        "reweighted": outcome.reweighted,
    }
