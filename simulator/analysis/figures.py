"""Measures a group of rows: its totals, verdict, confidence intervals and corpus scores."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from math import fsum, prod
from statistics import fmean
from typing import Literal, TypeVar

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.scoring import ORDER, bleu_words, corpus_bleu
from onlinemt.scoring.chrf import chrf, chrf_statistics
from onlinemt.scoring.significance import Estimate, Sampling, jackknife, p_value
from onlinemt.scoring.ter import ter, ter_statistics
from onlinemt.scoring.totals import ScoreTotals, editing_saved
from onlinemt.scoring.verdict import Method, Verdict, evidence, judge
from simulator.analysis.rows import Row
from simulator.analysis.summary import SummaryTotals

# The fuzzy-match bands by which CAT tools price a translation, each with its lowest match.
BANDS = {"100": 100, "95-99": 95, "85-94": 85, "75-84": 75, "below 75": 0}
WINDOW = 100  # Segments: a tenth of an experiment's block.
REPETITION_WINDOW = 1_000  # Words, as in Cettolo et al.
TERM_LETTERS = 5  # Leaves out most function words, in place of a stop list for each language.

# The columns of a translation's statistics, all of which add up over segments.
SEGMENTS, BLEUMIX, EDITS, BLEU, TER, CHRF = 0, 1, 2, slice(3, 13), slice(13, 15), slice(15, None)
# The figures that get an interval, from the summed statistics of baseline and suggestions.
DIFFERENCES: dict[str, Callable[[Array, Array], float]] = {
    "Gain": lambda old, new: (new[BLEUMIX] - old[BLEUMIX]) / new[SEGMENTS],
    "Editing saved, %": lambda old, new: 100 * (editing_saved(old[EDITS], new[EDITS]) or 0),
    "BLEU gained": lambda old, new: corpus_bleu([*new[BLEU]]) - corpus_bleu([*old[BLEU]]),
    "chrF gained": lambda old, new: float(chrf(new[CHRF]) - chrf(old[CHRF])),
    "TER lowered": lambda old, new: float(ter(old[TER]) - ter(new[TER])),
}

Side = Literal["baseline", "suggestion"]
Key = TypeVar("Key", bound=Hashable)


class Figures:
    """How the suggestions in some rows did against their baseline.

    Every figure is worked out when it is first asked for, and none depends on the order of the
    rows. To compare the suggestions with anything else, such as another variant or a translation
    memory, put that in the baseline's place: the same test and intervals then apply.

    >>> from onlinemt.scoring.totals import score_segment
    >>> def row(seq, source, baseline, right):
    ...     texts = dict(source=source, baseline=baseline, suggestion=right, reference=right)
    ...     scores = score_segment(baseline, right, right)
    ...     return Row.scored(scores, translator="ana", seq=seq, mode="full", **texts)
    >>> figures = Figures([row(0, "Save", "Salvar", "Guardar"), row(1, "Open", "Abrir", "Abrir")])
    >>> figures.totals.editing_saved, figures.gain, figures.verdict.p_value
    (1.0, 50.0, 1.0)
    """

    def __init__(self, rows: Iterable[Row], language: str = "", seed: int = 0) -> None:
        """`language` is that of the post-edits, and `seed` seeds the published study's test."""
        self.rows, self.language, self.seed = list(rows), language, seed

    def __len__(self) -> int:
        return len(self.rows)

    def with_rows(self, rows: Iterable[Row]) -> "Figures":
        return Figures(rows, self.language, self.seed)

    def by(self, key: Callable[[Row], Key]) -> dict[Key, "Figures"]:
        """Split the rows into groups, in the order in which each group first comes."""
        groups = _grouped(self.rows, key)
        if len(groups) == 1:  # Spares working out the same figures twice.
            return dict.fromkeys(groups, self)
        return {name: self.with_rows(rows) for name, rows in groups.items()}

    def by_band(self) -> dict[str, "Figures"]:
        """Split the rows by fuzzy-match band, with an entry for the empty bands too."""
        groups = _grouped(self.rows, lambda row: band(row.match))
        return {name: self.with_rows(groups[name]) for name in BANDS}

    def against(self, other: "Figures") -> "Figures":
        """Compare with the suggestions of `other`, on the segments that both have."""
        return self.with_rows(
            ours.against(theirs.suggestion, clean, self.language)
            for ours, theirs, clean in self._pair_with(other)
        )

    def has_baseline_of(self, other: "Figures") -> bool:
        """Return whether the two share segments, and have the same baseline on all of those."""
        is_same = [ours.baseline == theirs.baseline for ours, theirs, _ in self._pair_with(other)]
        return bool(is_same) and all(is_same)

    def _pair_with(self, other: "Figures") -> Iterator[tuple[Row, Row, str]]:
        """Pair the rows by source and clean reference, in our order. Repeats pair up in turn.

        An old row that lacks its clean reference takes that of another row with its source.
        """
        known = {r.source: r.clean_reference for r in self.rows + other.rows if r.clean_reference}

        def text(row: Row) -> tuple[str, str | None]:
            clean = row.clean_reference
            return row.source, known.get(row.source) if clean is None else clean

        ours, theirs = (_grouped(each.in_turn, text) for each in (self, other))
        pairs = {
            id(a): (a, b, clean)
            for source, clean in ours
            if clean is not None
            for a, b in zip(ours[source, clean], theirs[source, clean], strict=False)
        }
        return (pairs[id(row)] for row in self.rows if id(row) in pairs)

    @cached_property
    def in_turn(self) -> list[Row]:
        """The rows translator by translator, in an order that does not depend on timing."""
        return sorted(self.rows, key=lambda r: (r.block or 0, r.seed or 0, r.translator, r.seq))

    @cached_property
    def streams(self) -> list[list[Row]]:
        """The rows of each translator, or of each block of an experiment, in their order."""
        return list(_grouped(self.in_turn, lambda row: row.translator).values())

    @cached_property
    def differences(self) -> list[float]:
        return [row.difference for row in self.rows]

    @cached_property
    def totals(self) -> ScoreTotals:
        return ScoreTotals.of(row.scores for row in self.rows)

    @property
    def gain(self) -> float:
        """The BLEUMIX difference per segment."""
        return self.totals.mean_difference

    @cached_property
    def verdict(self) -> Verdict:
        rows = np.array([evidence(row.scores, row.carries_error) for row in self.in_turn])
        return judge(rows, self.sampling.groups)

    @cached_property
    def published_p_value(self) -> float:
        """The published study's one-sided test of the gain, with a source's repeats as one."""
        repeats = _grouped(self.rows, lambda row: (row.source, row.reference)).values()
        return p_value(sorted(fsum(row.difference for row in rows) for rows in repeats), self.seed)

    @cached_property
    def sampling(self) -> Sampling:
        return Sampling.of([r.source for r in self.in_turn], [r.document for r in self.in_turn])

    @cached_property
    def intervals(self) -> dict[str, Estimate]:
        """Each of `DIFFERENCES`, with its confidence interval and p-value."""
        both = np.hstack([self._statistics["baseline"], self._statistics["suggestion"]])
        return {
            name: jackknife(both, self.sampling.groups, partial(_of_both_sides, difference))
            for name, difference in DIFFERENCES.items()
        }

    def chrf(self, side: Side) -> float:
        return float(chrf(self._statistics[side].sum(axis=0)[CHRF]))

    def ter(self, side: Side) -> float:
        return float(ter(self._statistics[side].sum(axis=0)[TER]))

    @cached_property
    def _statistics(self) -> dict[Side, Array]:
        sides: tuple[Side, ...] = "baseline", "suggestion"
        return {side: np.array([_statistics(row, side) for row in self.in_turn]) for side in sides}

    def term_recall(self, side: Side = "suggestion") -> float:
        """Return the percentage of terms that were right when a post-edit next needed them."""
        counts = [
            recalled_terms(
                (getattr(row, side) for row in rows), (row.reference for row in rows), self.language
            )
            for rows in self.streams
        ]
        recalled, total = np.sum(counts, axis=0)
        return float(100 * recalled / max(1, total))

    @property
    def max_drawdown(self) -> float:
        """The most that any stream's cumulative curve drops from a peak."""
        return max(max_drawdown([row.difference for row in rows]) for rows in self.streams)

    @property
    def losing_windows(self) -> float:
        """The percentage of windows of 100 segments over which a stream's curve drops."""
        return 100 * fmean(
            losing_windows([row.difference for row in rows]) for rows in self.streams
        )

    @property
    def oracle_and_regret(self) -> tuple[float, float] | tuple[None, None]:
        """The mean `Q` of the N-best lists' best entries, and the suggestions' distance from it."""
        best = [row.quality_best for row in self.rows if row.quality_best is not None]
        shown = [row.quality_shown for row in self.rows if row.quality_shown is not None]
        return (fmean(best), fmean(best) - fmean(shown)) if best else (None, None)

    def summary_totals(self) -> SummaryTotals:
        """Return the figures that `summary.json` stores for a group of rows."""
        totals = self.totals
        return SummaryTotals(
            segments=totals.segments,
            cumulative_bleumix_difference=totals.difference,
            cumulative_clean_difference=totals.clean_difference,
            bleu_baseline=totals.baseline.bleu,
            bleu_adaptive=totals.adaptive.bleu,
            edit_rate_baseline=totals.baseline.edit_rate,
            edit_rate_adaptive=totals.adaptive.edit_rate,
            wins=totals.wins,
            ties=totals.ties,
            losses=totals.losses,
            changed=totals.changed,
            better=totals.better,
            worse=totals.worse,
            method=Method.of({row.method for row in self.rows}),
            verdict=self.verdict,
            p_value=self.verdict.p_value,
            published_p_value=self.published_p_value,
            cased_bleu_baseline=totals.baseline.cased_bleu,
            cased_bleu_adaptive=totals.adaptive.cased_bleu,
            check_failures_baseline=totals.baseline.check_failures,
            check_failures_adaptive=totals.adaptive.check_failures,
        )


