"""Runs an experiment, and writes its folder."""

import time
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from rich.progress import track
from rich.table import Table

from onlinemt import InputError, Mode, Model, Profile, Settings, warm_up
from onlinemt.corpora import Pair
from onlinemt.limits import check_length
from onlinemt.phrase_based.learning.oracle import Oracle
from simulator.experiment import measures, tables
from simulator.experiment.blocks import Block, PlayedSegment
from simulator.report import write_report
from simulator.results.folder import RunWriter
from simulator.results.terminal import messages, results, show_summary


class Plan(msgspec.Struct, frozen=True):
    """An experiment's settings: which modes play how many blocks of what size."""

    modes: Sequence[Mode] = (Mode.FULL,)
    blocks: int = 5
    block_size: int = 1_000
    learner: Settings = Settings()
    seed: int = 0

    def cut(self, pairs: Iterable[Pair], model: Model) -> list[Block]:
        """The first pairs of a corpus as adjacent blocks. A short corpus gives fewer."""
        text, size = list(islice(pairs, self.blocks * self.block_size)), self.block_size
        if not text:
            raise InputError("The corpus has no usable pair.")
        for pair in text:
            check_length(pair.source)
            check_length(pair.target)
        starts = enumerate(range(0, len(text), size), 1)
        return [Block(str(number), text[start : start + size], model) for number, start in starts]


def run(
    plan: Plan,
    model: Model,
    pairs: Iterable[Pair],
    training: Iterable[Pair] | None,
    folder: Path,
    **settings: Any,
) -> None:
    """Play every block in every mode, write the folder and print the results.

    `training` is the model's own corpus, which only the oracle needs.
    """
    blocks = plan.cut(pairs, model)
    text = [pair for block in blocks for pair in block.pairs]
    with RunWriter(folder, model.target_language) as writer:
        oracle = Oracle(training, text, messages.print) if training is not None else None
        warm_up(model)
        start, by_mode = time.monotonic(), {}
        for mode in plan.modes:
            stream = (
                segment
                for block in blocks
                for segment in block.play(Profile(model, mode, plan.learner, oracle))
            )
            played: list[PlayedSegment] = []
            for segment in track(stream, f"{mode:8}", len(text), console=messages):
                segment.row.time = round(time.monotonic() - start, 3)
                writer.add(segment.row)
                played.append(segment)
            by_mode[mode] = measures.Measures(played, model.target_language)
        settings |= msgspec.to_builtins(plan) | {
            "fingerprint": model.fingerprint,
            "source_language": model.source_language,
            "target_language": model.target_language,
        }
        summary = writer.summarise(time.monotonic() - start, settings, plan.seed)
        messages.print("Scoring")
        summary.details["tables"] = made = tables.tables(by_mode, plan.seed)
        summary.signatures["chrf"] = measures.CHRF_METRIC.get_signature().format()
        summary.signatures["ter"] = measures.TER_METRIC.get_signature().format()
        if len(text) < plan.blocks * plan.block_size:
            summary.warnings.append(
                f"The corpus has only {len(text):,} pairs, "
                f"too few for {plan.blocks:,} blocks of {plan.block_size:,}."
            )
        writer.finish(summary)
    write_report(folder)
    for table in made[:2]:
        results.print(_for_terminal(table), "")
    show_summary(summary, folder)


def _for_terminal(table: tables.ResultTable) -> Table:
    drawn = Table(table["columns"][0], box=None, pad_edge=False)
    for column in table["columns"][1:]:
        drawn.add_column(column, justify="right")
    for row in table["rows"]:
        drawn.add_row(*(f"{cell:.2f}" if isinstance(cell, float) else cell or "" for cell in row))
    return drawn
