"""Compares runs: says which is better and how surely, and sets their figures side by side."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from onlinemt.checks import Check
from onlinemt.scoring.verdict import Method
from simulator.analysis.figures import Figures
from simulator.analysis.folder import read_rows, read_summary
from simulator.analysis.summary import main_variant
from simulator.report.page import render
from simulator.report.wording import (
    cell,
    change,
    counted,
    fixed,
    interval,
    listed,
    measured,
    p_phrase,
    percent,
    probability,
    saved,
    signed,
)

TextTable = list[list[str]]  # Each row is its name, then a cell per run.

FIRST_SETTINGS = ("model", "engine", "system", "mode", "corpus")  # The likeliest causes.
NOT_SETTINGS = ("version", "description", "fingerprint", "modes", "thresholds")
NAMED_SETTINGS = 3  # In the first sentence.


class ComparedRun:
    """A finished run, of which the main variant is compared."""

    def __init__(self, folder: Path, name: str = "") -> None:
        self.name, self.summary = name or str(folder), read_summary(folder)
        self.mode = main_variant(self.summary.modes)
        self.totals = self.summary.modes.get(self.mode, self.summary)
        rows = (row for row in read_rows(folder) if row.label == self.mode)
        self.figures = Figures(rows, self.summary.settings.get("target_language") or "")


@cache
def lead(run: ComparedRun, other: ComparedRun) -> Figures:
    """Compare two runs' suggestions by the clean references of the segments that they share."""
    return run.figures.against(other.figures)


def read_runs(folders: Sequence[Path]) -> list[ComparedRun]:
    """Read the runs. Each is called by its folder's name, or by its path if two names are equal."""
    are_distinct = len({folder.name for folder in folders}) == len(folders)
    return [ComparedRun(folder, folder.name if are_distinct else "") for folder in folders]


def _column(run: ComparedRun) -> dict[str, str]:
    summary, totals = run.summary, run.totals
    return {
        "Mode": run.mode + (" (interrupted)" if summary.interrupted else ""),
        "Segments": fixed(totals.segments),
        "Cumulative BLEUMIX difference": signed(totals.cumulative_bleumix_difference),
        "Difference per segment": signed(totals.gain, 2),
        "Clean gain per segment": signed(totals.clean_gain, 2),
        "BLEU, baseline": fixed(totals.bleu_baseline, 2),
        "BLEU, adaptive": fixed(totals.bleu_adaptive, 2),
        "Cased BLEU, baseline": fixed(totals.cased_bleu_baseline, 2),
        "Cased BLEU, adaptive": fixed(totals.cased_bleu_adaptive, 2),
        **{f"Failures of {check}": change(totals.check_failures.get(check)) for check in Check},
        "Edit rate, baseline": percent(totals.edit_rate_baseline),
        "Edit rate, adaptive": percent(totals.edit_rate_adaptive),
        "Editing saved": saved(totals.verdict),
        "p of that saving": probability(totals.p_value),
        "Time saved, modelled": percent(totals.verdict.time_saved.value),
        "Suggestions changed": fixed(totals.changed),
        "Made better": fixed(totals.better),
        "Made worse": fixed(totals.worse),
        "Taught errors": fixed(totals.verdict.taught_errors if summary.version > 1 else None),
        "Errors": fixed(summary.counts.get("errors", 0)),
        "Segments per second": fixed(summary.segments_per_second, 1),
        "Latency p50, ms": fixed(summary.latency_ms.p50, 1),
        "Latency p99, ms": fixed(summary.latency_ms.p99, 1),
    }


def side_by_side(runs: Sequence[ComparedRun]) -> TextTable:
    columns = [_column(run) for run in runs]
    return [[name, *(column[name] for column in columns)] for name in columns[0]]


def against_first(runs: Sequence[ComparedRun]) -> TextTable:
    tests = [lead(run, runs[0]) for run in runs[1:]]
    rows = {
        "Segments shared with the first": [fixed(len(t)) if t else "none" for t in tests],
        "BLEUMIX per segment against it": [signed(t.gain, 2) if t else "–" for t in tests],
        "p, paired and two-sided": [
            probability(t.verdict.clean_gain.p_value) if t else "–" for t in tests
        ],
    }
    return [[name, "", *cells] for name, cells in rows.items()]


def settings_table(runs: Sequence[ComparedRun]) -> TextTable:
    return [[name, *map(cell, values)] for name, values in differing_settings(runs).items()]


