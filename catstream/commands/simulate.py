from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Option

from catstream import options
from catstream.languages import languages_of
from onlinemt import InputError, Model, train, wrap_engine
from onlinemt.corpora import Corpus
from onlinemt.modes import Mode
from simulator.results.terminal import messages
from simulator.run.coordinator import Share
from simulator.run.holdout import split_point
from simulator.run.runner import RunSetup, run
from simulator.run.simulation import ALONE, new_run_name
from simulator.scenario.loading import example_names, load_scenario, override, parse_speed
from simulator.scenario.schema import Scenario
from simulator.translators.workload import Workload

SCENARIO_HELP = f"A TOML file, or an example: {', '.join(example_names())}. Flags override it."
MODEL_HELP = "The folder that `train` wrote. Without it, train on the corpus's earlier part."
TRANSLATORS_HELP = "How many work at once: 8 by default, or 1 where the corpus is trained on."
SEGMENTS_HELP = "For each translator. By default they share out the whole corpus."


def simulate(
    corpus: options.Corpus,
    model: Annotated[Path | None, Option(help=MODEL_HELP)] = None,
    engine: options.Engine = None,
    src: options.Source = None,
    tgt: options.Target = None,
    mode: Annotated[Mode | None, Option(help="What learns; full by default.")] = None,
    translators: Annotated[int | None, Option(min=1, help=TRANSLATORS_HELP)] = None,
    segments: Annotated[int | None, Option(min=1, help=SEGMENTS_HELP)] = None,
    speed: Annotated[str | None, Option(help="Times human pace, or max (the default).")] = None,
    seed: Annotated[int | None, Option(min=0, help="For think times, slips and faults.")] = None,
    scenario: Annotated[str | None, Option(help=SCENARIO_HELP)] = None,
    kafka: options.Kafka = "embedded",
    workers: Annotated[int, Option(min=1, max=64, help="For embedded and local.")] = 2,
    share: Annotated[str | None, Option(help="Play a part of a run, as in nightly:2/3.")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="For the page and /metrics.")] = None,
    host: options.Host = "127.0.0.1",
    token: options.Token = None,
    out: Annotated[
        Path | None, Option(help="The run's folder; a new one in runs/ by default.")
    ] = None,
) -> None:
    """Play translators through a corpus, and measure what learning from them gains."""
    plan = override(
        load_scenario(scenario) if scenario else Scenario(),
        mode=mode,
        translators=translators,
        segments=segments,
        speed=parse_speed(speed),
        seed=seed,
    )
    name, part = new_run_name(), Share.parse(share) if share else ALONE
    folder = out or Path("runs", name)
    if not part.is_leader:
        folder /= f"share-{part.part + 1}"
    setup = RunSetup(name, folder, kafka, workers, part, host, port, token)
    setup.check(plan)
    if engine and (model or not setup.starts_workers):
        raise InputError("Give the engine to `train`, and that model to --model or to the workers.")

    text = Corpus(corpus, *(languages_of(Model.load(model), src, tgt) if model else (src, tgt)))
    languages = text.source_language, text.target_language
    cut = split_point(text) if not (model or engine) and setup.starts_workers else 0
    if cut and not (scenario or translators):
        plan = override(plan, translators=1)
    pairs = list(islice(text, cut, None))
    workload = Workload(plan, pairs, languages, text.skipped)
    if cut:
        messages.print(f"Training on the first {cut:,} pairs, to play the last {len(pairs):,}")
        model = folder / "model"
        train(islice(text, cut), *languages, model, progress=messages.print)
    if engine:
        wrap_engine(engine, *languages, model := folder / "model")
    run(workload, model, setup, corpus=str(corpus), trained_on=cut or None, engine=engine)
