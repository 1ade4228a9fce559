"""The JSON that the live page draws: a run's overview, its translators and their segments."""

from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import Annotated, Any

import msgspec
import regex
from rapidfuzz.distance import Indel

from agents.monitor.aggregator import Aggregator, Status
from agents.monitor.run_stats import ERROR, RunStats, SegmentStore, TranslatorStats
from agents.monitor.totals import Group, OutcomeTotals, Timeline, scores_of
from onlinemt.scoring.verdict import Verdict
from onlinemt.text.languages import UNSPACED
from streams.events import Outcome

View = dict[str, Any]

# Sizes chosen to fit the page.
LOAD_POINTS = 90
NAMED_TRANSLATORS = 3
REASON_CHARACTERS = 400


def newest_first(aggregator: Aggregator) -> list[RunStats]:
    """List the runs: live ones first, and last those that have only had events rejected."""

    def rank(run: RunStats) -> tuple[bool, bool, float]:
        is_live = aggregator.diagnose(run).status is Status.LIVE
        return bool(run.groups or run.notices), is_live, run.timeline.start

    return sorted(aggregator.runs.values(), key=rank, reverse=True)


def overview(aggregator: Aggregator, run: RunStats) -> View:
    """Describe a run for the top of the page: its totals, curves and load."""
    diagnosis = aggregator.diagnose(run)
    altering = [each.name for each in run.translators.values() if each.totals.is_often_altered]
    return {
        "name": run.name,
        "status": diagnosis.status,
        "reason": diagnosis.reason,
        "ended": diagnosis.has_ended,
        "finished": run.finished,
        "seconds": run.timeline.end - run.timeline.start,
        "totals": figures(OutcomeTotals.merged(run.groups.values()), run.evidence.verdict()),
        "translators": len(run.translators),
        "active": aggregator.active_translators(run),
        "altering": {"count": len(altering), "names": sorted(altering)[:NAMED_TRANSLATORS]},
        "rejected": run.rejections.total(),
        "errors": run.faults[ERROR],
        "last_error": run.last_error and run.last_error.reason[:REASON_CHARACTERS],
        "duplicates": run.notices["duplicate"],
        "latency": {"p50": run.latency.quantile(0.5), "p99": run.latency.quantile(0.99)},
        "lag": None if diagnosis.has_ended else aggregator.lag,
        "workers": None if diagnosis.has_ended else aggregator.workers,
        "curves": curves(run),
        "load": load(run.timeline),
        "faults": faults(run),
        "marks": [
            {"time": mark.time - run.timeline.start, "kind": mark.kind, "label": mark.label[:80]}
            for mark in sorted(run.marks, key=lambda mark: mark.time)
        ],
    }


def figures(totals: OutcomeTotals, verdict: Verdict | None = None) -> View:
    """Describe some segments. Where nobody post-edited the baseline, no saving is claimed."""
    scores, is_known = totals.scores, totals.is_comparable
    return {
        "segments": scores.segments,
        "difference": scores.difference,
        "mean": scores.mean_difference,
        "clean_difference": scores.clean_difference,
        "altered": totals.altered_share,
        "is_altering": totals.is_often_altered,
        "method": totals.method,
        "verdict": msgspec.to_builtins(verdict) if is_known else None,
        "changes": [scores.changed, *([scores.better, scores.worse] if is_known else [])],
        "bleu": [scores.baseline.bleu, scores.adaptive.bleu],
        "cased_bleu": [scores.baseline.cased_bleu, scores.adaptive.cased_bleu],
        "check_failures": [scores.baseline.check_failures, scores.adaptive.check_failures],
        "edit_rate": [scores.baseline.edit_rate if is_known else None, scores.adaptive.edit_rate],
        "results": [scores.wins, scores.ties, scores.losses],
        "updates": totals.updates,
        "phrases_added": totals.phrases_added,
    }


def curves(run: RunStats) -> View:
    """Give the cumulative difference over time, for each mode and kind of translator."""
    series = run.timeline.series(run.timeline.width)

    def curve(group: Group) -> View:
        steps = (part.differences.get(group, 0.0) for _, part in series)
        values = [round(value, 2) for value in accumulate(steps, initial=0.0)]
        totals = figures(run.groups[group], run.evidence.verdict(group))
        return {"mode": group[0], "kind": group[1], "values": values} | totals

    return {"time": [0.0, *(end for end, _ in series)], "groups": [*map(curve, sorted(run.groups))]}


def load(timeline: Timeline) -> View:
    """Give the throughput, latency and lag over time."""
    width = max(1.0, timeline.width_for(LOAD_POINTS))
    series = timeline.series(width)
    spans = [end - start for start, end in pairwise([0.0, *(end for end, _ in series)])]
    # A short slice at either end says too little about a rate.
    rates = [
        part.segments / span if span >= width / 2 else None
        for (_, part), span in zip(series, spans, strict=True)
    ]
    return {
        "time": [end for end, _ in series],
        "throughput": rates,
        "p50": [part.latency.quantile(0.5) for _, part in series],
        "p99": [part.latency.quantile(0.99) for _, part in series],
        "lag": [part.lag for _, part in series],
    }


