"""Scores the turns of a block."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from onlinemt import Profile
from onlinemt.arrays.kernels import Array
from onlinemt.checks import Checker
from onlinemt.profile.learner import Effect, ListQualities, Update
from onlinemt.scoring.bleu import Score
from onlinemt.scoring.chrf import chrf_statistics
from onlinemt.scoring.ter import ter_statistics
from onlinemt.scoring.totals import SegmentScores, score_segment
from simulator.analysis.rows import Row
from simulator.experiment.blocks import Block
from simulator.experiment.checkpoint import Turn

# The columns of a translation's statistics, all of which add up over segments.
SEGMENTS, BLEUMIX, EDITS, BLEU, TER, CHRF = 0, 1, 2, slice(3, 13), slice(13, 15), slice(15, None)


class PlayedSegment(NamedTuple):
    """A segment's row, and what only an experiment measures of it."""

    row: Row
    position: int  # In the corpus. Each seed plays it once.
    seed: int
    qualities: ListQualities | None
    over_memory: SegmentScores  # With a translation memory in front of the baseline.
    baseline: Array  # The statistics of the baseline's translation...
    suggestion: Array  # ...and of the suggestion.


def score_turns(
    profile: Profile, block: Block, turns: Iterable[tuple[Turn, Checker]]
) -> Iterator[PlayedSegment]:
    """A segment is left out unless it has both the suggestion and the baseline's translation."""
    language = profile.model.target_language
    for turn, check in turns:
        pair, position = block.pairs[turn.seq], block.positions[turn.seq]
        source, reference = pair.source, pair.target
        if (baseline := turn.baseline) is None or turn.text is None:
            continue
        over_memory = scores = score_segment(baseline, turn.text, reference, language, check=check)
        if turn.recalled is not None:
            over_memory = score_segment(turn.recalled, turn.text, reference, language)
        update, effect = turn.lesson.update if turn.lesson else Update(), turn.effect or Effect()
        row = Row.scored(
            scores,
            translator=block.name,
            seq=turn.seq,
            mode=profile.mode,
            source=source,
            reference=reference,
            baseline=baseline,
            suggestion=turn.text,
            document=pair.document,
            match=turn.match,
            time=turn.time,
            latency_ms=turn.latency_ms,
            loss=update.loss,
            step=update.step,
            phrases_added=effect.phrases_added,
            learned=tuple(effect.learned),
            reweighted=tuple(effect.reweighted),
            profile_bytes=turn.profile_bytes,
        )
        before = _statistics(scores.baseline, baseline, reference)
        after = _statistics(scores.suggestion, turn.text, reference)
        yield PlayedSegment(row, position, block.seed, update.qualities, over_memory, before, after)


def _statistics(score: Score, translation: str, reference: str) -> Array:
    others = _ter_and_chrf(translation, reference)
    return np.array([1, score.bleumix, score.edits, *score.statistics, *others])


@lru_cache(maxsize=50_000)  # The variants share their baseline, and often agree with it.
def _ter_and_chrf(translation: str, reference: str) -> tuple[int, ...]:
    return *ter_statistics(translation, reference), *chrf_statistics(translation, reference)
