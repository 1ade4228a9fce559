# ruff: noqa: B006, B008  # Typer takes the default of a repeatable flag as a list.

from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

from catstream import options
from catstream.console import report_skipped
from catstream.options import languages_of
from onlinemt import InputError, Mode, Settings, wrap_engine
from onlinemt.corpora import Corpus
from onlinemt.memory.history import HistoryEntry
from onlinemt.phrase_based.learning.oracle import Oracle
from onlinemt.profile.settings import Part
from onlinemt.scoring.quality import Quality
from onlinemt.systems import SystemSpec
from simulator.experiment.plan import Plan
from simulator.experiment.play import cut
from simulator.experiment.run import run
from simulator.experiment.variants import ModelSpec, variants
from simulator.report.terminal import messages
from simulator.translators.start import read_start

OUT_HELP = "The run's folder. An experiment that was interrupted there resumes."
TRAIN_HELP = "For the mode oracle: the corpus that the model was trained on."
C_HELP = "C, the longest PA step. The default depends on the mode."
CONSTRAINTS_HELP = "How many entries each step corrects. The default depends on the mode."
WITHOUT_HELP = "A part to leave out of every full."
ABLATE_HELP = "Also play full without this part. Repeat it for several."
SEED_HELP = "Repeat it to play each block in several orders of its documents."
JOBS_HELP = "How many processes play: one for each core by default."

T = TypeVar("T")


def compared(text: str) -> Any:
    return Option(help=text, rich_help_panel="What to compare: repeat any of these")


def experiment(
    corpus: options.Corpora,
    out: Annotated[Path, Option(help=OUT_HELP)],
    model: Annotated[list[Path] | None, compared("The folder that `train` wrote.")] = None,
    engine: Annotated[list[str] | None, compared(options.ENGINE_HELP)] = None,
    system: Annotated[list[str] | None, compared(options.SYSTEM_HELP)] = None,
    src: options.Source = None,
    tgt: options.Target = None,
    mode: Annotated[list[Mode] | None, compared("What learns; full by default.")] = None,
    blocks: Annotated[int, Option(min=1, max=1_000, help="Each starts afresh.")] = 5,
    block_size: Annotated[int, Option(min=1, max=1_000_000, help="In segments.")] = 1_000,
    train: Annotated[list[Path] | None, Option(help=TRAIN_HELP)] = None,
    quality: Annotated[list[Quality], compared("Q: picks the pseudo-target.")] = [Quality.BLEUMIX],
    aggressiveness: Annotated[list[float] | None, compared(C_HELP)] = None,
    nbest: Annotated[list[int], compared("The size of the N-best list.")] = [Settings().nbest],
    constraints: Annotated[list[int] | None, compared(CONSTRAINTS_HELP)] = None,
    ablate: Annotated[list[Part] | None, compared(ABLATE_HELP)] = None,
    without: Annotated[list[Part] | None, Option(help=WITHOUT_HELP)] = None,
    seed: Annotated[list[int], Option(min=0, help=SEED_HELP)] = [0],
    shuffle: options.Shuffle = False,
    start_from: options.StartFrom = None,
    profile: options.StartProfile = None,
    data: options.StartData = Path("profiles"),
    jobs: Annotated[int | None, Option(min=1, max=1_024, help=JOBS_HELP)] = None,
) -> None:
    """Compare systems, modes and settings on adjacent blocks of a corpus, each played afresh."""
    modes, seeds = distinct(mode) or [Mode.FULL], distinct(seed)
    if (Mode.ORACLE in modes) != bool(train):
        raise InputError("The mode oracle and --train, the model's training corpus, go together.")
    if (model and engine) or not (model or engine or system):
        raise InputError("Give either --model or --engine, or a --system.")
    given = {
        "quality": quality,
        "aggressiveness": aggressiveness,
        "nbest": nbest,
        "constraints": constraints,
    }
    sweep = {name: distinct(values) for name, values in given.items() if values}

    models = [ModelSpec(folder) for folder in distinct(model)]
    for each in models:
        src, tgt = languages_of(each.model, src, tgt)
    pairs = Corpus(corpus, src, tgt)
    languages = pairs.source_language, pairs.target_language
    text, history = cut(pairs, blocks, block_size), read_start(start_from or (), *languages)
    report_skipped(pairs)
    for number, name in enumerate(distinct(engine), 1):
        wrap_engine(name, *languages, folder := out / f"model-{number}".removesuffix("-1"))
        models.append(ModelSpec(folder))
    systems = [SystemSpec(each, *languages) for each in distinct(system)]
    playing = variants(models, systems, modes, sweep, frozenset(without or ()), distinct(ablate))
    if profile:
        history = served_history(profile, data, models, languages) + history

    plan = Plan(playing, text, seeds, shuffle or len(seeds) > 1, history)
    if training := train and Corpus(train, *languages):
        plan.oracle = Oracle(training, plan.text, messages.print)
    if seeds != [0] and not plan.shuffle:
        messages.print("A lone --seed keeps the corpus's order. Add --shuffle, or more seeds.")
    warnings = []
    if len(plan.text) < blocks * block_size:
        warnings.append(
            f"The corpus has only {len(plan.text):,} pairs, "
            f"too few for {blocks:,} blocks of {block_size:,}."
        )
    about = {"corpus": str(pairs), "train": str(training) if train else None, "blocks": blocks}
    started_from = [str(each) for each in (profile, *(start_from or ())) if each]
    run(plan, out, jobs, warnings, **about, block_size=block_size, start_from=started_from)


def served_history(
    profile: str, data: Path, models: list[ModelSpec], languages: tuple[str, str]
) -> list[HistoryEntry]:
    from simulator.run.runner import deployed_history  # Faust would slow every start-up.

    folder = models[0].folder if models else None
    return deployed_history(profile, data, folder, "embedded", languages)


def distinct(values: list[T] | None) -> list[T]:
    return list(dict.fromkeys(values or ()))
