"""Shows a simulation's progress on standard error."""

import asyncio

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from simulator.results.terminal import messages
from simulator.run.simulation import Simulator

REFRESH_SECONDS = 0.25
LOG_SECONDS = 5  # Between lines, where there is no terminal to redraw.
QUIET_SECONDS = 15  # After so long without a reply, the status says so.


async def show_progress(simulator: Simulator) -> None:
    """Redraw a bar in a terminal, or else log lines, until cancelled."""
    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn()
    words = TextColumn("{task.description}", markup=False)
    live = messages.is_terminal
    bar = Progress(*columns, words, console=messages, auto_refresh=False, transient=True)
    task = bar.add_task("", total=1)
    try:
        if live:
            bar.start()
        while True:
            await asyncio.sleep(REFRESH_SECONDS if live else LOG_SECONDS)
            done, status = simulator.progress(), _status(simulator)
            if live:
                bar.update(task, completed=done, description=status, refresh=True)
            else:
                messages.print(f"{done:4.0%} {status}")
    finally:
        if live:
            bar.stop()


def _status(simulator: Simulator) -> str:
    if simulator.seeder.left:
        return f"the profiles have {simulator.seeder.left:,} earlier segments left to learn"
    totals = simulator.recorder.totals
    status = f"{totals.segments:,} segments, BLEUMIX difference {totals.difference:+,.1f}"
    if simulator.silence > QUIET_SECONDS:
        return f"{status}; no worker has answered for {simulator.silence:.0f} s"
    return status
