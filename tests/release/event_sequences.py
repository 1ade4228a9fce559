"""The events behind `fixtures/topics`, for `write_fixtures.py`.

Each function gives one profile's events: those that the release handled, and those to send next.
"""

from collections import Counter

import msgspec

from streams import commands, events
from tests.release.cluster import RUN
from tests.release.library_use import GLOSSARY, pairs, revised

TIME = 1_798_000_000.0
CENTURY = 3e9  # In seconds.


class Sender:
    """Builds one profile's messages as JSON values, and keeps its translators' counts."""

    def __init__(self, profile):
        self.address, self.counts = {"run": RUN, "time": TIME, "profile": profile}, Counter()

    def event(self, struct, translator="ana", **fields):
        fields = {"seq": self.counts[translator]} | fields
        self.counts[translator] += 1
        return msgspec.to_builtins(struct(**self.address, translator=translator, **fields))

    def request(self, segment, translator="ana", **fields):
        source = pairs("work")[segment][0]
        return self.event(events.Request, translator, segment=segment, source=source, **fields)

    def post_edit(self, segment, translator="ana", **fields):
        fields = {"segment": segment, "text": pairs("work")[segment][1]} | fields
        return self.event(events.PostEdit, translator, **fields)

    def segment(self, *which):
        return [self.request(*which), self.post_edit(*which)]

    def command(self, struct, **fields):
        self.counts[None] += 1
        name = f"{self.address['profile']}-{self.counts[None]}"
        return msgspec.to_builtins(struct(**self.address, id=name, **fields))


def team_events():
    """A snapshot and steps after it. Each holds an open request and an early event."""
    team, work = Sender("team"), pairs("work")
    session = {"kind": "careful", "document": "minutes", "expires_after": CENTURY}
    seed = team.command(commands.Seed, pairs=GLOSSARY, translator="glossary.csv")
    unnumbered = team.post_edit(9, "eva", seq=events.NEXT, id="once", source=work[9][0])
    late_for_ben, late_for_cy = team.request(3, "ben"), team.request(7, "cy")
    before = [
        team.event(events.SessionStart, **session),
        seed,
        *team.segment(0),
        *team.segment(1, "mallory"),
        team.request(2),
        team.post_edit(3, "ben"),
        unnumbered,
        team.command(commands.Forget, translator="mallory"),
        team.command(commands.Seed, pairs=pairs("train")[:2], translator="memory.tmx"),
        team.request(4),
        team.post_edit(4, clean=revised(work[4][1]), waited_ms=12.5),
        team.post_edit(4, text=revised(work[4][1])),
        team.post_edit(14),  # Rejected, since it was never requested.
        team.request(6),
        team.post_edit(7, "cy"),
        *(last := team.segment(8)),
    ]
    after = [
        team.command(commands.Inspect),
        team.command(commands.Export),
        *(last[-1], unnumbered, seed),  # Duplicates.
        *(team.post_edit(2), team.post_edit(6), late_for_ben, late_for_cy),
        team.post_edit(0, text=revised(work[0][1])),
        team.request(10, "eva", seq=events.NEXT, id="twice"),
        *team.segment(11),
        team.command(commands.Forget, translator="glossary.csv"),
        *team.segment(12),
        team.event(events.SessionEnd),
        team.command(commands.Export, start=2),
        team.command(commands.Inspect),
    ]
    return before, after


def steps_only_events():
    """No snapshot, another mode, and a translator whose session was refused."""
    solo = Sender("solo")
    before = [solo.event(events.SessionStart, mode="rerank"), *solo.segment(0), *solo.segment(1)]
    before += [solo.event(events.SessionStart, "ben", mode="grow"), solo.event(events.SessionEnd)]
    before += [solo.request(2)]
    after = [solo.post_edit(2), solo.request(3, "ben"), solo.command(commands.Inspect)]
    return before, [*after, solo.command(commands.Delete)]


def deleted_events():
    """A deleted profile, whose translator's counts go on."""
    gone = Sender("deleted")
    before = [*gone.segment(0), gone.command(commands.Delete)]
    return before, [gone.command(commands.Inspect), *gone.segment(1)]


def large_events():
    """A snapshot of over 900 kB, which takes two records."""
    large = Sender("large")
    long_pairs = [("word " * 3_900, "palabra " * 2_400)] * 12
    before = [large.command(commands.Seed, pairs=long_pairs, mode="static") for _ in range(2)]
    before.append(large.command(commands.Forget, translator="nobody"))
    return before, [large.command(commands.Inspect)]
