"""The totals of a group of outcomes: their scores, and what the learner did with them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from onlinemt.scoring.totals import ScoreTotals, SegmentScores
from streams.events import Outcome

OFTEN = 0.25  # The share of altered post-edits above which a translator is pointed out.


def scores_of(outcome: Outcome) -> SegmentScores:
    return SegmentScores(outcome.baseline_score, outcome.suggestion_score, outcome.clean_difference)


def waited_ms(outcome: Outcome) -> float:
    """From request to suggestion: as the translator saw it, or else as the worker did."""
    stages = outcome.latency_ms
    return stages.get("request", stages.get("queue", 0.0) + stages.get("translate", 0.0))


def requested_at(outcome: Outcome) -> float:
    """When that wait began. The outcome comes later, by however long the post-edit took."""
    return (outcome.shown_at or outcome.time) - waited_ms(outcome) / 1000


@dataclass(slots=True)
class OutcomeTotals:
    """Score totals, with the count and size of the learner's updates."""

    scores: ScoreTotals = field(default_factory=ScoreTotals)
    updates: int = 0  # Post-edits that moved the weights.
    loss: float = 0.0  # Summed over those updates, as `step` is.
    step: float = 0.0
    phrases_added: int = 0
    altered: int = 0  # Post-edits that differ from their clean reference.

    @classmethod
    def merged(cls, parts: Collection[Self]) -> Self:
        return cls(
            ScoreTotals.merged(part.scores for part in parts),
            sum(part.updates for part in parts),
            sum(part.loss for part in parts),
            sum(part.step for part in parts),
            sum(part.phrases_added for part in parts),
            sum(part.altered for part in parts),
        )

    @property
    def altered_share(self) -> float:
        return self.altered / max(1, self.scores.segments)

    @property
    def is_often_altered(self) -> bool:
        return self.altered_share > OFTEN

    def add(self, outcome: Outcome) -> None:
        self.scores.add(scores_of(outcome))
        self.phrases_added += outcome.phrases_added
        self.altered += outcome.altered
        if outcome.step > 0:
            self.updates += 1
            self.loss += outcome.loss
            self.step += outcome.step
