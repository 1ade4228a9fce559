"""An experiment's results, as the tables of its report."""

from typing import TypedDict

from onlinemt import Mode
from onlinemt.scoring import analysis
from onlinemt.scoring.totals import SystemTotals
from simulator.experiment.measures import Measures, chrf, ter

Cell = str | float | None
Results = dict[Mode, Measures]

# From Cesa-Bianchi and Reverberi's slides: Europarl English to Spanish, five blocks of 1,000.
PUBLISHED_GAIN = 0.4
PUBLISHED_P_VALUES = {
    "published: weights": (0.01, 0.28, 0.33, 0.18, 0.45),
    "published: oracle": (0.01, 0.40, 0.20, 0.13, 0.41),
}


class ResultTable(TypedDict):
    """A table as `summary.json` stores it under `details`, and as the report shows it."""

    title: str
    note: str
    columns: list[str]
    rows: list[list[Cell]]


def tables(results: Results, seed: int) -> list[ResultTable]:
    return [significance(results, seed), quality(results), learning(results), bands(results)]


def significance(results: Results, seed: int) -> ResultTable:
    figures = {str(mode): (each.gain, each.p_values(seed)) for mode, each in results.items()}
    figures |= {name: (PUBLISHED_GAIN, list(ps)) for name, ps in PUBLISHED_P_VALUES.items()}
    blocks = max(len(ps) for _, ps in figures.values())
    return ResultTable(
        title="Gain and significance",
        note="The gain is in BLEUMIX per segment. Each block's p-value is from one-sided paired "
        "approximate randomisation. The published rows are Cesa-Bianchi and Reverberi's, on "
        "Europarl English to Spanish; their gain is approximate.",
        columns=["Mode", "Gain", *(f"p, block {n + 1}" for n in range(blocks))],
        rows=[
            [name, gain, *(f"{p:.2g}" for p in ps), *[None] * (blocks - len(ps))]
            for name, (gain, ps) in figures.items()
        ],
    )


def quality(results: Results) -> ResultTable:
    first = next(iter(results.values()))
    references = [row.reference for row in first.rows]

    def line(name: str, measures: Measures, totals: SystemTotals, system: str) -> list[Cell]:
        texts = [getattr(row, system) for row in measures.rows]
        scores = chrf(texts, references), ter(texts, references), measures.term_recall(system)
        return [name, totals.bleu, *scores, totals.cased_bleu]

    return ResultTable(
        title="Corpus scores",
        note="Term recall is the percentage of words of five letters or more that were suggested "
        "in the second segment whose post-edit has them. The post-edits' repetition rate is "
        f"{analysis.repetition_rate(references, first.language):.1f}%.",
        columns=["Mode", "BLEU", "chrF", "TER", "Term recall", "Cased BLEU"],
        rows=[line("baseline", first, first.totals.baseline, "baseline")]
        + [line(mode, each, each.totals.adaptive, "suggestion") for mode, each in results.items()],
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
            [mode, each.max_drawdown, each.losing_windows, *(each.pseudo_targets or (None, None))]
            for mode, each in results.items()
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
                *(mode, band, len(part.rows), part.gain, part.gain_over_memory),
                *(part.bleu, part.bleu_baseline, part.bleu_memory),
                *part.cased_bleus,
            ]
            for mode, each in results.items()
            for band in analysis.BANDS
            if (part := each.matching(band)).rows
        ],
    )
