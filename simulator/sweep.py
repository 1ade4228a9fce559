"""Plays a scenario for each value of some keys and each seed, and sets the results side by side."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace as replace_fields

from onlinemt.errors import InputError
from onlinemt.formats.languages import Wanted
from onlinemt.scoring.significance import CONFIDENCE, Estimate, jackknife
from onlinemt.systems import SystemSpec
from simulator.analysis.figures import Figures
from simulator.analysis.folder import SUMMARY, read_rows, read_summary
from simulator.analysis.summary import Cell, ResultTable
from simulator.experiment.checkpoint import checkpoint, digest
from simulator.experiment.variants import ModelSpec
from simulator.report.sweep import write_sweep
from simulator.report.terminal import messages, results, show_table
from simulator.report.wording import counted
from simulator.run.inputs import read_work, start_of
from simulator.run.runner import RunSetup, record
from simulator.run.simulation import new_run_name
from simulator.scenario.loading import label_of, vary
from simulator.scenario.schema import Scenario
from simulator.translators.replay import LogWorkload
from simulator.translators.start import Start
from simulator.translators.workload import Workload

MAX_RUNS = 1_000  # Our limit: more is a slip of the hand, and would take days.
CARRIED = "Suggestions with a taught error"

Values = dict[str, dict[str, Any]]  # For each key, its values by their labels.


def parse_values(flags: Sequence[str]) -> Values:
    """Read each `KEY=VALUE,VALUE`. Values are TOML, in which plain words may go unquoted.

    >>> parse_values(["segments=1,5", "mode=full", "kinds[0]={kind='lazy'}"])
    {'segments': {'1': 1, '5': 5}, 'mode': {'full': 'full'}, 'kinds[0]': {'lazy': {'kind': 'lazy'}}}
    """
    values: Values = {}
    for flag in flags:
        key, _, text = map(str.strip, flag.partition("="))
        parts = [text] if re.search(r"""["'\[{]""", text) else text.split(",")
        found = [value for part in parts for value in _toml_values(part.strip(), flag)]
        if not (key and found):
            raise InputError(f"--vary is {flag!r}; write a key and values, as in team_size=1,5.")
        if key in values or key == "seed":
            raise InputError(f"`{key}` is varied twice: give it one --vary, and seeds to --seed.")
        values[key] = _labelled(found)
    return values


def _toml_values(text: str, flag: str) -> list[Any]:
    try:
        return tomllib.loads(f"values = [{text}]")["values"]
    except tomllib.TOMLDecodeError as error:
        if re.fullmatch(r"[\w ./:-]+", text):
            return [text]
        raise InputError(f"--vary {flag}: the values are not TOML. {error}") from None


def _labelled(values: list[Any]) -> dict[str, Any]:
    """Label tables by their `name`, `kind` or `shape` if that tells them apart, or in full."""
    written = (json.dumps(value, ensure_ascii=False, default=str).strip('"') for value in values)
    names = {label_of(value): value for value in values}
    in_full = dict(zip(written, values, strict=True))
    return names if all(names) and len(names) == len(in_full) else in_full