def _grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> defaultdict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _statistics(row: Row, side: Side) -> tuple[float, ...]:
    score = getattr(row.scores, side)
    others = _ter_and_chrf(getattr(row, side), row.reference)
    return 1, score.bleumix, score.edits, *score.statistics, *others


@lru_cache(maxsize=50_000)  # The variants share their baseline, and often agree with it.
def _ter_and_chrf(translation: str, reference: str) -> tuple[int, ...]:
    return *ter_statistics(translation, reference), *chrf_statistics(translation, reference)


def _of_both_sides(difference: Callable[[Array, Array], float], sums: Array) -> float:
    return difference(*sums.reshape(2, -1))


def band(match: float) -> str:
    """Name the fuzzy-match band of a match, which is given in percent."""
    return next(name for name, least in BANDS.items() if match >= least)


def max_drawdown(differences: Sequence[float]) -> float:
    """Return the most that the cumulative curve of `differences` drops from a peak."""
    curve = np.cumsum([0.0, *differences])
    return float((np.maximum.accumulate(curve) - curve).max())


def losing_windows(differences: Sequence[float], size: int = WINDOW) -> float:
    """Return the share of all windows of `size` adjacent segments over which the curve drops."""
    curve, size = np.cumsum([0.0, *differences]), max(1, min(size, len(differences)))
    return float(np.mean(curve[size:] - curve[:-size] < -1e-9)) if len(differences) else 0.0


