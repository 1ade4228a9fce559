"""Handles the commands about a whole profile: first the queries, then those that change it."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, zip_longest
from time import monotonic, time
from typing import Any, TypeVar

from msgspec import json
from msgspec.structs import replace

from agents.state.changelog import ChangelogKey, ChangelogStore, readable_key
from agents.state.handlers import check_mode
from agents.state.models import Models, pair_of
from agents.state.profile_state import ProfileState
from agents.state.steps import CommandApplied, InputRecord, PairSeeded, ProfileRestored, as_refusal
from agents.state.transfers import Transfer
from onlinemt import Lesson, Profile
from onlinemt.errors import EngineError, UnknownTermError
from onlinemt.memory.history import History, HistoryEntry, Role, TermAction
from onlinemt.profile.profile import prepare_together
from onlinemt.profile.storage import read_history
from onlinemt.scoring.control import is_control
from onlinemt.scoring.weeks import Effort
from onlinemt.terms.termbase import Termbase
from onlinemt.text.languages import matches
from onlinemt.text.morphology import words_of
from streams import codec
from streams.codec import RefusedError
from streams.commands import (
    CHUNK_BYTES,
    Answer,
    BaseCommand,
    CheckTranslation,
    Delete,
    EditTerm,
    Export,
    Forget,
    Inspect,
    ListDoubts,
    ListEfforts,
    ListEntries,
    ListProfiles,
    ListTerms,
    Migrate,
    Mutation,
    Position,
    Pretranslate,
    Pretranslation,
    ProfileQuery,
    ReadBackup,
    Restore,
    ReviewEntry,
    Seed,
    SetRole,
    StageBackup,
)
from streams.events import Notice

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
    history = History(state.history)
    taught, reviewers = Counter(entry.translator for entry in history), sorted(history.reviewers)
    pairs = {"model_pair": pair_of(state.model), "model_pairs": models.pairs}
    return describe_with_numbers(
        state, query, taught=dict(taught), reviewers=tuple(reviewers), **pairs
    )


def export(state: ProfileState, query: Export) -> Answer:
    if query.history:
        entries, following = page(state.history, query.start, encoded_size)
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


def list_entries(state: ProfileState, query: ListEntries) -> Answer:
    selected = list(filter(query.selection.takes, state.history))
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
        suggestions = (
            state.profile.translate(*each, translator=query.translator) for each in sources
        )
        found = (Pretranslation(s.text, s.match, s.warnings, s.memory) for s in suggestions)
        translations, _ = page(found, 0, lambda each: len(repr(each)))
    except Exception as error:
        return refuse(query, error)
    return query.answer(translations=tuple(translations))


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
    positions = {name: Position(t.seq, t.segment) for name, t in state.translators.items()}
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


# How long one `Migrate` keeps the profile's translators waiting: a quarter of the second that they
# should wait at most.
MIGRATE_SECONDS = 0.25


def execute(state: ProfileState, command: Mutation) -> Answer:
    """Apply what `command` changes, and add its answer to the state's step."""
    if command.id in state.ids:
        answer = describe_with_numbers(state, command)
    elif isinstance(command, Seed):
        answer = seed(state, command)
    elif isinstance(command, EditTerm | SetRole | ReviewEntry):
        answer = add_entry(state, command)
    elif isinstance(command, Restore):
        answer = restore(state, command)
    elif isinstance(command, Migrate):
        answer = migrate(state, command)
    else:
        answer = erase(state, command)
    state.step.replies.append(answer)
    return answer


def seed(state: ProfileState, command: Seed) -> Answer:
    """Teach a profile the command's pairs, up to the first that is refused."""
    try:
        check_mode(state, state.profile.mode if state.exists else command.mode)
    except RefusedError as error:
        return refuse(command, error)
    # The lessons hold what is left out.
    state.apply(CommandApplied(replace(command, pairs=(), history=(), contexts=(), segments=())))
    pairs = zip_longest(command.pairs, command.contexts, command.segments)
    new_entry = partial(HistoryEntry, time=state.record.time, kind=command.kind)
    seeded = [
        new_entry(source, target, command.translator, segment, context=context or "")
        for (source, target), context, segment in pairs
    ]
    for number, entry in enumerate([*seeded, *command.history], 1):
        try:
            lesson = state.profile.restudy(entry)
        except Exception as error:
            return refuse(command, error, f"Pair {number} and those after it were refused. ")
        if not state.profile.is_repeat(lesson):
            state.apply(PairSeeded(lesson))
    return describe_with_numbers(state, command)


def erase(state: ProfileState, command: Forget | Delete) -> Answer:
    """Forget a translator or delete the profile, and tell readers to drop that text too."""
    state.apply(CommandApplied(command))
    notice = Notice(run=command.run, time=time(), kind="erasure", profile=command.profile)
    translator = command.translator if isinstance(command, Forget) else None
    state.step.replies.append(replace(notice, translator=translator))
    return describe_with_numbers(state, command)


def add_entry(state: ProfileState, command: EditTerm | SetRole | ReviewEntry) -> Answer:
    """Add to the history an action on a term, a role or a review."""
    try:
        lesson = study_entry(state.profile, command, state.record.time)
    except Exception as error:
        return refuse(command, error)
    if lesson:
        # The lesson holds all that matters, so the stored command is an empty seed with its id.
        about = {"run": command.run, "time": command.time, "profile": command.profile}
        state.apply(CommandApplied(Seed(**about, id=command.id, pairs=())))
        state.apply(PairSeeded(lesson))
    return describe_with_numbers(state, command)


