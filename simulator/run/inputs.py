"""Turns the corpus or the log that `simulate` is given into a workload, and if need be a model."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from onlinemt import train, wrap_engine
from onlinemt.corpora import Corpus, Pair
from onlinemt.engines.lists import write_lists
from onlinemt.errors import InputError
from onlinemt.formats.languages import Wanted
from onlinemt.scoring.verdict import Method
from simulator.report.terminal import messages
from simulator.report.wording import counted
from simulator.scenario.log import is_log, read_log
from simulator.scenario.schema import Scenario
from simulator.translators.replay import LogWorkload
from simulator.translators.start import Start, as_history, read_start
from simulator.translators.workload import Workload, document_starts, nearest

PLAYED_SHARE = 0.2  # The usual 80/20 split.
MOST_PLAYED = 10_000  # Our choice: enough for a clear result, in minutes.


class Work(NamedTuple):
    """What a run plays, and the files that it came from."""

    paths: Sequence[Path]
    workload: Workload
    earlier: Sequence[Pair]  # The part that is not played, for a model to be trained on.


def read_work(
    paths: Sequence[Path], wanted: Wanted, scenario: Scenario, lacks_model: bool, alone: bool
) -> Work:
    """Read a corpus or a log, holding back its earlier part if a model must be trained.

    With `alone`, one translator plays a corpus unless the scenario gives their number.
    """
    corpora = [path for path in paths if not is_log(path)]
    if not corpora:
        return _read_log(paths, wanted, scenario, lacks_model)
    corpus = Corpus(paths, *wanted)
    if len(corpora) < len(paths) or scenario.baseline == "logged":
        raise InputError(
            f"{corpora[0]} is no log, with the columns source, mt and post_edit. "
            "--baseline logged needs a log, and a log cannot be played together with a corpus."
        )
    languages = corpus.source_language, corpus.target_language
    pairs = list(corpus)
    cut = split_point(pairs) if lacks_model else 0
    if alone:
        scenario = replace(scenario, translators=scenario.translators or 1)
    return Work(paths, Workload(scenario, pairs[cut:], languages, corpus.notes()), pairs[:cut])


def _read_log(paths: Sequence[Path], wanted: Wanted, scenario: Scenario, lacks_model: bool) -> Work:
    source, target = wanted
    if not (source and target):
        raise InputError(f"{paths[0]} is a log, which names no languages: give --src and --tgt.")
    log = read_log(*dict.fromkeys(paths))
    pairs = [segment.pair for segment in log.segments]
    cut = split_point(pairs) if lacks_model and not log.has_mt else 0
    workload = LogWorkload(
        scenario,
        log._replace(segments=log.segments[cut:]),
        (source, target),
        lacks_model and log.has_mt,
    )
    if log.unused:
        messages.print(f"Columns of the log that are not read: {', '.join(log.unused):.200}")
    translators = counted(len(workload.assignments), "translator")
    took = f"The log has {translators}. It took {timedelta(seconds=round(workload.seconds))}"
    if scenario.speed == "max":
        messages.print(f"{took}, and plays without pauses; --speed 1 would keep its pace")
    else:
        playing = timedelta(seconds=round(workload.seconds / scenario.speed))
        messages.print(f"{took}, and plays in {playing}")
    return Work(paths, workload, pairs[:cut])


def start_of(work: Work) -> Start:
    """Read what the profiles start from. Of the played files, only the trained part may be used."""
    names = work.workload.scenario.start_from
    played = {path.resolve() for path in work.paths}
    others = [name for name in names if Path(name).resolve() not in played]
    starts_from_earlier = len(others) < len(names)
    if starts_from_earlier and not work.earlier:
        raise InputError(
            "The run would start from the very text that it plays, and know every post-edit."
        )
    history = read_start(others, *work.workload.languages)
    memory = as_history(work.earlier, "memory") + history
    return Start(names, memory if starts_from_earlier else history, memory)


def make_model(work: Work, folder: Path) -> Path:
    """Train a model on the earlier pairs, or else make one that gives the log's own MT."""
    workload, model = work.workload, folder / "model"
    if isinstance(workload, LogWorkload) and workload.is_on_logged_mt:
        messages.print("With no --model, the profiles learn on top of the log's own MT")
        # Each request carries its own MT. These serve whoever uses the run's model afterwards.
        first = {each.pair.source: each.mt for each in reversed(workload.segments)}
        engine = write_lists(first, folder / Method.LOGGED)  # An experiment knows it by this name.
        wrap_engine(engine, *workload.languages, model)
    else:
        messages.print(f"Training on the first {len(work.earlier):,} pairs, to play the rest")
        train(work.earlier, *workload.languages, model, progress=messages.print)
    return model


def split_point(corpus: Iterable[Pair]) -> int:
    """Choose how many pairs to train on, cutting between documents if two meet near enough."""
    total = sum(1 for _ in corpus)
    if total < 2:
        raise InputError(
            f"The corpus has {total} usable pairs, too few to train on a part and play the rest. "
            "Give a model with --model."
        )
    played = min(MOST_PLAYED, max(1, round(total * PLAYED_SHARE)))
    cut = total - played
    between = nearest(document_starts(corpus), cut)
    return between if abs(between - cut) <= played / 2 else cut