def repetition_rate(texts: Iterable[str], language: str = "") -> float:
    """Measure how repetitive a text is, in percent, after Cettolo et al. (2014).

    The rate is the geometric mean, over orders 1 to 4, of the share of distinct n-grams that repeat
    within windows of 1,000 words.
    """
    words = [word for text in texts for word in bleu_words(text, language)]
    repeated, distinct = [0] * ORDER, [0] * ORDER
    for start in range(0, len(words), REPETITION_WINDOW):
        window = words[start : start + REPETITION_WINDOW]
        for n in range(ORDER):
            counts = Counter(zip(*(window[k:] for k in range(n + 1)), strict=False))
            repeated[n] += sum(count > 1 for count in counts.values())
            distinct[n] += len(counts)
    return 100 * prod(r / max(1, d) for r, d in zip(repeated, distinct, strict=True)) ** (1 / ORDER)


def recalled_terms(
    translations: Iterable[str], references: Iterable[str], language: str = "", occurrence: int = 2
) -> tuple[int, int]:
    """Count term recall after Simianer et al. (2019), taking long words for terms.

    Returns how many terms were in the translation when the references had them for the
    `occurrence`-th time, and how many terms came that often.
    """
    seen: Counter[str] = Counter()
    recalled = total = 0
    for translation, reference in zip(translations, references, strict=True):
        terms = {
            w for w in bleu_words(reference, language) if len(w) >= TERM_LETTERS and w.isalpha()
        }
        seen.update(terms)
        wanted = {term for term in terms if seen[term] == occurrence}
        recalled += len(wanted.intersection(bleu_words(translation, language)))
        total += len(wanted)
    return recalled, total
