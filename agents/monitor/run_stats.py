"""What the monitor keeps of one run: its translators' curves, its segments' text and its totals."""

from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection

from msgspec import msgpack

from agents.monitor.evidence import RunEvidence
from agents.monitor.totals import (
    Group,
    Histogram,
    OutcomeTotals,
    Timeline,
    Waits,
    requested_at,
    scores_of,
    waited_ms,
)
from streams.events import SOME_ENTRIES, Notice, Outcome, Rejection, SuggestionReply

CURVE_POINTS = 256  # Beyond this, every second point of the curves is dropped.
BLOCK = 1024  # Sequence numbers per bit mask.


class TranslatorStats:
    """A translator's totals and cumulative curves, in bounded memory."""

    def __init__(self, profile: str, name: str) -> None:
        self.profile, self.name = profile, name
        self.mode = self.kind = ""
        self.active_at = 0.0
        self.totals = OutcomeTotals()
        self.worst: int | None = None  # The number of the segment with the largest loss.
        self._worst_difference = 0.0
        self._curve, self._clean_curve = array("d", [0.0]), array("d", [0.0])
        self._stride = 1

    def add(self, outcome: Outcome) -> None:
        self.mode, self.kind = outcome.mode, outcome.kind
        if outcome.revision:
            return
        self.totals.add(outcome)
        if (difference := scores_of(outcome).difference) < self._worst_difference:
            self.worst, self._worst_difference = self.totals.scores.segments, difference
        self._extend_curves()

    def curve(self) -> tuple[list[int], list[float], list[float]]:
        """Return counts of segments, and the cumulative gain and clean gain at each count."""
        scores = self.totals.scores
        counts = list(range(0, scores.segments, self._stride))
        return (
            [*counts, scores.segments],
            [*self._curve[: len(counts)], scores.difference],
            [*self._clean_curve[: len(counts)], scores.clean_difference],
        )

    def _extend_curves(self) -> None:
        scores = self.totals.scores
        if scores.segments % self._stride == 0:
            self._curve.append(scores.difference)
            self._clean_curve.append(scores.clean_difference)
        if len(self._curve) > CURVE_POINTS:
            self._curve, self._clean_curve = self._curve[::2], self._clean_curve[::2]
            self._stride *= 2


ENTRY_BYTES = 1100  # What an outcome takes besides its bytes, as tracemalloc measured it.

Key = tuple[str, str, int]  # A profile, a translator, and one of their segments.
Redact = Callable[[Outcome], Outcome | None]  # Gives what erasures have left of an outcome.


class SegmentStore:
    """Keeps the text of a run's segments, for the live page to open.

    An outcome is found by its number on its translator's curve, which counts from 1. A second
    post-edit has no point of its own, so it is kept with the point before it.
    """

    def __init__(self, redact: Redact) -> None:
        self.nbytes, self._redact = 0, redact
        # Oldest first. As MessagePack, outcomes take a third of the memory.
        self._packed: OrderedDict[Key, list[bytes]] = OrderedDict()
        self._numbers: dict[Key, int] = {}  # By an outcome's `segment`, which may be a hash.

    def add(self, outcome: Outcome, number: int) -> None:
        if not (kept := self._redact(outcome)):
            return
        whose, packed = (outcome.profile, outcome.translator), msgpack.encode(kept)
        self._packed.setdefault((*whose, number), []).append(packed)
        self.nbytes += len(packed) + ENTRY_BYTES
        if not outcome.revision:
            self._numbers[*whose, outcome.segment] = number

    def at(self, profile: str, translator: str, number: int) -> list[Outcome]:
        """Return the outcomes at one point, oldest first, unless they were dropped or erased."""
        return list(filter(None, map(self._redact, self._unpack((profile, translator, number)))))

    def number_of(self, profile: str, translator: str, segment: int | None) -> int | None:
        return None if segment is None else self._numbers.get((profile, translator, segment))

    def drop_oldest(self) -> None:
        self._pop(next(iter(self._packed)))

    def erase(self, profile: str, name: str) -> None:
        """Redact the profile's outcomes with `name` in them. The rest wait until they are read."""
        text = name.encode()  # Searching the bytes spares decoding the rest of a large team's.
        for key, packed in list(self._packed.items()):
            if key[0] == profile and any(text in each for each in packed):
                for outcome in self._pop(key):
                    self.add(outcome, key[2])

    def _unpack(self, key: Key) -> list[Outcome]:
        return [msgpack.decode(each, type=Outcome) for each in self._packed.get(key, ())]

    def _pop(self, key: Key) -> list[Outcome]:
        outcomes = self._unpack(key)
        self.nbytes -= sum(len(each) + ENTRY_BYTES for each in self._packed.pop(key))
        for outcome in outcomes:
            if self._numbers.get(segment := (*key[:2], outcome.segment)) == key[2]:
                del self._numbers[segment]
        return outcomes


WINDOW = 100  # Segments in the windowed difference.
ACTIVE_SECONDS = 300  # People rarely take longer over a segment.
# Limits of our choice, which bound the monitor's memory and its number of series.
MAX_MARKS = 500
MAX_LABELS = 16
LABEL_CHARACTERS = 64
STAGES = ("request", "queue", "translate", "learn")
LONGEST_WAIT_SECONDS = 3600  # A client that claims a longer one does not stretch the time axis.
ERROR = "error"  # Among the faults: a translator's event that was rejected.


def bounded_label(text: str, known: Collection[str]) -> str:
    """Return `text` as a label's value, or "other" once there are too many `known` values."""
    text = text[:LABEL_CHARACTERS]
    return text if text in known or len(known) < MAX_LABELS else "other"


