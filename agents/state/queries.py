"""Answers the commands that change nothing. They need only a profile's history."""

from collections import Counter
from itertools import islice
from typing import Any

from agents.state.changelog import read_key
from agents.state.input_record import InputRecord
from agents.state.profile_state import ProfileState
from agents.state.recovery import UNREADABLE
from agents.state.table import ProfileTable
from onlinemt.history import History
from streams import codec
from streams.commands import Answer, Export, Inspect, ListProfiles, Position, Query, Question

# A page fits in one record even if JSON takes six bytes for each character.
PAGE_CHARACTERS = 100_000
PAGE_NAMES = 500
PAIR_CHARACTERS = 6  # Six times this holds a pair's time and JSON's punctuation.


def answer(profiles: ProfileTable, record: InputRecord, query: Query) -> Answer:
    if isinstance(query, ListProfiles):
        return list_profiles(profiles, record, query)
    state = profiles[record.key]
    return inspect(state, query) if isinstance(query, Inspect) else export(state, query)


def list_profiles(profiles: ProfileTable, record: InputRecord, query: ListProfiles) -> Answer:
    def is_listed(newest_key: bytes) -> bool:
        try:
            key = read_key(newest_key)
        except UNREADABLE:
            return not query.other_model
        return key.exists and not (query.other_model and key.model == profiles.model.fingerprint)

    newest = profiles.store.newest_keys(record.partition, prefix=record.key)
    names = [codec.split_key(profile)[1] for profile, key in newest.items() if is_listed(key)]
    end = query.start + PAGE_NAMES
    return query.answer(profiles=tuple(names[query.start : end]), next=end if names[end:] else None)


def inspect(state: ProfileState, query: Inspect) -> Answer:
    taught = Counter(entry.translator for entry in History(state.history))
    return report(state, query, taught=dict(taught))


def export(state: ProfileState, query: Export) -> Answer:
    pairs: list[tuple[str, str, str]] = []
    times: list[float | None] = []
    characters, following = 0, None
    for entry in islice(History(state.history), query.start, None):
        pair = entry.source, entry.post_edit, entry.translator
        characters += sum(map(len, pair)) + PAIR_CHARACTERS
        if pairs and characters > PAGE_CHARACTERS:
            following = query.start + len(pairs)
            break
        pairs.append(pair)
        times.append(entry.time)
    return describe(state, query, pairs=tuple(pairs), times=tuple(times), next=following)


def report(state: ProfileState, command: Question, **fields: Any) -> Answer:
    """`describe`, with each translator's counts."""
    positions = {name: Position(t.seq, t.segment) for name, t in state.translators.items()}
    return describe(state, command, translators=positions, **fields)


def describe(state: ProfileState, command: Question, **fields: Any) -> Answer:
    stored, model = state.stored, state.model
    return command.answer(
        exists=state.exists,
        mode=stored.mode,
        segments=stored.segments,
        profile_bytes=stored.nbytes,
        languages=state.languages or (model.source_language, model.target_language),
        warning=str(state.refusal or ""),
        **fields,
    )
