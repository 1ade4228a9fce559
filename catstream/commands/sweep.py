from pathlib import Path
from typing import Annotated

from typer import Option

from catstream import options
from onlinemt import InputError, Model
from onlinemt.systems import SystemSpec
from simulator.run.runner import RunSetup
from simulator.scenario.loading import load_scenario
from simulator.scenario.schema import Scenario
from simulator.sweep import ScenarioSweep, parse_values

VARY_HELP = (
    "A key of the scenario and its values, as in kinds.poisoner.options.rate=0,0.2,0.5. "
    "Repeat it to play every combination."
)


def sweep(
    corpus: options.Corpora,
    vary: Annotated[list[str], Option(help=VARY_HELP)],
    out: Annotated[Path, Option(help="The sweep's folder. Runs that finished there are kept.")],
    scenario: Annotated[str | None, Option(help="A TOML file, or an example's name.")] = None,
    seed: Annotated[
        list[int] | None, Option(min=0, help="Repeatable: 0, 1 and 2 by default.")
    ] = None,
    kind: Annotated[str | None, Option(help="Measure only translators of this kind.")] = None,
    model: Annotated[Path | None, Option(help="The folder that `train` wrote.")] = None,
    system: options.System = None,
    src: options.Source = None,
    tgt: options.Target = None,
    kafka: options.Kafka = "embedded",
    workers: Annotated[int, Option(min=1, max=64, help="For embedded and local.")] = 2,
) -> None:
    """Simulate a scenario for each value of some keys, and tabulate and plot the results."""
    values, plan = parse_values(vary), load_scenario(scenario) if scenario else Scenario()
    setup = RunSetup("", out, kafka, workers)
    if setup.starts_workers and not model and (not system or SystemSpec(system).needs_model):
        raise InputError("A sweep needs --model, the folder that `train` wrote.")
    wanted = options.languages_of(Model.load(model), src, tgt) if model else (src, tgt)
    seeds = list(dict.fromkeys(seed or range(3)))
    ScenarioSweep(corpus, wanted, model, system, setup, plan, values, seeds, kind).run()
