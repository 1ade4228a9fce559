"""Answers the commands that change nothing in a profile, a page at a time."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

from msgspec import json
from msgspec.structs import replace

from agents.state.changelog import ChangelogKey, ChangelogStore, readable_key
from agents.state.models import Models, pair_of
from agents.state.profile_state import ProfileState
from agents.state.steps import InputRecord, as_refusal
from agents.state.transfers import Transfer
from onlinemt import Profile, Suggestion
from onlinemt.errors import NoTranslationError
from onlinemt.profile.profile import prepare_together
from onlinemt.scoring.control import is_control
from onlinemt.scoring.weeks import Effort
from onlinemt.terms.termbase import Termbase
from streams import codec
from streams.codec import RefusedError
from streams.commands import (
    CHUNK_BYTES,
    Answer,
    BaseCommand,
    CheckTranslation,
    Explain,
    Export,
    Inspect,
    ListDoubts,
    ListEfforts,
    ListEntries,
    ListProfiles,
    ListTerms,
    Pretranslate,
    Pretranslation,
    ProfileQuery,
    ReadBackup,
    StageBackup,
)

T = TypeVar("T")

# A page fits in one record even if JSON takes six bytes for each character.
PAGE_CHARACTERS = 100_000
PAGE_NAMES = 500
PAIR_CHARACTERS = 6  # Six times this holds a pair's time and JSON's punctuation.
TERM_CHARACTERS = 25  # Likewise for a term's or an effort's other fields, and all fields' names.


def answer_query(state: ProfileState, query: ProfileQuery, models: Models) -> Answer:
    if isinstance(query, Inspect):
        return inspect(state, query, models)
    return QUERIES[type(query)](state, query)


def list_profiles(
    store: ChangelogStore, models: Models, record: InputRecord, query: ListProfiles
) -> Answer:
    """List a page of the run's profiles on the record's partition."""

    def is_listed(profile: bytes, newest: ChangelogKey | None) -> bool:
        model = models.for_profile(profile, newest)
        if query.pair not in (None, pair_of(model)):
            return False
        if newest is None:
            return not query.other_model
        return newest.exists and not (query.other_model and newest.model == model.fingerprint)

    newest = store.newest_keys(record.partition, prefix=record.key)
    listed = (profile for profile, key in newest.items() if is_listed(profile, readable_key(key)))
    names = [codec.split_key(profile)[1] for profile in listed]
    end = query.start + PAGE_NAMES
    return query.answer(profiles=tuple(names[query.start : end]), next=end if names[end:] else None)


def inspect(state: ProfileState, query: Inspect, models: Models) -> Answer:
    history = state.stored.indexed_history
    taught, reviewers = +Counter(history.counts), sorted(history.reviewers)
    pairs = {"model_pair": pair_of(state.model), "model_pairs": models.pairs}
    return describe_with_numbers(
        state, query, taught=dict(taught), reviewers=tuple(reviewers), **pairs
    )


def export(state: ProfileState, query: Export) -> Answer:
    if query.history:
        entries, following = page(state.history, query.start, encoded_size)
        return describe(state, query, history=tuple(entries), next=following)
    entries, following = page(
        (entry for entry in state.stored.indexed_history if entry.action is None),
        query.start,
        lambda e: len(e.source + e.post_edit + e.translator + e.context) + PAIR_CHARACTERS,
    )
    pairs = tuple((entry.source, entry.post_edit, entry.translator) for entry in entries)
    times = tuple(entry.time for entry in entries)
    contexts = tuple(entry.context for entry in entries)
    return describe(state, query, pairs=pairs, times=times, contexts=contexts, next=following)


def list_entries(state: ProfileState, query: ListEntries) -> Answer:
    numbered = (entry for entry in state.history if query.segment in (None, entry.segment))
    selected = list(filter(query.selection.takes, numbered))
    entries, following = page(selected, query.start, encoded_size)
    return describe(state, query, history=tuple(entries), next=following, entries=len(selected))


def list_doubts(state: ProfileState, query: ListDoubts) -> Answer:
    doubted = state.profile.doubted()
    found, following = page(doubted, query.start, encoded_size)
    history, reasons = tuple(each.entry for each in found), tuple(each.reason for each in found)
    about = {"next": following, "entries": len(doubted)}
    return describe(state, query, history=history, reasons=reasons, **about)


def list_efforts(state: ProfileState, query: ListEfforts) -> Answer:
    """Measure one page of the history only, so that no translator waits long."""
    history, languages = state.history, state.languages or pair_of(state.model)
    entries, following = page(
        history,
        query.start,
        lambda e: len(e.source + e.post_edit + e.translator) + TERM_CHARACTERS,
    )
    efforts = tuple(Effort.of(e, *languages) for e in entries if e.suggestion is not None)
    return describe(state, query, efforts=efforts, next=following, entries=len(history))


def list_terms(state: ProfileState, query: ListTerms) -> Answer:
    if isinstance(state.stored, Profile):
        found = state.stored.terms(query.search)
    else:
        found = Termbase.of(state.history, *state.languages or ()).search(query.search)
    terms, following = page(
        (term for term in found if query.origin in (None, term.origin)),
        query.start,
        lambda each: len(each.source + each.target + each.translator) + TERM_CHARACTERS,
    )
    return describe(state, query, terms=tuple(terms), next=following)


def check(state: ProfileState, query: CheckTranslation) -> Answer:
    if refusal := state.refusal:
        return refuse(query, refusal)
    if is_control(query.profile, query.source, query.control_share):
        return query.answer(failures=state.warnings_without_terms(query.source, query.target))
    failures = state.profile.checker(query.source, query.context)(query.target)
    return query.answer(failures=tuple(failures))


def pretranslate(state: ProfileState, query: Pretranslate) -> Answer:
    """Translate the first few sources: only one batch, so that no translator waits long."""
    sources = query.sources[: state.model.events_in_batch]
    try:
        prepare_together((state.profile, source) for source, _ in sources)
        found = (pretranslation(state.profile, *each, query.translator) for each in sources)
        translations, _ = page(found, 0, lambda each: len(repr(each)))
    except Exception as error:
        return refuse(query, error)
    return query.answer(translations=tuple(translations))


def pretranslation(profile: Profile, source: str, context: str, translator: str) -> Pretranslation:
    """Translate one source of a batch. One that the engine will not translate fails alone."""
    try:
        found = profile.translate(source, context, translator=translator)
    except NoTranslationError as error:
        return Pretranslation("", 0, (), None, str(error))
    return Pretranslation(found.text, found.match, found.warnings, found.memory)


def explain(state: ProfileState, query: Explain) -> Answer:
    source, context, translator = query.source, query.context, query.translator
    try:
        if query.suggestion is None:
            suggestion = state.profile.translate(source, context, translator=translator)
        else:
            suggestion = Suggestion(source, query.suggestion, context=context)
        whole = state.profile.explain(suggestion, translator)
    except Exception as error:
        return refuse(query, error)
    changes, following = page(whole.changes, query.start, encoded_size)
    return query.answer(explanation=replace(whole, changes=tuple(changes)), next=following)


def read_backup(state: ProfileState, query: ReadBackup) -> Answer:
    """Answer with a chunk of the stored profile, which is set aside when the first is asked for."""
    if not state.exists:
        return describe(state, query)
    if not query.start and query.transfer not in state.transfers:
        state.transfers[query.transfer] = Transfer(bytearray(state.stored.to_bytes()))
    data, end = state.transfers.resume(query.transfer).data, query.start + CHUNK_BYTES
    if is_last := end >= len(data):
        del state.transfers[query.transfer]
    chunk = bytes(data[query.start : end])
    return describe(state, query, data=chunk, next=None if is_last else end)


def stage_backup(state: ProfileState, query: StageBackup) -> Answer:
    """Hold a chunk of a backup for a `Restore`. One that comes twice does no harm."""
    check_room(state, query.profile, query.overwrite)
    if not query.start:
        state.transfers.setdefault(query.transfer, Transfer(bytearray(), query.overwrite))
    staged = state.transfers.resume(query.transfer, query.start).data
    staged[query.start : query.start + len(query.data)] = query.data
    return query.answer()


QUERIES: dict[type, Callable[[ProfileState, Any], Answer]] = {
    Export: export,
    ListEntries: list_entries,
    ListDoubts: list_doubts,
    ListEfforts: list_efforts,
    ListTerms: list_terms,
    CheckTranslation: check,
    Pretranslate: pretranslate,
    Explain: explain,
    ReadBackup: read_backup,
    StageBackup: stage_backup,
}


def encoded_size(item: object) -> int:
    return len(json.encode(item))


def page(items: Iterable[T], start: int, size: Callable[[T], int]) -> tuple[list[T], int | None]:
    """Return the items from `start` that fit in one answer, and the next page's start, if any."""
    taken: list[T] = []
    characters = 0
    for item in islice(items, start, None):
        characters += size(item)
        if taken and characters > PAGE_CHARACTERS:
            return taken, start + len(taken)
        taken.append(item)
    return taken, None


def describe_with_numbers(state: ProfileState, command: BaseCommand, **fields: Any) -> Answer:
    """Answer with the profile's description, and the next numbers of each translator."""
    positions = state.departed | {name: each.position for name, each in state.translators.items()}
    return describe(state, command, translators=positions, **fields)


def describe(state: ProfileState, command: BaseCommand, **fields: Any) -> Answer:
    """Answer a command with `fields`, and with the profile's mode, size and languages."""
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


def check_room(state: ProfileState, name: str, overwrite: bool) -> None:
    if state.exists and not overwrite:
        reason = f"The profile {name} exists, and the restore was not told to overwrite it."
        raise RefusedError("exists", reason)


def refuse(command: BaseCommand, error: Exception, preface: str = "") -> Answer:
    refusal = as_refusal(error)
    return command.answer(error=f"{preface}{refusal}", cause=refusal.cause)
