"""Reads a profile's history from the agents, and teaches a history to a run's profiles."""

import asyncio
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import msgspec

from agents.gateway.rpc import Capacity, PairClient, RpcClient
from onlinemt.errors import InputError
from onlinemt.memory.history import HistoryEntry
from onlinemt.text.languages import UnknownPairError, matches
from simulator.run.tasks import run_all
from simulator.translators.client import SILENCE_SECONDS, no_worker
from simulator.translators.start import as_earlier
from simulator.translators.workload import Workload
from streams.commands import Export, Inspect, Seed
from streams.events import MAX_EVENT_BYTES, SessionStart
from streams.topics import RUN
from streams.transport import Transport

TEACHER = " start"  # No translator's name begins with a space.
LOAD_SECONDS = 600  # An old profile may have to be replayed first.
BATCH_ENTRIES = 100  # The profile's agent does nothing else while it learns them.
BATCH_BYTES = MAX_EVENT_BYTES - 10_000  # Leaves room for the command's other fields.


async def fetch_history(
    transport: Transport, profile: str, languages: tuple[str, str]
) -> list[HistoryEntry]:
    """Read the history of one of `serve`'s profiles, without changing the profile."""
    await _check_workers(transport)
    client = PairClient(RpcClient(transport, Capacity(timeout=LOAD_SECONDS)))
    with suppress(UnknownPairError):  # The check below says more.
        client = await client.for_pair(*languages)
    history: list[HistoryEntry] = []
    start: int | None = 0
    while start is not None:
        page = await client.ask(Export(run=RUN, profile=profile, start=start, history=True))
        if not page.exists:
            known = ", ".join(map(repr, (await client.profiles())[:20])) or "none"
            raise InputError(f"There is no profile {profile!r}. The profiles are: {known}.")
        if not all(map(matches, page.languages, languages)):
            theirs, ours = " to ".join(page.languages), " to ".join(languages)
            raise InputError(f"The profile {profile!r} is for {theirs}, and the run is {ours}.")
        history += page.history
        start = page.next
    return as_earlier(history)


class Seeder:
    """Has each profile of a workload learn one history, and counts the entries that are left."""

    def __init__(self, workload: Workload, history: Sequence[HistoryEntry]) -> None:
        self._workload, self._batches = workload, list(_batches(history))
        self._profiles = list(dict.fromkeys(each.profile for each in workload.assignments))
        self.left = len(history) * len(self._profiles)

    async def seed(self, transport: Transport, run: str) -> None:
        if self.left:
            await _check_workers(transport)
            await run_all(*(self._seed(transport, run, profile) for profile in self._profiles))

    async def _seed(self, transport: Transport, run: str, profile: str) -> None:
        scenario = self._workload.scenario
        session = SessionStart(  # Makes the profile, with the scenario's mode and settings.
            run=run,
            time=time.time(),
            profile=profile,
            translator=TEACHER,
            seq=0,
            mode=scenario.mode,
            settings=scenario.learner,
            expires_after=self._workload.expires_after + self.left,  # A second for each entry.
        )
        await transport.send(session)
        for batch in self._batches:
            await transport.ask(Seed(run=run, profile=profile, pairs=(), history=batch))
            self.left -= len(batch)


async def _check_workers(transport: Transport) -> None:
    """Raise if no worker answers, where a command would wait for ever."""
    try:
        await asyncio.wait_for(transport.ask(Inspect(run="", profile="")), SILENCE_SECONDS)
    except TimeoutError:
        raise no_worker() from None


def _batches(history: Iterable[HistoryEntry]) -> Iterator[tuple[HistoryEntry, ...]]:
    batch: list[HistoryEntry] = []
    size = 0
    for entry in history:
        weight = len(msgspec.json.encode(entry)) + 1
        if batch and (len(batch) == BATCH_ENTRIES or size + weight > BATCH_BYTES):
            yield tuple(batch)
            batch, size = [], 0
        batch.append(entry)
        size += weight
    if batch:
        yield tuple(batch)
