"""Who translates what: each translator's name, profile, kind and segments."""

import hashlib
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import count, islice, pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from onlinemt.corpora import Corpus, Pair
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, InputError
from simulator.scenario.kinds import Behaviour, SegmentToEdit, behaviour
from simulator.scenario.schema import Drift, Kind, Scenario
from simulator.translators.load import LONGEST_PAUSE
from simulator.translators.twin import twin

SHUFFLED_RUN = 25  # Our choice: about a page, so that a segment keeps its context.


class Assignment(NamedTuple):
    """One translator's part in a run."""

    number: int
    name: str
    profile: str
    kind: Kind
    behaviour: Behaviour
    pairs: Iterator[Pair]
    segments: int | None  # None for as many as the stages leave time for.
    twin: Behaviour | None = None  # Post-edits the baseline, unless that would come out the same.
    owns_terms: bool = False  # Whether the post-edits are their own clean references.


def _with_own_terms(assignments: Sequence[Assignment]) -> Iterator[Assignment]:
    """Mark each `terminology` translator whose whole profile writes the same terms.

    Such terms are what the profile is meant to learn. Among colleagues who write otherwise, they
    are errors like any others.
    """
    habits = defaultdict(list)  # By profile: each member's kind and terms. Coined terms go by name.
    for each in assignments:
        habits[each.profile].append((each.kind.kind, each.kind.options.get("terms") or each.name))
    agreed = {name for name, team in habits.items() if team.count(team[0]) == len(team)}
    for each in assignments:
        yield each._replace(owns_terms=each.kind.kind == "terminology" and each.profile in agreed)


class ShardedCorpus:
    """A corpus in adjacent shards, cut between documents if that leaves every shard enough.

    A team that interleaves pools its shards, and takes their segments in turn.
    """

    def __init__(self, pairs: Sequence[Pair], scenario: Scenario) -> None:
        self.pairs = pairs
        translators = scenario.translator_count
        cuts = _cuts(pairs, translators, scenario.segments)
        teams = [*range(0, translators, scenario.team_size if scenario.interleave else 1)]
        self._shards = [
            range(cuts[first] + turn, cuts[end], end - first)
            for first, end in pairwise([*teams, translators])
            for turn in range(end - first)
        ]
        self.reused = 0  # Segments that were handed out before, to anyone.
        self._handed_out = bytearray(len(pairs))

    def length(self, index: int) -> int:
        return max(1, len(self._shards[index]))

    def stream(self, index: int, offset: int = 0) -> Iterator[Pair]:
        """Yield the pairs of shard `index`, and then go on round the corpus for ever."""
        shard = self._shards[index]
        for position in count(shard.start + offset, shard.step):
            position %= len(self.pairs)
            self.reused += self._handed_out[position]
            self._handed_out[position] = 1
            yield self.pairs[position]


