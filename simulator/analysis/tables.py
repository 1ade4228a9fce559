"""Lays out the figures of a run's variants as the tables that its summary stores."""

from collections.abc import Mapping
from statistics import stdev

from onlinemt.scoring.significance import CONFIDENCE
from simulator.analysis.figures import DIFFERENCES, Figures, Side, repetition_rate
from simulator.analysis.memory import UserMemory
from simulator.analysis.summary import Cell, ResultTable, main_variant

Variants = Mapping[str, Figures]  # By label, for the variants that had a segment scored.

# From Cesa-Bianchi and Reverberi's slides: Europarl English to Spanish, five blocks of 1,000.
PUBLISHED_GAIN = 0.4
PUBLISHED_P_VALUES = {
    "published: weights": (0.01, 0.28, 0.33, 0.18, 0.45),
    "published: oracle": (0.01, 0.40, 0.20, 0.13, 0.41),
}
BY_BLOCK, CORPUS_SCORES = "Gain and significance", "Corpus scores"


def all_tables(
    variants: Variants, errors: Mapping[str, int], memory: UserMemory
) -> dict[str, list[ResultTable]]:
    """Make the summary's `details`. Rows that come in blocks get the published study's tables."""
    if not variants:
        return {}
    tables, intervals = [corpus_scores(variants)], [against_baseline(variants, errors)]
    if _main(variants).rows[0].block:
        tables = [by_block(variants), *tables, stability(variants), by_match(variants, memory)]
    if len(variants) > 1:
        intervals.append(against_first(variants))
    return {"tables": tables, "intervals": intervals}


def against_baseline(variants: Variants, errors: Mapping[str, int]) -> ResultTable:
    """Give each variant's differences with their intervals. One with only errors has no figures."""
    main = _main(variants)
    seeds = len({row.seed for row in main.rows})
    has_clean = any(row.altered for row in main.rows)
    rows: list[list[Cell]] = []
    for label in {**errors, **variants}:
        figures = variants.get(label, Figures([]))
        gains = [each.gain for each in figures.by(lambda row: row.seed).values()]
        spread = [stdev(gains) if len(gains) > 1 else None] * (seeds > 1)
        clean = [figures.verdict.clean_gain] * has_clean
        rows.append(
            [label, *_intervals(figures), *clean, *spread, len(figures), errors.get(label, 0)]
        )
    note = (
        f"The gain is in BLEUMIX per segment. Each ± gives a {CONFIDENCE:.0%} confidence interval, "
        f"by a jackknife over {main.sampling.description}."
    )
    if has_clean:
        note += (
            " BLEUMIX, BLEU, chrF and TER are against the suggestions' post-edits, which favour"
            " them. The clean gain is against the corpus's own translations."
        )
    if len(_baselines(variants)) > 1:
        note += (
            " The systems have baselines of their own, so the largest gain need not be the best."
        )
    if seeds > 1:
        note += (
            f" The figures cover {seeds} seeds, and SD is the gain's standard deviation by seed."
        )
    columns = [
        "Mode",
        *DIFFERENCES,
        *["Clean gain"] * has_clean,
        *["SD"] * (seeds > 1),
        "Segments",
        "Errors",
    ]
    return ResultTable(title="Against the baseline", note=note, columns=columns, rows=rows)


def against_first(variants: Variants) -> ResultTable:
    (name, first), *others = variants.items()
    leads = {label: figures.against(first) for label, figures in others}
    return ResultTable(
        title="Against the first",
        note=f"The suggestions against those of {name}, on the segments that both translated. "
        f"Each ± gives a {CONFIDENCE:.0%} confidence interval. The p-value is the gain's: it is "
        "two-sided, and comes from the same jackknife.",
        columns=["Mode", *DIFFERENCES, "p", "Segments"],
        rows=[
            [
                label,
                *_intervals(lead),
                f"{lead.intervals['Gain'].p_value:.2g}" if lead else None,
                len(lead),
            ]
            for label, lead in leads.items()
        ],
    )


