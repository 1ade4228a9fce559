"""Lets the waiting requests of several profiles share one search, where that is quicker."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from agents.state.input_record import InputRecord
from agents.state.table import ProfileTable
from onlinemt.profile import prepare_together
from streams.codec import RefusedError, decode_event
from streams.events import Request


def rounds(records: Sequence[InputRecord]) -> list[list[InputRecord]]:
    """Each profile's first record, then each one's second, and so on."""
    found: list[list[InputRecord]] = []
    seen: Counter[bytes] = Counter()
    for record in records:
        if seen[record.key] == len(found):
            found.append([])
        found[seen[record.key]].append(record)
        seen[record.key] += 1
    return found


def prepare(profiles: ProfileTable, records: Sequence[InputRecord]) -> None:
    """Search ahead for the requests among one round's records. No profile changes."""
    requests = []
    for record in records:
        with suppress(RefusedError):
            event = decode_event(record.payload)
            if isinstance(event, Request) and record.key in profiles.data:
                requests.append((profiles[record.key].profile, event.source))
    # A request that fails here fails again in its handler, which rejects that one alone.
    with suppress(Exception):
        prepare_together(requests)
