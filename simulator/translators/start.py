"""What a run's profiles know before its first segment: a memory, or another profile's history."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from onlinemt.corpora import Corpus, Pair
from onlinemt.errors import InputError
from onlinemt.formats.opening import has_corpus_extension
from onlinemt.memory.history import HistoryEntry, PairKind, TermAction
from onlinemt.profile import storage
from onlinemt.profile.seeding import PairKinds
from simulator.report.terminal import messages
from simulator.scenario.log import is_log, read_log
from simulator.translators.workload import is_playable


class Start(NamedTuple):
    """What the user had before a run: what profiles learn first, and the memory to compare with."""

    sources: Sequence[str] = ()  # The files and profiles that `history` came from.
    history: Sequence[HistoryEntry] = ()  # What each profile learns first.
    memory: Sequence[HistoryEntry] = ()  # Their translation memory, for the comparison with it.

    def after(self, profile: str, history: Sequence[HistoryEntry]) -> "Start":
        """Return this start with a served profile's history in front of everything else."""
        return Start([profile, *self.sources], [*history, *self.history], [*history, *self.memory])


def read_start(
    paths: Iterable[str | Path], source_language: str, target_language: str
) -> list[HistoryEntry]:
    """Read corpora, glossaries, logs and stored profiles as one history, file after file."""
    history: list[HistoryEntry] = []
    for path in map(Path, paths):
        if path.is_file() and not has_corpus_extension(path):
            entries = _read_stored(path)
        else:
            entries = _read_corpus(path, source_language, target_language)
        if not entries:
            raise InputError(f"{path} has nothing for a profile to start from.")
        history += entries
    return history


def as_history(
    pairs: Iterable[Pair], teacher: str, kinds: PairKinds | None = None
) -> list[HistoryEntry]:
    """Turn pairs into the entries that seeding would make. Without `kinds`, none is a term."""
    return [
        HistoryEntry(
            pair.source,
            pair.target,
            teacher,
            context=pair.context,
            kind=kinds.of(pair.source, pair.target) if kinds else PairKind.MEMORY,
        )
        for pair in filter(is_playable, pairs)
    ]


def as_earlier(history: Iterable[HistoryEntry]) -> list[HistoryEntry]:
    """Rename a history's translators, so that none is mistaken for a translator of the run."""
    return [replace(entry, translator=f"earlier {entry.translator}") for entry in history]


def _read_corpus(path: Path, source_language: str, target_language: str) -> list[HistoryEntry]:
    if is_log(path):
        return as_history((each.pair for each in read_log(path).segments), path.name)
    corpus = Corpus(path, source_language, target_language)
    entries = as_history(corpus, corpus.name, PairKinds(corpus))
    for note in corpus.notes():
        messages.print(f"{corpus.name}: {note}")
    forbid = TermAction.FORBID
    return entries + [HistoryEntry(*ban, corpus.name, action=forbid) for ban in corpus.bans]


def _read_stored(path: Path) -> list[HistoryEntry]:
    try:
        return as_earlier(storage.read_history(path.read_bytes()).entries)
    except InputError as error:
        raise InputError(f"{path} is no corpus, log or stored profile. {error}") from None
