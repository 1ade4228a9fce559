"""Differences with confidence intervals: from each variant's baseline, and between variants."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean, stdev

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.scoring import corpus_bleu
from onlinemt.scoring.chrf import chrf
from onlinemt.scoring.significance import CONFIDENCE, Estimate, jackknife, p_value
from onlinemt.scoring.ter import ter
from onlinemt.scoring.totals import editing_saved
from simulator.experiment.blocks import Sampling
from simulator.experiment.measures import Measures, mean_over_seeds
from simulator.experiment.plan import Plan
from simulator.experiment.scores import BLEU, BLEUMIX, CHRF, EDITS, SEGMENTS, TER
from simulator.experiment.tables import Results
from simulator.report.tables import Cell, ResultTable

# Each takes the summed statistics of the translations compared with, and then of those compared.
DIFFERENCES: dict[str, Callable[[Array, Array], float]] = {
    "Gain": lambda old, new: (new[BLEUMIX] - old[BLEUMIX]) / new[SEGMENTS],
    "Editing saved, %": lambda old, new: 100 * (editing_saved(old[EDITS], new[EDITS]) or 0),
    "BLEU gained": lambda old, new: corpus_bleu([*new[BLEU]]) - corpus_bleu([*old[BLEU]]),
    "chrF gained": lambda old, new: float(chrf(new[CHRF]) - chrf(old[CHRF])),
    "TER lowered": lambda old, new: float(ter(old[TER]) - ter(new[TER])),
}

Paired = Sequence[tuple[int, Array, Array]]  # A segment's position, and two translations of it.


def against_baseline(results: Results, errors: dict[str, int], plan: Plan) -> ResultTable:
    sampling, seeds = plan.sampling, len(plan.seeds)
    rows: list[list[Cell]] = []
    for label, count in errors.items():
        played = results[label].played if label in results else []
        paired = [(each.position, each.baseline, each.suggestion) for each in played]
        spread = [_spread(results.get(label))] if seeds > 1 else []
        rows.append([label, *_estimates(paired, sampling), *spread, len(paired), count])
    note = (
        f"The gain is in BLEUMIX per segment. Each ± gives a {CONFIDENCE:.0%} confidence interval, "
        f"by a jackknife over {sampling.description}."
    )
    if len({variant.baseline for variant in plan.variants}) > 1:
        note += (
            " The systems have baselines of their own, so the largest gain need not be the best."
        )
    if seeds > 1:
        note += (
            f" The figures cover {seeds} seeds, and SD is the gain's standard deviation by seed."
        )
    return ResultTable(
        title="Against the baseline",
        note=note,
        columns=["Mode", *DIFFERENCES, *["SD"] * (seeds > 1), "Segments", "Errors"],
        rows=rows,
    )


def against_first(results: Results, sampling: Sampling, seed: int) -> ResultTable:
    (first, reference), *others = results.items()
    theirs = {(each.row.translator, each.position): each.suggestion for each in reference.played}
    rows: list[list[Cell]] = []
    for label, measures in others:
        paired = [
            (each.position, theirs[key], each.suggestion)
            for each in measures.played
            if (key := (each.row.translator, each.position)) in theirs
        ]
        rows.append([label, *_estimates(paired, sampling), _two_sided(paired, seed), len(paired)])
    return ResultTable(
        title="Against the first",
        note=f"The suggestions against those of {first}, on the segments that both translated. "
        f"Each ± gives a {CONFIDENCE:.0%} confidence interval. The p-value is the gain's, by "
        "two-sided paired approximate randomisation over segments.",
        columns=["Mode", *DIFFERENCES, "p", "Segments"],
        rows=rows,
    )


def _estimates(paired: Paired, sampling: Sampling) -> Sequence[Estimate | None]:
    if not paired:
        return [None] * len(DIFFERENCES)
    positions, old, new = map(np.array, zip(*paired, strict=True))
    estimate = partial(jackknife, np.hstack([old, new]), sampling.groups[positions])
    return [estimate(partial(_of_halves, difference)) for difference in DIFFERENCES.values()]


def _of_halves(difference: Callable[[Array, Array], float], sums: Array) -> float:
    return difference(*sums.reshape(2, -1))


def _two_sided(paired: Paired, seed: int) -> str:
    gains = np.array(mean_over_seeds((at, new[BLEUMIX] - old[BLEUMIX]) for at, old, new in paired))
    return f"{min(1.0, 2 * p_value(list(gains if gains.sum() > 0 else -gains), seed)):.2g}"


def _spread(measures: Measures | None) -> float | None:
    by_seed: dict[int, list[float]] = {}
    for each in measures.played if measures else ():
        by_seed.setdefault(each.seed, []).append(each.row.difference)
    return stdev(map(fmean, by_seed.values())) if len(by_seed) > 1 else None
