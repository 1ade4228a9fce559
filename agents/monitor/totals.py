"""Figures that add up over outcomes, in whatever order they come."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import erfc, sqrt

from onlinemt.scoring import ORDER, Score, corpus_bleu
from streams.events import Outcome


def difference(outcome: Outcome) -> float:
    return outcome.suggestion_score.bleumix - outcome.baseline_score.bleumix


@dataclass(slots=True)
class Quality:
    """How close one system came to the post-edits."""

    statistics: list[int] = field(default_factory=lambda: [0] * (2 + 2 * ORDER))
    edits: int = 0

    def add(self, score: "Score | Quality") -> None:
        self.statistics = [a + b for a, b in zip(self.statistics, score.statistics, strict=True)]
        self.edits += score.edits

    @property
    def bleu(self) -> float:
        return corpus_bleu(self.statistics)

    @property
    def edit_rate(self) -> float:
        return self.edits / max(1, self.statistics[1])


@dataclass(slots=True)
class OutcomeTotals:
    baseline: Quality = field(default_factory=Quality)
    adaptive: Quality = field(default_factory=Quality)
    results: Counter[str] = field(default_factory=Counter)  # Wins, ties and losses.
    segments: int = 0
    difference: float = 0.0
    clean_difference: float = 0.0
    squares: float = 0.0
    updates: int = 0
    loss: float = 0.0
    step: float = 0.0
    phrases_added: int = 0

    @classmethod
    def of(cls, parts: Iterable["OutcomeTotals"]) -> "OutcomeTotals":
        whole = cls()
        for part in parts:
            whole.baseline.add(part.baseline)
            whole.adaptive.add(part.adaptive)
            for name in cls.__slots__[2:]:
                setattr(whole, name, getattr(whole, name) + getattr(part, name))
        return whole

    def add(self, outcome: Outcome) -> None:
        gain = difference(outcome)
        self.baseline.add(outcome.baseline_score)
        self.adaptive.add(outcome.suggestion_score)
        self.results["win" if gain > 0 else "loss" if gain < 0 else "tie"] += 1
        self.segments += 1
        self.difference += gain
        self.clean_difference += outcome.clean_difference
        self.squares += gain * gain
        self.phrases_added += outcome.phrases_added
        if outcome.step > 0:
            self.updates += 1
            self.loss += outcome.loss
            self.step += outcome.step

    @property
    def p_value(self) -> float:
        """The normal limit of paired randomisation, which needs no list of the segments.

        With random signs the differences sum to zero on average, with `squares` as variance.
        """
        if not self.squares:
            return 1.0
        return erfc(self.difference / sqrt(2 * self.squares)) / 2
