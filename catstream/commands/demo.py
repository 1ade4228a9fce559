import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from catstream import options
from simulator.report.terminal import messages
from simulator.run.demo_data import LANGUAGES, demo_model, demo_text
from simulator.run.runner import RunSetup, run
from simulator.run.simulation import new_run_name
from simulator.scenario.loading import override, parse_speed
from simulator.scenario.schema import Scenario
from simulator.translators.workload import Workload


def demo(
    kafka: options.Kafka = "embedded",
    port: Annotated[int, Option(min=0, max=65535, help="For the page; 0 is any free one.")] = 0,
    speed: Annotated[str, Option(help="Times human pace, or max.")] = "250",
    host: options.Host = "127.0.0.1",
    token: options.Token = None,
    out: Annotated[
        Path | None, Option(help="The run's folder; a new one in runs/ by default.")
    ] = None,
) -> None:
    """Train a small English to Spanish model, and watch it learn from eight translators."""
    scenario = override(Scenario(), translators=8, speed=parse_speed(speed))
    name = new_run_name()
    folder, watched = out or Path("runs", name), sys.stdout.isatty()
    setup = RunSetup(name, folder, kafka, host=host, port=port, token=token, open_page=watched)
    setup.check(scenario)
    training, work = demo_text()
    model = demo_model(training, work, messages.print)
    corpus = model.parent / "work"
    messages.print(f"Model: {model}\nCorpus: {corpus}")
    run(Workload(scenario, work, LANGUAGES), model, setup, corpus=str(corpus))
