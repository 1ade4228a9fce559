"""Runs tasks in a process for each core."""

import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from onlinemt.errors import CatstreamError
from simulator.experiment.tasks import BlockResult, ExperimentTask, Progress

# A forked process would share a service's connections, and PyTorch does not survive forking.
CONTEXT = multiprocessing.get_context("spawn")

_progress: Progress  # In a worker process.


def count_cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def new_progress(tasks: Sequence[ExperimentTask]) -> Any:
    return CONTEXT.RawArray("q", len(tasks))


@contextmanager
def running(
    tasks: Sequence[ExperimentTask], progress: Progress, jobs: int
) -> Iterator[Iterator[BlockResult | None]]:
    """The results in the tasks' order. With one job, they are worked out in this process."""
    if jobs == 1:
        yield (task.run(progress) for task in tasks)
        return
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # For the workers, which have a core each.
    theirs, ours = CONTEXT.Pipe(duplex=False)
    with ProcessPoolExecutor(jobs, CONTEXT, _start, (progress, theirs)) as pool, theirs:
        try:
            # The workers inherit this, so that Ctrl-C reaches this process alone.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                futures = [pool.submit(_run, task) for task in tasks]
            finally:
                signal.signal(signal.SIGINT, handler)
            yield (future.result() for future in futures)
        except BrokenProcessPool:
            raise CatstreamError(
                "A worker process died, in a system's code or for lack of memory. "
                "The same command resumes, and --jobs sets how many workers there are."
            ) from None
        finally:
            ours.close()


def _start(progress: Progress, parent: Connection) -> None:
    global _progress
    _progress = progress
    Thread(target=_exit_with, args=[parent], daemon=True).start()


def _exit_with(parent: Connection) -> None:
    """The pipe closes when the parent is done, and also when it is killed."""
    with suppress(EOFError):
        parent.recv()
    os._exit(0)


def _run(task: ExperimentTask) -> BlockResult | None:
    return task.run(_progress)
