"""Who plays what, and the tasks that this comes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from onlinemt import Mode
from onlinemt.corpora import Pair
from onlinemt.memory.history import HistoryEntry
from onlinemt.phrase_based.learning.oracle import Oracle
from simulator.experiment.blocks import Block, Sampling
from simulator.experiment.checkpoint import Journal, digest
from simulator.experiment.tasks import BaselineTask, BlockTask, ExperimentTask, StartTask
from simulator.experiment.variants import Variant

T = TypeVar("T", bound=ExperimentTask)


@dataclass
class Plan:
    """Each variant plays each block once for each seed."""

    variants: Sequence[Variant]
    blocks: Sequence[Block]
    seeds: Sequence[int] = (0,)
    shuffle: bool = False
    history: Sequence[HistoryEntry] = ()  # What each profile learns first.
    oracle: Oracle | None = None

    @cached_property
    def text(self) -> list[Pair]:
        return [pair for block in self.blocks for pair in block.pairs]

    @cached_property
    def sampling(self) -> Sampling:
        return Sampling.of(self.text)

    @property
    def settings(self) -> dict[str, Any]:
        """As `summary.json` has them. The model and the learner on top are the first variant's."""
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
        """Each comes after those that it needs. Their journals are in `folder`."""
        tasks: dict[Path, Any] = {}

        def task(kind: type[T], variant: Variant, inputs: object, size: int, *fields: Any) -> T:
            """Tasks with the same inputs are one task."""
            journal = Journal.named_for(folder, kind.__name__, inputs)
            oracle = self.oracle if variant.mode is Mode.ORACLE else None
            new = kind(len(tasks), size, journal, variant, oracle, *fields)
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
        if len(self.seeds) > 1:
            return [block.shuffled(seed, f"{block.name}, seed {seed}") for seed in self.seeds]
        return [block.shuffled(self.seeds[0], block.name) if self.shuffle else block]

    def _signature(self, variant: Variant) -> str:
        """Of all that decides what a variant's profiles do."""
        oracle = (
            self.oracle.scores.tobytes() if self.oracle and variant.mode is Mode.ORACLE else b""
        )
        spec = variant.spec.signature
        return digest(variant.label, spec, variant.mode, variant.settings, self.history, oracle)


def _settings_of(variant: Variant) -> dict[str, Any]:
    folder, system = variant.spec.folder, variant.spec.system
    return {
        "model": folder and str(folder),
        "system": system and system.name,
        "fingerprint": variant.spec.model.fingerprint,
        "mode": variant.mode,
        "learner": variant.settings,
    }