def study_entry(
    profile: Profile, command: EditTerm | SetRole | ReviewEntry, now: float
) -> Lesson | None:
    name = command.translator
    if isinstance(command, ReviewEntry):
        return profile.study_review(command.entry, command.accepted, name, now)
    if isinstance(command, SetRole):
        has_it = profile.roles.get(name, Role.TRANSLATOR) is command.role
        return None if has_it else profile.study_role(name, command.role, now)
    lesson = profile.study_term(command.action, command.source, command.target, name, now)
    if command.is_review or command.spares_others:
        check_term_edit(profile, command)
    return lesson


def check_term_edit(profile: Profile, command: EditTerm) -> None:
    """Refuse a review of what is no inferred term, and a translator's undoing of another's term."""
    source, target, action = words_of(command.source), words_of(command.target), command.action
    is_for_any_source = action is TermAction.FORBID and not source
    named = [
        term
        for term in profile.terms()
        if (is_for_any_source or words_of(term.source) == source)
        and (not target or words_of(term.target) == target)
    ]
    if command.is_review and all(term.is_given for term in named):
        name = f"{command.source} = {command.target}"
        raise UnknownTermError(f"The profile has no inferred term {name!r}.")
    # Without a target, a removal would also take colleagues' wordings that are not in force.
    is_too_wide = action is TermAction.REMOVE and not (named and target)
    has_others = any(term.translator != command.translator for term in named)
    if command.spares_others and (has_others or is_too_wide):
        reason = "Only a reviewer may change a wording that someone else taught."
        raise RefusedError("forbidden", f"{reason} Name one of your own, with its target.")


def migrate(state: ProfileState, command: Migrate) -> Answer:
    """Learn the next slice of the history again, on this worker's model.

    The new profile grows in memory beside the stored one, which one snapshot then replaces. So a
    crash costs only the work. Only a later command answers that all is done, since this one's
    answer may be stored without its snapshot.
    """
    try:
        check_model(state, command.model)
        if not state.needs_migration:
            return describe(state, command)
        return describe(state, command, next=rebuild_slice(state), entries=len(state.history))
    except Exception as error:
        if not isinstance(error, EngineError):
            state.rebuilt = None  # It may have stopped half way through a lesson.
        return refuse(command, error)


def check_model(state: ProfileState, wanted: str) -> None:
    model = state.model
    if wanted != model.fingerprint:
        reason = f"The agents run model {model.fingerprint}, not {wanted}."
        raise RefusedError("wrong-model", f"{reason} Restart the server or every worker on it.")
    offered = model.source_language, model.target_language
    if state.languages and not all(map(matches, state.languages, offered)):
        old, new = " to ".join(state.languages), " to ".join(offered)
        raise RefusedError("model", f"The profile is for {old}, and the model translates {new}.")


def rebuild_slice(state: ProfileState) -> int:
    """Rebuild for a short while, and return how many entries are rebuilt in all."""
    if state.rebuilt is None:
        state.rebuilt = Profile(state.model, state.stored.mode, state.stored.settings)
    rebuilt, history = state.rebuilt, state.history
    if (done := learn_slice(rebuilt, history)) == len(history):
        state.finish_migration(rebuilt)
    return done


def learn_slice(profile: Profile, history: list[HistoryEntry]) -> int:
    """Teach a profile more of a history for a short while, and return how many entries it has."""
    done, deadline = profile.history_size, monotonic() + MIGRATE_SECONDS
    while done < len(history):
        profile.apply(profile.restudy(history[done]))
        done += 1
        if monotonic() > deadline:
            break
    return done


def restore(state: ProfileState, command: Restore) -> Answer:
    """Load a staged backup, or rebuild a slice of one from another model.

    Once it is whole, one step puts it in the profile's place, so a crash leaves the old or the new.
    """
    if command.transfer in state.ids:
        return describe(state, command)
    try:
        transfer = state.transfers.resume(command.transfer)
        check_room(state, command.profile, transfer.overwrite)
        rebuilt, history = transfer.rebuilt or load_backup(state, transfer), transfer.history
        if (done := learn_slice(rebuilt, history)) < len(history):
            return describe(state, command, next=done, entries=len(history))
    except Exception as error:
        if not isinstance(error, EngineError):
            state.transfers.pop(command.transfer, None)
        return refuse(command, error)
    del state.transfers[command.transfer]
    if state.exists:
        notice = Notice(run=command.run, time=time(), kind="erasure", profile=command.profile)
        state.step.replies.append(notice)
    state.apply(ProfileRestored(command.transfer, rebuilt.to_bytes()))
    return describe(state, command)


def load_backup(state: ProfileState, transfer: Transfer) -> Profile:
    """Load a backup of this model, or else start the empty profile that will learn its history."""
    data = bytes(transfer.data)
    stored = read_history(data)
    if stored.model == state.model.fingerprint:
        transfer.rebuilt = Profile.from_bytes(state.model, data)
    else:
        state.model.check_mode(stored.mode)
        transfer.rebuilt = Profile(state.model, stored.mode, stored.settings)
        transfer.history = stored.entries
    return transfer.rebuilt


def check_room(state: ProfileState, name: str, overwrite: bool) -> None:
    if state.exists and not overwrite:
        reason = f"The profile {name} exists, and the restore was not told to overwrite it."
        raise RefusedError("exists", reason)


def refuse(command: BaseCommand, error: Exception, preface: str = "") -> Answer:
    refusal = as_refusal(error)
    return command.answer(error=f"{preface}{refusal}", cause=refusal.cause)
