"""Carries out commands about a whole profile."""

from collections import Counter
from itertools import islice
from typing import Any

from msgspec.structs import replace

from agents import verbs
from agents.ledger import Change, Ledger, Obeyed, Seeded
from agents.turns import as_refusal
from streams.commands import Answer, Delete, Export, Forget, Position, Question, Seed

Order = Seed | Forget | Delete

PAGE_CHARACTERS = 100_000
PAGE_NAMES = 500


def obey(ledger: Ledger, command: Order) -> tuple[list[Change], Answer]:
    """Apply what `command` changes. Seeding stops at the first pair that is refused."""
    changes: list[Change] = []
    if command.id in ledger.ids:
        return changes, report(ledger, command)
    if not isinstance(command, Seed):
        ledger.apply(change := Obeyed(command))
        return [change], report(ledger, command)
    if not ledger.exists:
        verbs.check_mode(ledger, command.mode)
    changes.append(Obeyed(replace(command, pairs=())))  # The lessons hold the pairs.
    ledger.apply(changes[-1])
    for source, target in command.pairs:
        try:
            lesson = ledger.profile.study_pair(source, target, command.translator)
        except Exception as error:
            reason = f"Pair {len(changes)} and those after it were refused. {as_refusal(error)}"
            return changes, answer(command, error=reason)
        changes.append(Seeded(lesson))
        ledger.apply(changes[-1])
    return changes, report(ledger, command)


def inspect(ledger: Ledger, command: Question) -> Answer:
    taught = Counter(lesson.translator for lesson in ledger.profile.lessons)
    return report(ledger, command, taught=dict(taught))


def report(ledger: Ledger, command: Question, **fields: Any) -> Answer:
    positions = {name: Position(t.seq, t.segment) for name, t in ledger.translators.items()}
    return describe(ledger, command, translators=positions, **fields)


def export(ledger: Ledger, command: Export) -> Answer:
    pairs: list[tuple[str, str, str]] = []
    characters = 0
    for lesson in islice(ledger.profile.lessons, command.start, None):
        pair = lesson.source, lesson.post_edit, lesson.translator
        characters += sum(map(len, pair)) + len(pair)
        if pairs and characters > PAGE_CHARACTERS:
            return describe(ledger, command, pairs=tuple(pairs), next=command.start + len(pairs))
        pairs.append(pair)
    return describe(ledger, command, pairs=tuple(pairs))


def list_page(names: list[str], command: Question, start: int) -> Answer:
    end = start + PAGE_NAMES
    return answer(command, profiles=tuple(names[start:end]), next=end if names[end:] else None)


def describe(ledger: Ledger, command: Question, **fields: Any) -> Answer:
    profile = ledger.profile
    fields |= {"mode": profile.mode, "segments": profile.segments, "profile_bytes": profile.nbytes}
    languages = ledger.model.source_language, ledger.model.target_language
    return answer(command, exists=ledger.exists, languages=languages, **fields)


def answer(command: Question, **fields: Any) -> Answer:
    return Answer(
        run=command.run, time=command.time, id=command.id, profile=command.profile, **fields
    )
