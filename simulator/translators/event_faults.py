"""Faults in the stream of events: which ones a segment gets, and the invalid events to send."""

import time
from random import Random

from simulator.scenario.schema import FaultSettings
from streams.codec import encode
from streams.events import VERSION, Request
from streams.limits import MAX_EVENT_BYTES

NAMES = ("duplicate", "late", "malformed", "oversized", "abandoned", "second_post_edit")
INVALID_SENDER = "stranger"  # No translator's name, so that invalid events use up nobody's `seq`.
LATE_BY = 2  # Segments that pass before a late or second post-edit is sent.


def draw(faults: FaultSettings, random: Random) -> set[str]:
    """The faults of one segment. It always takes the same count of random numbers."""
    return {name for name in NAMES if random.random() < getattr(faults, name)}


def malformed(run: str, profile: str, variant: int) -> bytes:
    """An event that is cut off, is not JSON, lacks a field or has an unknown version."""
    whole = _request(run, profile, "Hello.")
    variants = (
        whole[: len(whole) // 2],
        b"\xff\xfe\x00 not an event",
        whole.replace(b"source", b"sauces"),
        _request(run, profile, "Hello.", version=VERSION + 1000),
    )
    return variants[variant % len(variants)]


def oversized(run: str, profile: str) -> bytes:
    """A request that is over the size limit of an event."""
    return _request(run, profile, "long " * (MAX_EVENT_BYTES // 4))


def _request(run: str, profile: str, source: str, version: int = VERSION) -> bytes:
    return encode(
        Request(
            version=version,
            run=run,
            time=time.time(),
            profile=profile,
            translator=INVALID_SENDER,
            seq=0,
            segment=0,
            source=source,
        )
    )