def by_block(variants: Variants) -> ResultTable:
    """Give each block's p-value, beside the published ones."""
    lines: dict[str, tuple[float, dict[int, float]]] = {}
    for label, figures in variants.items():
        blocks = figures.by(lambda row: row.block or 0)
        lines[label] = figures.gain, {n: block.published_p_value for n, block in blocks.items()}
    for name, published in PUBLISHED_P_VALUES.items():
        lines[name] = PUBLISHED_GAIN, dict(enumerate(published, 1))
    numbers = range(1, 1 + max(max(p_values) for _, p_values in lines.values()))
    return ResultTable(
        title=BY_BLOCK,
        note="The gain is in BLEUMIX per segment. Each block's p-value is from the published "
        "study's own test, one-sided paired approximate randomisation. That test ignores "
        "documents, so no verdict here rests on it. The published rows are Cesa-Bianchi and "
        "Reverberi's, on Europarl English to Spanish; their gain is approximate.",
        columns=["Mode", "Gain", *(f"p, block {number}" for number in numbers)],
        rows=[
            [name, gain, *(f"{p_values[n]:.2g}" if n in p_values else None for n in numbers)]
            for name, (gain, p_values) in lines.items()
        ],
    )


def corpus_scores(variants: Variants) -> ResultTable:
    def line(name: str, figures: Figures, side: Side) -> list[Cell]:
        totals = figures.totals.baseline if side == "baseline" else figures.totals.adaptive
        scores = figures.chrf(side), figures.ter(side), figures.term_recall(side)
        return [name, totals.bleu, *scores, totals.cased_bleu]

    main = _main(variants)
    played_once = (row for row in main.in_turn if row.seed == main.rows[0].seed)
    repetition = repetition_rate((row.reference for row in played_once), main.language)
    return ResultTable(
        title=CORPUS_SCORES,
        note="Term recall is the percentage of words of five letters or more that were suggested "
        "in the second segment whose post-edit has them. The post-edits' repetition rate is "
        f"{repetition:.1f}%.",
        columns=["Mode", "BLEU", "chrF", "TER", "Term recall", "Cased BLEU"],
        rows=[
            *(line(name, figures, "baseline") for name, figures in _baselines(variants).items()),
            *(line(label, figures, "suggestion") for label, figures in variants.items()),
        ],
    )


def stability(variants: Variants) -> ResultTable:
    return ResultTable(
        title="Stability and regret",
        note="The maximum drawdown is the most that any block's curve drops from a peak. A losing "
        "window is 100 adjacent segments over which a curve drops. The N-best oracle is the "
        "pseudo-targets' mean quality Q, and the regret is how far below it the suggestions were.",
        columns=[
            *("Mode", "Maximum drawdown", "Losing windows, %"),
            *("N-best oracle", "Regret per segment"),
        ],
        rows=[
            [label, each.max_drawdown, each.losing_windows, *each.oracle_and_regret]
            for label, each in variants.items()
        ],
    )


def by_match(variants: Variants, memory: UserMemory) -> ResultTable:
    rows: list[list[Cell]] = []
    for label, figures in variants.items():
        over_memory = memory.compare(figures).figures.by_band()
        for band, part in figures.by_band().items():
            systems = part.totals.adaptive, part.totals.baseline, over_memory[band].totals.baseline
            bleus = [each.bleu for each in systems] + [each.cased_bleu for each in systems]
            if part:
                rows.append([label, band, len(part), part.gain, over_memory[band].gain, *bleus])
    return ResultTable(
        title="Learning apart from recall",
        note="Gains are in BLEUMIX per segment. With a memory in front, the baseline gives way to "
        "the post-edit of the closest earlier source, from a match of 75, 85, 95 or 100: "
        "whichever leaves the least to edit.",
        columns=[
            *("Mode", "Match", "Segments", "Gain", "Gain over memory"),
            *("BLEU", "Baseline's", "With memory"),
            *("Cased BLEU", "Baseline's, cased", "With memory, cased"),
        ],
        rows=rows,
    )


def _main(variants: Variants) -> Figures:
    return variants[main_variant(variants)]


def _baselines(variants: Variants) -> dict[str, Figures]:
    """Name each system's baseline, with the first variant that has it."""
    firsts: dict[str, Figures] = {}
    for figures in variants.values():
        firsts.setdefault(f"{figures.rows[0].system} baseline".strip(), figures)
    return firsts


def _intervals(figures: Figures) -> list[Cell]:
    found = figures.intervals if figures else {}
    is_undefined = {"Editing saved, %": figures.totals.editing_saved is None}
    return [None if is_undefined.get(name) else found.get(name) for name in DIFFERENCES]
