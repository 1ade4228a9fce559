"""Runs an experiment, and writes its folder."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.progress import Progress as ProgressBar

from onlinemt.errors import CatstreamError
from simulator.analysis.folder import RunWriter
from simulator.experiment import pool
from simulator.experiment.checkpoint import checkpoint
from simulator.experiment.plan import Plan
from simulator.experiment.tasks import BlockResult, Progress
from simulator.report.terminal import messages


def run(plan: Plan, folder: Path, jobs: int | None, warnings: list[str], **about: Any) -> None:
    """Play what an earlier attempt has not, write the folder and print the results.

    `about` says where the text came from, in the summary's settings.
    """
    language, started = plan.variants[0].spec.model.target_language, time.time()
    with RunWriter(folder, language) as writer, checkpoint(folder) as journals:
        with _playing(plan, journals, jobs or pool.count_cores()) as coming:
            # These bring in Matplotlib, which can load while the workers play.
            from simulator.experiment.summary import summarise
            from simulator.experiment.terminal import show_experiment
            from simulator.report.exports import write_exports
            from simulator.report.page import write_report

            results = []
            for result in filter(None, coming):
                results.append(result)
                for row in (segment.row for segment in result.segments):
                    row.time = round(max(0.0, row.time - started), 3)
                    writer.add(row)
        if not any(result.segments for result in results):
            raise CatstreamError(f"Nothing was scored. {results[0].errors[0]}")
        summary = summarise(plan, results, writer, time.time() - started, about)
        summary.warnings += warnings
        writer.finish(summary)
    write_report(folder)
    write_exports(folder)
    show_experiment(summary, folder)


@contextmanager
def _playing(plan: Plan, journals: Path, jobs: int) -> Iterator[Iterator[BlockResult | None]]:
    tasks = plan.tasks(journals)
    if any(task.journal.path.exists() for task in tasks):
        messages.print("Resuming an interrupted experiment")
    # A process makes one call at a time, so this keeps to what each service takes at once.
    limits = filter(None, (each.spec.model.concurrency for each in plan.variants))
    progress, jobs = pool.new_progress(tasks), min(jobs, len(tasks), *limits)
    try:
        total = sum(task.size for task in tasks)
        with _showing(progress, total), pool.running(tasks, progress, jobs) as results:
            yield results
    except KeyboardInterrupt:
        messages.print("Interrupted. The same command resumes the experiment.")
        raise


@contextmanager
def _showing(progress: Progress, total: int) -> Iterator[None]:
    class SharedBar(ProgressBar):
        def get_renderables(self) -> Any:
            for task in self.task_ids:
                self.update(task, completed=sum(progress))
            return super().get_renderables()

    with SharedBar(console=messages) as bar:
        bar.add_task("Playing", total=total)
        yield
