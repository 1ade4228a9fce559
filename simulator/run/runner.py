"""Runs a simulation for a command: opens the transport and the live page, writes the folder."""

import asyncio
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from agents.monitor import Aggregator, serving
from agents.runtime.transports import connect
from agents.web import check_exposure
from onlinemt.errors import CatstreamError, InputError
from onlinemt.memory.history import HistoryEntry
from onlinemt.systems import SystemSpec
from simulator.analysis.folder import RunWriter
from simulator.analysis.summary import Summary
from simulator.report.page import write_report
from simulator.report.terminal import messages, results, show_summary, show_table
from simulator.run.coordinator import Share
from simulator.run.histories import fetch_history
from simulator.run.simulation import ALONE, EMPTY, Simulator
from simulator.run.stages import STAGES
from simulator.run.summary import enforce, summarise
from simulator.run.tasks import InterruptError, Interrupts, in_background
from simulator.scenario.schema import Scenario
from simulator.translators.replay import LogWorkload
from simulator.translators.start import Start
from simulator.translators.workload import Workload
from streams.events import Reply
from streams.transport import Transport

FINAL_POLL_SECONDS = 1.5  # Three polls of the live page, so that it shows the final figures.

REFRESH_SECONDS = 0.25
LOG_SECONDS = 5  # Between lines, where there is no terminal to redraw.
QUIET_SECONDS = 15  # After so long without a reply, the status says so.


@dataclass(frozen=True)
class RunSetup:
    """How a run is deployed: its name, folder, transport and live page."""

    run: str
    out: Path
    kafka: str = "embedded"
    workers: int = 2
    share: Share = ALONE
    host: str = "127.0.0.1"
    port: int | None = None
    token: str | None = None
    open_page: bool = False
    system: SystemSpec | None = None  # A user's, for the agents that this process starts.

    @property
    def starts_workers(self) -> bool:
        """Whether this process starts the agents, and so needs the model."""
        return self.kafka in ("embedded", "local")

    def check(self, scenario: Scenario) -> None:
        """Refuse what cannot work, before anything slow begins."""
        if scenario.faults.on_cluster and self.kafka != "local":
            key = next(iter(scenario.faults.on_cluster))
            raise InputError(f"The scenario's `faults.{key}` needs --kafka local.")
        if self.share.parts > 1 and self.starts_workers:
            raise InputError(
                "--share needs a cluster that every process reaches: --kafka HOST:PORT."
            )
        if self.share.parts > scenario.translator_count:
            raise InputError("--share has more parts than there are translators.")
        if self.share.parts > 1 and scenario.is_search:
            raise InputError("One process steers a `search`, so it cannot have --share.")
        if self.out.is_file():
            raise InputError(f"--out {self.out} is a file, and a run needs a folder.")
        if self.system and not self.starts_workers:
            raise InputError("A cluster has its own workers: give --system to `catstream worker`.")
        if self.system:
            self.system.check(scenario.mode, scenario.learner)
        if self.port is not None:
            check_exposure(self.host, self.token)

    def check_order(self, workload: Workload) -> None:
        if self.share.parts > 1 and isinstance(workload, LogWorkload):
            raise InputError("One process keeps a log's order, so a log cannot have --share.")


def deployed_history(
    profile: str,
    data: Path,
    model: Path | None,
    kafka: str,
    languages: tuple[str, str],
    system: SystemSpec | None = None,
) -> list[HistoryEntry]:
    """Read the history of one of `serve`'s profiles, from `data` or else from the cluster."""
    if kafka in ("embedded", "local"):
        if not (model or system):
            raise InputError("--profile needs the --model that `serve` runs.")
        if not data.is_dir():
            raise InputError(f"There are no profiles in {data}: name their folder with --data.")

    async def fetch() -> list[HistoryEntry]:
        async with connect(kafka, model, workers=1, data=data, system=system) as transport:
            return await fetch_history(transport, profile, languages)

    return asyncio.run(fetch())


def run(
    workload: Workload, model: Path | None, setup: RunSetup, start: Start = EMPTY, **about: Any
) -> Summary:
    """Play, write the folder and print the results. Raises if the run was cut short or failed.

    `about` says where the text came from, in the summary's settings.
    """
    summary, failure = record(workload, model, setup, start, **about)
    for table in summary.tables("tables"):
        if table["title"] == STAGES:
            show_table(table, with_note=True)
    show_summary(summary, setup.out)
    if failure:
        raise failure
    enforce(summary.thresholds)
    return summary


