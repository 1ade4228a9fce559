"""The parts of an experiment that can run side by side, each with a journal of its own."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from onlinemt import Profile, warm_up
from onlinemt.memory.history import HistoryEntry
from onlinemt.phrase_based.learning.oracle import Oracle
from simulator.experiment import play
from simulator.experiment.blocks import Block
from simulator.experiment.checkpoint import Journal, Turn
from simulator.experiment.scores import PlayedSegment, score_turns
from simulator.experiment.variants import Variant

POLL_SECONDS = 0.05

log = logging.getLogger(__name__)
_warm_up_once = cache(warm_up)

Progress = MutableSequence[int]  # How many turns each task has had. All processes share it.


class BlockResult(NamedTuple):
    label: str  # The variant's.
    segments: list[PlayedSegment]
    errors: list[str]  # One for each segment, or entry to start from, on which something failed.
    resumed: int  # How many segments an earlier attempt had played.


@dataclass
class ExperimentTask(ABC):
    number: int  # A task waits only for those with lower numbers, which were started before it.
    size: int  # In turns.
    journal: Journal
    variant: Variant
    oracle: Oracle | None

    def __post_init__(self) -> None:
        self._has_failed = False

    @abstractmethod
    def run(self, progress: Progress) -> BlockResult | None: ...

    def wait_for_turns(self, progress: Progress) -> list[Turn]:
        while progress[self.number] < self.size:
            time.sleep(POLL_SECONDS)
        return list(self.journal.read().values())

    def _new_profile(self) -> Profile:
        variant = self.variant
        return Profile(variant.spec.model, variant.mode, variant.settings, self.oracle)

    def _count(self, turn: Turn, progress: Progress) -> None:
        """The first failure is shown at once, since all that follow may fail too."""
        progress[self.number] += 1
        if turn.error and not self._has_failed:
            log.warning("Warning: %s: %s", self.variant.label, turn.error)
            self._has_failed = True


@dataclass
class BaselineTask(ExperimentTask):
    """Translates a block, for all the variants and seeds that share a baseline."""

    block: Block

    def run(self, progress: Progress) -> None:
        model, earlier = self.variant.baseline.model, self.journal.read()
        with self.journal.appending() as keep:
            for turn in play.translate(model, self.block.pairs, earlier, keep):
                self._count(turn, progress)


@dataclass
class StartTask(ExperimentTask):
    """Works out the lessons that a variant's profiles start from."""

    history: Sequence[HistoryEntry]

    def run(self, progress: Progress) -> None:
        earlier = self.journal.read()
        with self.journal.appending() as keep:
            for turn in play.teach(self._new_profile(), self.history, earlier, keep):
                self._count(turn, progress)


@dataclass
class BlockTask(ExperimentTask):
    """Plays and scores a block, in one variant and one order."""

    block: Block
    start: StartTask | None
    baseline: BaselineTask | None  # None if the variant finds the baseline's translations itself.

    def run(self, progress: Progress) -> BlockResult:
        _warm_up_once(self.variant.baseline.model)
        profile, earlier, played = self._new_profile(), self.journal.read(), []
        resumed = play.turns_done(earlier)
        taught = self.start.wait_for_turns(progress) if self.start else []
        for lesson in filter(None, (turn.lesson for turn in taught)):
            profile.apply(lesson)
        with self.journal.appending() as keep:
            for turn, check in play.play(
                profile, self.block.pairs, earlier, keep, with_baseline=not self.baseline
            ):
                played.append((turn, check))
                self._count(turn, progress)
        if self.baseline:
            self._add_baselines([turn for turn, _ in played], self.baseline, progress)
        segments = list(score_turns(profile, self.block, played))
        if self.variant.label != profile.mode:
            for segment in segments:
                segment.row.variant = self.variant.label
        if profile.model.concurrency and played[-1][0].lesson:
            profile.forget("")  # No turn is left to try again, so the service can delete it all.
        errors = [turn.error for turn in (*taught, *(turn for turn, _ in played)) if turn.error]
        return BlockResult(self.variant.label, segments, errors, resumed)

    def _add_baselines(self, turns: list[Turn], task: BaselineTask, progress: Progress) -> None:
        found = {task.block.positions[each.seq]: each for each in task.wait_for_turns(progress)}
        for turn, position in zip(turns, self.block.positions, strict=True):
            turn.baseline, turn.error = found[position].text, turn.error or found[position].error
