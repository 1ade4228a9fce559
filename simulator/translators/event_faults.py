"""Faults in the stream of events."""

import time
from random import Random

from simulator.scenario.schema import FaultSettings
from streams.codec import encode
from streams.events import VERSION, Request
from streams.limits import MAX_EVENT_BYTES

OF_SEGMENTS = ("duplicate", "late", "malformed", "oversized", "abandoned", "second_post_edit")
STRANGER = "stranger"  # Sends the bad events, so that they use up no translator's numbers.
LATE_BY = 2  # Segments that pass before a late or second post-edit is sent.


def draw(faults: FaultSettings, random: Random) -> set[str]:
    """The faults that one segment meets. It always takes the same count of random numbers."""
    return {name for name in OF_SEGMENTS if random.random() < getattr(faults, name)}


def malformed(run: str, profile: str, variant: int) -> bytes:
    whole = _request(run, profile, "Hello.")
    variants = (
        whole[: len(whole) // 2],
        b"\xff\xfe\x00 not an event",
        whole.replace(b"source", b"sauces"),
        _request(run, profile, "Hello.", version=VERSION + 1000),
    )
    return variants[variant % len(variants)]


def oversized(run: str, profile: str) -> bytes:
    return _request(run, profile, "long " * (MAX_EVENT_BYTES // 4))


def _request(run: str, profile: str, source: str, version: int = VERSION) -> bytes:
    return encode(
        Request(
            version=version,
            run=run,
            time=time.time(),
            profile=profile,
            translator=STRANGER,
            seq=0,
            segment=0,
            source=source,
        )
    )
