"""Plays a scenario for each value of some keys and each seed, and sets the results side by side."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace as with_fields

from onlinemt.errors import InputError
from onlinemt.formats.languages import Wanted
from onlinemt.scoring.significance import CONFIDENCE, Estimate, jackknife
from onlinemt.systems import SystemSpec
from simulator.analysis.figures import Figures
from simulator.analysis.folder import SUMMARY, read_rows, read_summary
from simulator.analysis.spread import Spread
from simulator.analysis.summary import Cell, ResultTable
from simulator.experiment.checkpoint import checkpoint, digest
from simulator.experiment.variants import ModelSpec
from simulator.report.sweep import write_sweep
from simulator.report.terminal import messages, results, show_table
from simulator.report.wording import counted
from simulator.run.inputs import read_work, start_of
from simulator.run.runner import RunSetup, record
from simulator.run.simulation import new_run_name
from simulator.scenario.loading import vary
from simulator.scenario.schema import Scenario
from simulator.translators.replay import LogWorkload
from simulator.translators.start import Start
from simulator.translators.workload import Workload

MAX_RUNS = 1_000  # Our limit: more is a slip of the hand, and would take days.
CARRIED = "Suggestions with a colleague's error"


def parse_values(flags: Sequence[str]) -> dict[str, list[Any]]:
    """Read each `KEY=VALUE,VALUE`. Values are TOML, in which plain words may go unquoted.

    >>> parse_values(["team_size=1,5", "mode=weights,full", "learner.without=[],['memory']"])
    {'team_size': [1, 5], 'mode': ['weights', 'full'], 'learner.without': [[], ['memory']]}
    """
    values: dict[str, list[Any]] = {}
    for flag in flags:
        key, _, text = map(str.strip, flag.partition("="))
        parts = [text] if re.search(r"""["'\[{]""", text) else text.split(",")
        found = [value for part in parts for value in _toml_values(part.strip(), flag)]
        if not (key and found):
            raise InputError(f"--vary is {flag!r}; write a key and values, as in team_size=1,5.")
        if key in values or key == "seed":
            raise InputError(f"`{key}` is varied twice: give it one --vary, and seeds to --seed.")
        values[key] = list({_written(value): value for value in found}.values())
    return values


def _toml_values(text: str, flag: str) -> list[Any]:
    try:
        return tomllib.loads(f"values = [{text}]")["values"]
    except tomllib.TOMLDecodeError as error:
        if re.fullmatch(r"[\w ./:-]+", text):
            return [text]
        raise InputError(f"--vary {flag}: the values are not TOML. {error}") from None


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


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
    values: dict[str, list[Any]]
    seeds: Sequence[int]
    kind: str | None = None  # The translators whose segments are measured; all by default.

    def run(self) -> None:
        """Check every run, play those that are missing, and write and print the results."""
        if (count := prod(map(len, self.values.values())) * len(self.seeds)) > MAX_RUNS:
            raise InputError(f"That makes {count:,} runs, and the limit is {MAX_RUNS:,}.")
        points = [
            dict(zip(self.values, each, strict=True)) for each in product(*self.values.values())
        ]
        scenarios = [[vary(self.scenario, p | {"seed": s}) for s in self.seeds] for p in points]
        folders = [[self._folder(scenario) for scenario in each] for each in scenarios]
        runs = {
            f: s
            for fs, ss in zip(folders, scenarios, strict=True)
            for f, s in zip(fs, ss, strict=True)
        }
        self.setup.out.mkdir(parents=True, exist_ok=True)
        with checkpoint(self.setup.out):  # For its lock.
            self._play({folder: runs[folder] for folder in runs if not _is_finished(folder)}, count)
            table = self._table(points, folders)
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

    def _folder(self, scenario: Scenario) -> Path:
        """Check that a scenario can be played, and name the folder of its run."""
        workload, setup, start = self._prepare(scenario)
        model = ModelSpec(self.model, setup.system).signature if setup.starts_workers else ""
        files = [kind.kind.rpartition(":")[0] for kind in scenario.kinds if ".py:" in kind.kind]
        inputs = digest(
            *(scenario, workload.fingerprint(1), workload.languages, start.history),
            *(model, setup.kafka, setup.workers, [Path(file).read_bytes() for file in files]),
            workload.segments if isinstance(workload, LogWorkload) else None,
        )
        return setup.out / "runs" / inputs[:12]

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

    def _table(self, points: list[dict[str, Any]], folders: list[list[Path]]) -> ResultTable:
        measured = [_measure(each, self.kind) for each in folders]
        names = list(dict.fromkeys(name for figures in measured for name in figures))
        whose = f"the segments of the kind {self.kind}" if self.kind else "all segments"
        return ResultTable(
            title="Sweep",
            note=f"The figures cover {whose} and {counted(len(self.seeds), 'seed')}, and counts "
            "are per run. The clean gain is in BLEUMIX per segment, against the clean reference. "
            f"Each ± gives a {CONFIDENCE:.0%} confidence interval, by a jackknife over documents "
            "or stretches of text; for latency and load, over five seeds or more.",
            columns=[*self.values, *names],
            rows=[
                [*map(_written, point.values()), *map(figures.get, names)]
                for point, figures in zip(points, measured, strict=True)
            ],
        )


def _is_finished(folder: Path) -> bool:
    summary = read_summary(folder) if (folder / SUMMARY).exists() else None
    return bool(summary and summary.segments and not summary.interrupted)


def _measure(folders: Sequence[Path], kind: str | None) -> dict[str, Cell]:
    """Work out the figures of the runs that differ only in their seed."""
    summaries = [read_summary(folder) for folder in folders]
    language, scenario = (summaries[0].settings[key] for key in ("target_language", "scenario"))
    rows, carrying = [], set()
    for folder, summary in zip(folders, summaries, strict=True):
        run = Figures(read_rows(folder), language)
        carrying |= {
            (summary.seed, r.translator, r.seq) for r, errors in Spread(run).exposed if errors
        }
        rows += [
            with_fields(row, seed=summary.seed) for row in run.rows if kind in (None, row.kind)
        ]
    found: dict[str, Cell] = {}
    if figures := Figures(rows, language):
        is_defined = figures.totals.editing_saved is not None
        found["Editing saved, %"] = figures.intervals["Editing saved, %"] if is_defined else None
        found["BLEU gained"] = figures.intervals["BLEU gained"]
        found["Clean gain"] = figures.verdict.clean_gain
        if any(row.profile != row.translator for row in rows):
            shares = [(r.seed, r.translator, r.seq) in carrying for r in figures.in_turn]
            found[CARRIED] = _mean(
                np.multiply(shares, len(rows) / len(folders)), figures.sampling.groups
            )
    by_seed = np.arange(len(folders))
    if "breaking_load" in summaries[0].details:
        found["Breaking load, per second"] = _mean(
            [s.details["breaking_load"]["rate"] for s in summaries], by_seed
        )
    elif scenario["stages"]:
        found["p99, ms"] = _mean([s.latency_ms.p99 for s in summaries], by_seed)
    found["Segments"] = round(len(rows) / len(folders))
    found["Errors"] = sum(s.counts.get("errors", 0) for s in summaries) / len(folders)
    if summaries[0].thresholds:
        found["Runs that passed"] = sum(all(c.passed for c in s.thresholds) for s in summaries)
    return found


def _mean(values: Any, groups: Any) -> Estimate:
    return jackknife(np.column_stack([values, np.ones(len(groups))]), groups, lambda s: s[0] / s[1])
