"""Turns the corpus or the log that `simulate` is given into a workload."""

from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from onlinemt.corpora import Corpus, Pair
from onlinemt.corpora.choice import Wanted
from onlinemt.errors import InputError
from simulator.results.terminal import messages
from simulator.run.holdout import split_point
from simulator.scenario.log import is_log, read_log
from simulator.scenario.schema import Scenario
from simulator.translators.replay import LogWorkload
from simulator.translators.workload import Workload


def read_work(
    path: Path, wanted: Wanted, scenario: Scenario, trains: bool, alone: bool
) -> tuple[list[Pair], Workload]:
    """The earlier pairs, if the run `trains` a model on them, and a workload of the rest.

    With `alone`, one translator plays a corpus unless the scenario gives their number.
    """
    if is_log(path):
        return _read_log(path, wanted, scenario, trains)
    if scenario.baseline == "logged":
        raise InputError(
            f"--baseline logged needs a log, with the columns source, mt and post_edit: {path} "
            "is a corpus."
        )
    corpus = Corpus(path, *wanted)
    languages = corpus.source_language, corpus.target_language
    pairs = list(corpus)
    cut = split_point(pairs) if trains else 0
    if alone:
        scenario = replace(scenario, translators=scenario.translators or 1)
    return pairs[:cut], Workload(scenario, pairs[cut:], languages, corpus.skipped)


def _read_log(
    path: Path, wanted: Wanted, scenario: Scenario, trains: bool
) -> tuple[list[Pair], Workload]:
    source, target = wanted
    if not (source and target):
        raise InputError(f"{path} is a log, which names no languages: give --src and --tgt.")
    log = read_log(path)
    pairs = [segment.pair for segment in log.segments]
    cut = split_point(pairs) if trains else 0
    workload = LogWorkload(scenario, log._replace(segments=log.segments[cut:]), (source, target))
    took = timedelta(seconds=round(workload.seconds))
    pace = "--speed 1 would keep that pace" if scenario.speed == "max" else "played at its pace"
    if scenario.speed not in ("max", 1):
        pace = f"played in {timedelta(seconds=round(workload.seconds / scenario.pace))}"
    messages.print(f"The log's {len(workload.segments):,} segments took {took}; {pace}")
    return pairs[:cut], workload
