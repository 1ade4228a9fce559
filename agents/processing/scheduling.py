"""Decides whose work runs when: a queue for each profile, and the threads that do the work."""

import asyncio
from collections import OrderedDict, defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from agents.state.steps import InputRecord

T = TypeVar("T")

Job = Callable[[], Awaitable[None]]

MAX_ACTIVE_PROFILES = 32  # Each is held in memory, and may have a thread.
# How far the stream is read ahead. One profile with more than this waiting holds up the others.
MAX_WAITING_RECORDS, MAX_WAITING_BYTES = 10_000, 2**27


class ProfileQueues:
    """Gives each profile a queue, so that its jobs run in order and wait for no other's.

    `spawn` must start a task. A job that fails ends that task, and its queue then runs nothing
    more.
    """

    def __init__(self, spawn: Callable[[Awaitable[None]], asyncio.Task[None]]) -> None:
        self._spawn = spawn
        self._jobs: dict[bytes, deque[Job]] = {}
        self._tasks: dict[bytes, asyncio.Task[None]] = {}
        self._slots = asyncio.Semaphore(MAX_ACTIVE_PROFILES)
        self.active: set[bytes] = set()  # The profiles that are in the middle of a job.

    def __len__(self) -> int:
        """Count the profiles that have work."""
        return len(self._jobs)

    def __contains__(self, key: bytes) -> bool:
        return key in self._jobs

    def put(self, key: bytes, job: Job) -> None:
        if key not in self._jobs:
            self._jobs[key], self._tasks[key] = deque(), self._spawn(self._work(key))
        self._jobs[key].append(job)

    async def wait_for(self, key: bytes) -> None:
        if key in self._tasks:
            await asyncio.wait([self._tasks[key]])

    async def join(self, timeout: float | None = None) -> None:
        """Wait for the queues that have work now."""
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=timeout)

    async def clear(self, grace_seconds: float) -> set[bytes]:
        """Drop the waiting jobs, and return the profiles whose running job had to be cut short."""
        for jobs in self._jobs.values():
            jobs.clear()
        await self.join(grace_seconds)
        unfinished, tasks = set(self.active), list(self._tasks.values())
        for task in tasks:
            task.cancel()
        self._jobs.clear()
        self._tasks.clear()
        self.active.clear()
        await asyncio.gather(*tasks, return_exceptions=True)
        return unfinished

    async def _work(self, key: bytes) -> None:
        while jobs := self._jobs[key]:
            async with self._slots:
                if jobs:
                    self.active.add(key)
                    await jobs.popleft()()
                    self.active.remove(key)
        del self._jobs[key], self._tasks[key]


class UnfinishedRecords:
    """Tracks the offsets that are safe to commit, while records finish in any order.

    >>> first, second = (InputRecord(0, offset, 0.0, b"", b"") for offset in (7, 8))
    >>> records = UnfinishedRecords()
    >>> records.add(first); records.add(second)
    >>> records.finish(second), records.finish(first)
    (7, 9)
    """

    def __init__(self) -> None:
        self._offsets = defaultdict[int, OrderedDict[int, None]](OrderedDict)  # By partition.
        self._ends: dict[int, int] = {}
        self.count = self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self.count >= MAX_WAITING_RECORDS or self._bytes >= MAX_WAITING_BYTES

    def add(self, record: InputRecord) -> None:
        self._offsets[record.partition][record.offset] = None
        self._ends[record.partition] = record.offset + 1
        self.count, self._bytes = self.count + 1, self._bytes + len(record.payload)

    def finish(self, record: InputRecord) -> int:
        """Mark a record as done, and return the offset to read its partition from after a crash."""
        offsets = self._offsets[record.partition]
        del offsets[record.offset]
        self.count, self._bytes = self.count - 1, self._bytes - len(record.payload)
        return next(iter(offsets), self._ends[record.partition])


SLOW_SECONDS = 0.05  # Several times what the decoder takes for a sentence.


class CallThread:
    """Runs functions off the event loop, in order. The process does not wait for it to end."""

    def __init__(self, name: str) -> None:
        self._calls = SimpleQueue[tuple[asyncio.Future[Any], Callable[[], Any]] | None]()
        Thread(target=self._work, name=name, daemon=True).start()

    def call(self, function: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        done = asyncio.get_running_loop().create_future()
        self._calls.put((done, partial(function, *args)))
        return done

    def close(self) -> None:
        self._calls.put(None)

    def _work(self) -> None:
        while call := self._calls.get():
            settle(*call)
            del call  # Or an idle thread would keep a profile in memory.


def settle(done: asyncio.Future[T], function: Callable[[], T]) -> None:
    """Call `function`, and pass its result or its error to a future of another thread."""
    try:
        finish = partial(done.set_result, function())
    except BaseException as error:
        is_refused = isinstance(error, StopIteration)  # By futures.
        finish = partial(done.set_exception, RuntimeError(error) if is_refused else error)
    with suppress(RuntimeError):  # The loop may have closed meanwhile.
        done.get_loop().call_soon_threadsafe(lambda: done.cancelled() or finish())


class ProfileThreads:
    """The threads on which profiles translate, learn and load, off the event loop.

    Jobs run one at a time, since threads that ran at once would only share the interpreter's lock,
    and finish later. But when a job turns out slow, the next starts beside it. A job gets the
    thread that was last in use, whose working arrays are still in the processor's cache.
    """

    def __init__(self) -> None:
        self._all: list[CallThread] = []
        self._idle: list[CallThread] = []
        self._turn = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        """Whether a new job would have to wait."""
        return self._turn.locked()

    async def run(self, function: Callable[..., T], *args: Any) -> T:
        # Cancelling the job would free its thread too soon.
        return await asyncio.shield(await self.start(function, *args))

    async def start(
        self, function: Callable[..., T], *args: Any, slow_after: float = SLOW_SECONDS
    ) -> asyncio.Future[T]:
        """Start a job in its turn, which lasts until it ends or for `slow_after` seconds."""

        def end_turn() -> None:
            if timers:
                timers.pop().cancel()
                self._turn.release()

        def end_job(job: asyncio.Future[T]) -> None:
            if not job.cancelled():
                job.exception()  # Its caller may have been cancelled, and asyncio would log it.
            self._idle.append(thread)
            end_turn()

        await self._turn.acquire()
        if not self._idle:
            self._all.append(CallThread("profiles"))
        thread = self._idle.pop() if self._idle else self._all[-1]
        job = thread.call(function, *args)
        timers = [job.get_loop().call_later(slow_after, end_turn)]
        job.add_done_callback(end_job)
        return job

    async def until_next_turn(self) -> None:
        async with self._turn:
            pass

    def close(self) -> None:
        for thread in self._all:
            thread.close()