@dataclass(frozen=True)
class ScenarioSweep:
    """A scenario to play with every combination of some keys' values, once for each seed.

    Each run is an ordinary simulation, in a folder that is named by a hash of all its inputs. A
    sweep plays only the runs whose folders are unfinished, so it can be resumed or extended.
    """

    corpus: Sequence[Path]
    wanted: Wanted
    model: Path | None
    system: str | None
    setup: RunSetup  # Its `out` is the sweep's own folder.
    scenario: Scenario
    values: Values
    seeds: Sequence[int]
    kind: str | None = None  # The translators whose segments are measured; all by default.

    def run(self) -> None:
        """Check every run, play those that are missing, and write and print the results."""
        if (count := prod(map(len, self.values.values())) * len(self.seeds)) > MAX_RUNS:
            raise InputError(f"That makes {count:,} runs, and the limit is {MAX_RUNS:,}.")
        folders: defaultdict[tuple[str, ...], list[Path]] = defaultdict(list)  # By the labels.
        runs: dict[Path, Scenario] = {}
        for labels, seed in product(product(*self.values.values()), self.seeds):
            given = {
                key: self.values[key][label] for key, label in zip(self.values, labels, strict=True)
            }
            scenario = replace_fields(vary(self.scenario, given), seed=seed)
            name = re.sub(r"[^\w.]+", "-", " ".join(labels), flags=re.ASCII).strip("-.")[:60]
            folder = self.setup.out / "runs" / f"{name}-seed-{seed}-{self._digest(scenario)}"
            folders[labels].append(folder)
            runs[folder] = scenario
        self.setup.out.mkdir(parents=True, exist_ok=True)
        with checkpoint(self.setup.out):  # For its lock.
            self._play({folder: runs[folder] for folder in runs if not _is_finished(folder)}, count)
            table = self._table(folders)
            write_sweep(table, len(self.values), self.setup.out)
        show_table(table, with_note=True)
        for warning in dict.fromkeys(w for folder in runs for w in read_summary(folder).warnings):
            messages.print(f"Warning: {warning}", style="yellow")
        results.print(f"Table, plot and runs: {self.setup.out}")

    def _prepare(self, scenario: Scenario) -> tuple[Workload, RunSetup, Start]:
        work = read_work(self.corpus, self.wanted, scenario, lacks_model=False, alone=False)
        system = SystemSpec(self.system, *work.workload.languages) if self.system else None
        setup = replace(self.setup, run=new_run_name(), system=system)
        setup.check(scenario)
        if isinstance(work.workload, LogWorkload) and "translators" in self.values:
            raise InputError("A log says who translates, so `translators` cannot be varied.")
        if self.kind and all(each.kind.label != self.kind for each in work.workload.assignments):
            raise InputError(f"--kind is {self.kind}, and a run has no translator of that kind.")
        return work.workload, setup, start_of(work)

    def _digest(self, scenario: Scenario) -> str:
        """Check that a scenario can be played, and hash all that decides its run."""
        workload, setup, start = self._prepare(scenario)
        model = ModelSpec(self.model, setup.system).signature if setup.starts_workers else ""
        files = [kind.kind.rpartition(":")[0] for kind in scenario.kinds if ".py:" in kind.kind]
        inputs = digest(
            *(scenario, workload.fingerprint(1), workload.languages, start.history),
            *(model, setup.kafka, setup.workers, [Path(file).read_bytes() for file in files]),
            workload.segments if isinstance(workload, LogWorkload) else None,
        )
        return inputs[:8]

    def _play(self, runs: dict[Path, Scenario], count: int) -> None:
        if len(runs) < count:
            messages.print(f"Keeping {counted(count - len(runs), 'finished run')} of {count}")
        for number, (folder, scenario) in enumerate(runs.items(), count - len(runs) + 1):
            messages.print(f"Run {number} of {count}: {folder}")
            workload, setup, start = self._prepare(scenario)
            corpus = ", ".join(map(str, self.corpus))
            _, failure = record(
                workload, self.model, replace(setup, out=folder), start, corpus=corpus
            )
            if failure:
                messages.print("The same command resumes the sweep.")
                raise failure

    def _table(self, folders: dict[tuple[str, ...], list[Path]]) -> ResultTable:
        first, measured = None, []
        for each in folders.values():
            figures = _pooled(each, self.kind)
            first = first or figures
            measured.append(_learning(figures, first, len(each)) | _load(each))
        names = list(dict.fromkeys(name for cells in measured for name in cells))
        whose = f"the segments of the kind {self.kind}" if self.kind else "all segments"
        return ResultTable(
            title="Sweep",
            note=f"The figures cover {whose} and {counted(len(self.seeds), 'seed')}, and counts "
            "are per run. BLEU is against the post-edits. "
            "Gains are in BLEUMIX per segment against the clean reference: over the "
            "baseline, and over the first row's suggestions for the same segments. "
            f"Each ± gives a {CONFIDENCE:.0%} confidence interval, by a jackknife over documents "
            "or stretches of text; for latency and load, over five seeds or more.",
            columns=[*self.values, *names],
            rows=[
                [*labels, *map(cells.get, names)]
                for labels, cells in zip(folders, measured, strict=True)
            ],
        )


def _is_finished(folder: Path) -> bool:
    summary = read_summary(folder) if (folder / SUMMARY).exists() else None
    return bool(summary and summary.segments and not summary.interrupted)


def _pooled(folders: Sequence[Path], kind: str | None) -> Figures:
    """Pool the rows of runs that differ only in their seed."""
    rows = []
    for folder in folders:
        summary = read_summary(folder)
        own = (row for row in read_rows(folder) if kind in (None, row.kind))
        rows += [replace_fields(row, seed=summary.seed) for row in own]
    return Figures(rows, summary.settings["target_language"])


def _learning(figures: Figures, first: Figures, runs: int) -> dict[str, Cell]:
    if not figures:
        return {}
    is_defined, lead = figures.totals.editing_saved is not None, figures.against(first)
    cells: dict[str, Cell] = {
        "Editing saved, %": figures.intervals["Editing saved, %"] if is_defined else None,
        "BLEU gained": figures.intervals["BLEU gained"],
        "Clean gain": figures.verdict.clean_gain,
        "Gain over the first": lead.verdict.clean_gain if lead else None,
    }
    if any(row.profile != row.translator or row.altered for row in figures.rows):
        per_run = [row.carries_error * len(figures) / runs for row in figures.in_turn]
        cells[CARRIED] = _mean(per_run, figures.sampling.groups)
    return cells | {"Segments": round(len(figures) / runs)}


def _load(folders: Sequence[Path]) -> dict[str, Cell]:
    runs, seeds = [read_summary(folder) for folder in folders], np.arange(len(folders))
    cells: dict[str, Cell] = {}
    if "breaking_load" in runs[0].details:
        rates = [run.details["breaking_load"]["rate"] for run in runs]
        cells["Breaking load, per second"] = _mean(rates, seeds)
    elif runs[0].settings["scenario"]["stages"]:
        cells["p99, ms"] = _mean([run.latency_ms.p99 for run in runs], seeds)
    if runs[0].thresholds:
        cells["Runs that passed"] = sum(all(c.passed for c in run.thresholds) for run in runs)
    return cells | {"Errors": sum(run.counts.get("errors", 0) for run in runs) / len(runs)}


def _mean(values: Any, groups: Any) -> Estimate:
    return jackknife(np.column_stack([values, np.ones(len(groups))]), groups, lambda s: s[0] / s[1])