class RunStats:
    """A run's totals by mode and kind, its translators, its timeline and its counters."""

    def __init__(self, name: str, time: float, redact: Redact) -> None:
        self.name = name
        self.timeline = Timeline(time)
        self.last_reply = time  # By the sender's clock.
        self.last_read_at = 0.0  # When the monitor read the last reply, by its own clock.
        self.groups: defaultdict[Group, OutcomeTotals] = defaultdict(OutcomeTotals)
        self.windows: defaultdict[Group, deque[float]] = defaultdict(lambda: deque(maxlen=WINDOW))
        self.translators: dict[tuple[str, str], TranslatorStats] = {}
        self.profile_bytes: dict[str, int] = {}
        self.stages = {stage: Histogram() for stage in STAGES}
        self.segments = SegmentStore(redact)
        self.evidence = RunEvidence()
        self.latency = Waits()
        self.notices: Counter[str] = Counter()
        self.marks: deque[Notice] = deque(maxlen=MAX_MARKS)
        self.rejections: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self.last_error: Rejection | None = None
        self.heartbeat: Notice | None = None  # The latest.
        self.is_cut_short = False
        self.revisions = 0
        self.repeats = 0
        self._kinds: set[str] = set()
        self._seen: dict[int, int] = {}  # Bit masks of sequence numbers, by a hash of whose.

    @property
    def finished(self) -> bool:
        """Whether every simulator that shares the run has announced its end."""
        return self.notices["run-end"] >= max(1, self.notices["run-start"])

    def active_translators(self, now: float) -> int:
        return sum(now - each.active_at < ACTIVE_SECONDS for each in self.translators.values())

    def translator(self, reply: SuggestionReply | Outcome) -> TranslatorStats:
        key = (reply.profile, reply.translator)
        if key not in self.translators:
            self.translators[key] = TranslatorStats(*key)
        return self.translators[key]

    def is_new(self, reply: SuggestionReply | Outcome) -> bool:
        """Note a reply, and return whether it is the first to its event, in any order."""
        block, bit = divmod(reply.seq, BLOCK)
        mask = self._seen.get(key := hash((reply.profile, reply.translator, block)), 0)
        self._seen[key] = mask | 1 << bit
        return not mask >> bit & 1

    def erase(self, notice: Notice) -> None:
        """Drop the erased text, and the rows of the forgotten who have not come back since."""
        self.segments.erase(notice.profile, notice.translator or "")
        for (profile, name), row in list(self.translators.items()):
            is_named = profile == notice.profile and notice.translator in (None, name)
            if is_named and notice.label != SOME_ENTRIES and row.active_at <= notice.time:
                del self.translators[profile, name]

    def add_suggestion(self, suggestion: SuggestionReply) -> None:
        if suggestion.latency_ms:  # Replies that the first release stored have none.
            waited = sum(suggestion.latency_ms.values())
            for waits in self._waits_at(suggestion.time - waited / 1000, suggestion.time):
                waits.by_workers.add(waited)

    def add_outcome(self, outcome: Outcome, translator: TranslatorStats) -> None:
        translator.add(outcome)
        self.segments.add(outcome, translator.totals.scores.segments)
        self.profile_bytes[outcome.profile] = outcome.profile_bytes
        if outcome.revision:
            self.revisions += 1
            return
        kind = bounded_label(outcome.kind, self._kinds)
        self._kinds.add(kind)
        group = (outcome.mode.value, kind)
        self.groups[group].add(outcome)
        self.evidence.add(outcome, group)
        difference = scores_of(outcome).difference
        self.windows[group].append(difference)
        time_slice = self.timeline.at(outcome.time)
        time_slice.differences[group] += difference
        time_slice.segments += 1
        for stage in self.stages.keys() & outcome.latency_ms.keys():
            self.stages[stage].add(max(0.0, outcome.latency_ms[stage]) / 1000)
        if (
            "request" in outcome.latency_ms or not outcome.shown_at
        ):  # Or else it is counted already.
            for waits in self._waits_at(requested_at(outcome), outcome.shown_at or outcome.time):
                waits.by_translators.add(waited_ms(outcome))

    def add_rejection(self, rejection: Rejection, is_erased: bool) -> None:
        self.rejections[bounded_label(rejection.cause, self.rejections)] += 1
        if not rejection.translator:
            return  # It could not be read, so it is nobody's work.
        self._add_fault(ERROR, rejection.time)
        if not is_erased and (not self.last_error or rejection.time >= self.last_error.time):
            self.last_error = rejection

    def add_notice(self, notice: Notice) -> None:
        if notice.kind in ("stage", "fault"):
            self.marks.append(notice)
        elif notice.kind == "event-fault":
            self._add_fault(bounded_label(notice.label, self.faults), notice.time)
        elif notice.kind == "heartbeat":
            self._add_heartbeat(notice)
        else:
            self.notices[notice.kind] += 1
            self.is_cut_short |= notice.kind == "run-end" and notice.label == "interrupted"

    def _add_heartbeat(self, notice: Notice) -> None:
        if not self.heartbeat or notice.time > self.heartbeat.time:
            self.heartbeat = notice
        if notice.lag is not None:
            self.timeline.at(notice.time).record_lag(notice.lag)

    def _add_fault(self, kind: str, time: float) -> None:
        self.faults[kind] += 1
        self.timeline.at(time).faults[kind] += 1

    def _waits_at(self, requested: float, shown: float) -> tuple[Waits, Waits]:
        """Return the latency sketches of the whole run, and of the slice where a wait began."""
        return self.latency, self.timeline.at(max(requested, shown - LONGEST_WAIT_SECONDS)).latency
