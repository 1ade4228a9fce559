from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from typer import Option

from catstream import options
from catstream.options import languages_of
from onlinemt import InputError, Model, wrap_engine
from onlinemt.profile.settings import Mode, Part
from onlinemt.scoring.quality import Quality
from onlinemt.systems import SystemSpec
from simulator.report.terminal import messages
from simulator.run.coordinator import Share
from simulator.run.inputs import make_model, read_work, start_of
from simulator.run.runner import RunSetup, deployed_history, run
from simulator.run.simulation import ALONE, new_run_name
from simulator.scenario.loading import example_names, load_scenario, override, parse_speed
from simulator.scenario.schema import Scenario
from simulator.translators.replay import LogWorkload

SCENARIO_HELP = f"A TOML file, or an example: {', '.join(example_names())}. Flags override it."
MODEL_HELP = (
    "The folder that `train` wrote. Without it, train on the corpus's earlier part, "
    "or learn on top of a log's own MT."
)
TRANSLATORS_HELP = "How many work at once: 8 by default, or 1 where the corpus is trained on."
SEGMENTS_HELP = "For each translator. By default they share out the whole corpus."
BASELINE_HELP = "For a log: compare with the model (the default), or with the MT that it logged."

T = TypeVar("T")


def learner_option(text: str) -> Any:
    return Option(help=text, rich_help_panel="How profiles learn, as in experiment")


def simulate(
    corpus: options.Corpora,
    model: Annotated[Path | None, Option(help=MODEL_HELP)] = None,
    engine: options.Engine = None,
    system: options.System = None,
    src: options.Source = None,
    tgt: options.Target = None,
    mode: Annotated[Mode | None, Option(help="What learns; full by default.")] = None,
    quality: Annotated[list[Quality] | None, learner_option("Q: picks the pseudo-target.")] = None,
    aggressiveness: Annotated[list[float] | None, learner_option("C, the longest PA step.")] = None,
    nbest: Annotated[list[int] | None, learner_option("The size of the N-best list.")] = None,
    constraints: Annotated[list[int] | None, learner_option("Entries corrected by a step.")] = None,
    without: Annotated[list[Part] | None, learner_option("A part of full to leave out.")] = None,
    start_from: options.StartFrom = None,
    profile: options.StartProfile = None,
    data: options.StartData = Path("profiles"),
    baseline: Annotated[Literal["model", "logged"] | None, Option(help=BASELINE_HELP)] = None,
    translators: Annotated[int | None, Option(min=1, help=TRANSLATORS_HELP)] = None,
    team_size: Annotated[int | None, Option(min=1, help="How many share a profile.")] = None,
    segments: Annotated[int | None, Option(min=1, help=SEGMENTS_HELP)] = None,
    speed: Annotated[str | None, Option(help="Times human pace, or max (the default).")] = None,
    seed: Annotated[int | None, Option(min=0, help="For every random choice.")] = None,
    shuffle: options.Shuffle = False,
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
    """Play translators through a corpus or a log, and measure what learning from them gains."""
    plan = override(
        load_scenario(scenario) if scenario else Scenario(),
        mode=mode,
        quality=only(quality, "--quality"),
        aggressiveness=only(aggressiveness, "--aggressiveness"),
        nbest=only(nbest, "--nbest"),
        constraints=only(constraints, "--constraints"),
        without=without or None,
        start_from=list(map(str, start_from)) if start_from else None,
        baseline=baseline,
        translators=translators,
        team_size=team_size,
        segments=segments,
        speed=parse_speed(speed),
        seed=seed,
        shuffle=shuffle or None,
    )
    name, part = new_run_name(), Share.parse(share) if share else ALONE
    folder = out or Path("runs", name)
    if not part.is_leader:
        folder /= f"share-{part.part + 1}"
    spec = SystemSpec(system) if system else None
    setup = RunSetup(name, folder, kafka, workers, part, host, port, token, system=spec)
    setup.check(plan)
    if engine and (model or not setup.starts_workers):
        raise InputError("Give the engine to `train`, and that model to --model or to the workers.")

    wanted = languages_of(Model.load(model), src, tgt) if model else (src, tgt)
    needs_model = not spec or spec.needs_model
    if engine and not needs_model:
        raise InputError("Give either --engine or --system.")
    lacks_model = needs_model and not (model or engine) and setup.starts_workers
    work = read_work(corpus, wanted, plan, lacks_model, alone=lacks_model and not scenario)
    workload, languages = work.workload, work.workload.languages
    setup = replace(setup, system=SystemSpec(system, *languages) if system else None)
    setup.check_order(workload)
    start = start_of(work)
    if translators and isinstance(workload, LogWorkload):
        raise InputError("A log says who translates, so it cannot have --translators.")
    if seed and not (plan.shuffle or isinstance(workload, LogWorkload)):
        messages.print("--seed keeps the corpus's order. Add --shuffle to vary that too.")
    if engine:
        wrap_engine(engine, *languages, model := folder / "model")
    if profile:
        history = deployed_history(profile, data, model, kafka, languages, setup.system)
        start = start.after(profile, history)
    if lacks_model:
        model = make_model(work, folder)
    files = ", ".join(map(str, corpus))
    about = {"corpus": files, "trained_on": len(work.earlier) or None, "engine": engine}
    run(workload, model, setup, start, **about)


def only(values: list[T] | None, flag: str) -> T | None:
    """Return the one value of a flag that `experiment` can take several times."""
    if values and len(set(values)) > 1:
        raise InputError(
            f"{flag} has {len(set(values))} values, and a simulation plays one. "
            "Sweep it with `experiment`, or `compare` a run for each."
        )
    return values[0] if values else None