def record(
    workload: Workload, model: Path | None, setup: RunSetup, start: Start = EMPTY, **about: Any
) -> tuple[Summary, Exception | None]:
    """Play and write the folder. Returns the summary, and what went wrong if anything did."""
    source, target = workload.languages
    settings = about | {
        "model": model and str(model),
        "system": setup.system and setup.system.name,
        "source_language": source,
        "target_language": target,
        "kafka": setup.kafka,
        "workers": setup.workers if setup.starts_workers else None,
        "shares": setup.share.parts,
    }
    with RunWriter(setup.out, target) as writer, Interrupts() as interrupts:
        simulator = Simulator(workload, writer, setup.run, setup.share, start)
        failure = interrupts.run(_play(simulator, model, setup))
        if (
            failure
            and not simulator.recorder.totals.segments
            and not _leaves_empty_folder(failure, writer)
        ):
            raise failure
        summary = summarise(simulator, writer, settings)
        summary.interrupted = failure is not None
        if simulator.stages:
            simulator.stage_log.add_to(summary, simulator.recorder.others_latencies)
        writer.finish(summary)
        write_report(setup.out)
    if not (failure or summary.segments) and simulator.recorder.first_error:
        failure = CatstreamError(f"Nothing was scored: {simulator.recorder.first_error}")
    return summary, failure


def _leaves_empty_folder(failure: Exception, writer: RunWriter) -> bool:
    """Return whether to write a run with no rows: after Ctrl-C, but never over another run."""
    return isinstance(failure, InterruptError) and not writer.replaces_a_run


async def _play(simulator: Simulator, model: Path | None, setup: RunSetup) -> None:
    if setup.kafka == "local":
        messages.print("Starting Kafka and its workers")
    with setup.system.for_run(setup.run) if setup.system else nullcontext() as system:
        async with (
            connect(setup.kafka, model, setup.workers, system=system) as transport,
            _page(setup, transport) as observe,
            in_background(show_progress(simulator)),
        ):
            await simulator.play(transport, observe)


@asynccontextmanager
async def _page(setup: RunSetup, transport: Transport) -> AsyncIterator[Callable[[Reply], object]]:
    """Serve the live page if one was asked for, and yield the function that feeds it."""
    if setup.port is None:
        yield lambda reply: None
        return
    aggregator = Aggregator()
    page = serving(
        aggregator, setup.host, setup.port, transport.lag, setup.token, transport.workers
    )
    async with page as url:
        results.print(f"Live page: {url}")
        if setup.open_page:  # In a thread, since opening some browsers waits until they close.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield aggregator.observe
        await asyncio.sleep(FINAL_POLL_SECONDS)


async def show_progress(simulator: Simulator) -> None:
    """Redraw a bar in a terminal, or else log lines, until cancelled."""
    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    words = TextColumn("{task.description}", markup=False)
    live = messages.is_terminal
    bar = Progress(*columns, words, console=messages, auto_refresh=False, transient=True)
    is_search = simulator.scenario.is_search  # Nobody knows how many trials it will take.
    task = bar.add_task("", total=None if is_search else 1)
    try:
        if live:
            bar.start()
        while True:
            await asyncio.sleep(REFRESH_SECONDS if live else LOG_SECONDS)
            done, status = simulator.progress(), _status(simulator)
            if live:
                bar.update(task, completed=done, description=status, refresh=True)
            else:
                messages.print(status if is_search else f"{done:4.0%} {status}")
    finally:
        if live:
            bar.stop()


def _status(simulator: Simulator) -> str:
    if simulator.seeder.left:
        return f"the profiles have {simulator.seeder.left:,} earlier segments left to learn"
    totals = simulator.recorder.totals
    status = f"{totals.segments:,} segments, BLEUMIX difference {totals.difference:+,.1f}"
    if trial := simulator.stage_log.status:
        status = f"{trial}: {status}"
    if simulator.silence > QUIET_SECONDS:
        return f"{status}; no worker has answered for {simulator.silence:.0f} s"
    return status
