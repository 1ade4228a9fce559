"""Carries out commands about a whole profile."""

from collections import Counter
from itertools import islice
from typing import Any

from msgspec.structs import replace

from agents.state import handlers
from agents.state.profile_state import Change, CommandApplied, PairSeeded, ProfileState
from agents.state.sequencer import as_refusal
from streams.commands import Answer, Delete, Export, Forget, Position, Question, Seed

Order = Seed | Forget | Delete

PAGE_CHARACTERS = 100_000
PAGE_NAMES = 500


def obey(state: ProfileState, command: Order) -> tuple[list[Change], Answer]:
    """Apply what `command` changes. Seeding stops at the first pair that is refused."""
    changes: list[Change] = []
    if command.id in state.ids:
        return changes, report(state, command)
    if not isinstance(command, Seed):
        state.apply(change := CommandApplied(command))
        return [change], report(state, command)
    if not state.exists:
        handlers.check_mode(state, command.mode)
    changes.append(CommandApplied(replace(command, pairs=())))  # The lessons hold the pairs.
    state.apply(changes[-1])
    for source, target in command.pairs:
        try:
            lesson = state.profile.study_pair(source, target, command.translator)
        except Exception as error:
            reason = f"Pair {len(changes)} and those after it were refused. {as_refusal(error)}"
            return changes, answer(command, error=reason)
        changes.append(PairSeeded(lesson))
        state.apply(changes[-1])
    return changes, report(state, command)


def inspect(state: ProfileState, command: Question) -> Answer:
    taught = Counter(lesson.translator for lesson in state.profile.lessons)
    return report(state, command, taught=dict(taught))


def report(state: ProfileState, command: Question, **fields: Any) -> Answer:
    positions = {name: Position(t.seq, t.segment) for name, t in state.translators.items()}
    return describe(state, command, translators=positions, **fields)


def export(state: ProfileState, command: Export) -> Answer:
    pairs: list[tuple[str, str, str]] = []
    characters = 0
    for lesson in islice(state.profile.lessons, command.start, None):
        pair = lesson.source, lesson.post_edit, lesson.translator
        characters += sum(map(len, pair)) + len(pair)
        if pairs and characters > PAGE_CHARACTERS:
            return describe(state, command, pairs=tuple(pairs), next=command.start + len(pairs))
        pairs.append(pair)
    return describe(state, command, pairs=tuple(pairs))


def list_page(names: list[str], command: Question, start: int) -> Answer:
    end = start + PAGE_NAMES
    return answer(command, profiles=tuple(names[start:end]), next=end if names[end:] else None)


def describe(state: ProfileState, command: Question, **fields: Any) -> Answer:
    profile = state.profile
    fields |= {"mode": profile.mode, "segments": profile.segments, "profile_bytes": profile.nbytes}
    languages = state.model.source_language, state.model.target_language
    return answer(command, exists=state.exists, languages=languages, **fields)


def answer(command: Question, **fields: Any) -> Answer:
    return Answer(
        run=command.run, time=command.time, id=command.id, profile=command.profile, **fields
    )
