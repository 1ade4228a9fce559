"""Carries out the commands that change a whole profile: seeding, erasing, migrating and others."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import filterfalse, zip_longest
from time import monotonic, time

from msgspec.structs import replace

from agents.state.handlers import check_mode
from agents.state.profile_state import ProfileState
from agents.state.queries import check_room, describe, describe_with_numbers, refuse
from agents.state.steps import CommandApplied, PairSeeded, ProfileRestored
from agents.state.transfers import Transfer
from onlinemt import Lesson, Profile
from onlinemt.errors import CatstreamError, EngineError, UnknownTermError
from onlinemt.memory.history import HistoryEntry, Role, TermAction
from onlinemt.profile.storage import read_history
from onlinemt.text.languages import matches
from onlinemt.text.morphology import words_of
from streams.codec import RefusedError
from streams.commands import (
    Answer,
    Delete,
    EditTerm,
    Forget,
    Migrate,
    Mutation,
    Restore,
    ReviewEntry,
    Seed,
    SetRole,
)
from streams.events import SOME_ENTRIES, Notice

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
    done = 0
    try:
        for lessons in study_seeded(state.profile, seeded, command.history):
            state.apply_seeded(list(map(PairSeeded, filterfalse(state.profile.is_repeat, lessons))))
            done += len(lessons)
    except Exception as error:
        return refuse(command, error, f"Pair {done + 1} and those after it were refused. ")
    return describe_with_numbers(state, command)


def study_seeded(
    profile: Profile, pairs: list[HistoryEntry], history: Sequence[HistoryEntry]
) -> Iterator[list[Lesson]]:
    """Yield the lessons of the pairs, in bulk if it can be, and then those of a history.

    The caller must apply each list before it takes the next.
    """
    numbers = [pair.segment for pair in pairs if pair.segment is not None]
    lessons = []
    # A pair may replace an earlier one, and a user's system learns while it studies.
    if len(set(numbers)) == len(numbers) and not profile.model.is_verbatim:
        with suppress(CatstreamError):  # One by one, the pairs before the refused one are learned.
            lessons = profile.study_all(pairs)
    yield lessons
    for entry in [*pairs[len(lessons) :], *history]:
        yield [profile.restudy(entry)]


def erase(state: ProfileState, command: Forget | Delete) -> Answer:
    """Begin to forget or to delete. The table holds the replies back until that is done."""
    state.apply(CommandApplied(command))
    notice = Notice(run=command.run, time=time(), kind="erasure", profile=command.profile)
    if isinstance(command, Forget):
        label = "" if command.is_whole else SOME_ENTRIES
        notice = replace(notice, translator=command.translator, label=label)
    state.step.replies.append(notice)
    return describe_with_numbers(state, command)


def add_entry(state: ProfileState, command: EditTerm | SetRole | ReviewEntry) -> Answer:
    """Add to the history an action on a term, a role or a review."""
    try:
        lesson = study_entry(state.profile, command, state.record.time)
    except Exception as error:
        return refuse(command, error)
    if lesson:
        # The lesson holds all that matters, so the stored command is an empty seed with its id.
        empty = Seed(run=command.run, profile=command.profile, id=command.id, pairs=())
        state.apply(CommandApplied(replace(empty, time=command.time)))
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


def learn_slice(profile: Profile, history: Sequence[HistoryEntry]) -> int:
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
