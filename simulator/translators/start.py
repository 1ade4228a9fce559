"""What a run's profiles know before its first segment: a memory, or another profile's history."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from onlinemt import profile_format
from onlinemt.corpora import Corpus, Pair
from onlinemt.corpora.formats import has_corpus_extension
from onlinemt.errors import InputError
from onlinemt.history import HistoryEntry
from onlinemt.languages import primary
from simulator.scenario.log import is_log, read_log
from simulator.translators.workload import is_playable
from streams.commands import Export, Seed
from streams.events import SessionStart
from streams.limits import MAX_EVENT_BYTES
from streams.transport import Transport

BATCH_ENTRIES = 100  # The profile's agent does nothing else while it learns them.
BATCH_BYTES = MAX_EVENT_BYTES - 10_000  # Leaves room for the command's other fields.


class Start(NamedTuple):
    """What the user had before a run."""

    sources: Sequence[str] = ()  # The files and profiles that `history` came from.
    history: Sequence[HistoryEntry] = ()  # What each profile learns first.
    memory: Sequence[HistoryEntry] = ()  # Their translation memory, for the comparison with it.


def read_start(
    paths: Iterable[str | Path], source_language: str, target_language: str
) -> list[HistoryEntry]:
    """The entries of some corpora, logs and stored profiles, one file after another."""
    history: list[HistoryEntry] = []
    for path in map(Path, paths):
        if is_log(path):
            entries = as_history((each.pair for each in read_log(path).segments), path.name)
        elif path.is_file() and not has_corpus_extension(path):
            entries = _read_stored(path)
        else:
            entries = as_history(Corpus(path, source_language, target_language), path.name)
        if not entries:
            raise InputError(f"{path} has nothing for a profile to start from.")
        history += entries
    return history


def as_history(pairs: Iterable[Pair], teacher: str) -> list[HistoryEntry]:
    """Pairs as seeding would enter them in a profile's history."""
    return [HistoryEntry(pair.source, pair.target, teacher) for pair in pairs if is_playable(pair)]


def _read_stored(path: Path) -> list[HistoryEntry]:
    try:
        return _renamed(profile_format.read_history(path.read_bytes()).entries)
    except InputError as error:
        raise InputError(f"{path} is no corpus, log or stored profile. {error}") from None


async def fetch_history(
    transport: Transport, run: str, profile: str, languages: tuple[str, str]
) -> list[HistoryEntry]:
    """The history of a profile that the agents keep. The profile is only read."""
    history: list[HistoryEntry] = []
    start: int | None = 0
    while start is not None:
        page = await transport.ask(Export(run=run, profile=profile, start=start, history=True))
        if not page.exists:
            known = ", ".join(map(repr, (await transport.profiles(run))[:20])) or "none"
            raise InputError(f"There is no profile {profile!r}. The profiles are: {known}.")
        if list(map(primary, page.languages)) != list(map(primary, languages)):
            theirs, ours = " to ".join(page.languages), " to ".join(languages)
            raise InputError(f"The profile {profile!r} is for {theirs}, and the run is {ours}.")
        history += page.history
        start = page.next
    return _renamed(history)


def _renamed(history: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """Under its own name, a translator's segment would be taken for one of theirs in the run."""
    return [replace(entry, translator=f"earlier {entry.translator}") for entry in history]


async def teach(
    transport: Transport,
    session: SessionStart,
    history: Sequence[HistoryEntry],
    progress: Callable[[int], object],
) -> None:
    """Make the profile that `session` describes, and have it learn `history`."""
    await transport.send(session)
    for batch in _batches(history):
        await transport.ask(Seed(run=session.run, profile=session.profile, pairs=(), history=batch))
        progress(len(batch))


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