class Workload:
    """A scenario and a corpus, turned into an `Assignment` for each translator.

    The corpus is cut into adjacent shards, and kinds are dealt out by their shares. Nothing depends
    on timing, so every process of a shared run works out the same assignments.

    >>> pairs = [Pair(f"Line {n}", f"Línea {n}") for n in range(4)]
    >>> _, second = Workload(Scenario(translators=2), pairs, ("en", "es")).assignments
    >>> second.name, [pair.source for pair in second.pairs]
    ('translator-2', ['Line 2', 'Line 3'])
    """

    def __init__(
        self,
        scenario: Scenario,
        pairs: Sequence[Pair],
        languages: tuple[str, str],
        notes: Sequence[str] = (),
    ) -> None:
        """`notes` say what the corpus's reader left out."""
        self._notes = notes
        self.scenario = scenario
        self.languages = languages
        self._too_long = 0
        self._corpus = self._shard(pairs, "The corpus")
        domains = [kind.drift.corpus for kind in scenario.kinds if kind.drift and kind.drift.corpus]
        self._domains = {
            path: self._shard(list(Corpus(Path(path), *languages)), path)
            for path in dict.fromkeys(domains)
        }
        self._behaviours = [partial(self._post_edit, behaviour(kind)) for kind in scenario.kinds]
        twins = map(twin, scenario.kinds)
        self._twins = [each and partial(self._post_edit, each) for each in twins]
        shares = [kind.share for kind in scenario.kinds]
        self._kind_indices = apportion(shares, scenario.translator_count)
        self.assignments = [self._assignment(number) for number in range(scenario.translator_count)]
        self.assignments = list(_with_own_terms(self.assignments))

    @property
    def expires_after(self) -> float:
        """Idle seconds after which the cluster may drop a profile: longer than any pause."""
        slowness = max(1, 1 / self.scenario.pace)
        return 2 * LONGEST_PAUSE * slowness + sum(stage.seconds for stage in self.scenario.stages)

    def count_reused(self, played_elsewhere: Mapping[str, int]) -> int:
        """Count the segments that were played more than once. Call this when the run is over.

        `played_elsewhere` gives the number of segments of each translator in another process.
        """
        for assignment in self.assignments:
            # Skipping over those pairs marks them as handed out.
            deque(islice(assignment.pairs, played_elsewhere.get(assignment.name, 0)), maxlen=0)
        return sum(corpus.reused for corpus in (self._corpus, *self._domains.values()))

    def fingerprint(self, parts: int) -> str:
        """Hash the plan, so that processes can check that they would play the same run."""
        kinds = tuple(  # Without their paths, which differ from one machine to another.
            replace(kind, kind=kind.label, drift=kind.drift and replace(kind.drift, corpus=None))
            for kind in self.scenario.kinds
        )
        texts = [corpus.pairs for corpus in (self._corpus, *self._domains.values())]
        plan = replace(self.scenario, kinds=kinds, start_from=()), texts, parts
        return hashlib.sha256(msgspec.json.encode(plan, order="deterministic")).hexdigest()

    def warnings(self, reused: int) -> Iterator[str]:
        if reused:
            yield (
                f"Translators reused documents: {reused:,} segments were played more than "
                f"once, from a corpus of {len(self._corpus.pairs):,}. A profile that meets a "
                "segment twice gains more than it would on new text."
            )
        yield from (f"{note}." for note in self._notes)
        if self._too_long:
            yield (
                f"Left out {self._too_long:,} of the corpus's segments, for having more than "
                f"{MAX_SEGMENT_CHARACTERS:,} characters."
            )
        for index, kind in enumerate(self.scenario.kinds):
            if kind.share and index not in self._kind_indices:
                yield f"There are too few translators for any to be of the kind {kind.label}."

    def _shard(self, pairs: Sequence[Pair], name: str) -> ShardedCorpus:
        usable = list(filter(is_playable, pairs))
        if not usable:
            raise InputError(f"{name} has no segment to play.")
        self._too_long += len(pairs) - len(usable)
        if self.scenario.shuffle:
            usable = [usable[place] for place in shuffled_order(usable, self.scenario.seed)]
        return ShardedCorpus(usable, self.scenario)

    def _post_edit(self, edit: Behaviour, segment: SegmentToEdit) -> str:
        """Call a kind's function, with the fields of the segment that only the workload knows."""
        previous = self._previous.get((segment.source, segment.reference), "")
        return edit(segment._replace(seed=self.scenario.seed, previous=previous))

    @cached_property
    def _previous(self) -> dict[tuple[str, str], str]:
        """The translation in the row above each pair, or above the last of its repeats."""
        corpora = (each.pairs for each in (*self._domains.values(), self._corpus))
        rows = (both for pairs in corpora for both in pairwise(pairs))
        return {(pair.source, pair.target): above.target for above, pair in rows}

    def _assignment(self, number: int) -> Assignment:
        scenario, index = self.scenario, self._kind_indices[number]
        kind = scenario.kinds[index]
        digits = len(str(scenario.translator_count))
        name = f"translator-{number + 1:0{digits}}"
        team = f"team-{number // scenario.team_size + 1:0{digits}}"
        segments = scenario.segments or (None if scenario.stages else self._corpus.length(number))
        if kind.forget_after is not None:
            segments = kind.forget_after if segments is None else min(segments, kind.forget_after)
        pairs = islice(self._stream(number, kind), segments)
        profile = team if scenario.team_size > 1 else name
        edit, its_twin = self._behaviours[index], self._twins[index]
        return Assignment(number, name, profile, kind, edit, pairs, segments, its_twin)

    def _stream(self, number: int, kind: Kind) -> Iterator[Pair]:
        own = self._corpus.stream(number)
        change = kind.drift or (Drift() if kind.kind == "drifting" else None)
        if change is None:
            return own
        if change.corpus:
            new = self._domains[change.corpus].stream(number)
        else:
            far = (len(self._corpus.pairs) + self._corpus.length(number)) // 2
            new = self._corpus.stream(number, offset=far)
        return drift(own, new, change, Random(f"{self.scenario.seed} drift {number}"))


def is_playable(pair: Pair) -> bool:
    return max(len(pair.source), len(pair.target)) <= MAX_SEGMENT_CHARACTERS


def apportion(shares: Sequence[float], count: int) -> list[int]:
    """Deal out `count` indices into `shares`, so that every prefix is in proportion to the shares.

    This is the Sainte-Laguë method.

    >>> apportion([3, 1], 4)
    [0, 0, 1, 0]
    """
    taken = [0] * len(shares)
    order = []
    for _ in range(count):
        chosen = max(range(len(shares)), key=lambda at: shares[at] / (2 * taken[at] + 1))
        taken[chosen] += 1
        order.append(chosen)
    return order


def drift(
    old: Iterator[Pair], new: Iterator[Pair], change: Drift, random: Random
) -> Iterator[Pair]:
    """Yield pairs of the old domain, then a growing share of the new, then only the new."""
    for number in count():
        share = (number - change.after + 1) / (change.over + 1)
        yield next(new if random.random() < share else old)


def shuffled_order(pairs: Sequence[Pair], seed: int) -> list[int]:
    """Return the pairs' places, with whole documents in an order that `seed` draws.

    A corpus that is not divided into documents is shuffled in runs of adjacent pairs.
    """
    starts = document_starts(pairs) or range(SHUFFLED_RUN, len(pairs), SHUFFLED_RUN)
    bounds = [0, *starts, len(pairs)]
    documents = [range(start, end) for start, end in pairwise(bounds)]
    Random(f"{seed} documents").shuffle(documents)
    return [place for document in documents for place in document]


def document_starts(pairs: Iterable[Pair]) -> list[int]:
    """List the places at which each document after the first begins."""
    return [at for at, (a, b) in enumerate(pairwise(pairs), 1) if a.document != b.document]


def nearest(starts: Sequence[int], position: int) -> int:
    """Return the closest of the sorted `starts` to `position`, or `position` if there are none."""
    at = bisect_left(starts, position)
    around = starts[max(0, at - 1) : at + 1]
    return min(around, key=lambda start: abs(start - position), default=position)


def _cuts(pairs: Sequence[Pair], translators: int, segments: int | None) -> list[int]:
    """Choose the bounds of the shards.

    They fall between documents if every shard then has `segments`, or else half of an even share.
    """
    even = [index * len(pairs) // translators for index in range(translators + 1)]
    starts = [0, *document_starts(pairs), len(pairs)]
    by_document = [nearest(starts, cut) for cut in even]
    shortest = min(end - start for start, end in pairwise(by_document))
    return by_document if shortest >= (segments or len(pairs) / translators / 2) else even
