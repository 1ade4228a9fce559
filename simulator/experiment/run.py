"""Runs the tasks of an experiment in a process for each core, and writes its folder."""

import multiprocessing
import os
import signal
import time
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from typing import Any

from rich.progress import Progress as ProgressBar

from onlinemt.errors import CatstreamError
from simulator.analysis.folder import RunWriter
from simulator.experiment.checkpoint import checkpoint
from simulator.experiment.plan import BlockResult, ExperimentTask, Plan, Progress
from simulator.report.exports import write_tables
from simulator.report.terminal import messages, results, show_summary
from simulator.report.wording import counted

# A forked process would share a service's connections, and PyTorch does not survive forking.
CONTEXT = multiprocessing.get_context("spawn")


def run(plan: Plan, folder: Path, jobs: int | None, warnings: list[str], **about: Any) -> None:
    """Play what an earlier attempt has not, write the folder and print the results.

    `about` says where the text came from, in the summary's settings.
    """
    language, started = plan.variants[0].spec.model.target_language, time.time()
    errors: dict[str, list[str]] = {variant.label: [] for variant in plan.variants}
    scored = resumed = 0
    with RunWriter(folder, language) as writer, checkpoint(folder) as journals:
        with _play_with_progress(plan, journals, jobs or count_cores()) as coming:
            # These bring in Matplotlib, which can load while the workers play.
            from simulator.report.page import write_report
            from simulator.report.plots import save_plots

            for block in filter(None, coming):
                errors[block.label] += block.errors
                scored, resumed = scored + len(block.rows), resumed + block.resumed
                for row in block.rows:
                    row.time = round(max(0.0, row.time - started), 3)
                    writer.add(row)
        if not scored:
            raise CatstreamError(f"Nothing was scored. {errors[plan.variants[0].label][0]}")
        counts = {label: len(each) for label, each in errors.items()}
        seconds, settings = time.time() - started, about | plan.settings
        summary = writer.summarise(seconds, settings, plan.seeds[0], counts, plan.history)
        summary.counts = {"errors": sum(counts.values()), "resumed": resumed}
        summary.segments_per_second = max(0, scored - resumed) / seconds
        summary.warnings = [*_warnings(plan, errors, summary.modes), *warnings]
        writer.finish(summary)
    write_report(folder)
    tables, plots = write_tables(folder), save_plots(folder)
    show_summary(summary, folder)
    results.print(f"Tables and plots: {tables} and {plots}")


def _warnings(plan: Plan, errors: dict[str, list[str]], scored: Container[str]) -> Iterator[str]:
    orders = ({tuple(each.positions) for each in plan.orders(block)} for block in plan.blocks)
    if repeating := sum(len(each) < len(plan.seeds) for each in orders):
        yield (
            f"In {counted(repeating, 'block')}, two seeds drew the same order. "
            "Larger blocks have more documents to shuffle."
        )
    for label, reasons in errors.items():
        if reasons:
            effect = "Untranslated segments were not" if label in scored else "No segment was"
            count = counted(len(reasons), "error")
            yield f"{label} had {count}. {effect} scored. The first error: {reasons[0]}"


@contextmanager
def _play_with_progress(
    plan: Plan, journals: Path, jobs: int
) -> Iterator[Iterator[BlockResult | None]]:
    tasks = plan.tasks(journals)
    if any(task.journal.path.exists() for task in tasks):
        messages.print("Resuming an interrupted experiment")
    # A process makes one call at a time, so this keeps to what each service takes at once.
    limits = filter(None, (each.spec.model.concurrency for each in plan.variants))
    progress: Any = CONTEXT.RawArray("q", len(tasks))
    jobs = min(jobs, len(tasks), *limits)
    try:
        total = sum(task.size for task in tasks)
        with _progress_bar(progress, total), running(tasks, progress, jobs) as coming:
            yield coming
    except KeyboardInterrupt:
        messages.print("Interrupted. The same command resumes the experiment.")
        raise


@contextmanager
def _progress_bar(progress: Progress, total: int) -> Iterator[None]:
    class SharedBar(ProgressBar):
        def get_renderables(self) -> Any:
            for task in self.task_ids:
                self.update(task, completed=sum(progress))
            return super().get_renderables()

    with SharedBar(console=messages) as bar:
        bar.add_task("Playing", total=total)
        yield


_progress: Progress  # In a worker process.


def count_cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def running(
    tasks: Sequence[ExperimentTask], progress: Progress, jobs: int
) -> Iterator[Iterator[BlockResult | None]]:
    """Start the tasks, and yield their results in order. One job runs them in this process."""
    if jobs == 1:
        yield (task.run(progress) for task in tasks)
        return
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # For the workers, which have a core each.
    workers_end, our_end = CONTEXT.Pipe(duplex=False)
    with (
        ProcessPoolExecutor(jobs, CONTEXT, _start_worker, (progress, workers_end)) as pool,
        workers_end,
    ):
        try:
            # The workers inherit this, so that Ctrl-C reaches this process alone.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                futures = [pool.submit(_run_in_worker, task) for task in tasks]
            finally:
                signal.signal(signal.SIGINT, handler)
            yield (future.result() for future in futures)
        except BrokenProcessPool:
            raise CatstreamError(
                "A worker process died, in a system's code or for lack of memory. "
                "The same command resumes, and --jobs sets how many workers there are."
            ) from None
        finally:
            our_end.close()


def _start_worker(progress: Progress, parent: Connection) -> None:
    global _progress
    _progress = progress
    Thread(target=_exit_with, args=[parent], daemon=True).start()


def _exit_with(parent: Connection) -> None:
    """End this worker when the pipe closes, as it does when the parent is done or killed."""
    with suppress(EOFError):
        parent.recv()
    os._exit(0)


def _run_in_worker(task: ExperimentTask) -> BlockResult | None:
    return task.run(_progress)
