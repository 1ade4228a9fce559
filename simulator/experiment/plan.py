"""Splits an experiment into tasks that can run side by side, each with a journal of its own."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import MutableSequence, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from onlinemt import Mode, Profile, warm_up
from onlinemt.corpora import Pair
from onlinemt.memory.history import HistoryEntry
from onlinemt.phrase_based.learning.oracle import Oracle
from simulator.analysis.rows import Row
from simulator.experiment.checkpoint import Journal, Turn, digest
from simulator.experiment.play import Block, attempt, play, rows_of, turns_done
from simulator.experiment.variants import Variant

POLL_SECONDS = 0.05

log = logging.getLogger(__name__)
_warm_up_once = cache(warm_up)

Progress = MutableSequence[int]  # How many turns each task has had. All processes share it.


class BlockResult(NamedTuple):
    """The rows and the errors of one block, as one variant played it."""

    label: str  # The variant's label.
    rows: list[Row]
    errors: list[str]  # One for each segment, or entry to start from, on which something failed.
    resumed: int  # How many segments an earlier attempt had played.


@dataclass
class ExperimentTask(ABC):
    """A piece of work for one process. Other tasks read its results from its journal."""

    number: int  # A task waits only for those with lower numbers, which were started before it.
    size: int  # In turns.
    journal: Journal
    variant: Variant
    oracle: Oracle | None
    _has_failed = False

    @abstractmethod
    def run(self, progress: Progress) -> BlockResult | None: ...

    def wait_for_turns(self, progress: Progress) -> list[Turn]:
        """Wait until this task has finished, perhaps in another process, and read its turns."""
        while progress[self.number] < self.size:
            time.sleep(POLL_SECONDS)
        return list(self.journal.read().values())

    def _new_profile(self) -> Profile:
        variant = self.variant
        return Profile(variant.spec.model, variant.mode, variant.settings, self.oracle)

    def _count(self, turn: Turn, progress: Progress) -> None:
        """Count a turn as done. Warn of the first failure at once, since the rest may fail too."""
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
            for seq, pair in enumerate(self.block.pairs):
                if (turn := earlier.get(seq)) is None or turn.error:
                    with attempt(turn := Turn(seq), keep):
                        turn.text = model.translate(pair.source)
                self._count(turn, progress)


@dataclass
class StartTask(ExperimentTask):
    """Works out the lessons that a variant's profiles start from."""

    history: Sequence[HistoryEntry]

    def run(self, progress: Progress) -> None:
        profile, earlier = self._new_profile(), self.journal.read()
        done = turns_done(earlier)
        with self.journal.appending() as keep:
            for seq, entry in enumerate(self.history):
                turn = earlier[seq] if seq < done else Turn(seq)
                if seq >= done:
                    with attempt(turn, keep):
                        turn.lesson = profile.restudy(entry)
                if turn.lesson:
                    profile.apply(turn.lesson)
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
        resumed = turns_done(earlier)
        taught = self.start.wait_for_turns(progress) if self.start else []
        for lesson in filter(None, (turn.lesson for turn in taught)):
            profile.apply(lesson)
        with self.journal.appending() as keep:
            for turn, check in play(
                profile, self.block.pairs, earlier, keep, with_baseline=not self.baseline
            ):
                played.append((turn, check))
                self._count(turn, progress)
        if self.baseline:
            self._add_baselines([turn for turn, _ in played], self.baseline, progress)
        rows = list(rows_of(profile, self.block, played))
        for row in rows:
            row.variant = "" if self.variant.label == profile.mode else self.variant.label
            row.system = self.variant.baseline_name
        if profile.model.concurrency and played[-1][0].lesson:
            profile.forget("")  # No turn is left to try again, so the service can delete it all.
        errors = [turn.error for turn in (*taught, *(turn for turn, _ in played)) if turn.error]
        return BlockResult(self.variant.label, rows, errors, resumed)

    def _add_baselines(self, turns: list[Turn], task: BaselineTask, progress: Progress) -> None:
        found = {task.block.positions[each.seq]: each for each in task.wait_for_turns(progress)}
        for turn, position in zip(turns, self.block.positions, strict=True):
            turn.baseline, turn.error = found[position].text, turn.error or found[position].error