def write_page(runs: Sequence[ComparedRun], out: Path) -> None:
    page = render(
        "comparison.html",
        name="comparison",
        runs=runs,
        findings=findings(runs),
        leads=[[], *(lead(run, runs[0]).differences for run in runs[1:])],
        settings=settings_table(runs),
        table=against_first(runs) + side_by_side(runs),
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8")


def findings(runs: Sequence[ComparedRun]) -> list[str]:
    """Say in sentences which run is better and what differed. The first gives the answer."""
    best, *others = ranked(runs)
    contests = [(other, test) for other in others if (test := lead(best, other))]
    if not contests:
        cause = "no segment has the same source and clean reference in the first and another"
        return [f"These runs cannot be ranked: {cause}. They {_differ(runs)}.", *_cautions(runs)]
    rival, test = contests[0]
    if test.gain < 0:  # They share other segments with each other than with the first.
        best, rival, test = rival, best, lead(rival, best)
    unranked = [run.name for run in runs[1:] if not lead(run, runs[0])]
    return [
        f"{_verdict(best, rival, test, is_of_many=len(others) > 1)}; "
        f"the two {_differ([best, rival])}.",
        *_evidence(best, rival, test),
        *(f"{name} shares no segment with the first run, and is not ranked." for name in unranked),
        *_cautions(runs),
    ]


def ranked(runs: Sequence[ComparedRun]) -> list[ComparedRun]:
    """Rank the first run and those that share segments with it by their suggestions, best first."""
    leads = {run: test.gain for run in runs[1:] if (test := lead(run, runs[0]))}
    leads = {runs[0]: 0.0} | leads
    return sorted(leads, key=leads.__getitem__, reverse=True)


def differing_settings(runs: Sequence[ComparedRun]) -> dict[str, list[Any]]:
    """Return each run's value of the settings that all of them record and that differ."""
    settings = [_settings_of(run) for run in runs]
    names = [name for name in settings[0] if all(name in each for each in settings)]
    if all(run.figures.has_baseline_of(runs[0].figures) for run in runs[1:]):
        names.remove("model")  # It is one model, in several folders.
    values = {name: [each[name] for each in settings] for name in names}
    return {name: row for name, row in values.items() if row.count(row[0]) < len(row)}


def _settings_of(run: ComparedRun) -> dict[str, Any]:
    stored = dict(run.summary.settings)
    merged = stored.pop("scenario", {}) | stored | {"mode": run.mode, "seed": run.summary.seed}
    merged |= merged.pop("learner", {})
    kept = {name: value for name, value in merged.items() if name not in NOT_SETTINGS}
    return dict.fromkeys(FIRST_SETTINGS) | kept


def _differ(runs: Sequence[ComparedRun]) -> str:
    names = list(differing_settings(runs))
    if len(names) > NAMED_SETTINGS + 1:
        names[NAMED_SETTINGS:] = [f"{len(names) - NAMED_SETTINGS} more settings"]
    return f"differ in {listed(names)}" if names else "record the same settings"


def _verdict(best: ComparedRun, rival: ComparedRun, test: Figures, is_of_many: bool) -> str:
    if not any(test.differences):
        return f"{best.name} and {rival.name} score the same on every segment that they share"
    p = p_phrase(test.verdict.clean_gain.p_value)
    other = f"the next best, {rival.name}" if is_of_many else rival.name
    if test.verdict.clean_gain.is_significant:
        return f"{best.name} is better than {other}, and that is unlikely to be chance ({p})"
    return f"{best.name} is not clearly better than {other}: its lead could be chance ({p})"


def _evidence(best: ComparedRun, rival: ComparedRun, test: Figures) -> Iterator[str]:
    wins, losses = test.totals.wins, test.totals.losses
    yield (
        f"On {counted(len(test), 'shared segment')}, the suggestions of {best.name} score "
        f"{fixed(test.gain, 2)} BLEUMIX more per segment against the clean reference "
        f"{interval(test.verdict.clean_gain, lambda value: fixed(value, 2))}. "
        f"They win {wins:,} and lose {losses:,}."
    )
    if not best.figures.has_baseline_of(rival.figures):
        gains = (f"{signed(run.totals.gain, 2)} in {run.name}" for run in (best, rival))
        yield (
            "Their baselines differ, so what each gains per segment on its own baseline "
            f"({', '.join(gains)}) does not rank them."
        )


def _cautions(runs: Sequence[ComparedRun]) -> Iterator[str]:
    for run in runs:
        if len(run.summary.modes) > 1:
            yield f"{run.name} holds several variants, and only {run.mode} is compared."
        if run.totals.verdict.is_harmful:
            yield f"Learning was harmful in {run.name}."
        if run.totals.method is not Method.OWN:
            yield f"In {run.name}: {measured(run.totals.method)}"
        if run.summary.interrupted:
            yield f"{run.name} was interrupted."
        if errors := run.summary.counts.get("errors"):
            yield f"{run.name} had {counted(errors, 'error')}, whose segments are not scored."