def faults(run: RunStats) -> list[View]:
    """List each kind of fault of single events, with the times at which it happened."""
    series = run.timeline.series(run.timeline.width)
    return [
        {"kind": kind, "count": count, "times": [end for end, part in series if part.faults[kind]]}
        for kind, count in sorted(run.faults.items())
    ]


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
    """Sort the translators. Ties go by name, not by the order in which the monitor met them."""
    found = (each for _, each in sorted(run.translators.items()) if each.totals.scores.segments)
    return sorted(found, key=SORT_KEYS[sort], reverse=descending)


def table(run: RunStats, sort: str, descending: bool, search: str, page: int) -> View:
    """Give one page of the translators who match `search`."""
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
    """Give a translator's curves, and their segments up to number `last` or else the latest."""
    last = min(last or translator.totals.scores.segments, translator.totals.scores.segments)
    numbers = range(last, max(-1, last - LISTED_SEGMENTS), -1)
    return _with_segments(run, translator, numbers)


def copies(run: RunStats, with_text: bool) -> Iterator[View]:
    """Yield each translator's detail, worst first, with all their segments while those fit."""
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
    """Describe a segment. A second post-edit has no `number`, only the `point` before it."""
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


class PageQuery(msgspec.Struct):
    """The parameters of `/state`: the run, the page of the table and the translator on view."""

    run: str | None = None  # By default, and in place of an unknown one, the first of `runs`.
    sort: str = "clean_difference"
    descending: bool = False
    search: str = ""
    page: Annotated[int, msgspec.Meta(ge=0)] = 0
    profile: str = ""
    translator: str | None = None  # By default, the table's first.
    segment: Annotated[int, msgspec.Meta(ge=0)] | None = None  # The last one to list.
    reader: str = ""  # The id of a page that wants a copy before the server stops.

    def __post_init__(self) -> None:
        if self.sort not in SORT_KEYS:
            raise ValueError(f"`sort` is one of {', '.join(SORT_KEYS)}")


class CopyQuery(msgspec.Struct):
    """The parameters of `/copy`."""

    run: str
    text: bool = False  # Whether to include the segments.
    reader: str = ""  # The id of a page that then needs the server no longer.


def page_state(aggregator: Aggregator, query: PageQuery) -> View:
    """Answer `/state` with what the page has on view."""
    runs = newest_first(aggregator)
    listing = {
        "runs": [each.name for each in runs],
        "statuses": [aggregator.diagnose(each).status for each in runs],
        "starts": [each.timeline.start for each in runs],
        "reachable": aggregator.cluster.is_reachable,
    }
    if not runs:
        return listing | {"run": None}
    run = next((each for each in runs if each.name == query.run), runs[0])
    listed = table(run, query.sort, query.descending, query.search, query.page)
    asked = [
        (query.profile, query.translator),
        *((r["profile"], r["name"]) for r in listed["rows"]),
    ]
    chosen = next((run.translators[key] for key in asked if key in run.translators), None)
    return listing | {
        "run": overview(aggregator, run),
        "table": listed,
        "translator": chosen and detail(run, chosen, query.segment),
    }


def run_copy(aggregator: Aggregator, query: CopyQuery) -> View:
    """Answer `/copy` with a whole run, for a page that is paused or is losing its server."""
    run = aggregator.runs[query.run]
    return {
        "run": overview(aggregator, run),
        "translators": list(copies(run, query.text)),
        "page_size": PAGE_SIZE,
        "listed_segments": LISTED_SEGMENTS,
    }


# Scripts without spaces are compared character by character. Spaces go with what they follow.
WORD = regex.compile(rf"(?:[^\W{UNSPACED}]+|\X)\s*")

Pieces = list[tuple[str, bool]]


def word_diff(text: str, other: str) -> Pieces:
    """Split `text` into pieces, and mark those that `other` lacks.

    >>> word_diff("Se cierra la sesión.", "Se levanta la sesión.")
    [('Se ', False), ('cierra', True), (' la sesión.', False)]
    """
    words, others = WORD.findall(text), WORD.findall(other)
    blocks = Indel.editops([w.strip() for w in words], [w.strip() for w in others])
    pieces: Pieces = []
    done = 0
    for block in blocks.as_matching_blocks():
        changed = "".join(words[done : block.a])
        done = block.a + block.size
        kept = changed[len(changed.rstrip()) :] + "".join(words[block.a : done])
        pieces += [(changed.rstrip(), True), (kept, False)]
    return [piece for piece in pieces if piece[0]]