T = TypeVar("T", bound=ExperimentTask)


@dataclass
class Plan:
    """What an experiment plays: each variant plays each block once for each seed.

    Work that variants or seeds share is done once. That is translating a block with a baseline, and
    learning the history that the profiles start from.
    """

    variants: Sequence[Variant]
    blocks: Sequence[Block]
    seeds: Sequence[int] = (0,)
    shuffle: bool = False
    history: Sequence[HistoryEntry] = ()  # What each profile learns first.
    oracle: Oracle | None = None

    @cached_property
    def text(self) -> list[Pair]:
        return [pair for block in self.blocks for pair in block.pairs]

    @property
    def settings(self) -> dict[str, Any]:
        """The settings for `summary.json`. The top ones are those of the first variant."""
        first = self.variants[0]
        return msgspec.to_builtins(
            {
                "modes": list(dict.fromkeys(each.mode for each in self.variants)),
                "learner": first.settings,
                "seed": self.seeds[0],
                "seeds": self.seeds,
                "shuffle": self.shuffle,
                "fingerprint": first.spec.model.fingerprint,
                "source_language": first.spec.model.source_language,
                "target_language": first.spec.model.target_language,
                "variants": {each.label: _settings_of(each) for each in self.variants},
            }
        )

    def tasks(self, folder: Path) -> list[ExperimentTask]:
        """List the tasks, each after those that it waits for. Their journals go in `folder`."""
        tasks: dict[Path, Any] = {}

        def task(kind: type[T], variant: Variant, inputs: object, size: int, *fields: Any) -> T:
            """Make a task, or return the earlier one that has the same inputs."""
            journal = Journal.named_for(folder, kind.__name__, inputs)
            new = kind(len(tasks), size, journal, variant, self._oracle_for(variant), *fields)
            return tasks.setdefault(journal.path, new)

        for variant in self.variants:
            learner, history = self._signature(variant), self.history
            for block in self.blocks:
                size, baseline = len(block.pairs), None
                if not variant.finds_baseline:
                    inputs = variant.baseline.signature, block.name, block.pairs
                    baseline = task(BaselineTask, variant, inputs, size, block)
                for ordered in self.orders(block):
                    played = learner, ordered.name, ordered.pairs
                    # What a service was taught cannot be copied, so it is taught for each block.
                    taught = played if variant.spec.model.concurrency else learner
                    start = history and task(StartTask, variant, taught, len(history), history)
                    task(BlockTask, variant, played, size, ordered, start or None, baseline)
        return list(tasks.values())

    def orders(self, block: Block) -> list[Block]:
        """Return the block in the order in which each seed plays it."""
        if len(self.seeds) > 1:
            return [block.shuffled(seed, f"{block.name}, seed {seed}") for seed in self.seeds]
        (seed,) = self.seeds
        return [block.shuffled(seed, block.name) if self.shuffle else block._replace(seed=seed)]

    def _signature(self, variant: Variant) -> str:
        """Hash everything that decides what a variant's profiles suggest."""
        spec, oracle = variant.spec.signature, self._oracle_for(variant)
        scores = oracle.scores.tobytes() if oracle else b""
        return digest(variant.label, spec, variant.mode, variant.settings, self.history, scores)

    def _oracle_for(self, variant: Variant) -> Oracle | None:
        return self.oracle if variant.mode is Mode.ORACLE else None


def _settings_of(variant: Variant) -> dict[str, Any]:
    folder, system = variant.spec.folder, variant.spec.system
    return {
        "model": folder and str(folder),
        "system": system and system.name,
        "fingerprint": variant.spec.model.fingerprint,
        "mode": variant.mode,
        "learner": variant.settings,
    }
