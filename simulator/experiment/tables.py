"""An experiment's results, as the tables of its report."""

from collections.abc import Sequence

import numpy as np

from onlinemt.scoring.chrf import chrf
from onlinemt.scoring.ter import ter
from simulator.analysis import figures as analysis
from simulator.experiment.blocks import Block
from simulator.experiment.measures import Measures
from simulator.experiment.plan import Plan
from simulator.experiment.scores import CHRF, TER
from simulator.experiment.variants import ModelSpec, Variant
from simulator.report.tables import Cell, ResultTable

Results = dict[str, Measures]  # By label, for the variants that had a segment scored.

# From Cesa-Bianchi and Reverberi's slides: Europarl English to Spanish, five blocks of 1,000.
PUBLISHED_GAIN = 0.4
PUBLISHED_P_VALUES = {
    "published: weights": (0.01, 0.28, 0.33, 0.18, 0.45),
    "published: oracle": (0.01, 0.40, 0.20, 0.13, 0.41),
}


def tables(results: Results, plan: Plan) -> list[ResultTable]:
    by_block = significance(results, plan.blocks, plan.seeds[0])
    return [by_block, quality(results, plan), learning(results), bands(results)]


def significance(results: Results, blocks: Sequence[Block], seed: int) -> ResultTable:
    figures = {
        label: (each.gain, [each.p_value(seed, block.positions) for block in blocks])
        for label, each in results.items()
    }
    figures |= {name: (PUBLISHED_GAIN, list(ps)) for name, ps in PUBLISHED_P_VALUES.items()}
    width = max(len(ps) for _, ps in figures.values())
    return ResultTable(
        title="Gain and significance",
        note="The gain is in BLEUMIX per segment. Each block's p-value is from one-sided paired "
        "approximate randomisation. The published rows are Cesa-Bianchi and Reverberi's, on "
        "Europarl English to Spanish; their gain is approximate.",
        columns=["Mode", "Gain", *(f"p, block {n + 1}" for n in range(width))],
        rows=[
            [name, gain, *(f"{p:.2g}" if p else None for p in ps), *[None] * (width - len(ps))]
            for name, (gain, ps) in figures.items()
        ],
    )


def quality(results: Results, plan: Plan) -> ResultTable:
    def line(name: str, measures: Measures, side: str) -> list[Cell]:
        totals = measures.totals.baseline if side == "baseline" else measures.totals.adaptive
        sums = np.sum([getattr(each, side) for each in measures.played], axis=0)
        scores = float(chrf(sums[CHRF])), float(ter(sums[TER])), measures.term_recall(side)
        return [name, totals.bleu, *scores, totals.cased_bleu]

    firsts: dict[ModelSpec, Variant] = {}  # Of the variants that share each baseline.
    for variant in plan.variants:
        if variant.label in results:
            firsts.setdefault(variant.baseline, variant)
    baselines = [
        line(f"{each.name} baseline".strip(), results[each.label], "baseline")
        for each in firsts.values()
    ]
    language = next(iter(results.values())).language
    repetition = analysis.repetition_rate((pair.target for pair in plan.text), language)
    return ResultTable(
        title="Corpus scores",
        note="Term recall is the percentage of words of five letters or more that were suggested "
        "in the second segment whose post-edit has them. The post-edits' repetition rate is "
        f"{repetition:.1f}%.",
        columns=["Mode", "BLEU", "chrF", "TER", "Term recall", "Cased BLEU"],
        rows=baselines + [line(label, each, "suggestion") for label, each in results.items()],
    )


def learning(results: Results) -> ResultTable:
    return ResultTable(
        title="Stability and regret",
        note="The maximum drawdown is the most that any block's curve drops from a peak. A losing "
        "window is 100 adjacent segments over which a curve drops. The N-best oracle is the "
        "pseudo-targets' mean quality Q, and the regret is how far below it the suggestions were.",
        columns=[
            "Mode",
            "Maximum drawdown",
            "Losing windows, %",
            "N-best oracle",
            "Regret per segment",
        ],
        rows=[
            [label, each.max_drawdown, each.losing_windows, *(each.pseudo_targets or (None, None))]
            for label, each in results.items()
        ],
    )


def bands(results: Results) -> ResultTable:
    return ResultTable(
        title="Learning apart from recall",
        note="Gains are in BLEUMIX per segment. With a memory in front, the baseline gives way to "
        "the post-edit of the closest earlier source that matches by 75 or more.",
        columns=[
            *("Mode", "Match", "Segments", "Gain", "Gain over memory"),
            *("BLEU", "Baseline's", "With memory"),
            *("Cased BLEU", "Baseline's, cased", "With memory, cased"),
        ],
        rows=[
            [
                *(label, band, len(part.rows), part.gain, part.gain_over_memory),
                *(part.bleu, part.bleu_baseline, part.bleu_memory),
                *part.cased_bleus,
            ]
            for label, each in results.items()
            for band in analysis.BANDS
            if (part := each.matching(band)).rows
        ],
    )
