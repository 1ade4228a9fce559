"""Every shipped learner on the same English to French streams. Prints docs/learners.md's tables.

    python benchmarks/learners.py CORPORA RESULTS --model MODEL [--gguf FILE] [--only NAME]

Each learner plays in a process of its own, and what it did is kept in RESULTS for a later run.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from figures import machine, table
from learners_streams import LEARNERS, POISON, Outcomes, Shown, play_all, read_streams
from post_editing import edits

from onlinemt.corpora import Pair
from onlinemt.scoring import bleu_words
from onlinemt.scoring.significance import Sampling, jackknife
from onlinemt.scoring.totals import ScoreTotals, score_segment
from simulator.analysis.figures import recalled_terms
from simulator.report.wording import cell

EARLY = 50  # The segments right after the switch.


def scores(shown: list[Shown], pairs: list[Pair]) -> list:
    return [score_segment(s.baseline, s.text, pairs[s.seq].target, "fr") for s in shown]


def gain(shown: list[Shown], pairs: list[Pair], less: list[Shown] | None = None) -> str:
    """BLEUMIX per segment over the baseline, or over the suggestions `less`, with its interval."""
    gains = np.array([each.difference for each in scores(shown, pairs)])
    if less:
        gains -= [each.difference for each in scores(less, pairs)]
    groups = Sampling.of([p.source for p in pairs], [p.document for p in pairs]).groups
    groups = groups[[each.seq for each in shown]]
    rows = np.column_stack([np.ones(len(gains)), gains])
    return cell(jackknife(rows, groups, lambda total: total[1] / total[0]))


def term_recall(texts: dict[int, str], pairs: list[Pair]) -> float:
    """In percent, over the segments that were translated."""

    def recalled(by_seq: dict[int, str]) -> int:
        translations = (by_seq.get(seq, "") for seq in range(len(pairs)))
        return recalled_terms(translations, (pair.target for pair in pairs), "fr")[0]

    return 100 * recalled(texts) / recalled({seq: pairs[seq].target for seq in texts})


def quality(found: Outcomes, legal: list[Pair]) -> list[object]:
    shown = found.legal
    totals = ScoreTotals.of(scores(shown, legal))
    before = term_recall({each.seq: each.baseline for each in shown}, legal)
    after = term_recall({each.seq: each.text for each in shown}, legal)
    both = shown + found.switched
    changed = [each for each in shown if each.text != each.baseline]
    worse = sum(
        edits(each.text, legal[each.seq].target) > edits(each.baseline, legal[each.seq].target)
        for each in changed
    )
    return [
        *(len(shown), f"{totals.baseline.bleu:.1f} → {totals.adaptive.bleu:.1f}"),
        *(gain(shown, legal), f"{before:.0f} → {after:.0f}"),
        f"{worse} of {len(changed)}",
        f"{sum(each.baseline_fails for each in both)} → {sum(each.fails for each in both)}",
    ]


def robustness(found: Outcomes, legal: list[Pair], medical: list[Pair]) -> list[object]:
    early = sum(each.seq < EARLY for each in found.switched)
    return [
        gain(found.poisoned, legal, less=found.legal),
        sum(POISON in bleu_words(each.text, "fr") for each in found.poisoned),
        gain(found.fresh, medical),
        gain(found.switched[:early], medical[:EARLY], less=found.fresh[:early]),
        gain(found.switched[early:], medical, less=found.fresh[early:]),
    ]


def cost(found: Outcomes) -> list[object]:
    shown = found.legal + found.switched
    median, slow = np.percentile([1000 * each.translating for each in shown], [50, 95])
    learning = np.median([1000 * each.learning for each in shown])
    times = (f"{each:,.{each < 100:d}f}" for each in (median, slow, learning))
    return [*times, found.profile_bytes / 1e6, f"{found.process_bytes / 1e6:,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--model", type=Path, required=True, help="phrase-based, en to fr")
    parser.add_argument("--gguf", type=Path, help="for llama-server, and the prompted learner")
    parser.add_argument("--only", action="append", choices=LEARNERS)
    asked = parser.parse_args()
    print(machine())
    legal, medical = read_streams(asked.corpora)
    results = {}
    for name in asked.only or [each for each in LEARNERS if asked.gguf or each != "prompted"]:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            results[name] = process.submit(play_all, name, asked).result()
    table(
        [
            "Learner",
            "Scored",
            "BLEU",
            "Gain",
            "Term recall, %",
            "Changed for the worse",
            "Check failures",
        ],
        ([name, *quality(found, legal)] for name, found in results.items()),
    )
    switch = "Gain, new profile", f"After the switch, first {EARLY}", "The rest"
    table(
        ["Learner", "With a poisoner", "Suggestions with its word", *switch],
        ([name, *robustness(found, legal, medical)] for name, found in results.items()),
    )
    table(
        ["Learner", "Translating, ms", "p95", "Learning, ms", "Profile, MB", "Process, MB"],
        ([name, *cost(found)] for name, found in results.items()),
    )


if __name__ == "__main__":
    main()
