"""Answers the commands that change nothing. Most need only a profile's history."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

from msgspec import json

from agents.state.changelog import ChangelogKey
from agents.state.errors import as_refusal
from agents.state.input_record import InputRecord
from agents.state.models import Models, pair_of
from agents.state.profile_state import ProfileState
from agents.state.recovery import readable_key
from agents.state.table import ProfileTable
from onlinemt import Profile
from onlinemt.memory.history import History
from onlinemt.profile.profile import prepare_together
from onlinemt.terms.termbase import Termbase
from streams import codec
from streams.commands import (
    Answer,
    CheckTranslation,
    Export,
    Inspect,
    ListProfiles,
    ListTerms,
    Position,
    Pretranslate,
    Pretranslation,
    Question,
)

# A page fits in one record even if JSON takes six bytes for each character.
PAGE_CHARACTERS = 100_000
PAGE_NAMES = 500
PAIR_CHARACTERS = 6  # Six times this holds a pair's time and JSON's punctuation.
TERM_CHARACTERS = 25  # The same for a term's other fields, and the names of all.

T = TypeVar("T")


def answer(state: ProfileState, query: Inspect | Export | ListTerms, models: Models) -> Answer:
    if isinstance(query, ListTerms):
        return list_terms(state, query)
    if isinstance(query, CheckTranslation):
        return check(state, query)
    if isinstance(query, Pretranslate):
        return pretranslate(state, query)
    return inspect(state, query, models) if isinstance(query, Inspect) else export(state, query)


def list_profiles(profiles: ProfileTable, record: InputRecord, query: ListProfiles) -> Answer:
    def is_listed(profile: bytes, newest: ChangelogKey | None) -> bool:
        model = profiles.models.for_profile(profile, newest)
        if query.pair not in (None, pair_of(model)):
            return False
        if newest is None:
            return not query.other_model
        return newest.exists and not (query.other_model and newest.model == model.fingerprint)

    newest = profiles.store.newest_keys(record.partition, prefix=record.key)
    listed = (profile for profile, key in newest.items() if is_listed(profile, readable_key(key)))
    names = [codec.split_key(profile)[1] for profile in listed]
    end = query.start + PAGE_NAMES
    return query.answer(profiles=tuple(names[query.start : end]), next=end if names[end:] else None)


def inspect(state: ProfileState, query: Inspect, models: Models) -> Answer:
    taught = Counter(entry.translator for entry in History(state.history))
    pairs = {"model_pair": pair_of(state.model), "model_pairs": models.pairs}
    return report(state, query, taught=dict(taught), **pairs)


def export(state: ProfileState, query: Export) -> Answer:
    if query.history:
        entries, following = page(state.history, query.start, lambda each: len(json.encode(each)))
        return describe(state, query, history=tuple(entries), next=following)
    entries, following = page(
        (entry for entry in History(state.history) if entry.action is None),
        query.start,
        lambda e: len(e.source + e.post_edit + e.translator + e.context) + PAIR_CHARACTERS,
    )
    pairs = tuple((entry.source, entry.post_edit, entry.translator) for entry in entries)
    times = tuple(entry.time for entry in entries)
    contexts = tuple(entry.context for entry in entries)
    return describe(state, query, pairs=pairs, times=times, contexts=contexts, next=following)


def list_terms(state: ProfileState, query: ListTerms) -> Answer:
    if isinstance(state.stored, Profile):
        found = state.stored.terms(query.search)
    else:
        found = Termbase.of(state.history, *state.languages or ()).search(query.search)
    terms, following = page(
        found,
        query.start,
        lambda each: len(each.source + each.target + each.translator) + TERM_CHARACTERS,
    )
    return describe(state, query, terms=tuple(terms), next=following)


def check(state: ProfileState, query: CheckTranslation) -> Answer:
    if refusal := state.refusal:
        return query.answer(error=str(refusal), cause=refusal.cause)
    failures = state.profile.checker(query.source, query.context)(query.target)
    return query.answer(failures=tuple(failures))


def pretranslate(state: ProfileState, query: Pretranslate) -> Answer:
    """Takes no more sources than a batch of events has, so that no translator waits long."""
    sources = query.sources[: state.model.events_in_batch]
    try:
        prepare_together((state.profile, source) for source, _ in sources)
        suggestions = (state.profile.translate(*each) for each in sources)
        found = (Pretranslation(s.text, s.match, s.warnings, s.memory) for s in suggestions)
        translations, _ = page(found, 0, lambda each: len(repr(each)))
    except Exception as error:
        refusal = as_refusal(error)
        return query.answer(error=str(refusal), cause=refusal.cause)
    return query.answer(translations=tuple(translations))


def page(items: Iterable[T], start: int, size: Callable[[T], int]) -> tuple[list[T], int | None]:
    """The items from `start` that fit in one answer, and where the next page starts, if any."""
    taken: list[T] = []
    characters = 0
    for item in islice(items, start, None):
        characters += size(item)
        if taken and characters > PAGE_CHARACTERS:
            return taken, start + len(taken)
        taken.append(item)
    return taken, None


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
