"""Executes the commands that change a whole profile."""

from functools import partial
from itertools import zip_longest
from time import monotonic, time

from msgspec.structs import replace

from agents.state.changes import CommandApplied, PairSeeded
from agents.state.errors import as_refusal
from agents.state.handlers import check_mode
from agents.state.profile_state import ProfileState
from agents.state.queries import describe, report
from onlinemt import Profile
from onlinemt.errors import EngineError
from onlinemt.memory.history import HistoryEntry
from onlinemt.text.languages import matches
from streams.codec import RefusedError
from streams.commands import Answer, Delete, EditTerm, Forget, Migrate, Mutation, Seed
from streams.events import Notice

# How long one `Migrate` keeps the profile's translators waiting: a quarter of the second that they
# should wait at most.
MIGRATE_SECONDS = 0.25


def execute(state: ProfileState, command: Mutation) -> Answer:
    """Apply what `command` changes, and add its answer to the state's step."""
    if command.id in state.ids:
        answer = report(state, command)
    elif isinstance(command, Seed):
        answer = seed(state, command)
    elif isinstance(command, EditTerm):
        answer = edit_term(state, command)
    elif isinstance(command, Migrate):
        answer = migrate(state, command)
    else:
        answer = erase(state, command)
    state.step.replies.append(answer)
    return answer


def seed(state: ProfileState, command: Seed) -> Answer:
    """Seeding stops at the first pair that is refused."""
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
    return report(state, command)


def erase(state: ProfileState, command: Forget | Delete) -> Answer:
    state.apply(CommandApplied(command))
    notice = Notice(run=command.run, time=time(), kind="erasure", profile=command.profile)
    translator = command.translator if isinstance(command, Forget) else None
    state.step.replies.append(replace(notice, translator=translator))
    return report(state, command)


def edit_term(state: ProfileState, command: EditTerm) -> Answer:
    term = command.action, command.source, command.target, command.translator
    try:
        lesson = state.profile.study_term(*term, state.record.time)
    except Exception as error:
        return refuse(command, error)
    state.apply(CommandApplied(command))
    state.apply(PairSeeded(lesson))
    return report(state, command)


def migrate(state: ProfileState, command: Migrate) -> Answer:
    """Learn the next slice of the history again, on this worker's model.

    The new profile grows in memory beside the stored one, and one snapshot replaces that with it.
    So a crash costs only the work. The answer that says that all is done comes from a later
    command, since this one's answer may be stored without its snapshot.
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
    """Returns how many entries of the history are learned again by now."""
    if state.rebuilt is None:
        state.rebuilt = Profile(state.model, state.stored.mode, state.stored.settings)
    rebuilt, history = state.rebuilt, state.history
    done, deadline = len(rebuilt.history), monotonic() + MIGRATE_SECONDS
    while done < len(history):
        rebuilt.apply(rebuilt.restudy(history[done]))
        done += 1
        if monotonic() > deadline:
            break
    if done == len(history):
        state.finish_migration(rebuilt)
    return done


def refuse(command: Mutation, error: Exception, preface: str = "") -> Answer:
    refusal = as_refusal(error)
    return command.answer(error=f"{preface}{refusal}", cause=refusal.cause)
