"""What the monitor keeps of one run."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection

from agents.monitor.latency import Histogram, Waits
from agents.monitor.segments import SegmentStore
from agents.monitor.timeline import Group, Timeline
from agents.monitor.totals import OutcomeTotals, requested_at, scores_of, waited_ms
from agents.monitor.translator_stats import TranslatorStats
from streams.events import Notice, Outcome, Rejection, SuggestionReply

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
    """`text` as a label value, or "other" once there are too many `known` ones."""
    text = text[:LABEL_CHARACTERS]
    return text if text in known or len(known) < MAX_LABELS else "other"


class RunStats:
    """A run's totals by mode and kind, its translators, its timeline and its counters."""

    def __init__(self, name: str, time: float) -> None:
        self.name = name
        self.timeline = Timeline(time)
        self.last_reply = time  # By the sender's clock.
        self.last_read_at = 0.0  # When the monitor read the last reply, by its own clock.
        self.groups: defaultdict[Group, OutcomeTotals] = defaultdict(OutcomeTotals)
        self.windows: defaultdict[Group, deque[float]] = defaultdict(lambda: deque(maxlen=WINDOW))
        self.translators: dict[tuple[str, str], TranslatorStats] = {}
        self.profile_bytes: dict[str, int] = {}
        self.stages = {stage: Histogram() for stage in STAGES}
        self.segments = SegmentStore()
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

    @property
    def finished(self) -> bool:
        """Several simulators may share a run, and each announces its own start and end."""
        return self.notices["run-end"] >= max(1, self.notices["run-start"])

    def active_translators(self, now: float) -> int:
        return sum(now - each.active_at < ACTIVE_SECONDS for each in self.translators.values())

    def translator(self, reply: SuggestionReply | Outcome) -> TranslatorStats:
        key = (reply.profile, reply.translator)
        if key not in self.translators:
            self.translators[key] = TranslatorStats(*key)
        return self.translators[key]

    def add_suggestion(self, suggestion: SuggestionReply) -> None:
        if suggestion.latency_ms:  # A worker of release 0.1.0 gives none.
            waited = sum(suggestion.latency_ms.values())
            for waits in self._waits_at(suggestion.time - waited / 1000, suggestion.time):
                waits.by_workers.add(waited)

    def add_outcome(self, outcome: Outcome, kept: Outcome | None) -> None:
        """`kept` is what erasures have left of its text. It counts whatever that is."""
        translator = self.translator(outcome)
        translator.add(outcome)
        if kept:
            self.segments.add(kept, translator.totals.scores.segments)
        self.profile_bytes[outcome.profile] = outcome.profile_bytes
        if outcome.revision:
            self.revisions += 1
            return
        kind = bounded_label(outcome.kind, self._kinds)
        self._kinds.add(kind)
        group = (outcome.mode.value, kind)
        self.groups[group].add(outcome)
        difference = scores_of(outcome).difference
        self.windows[group].append(difference)
        time_slice = self.timeline.at(outcome.time)
        time_slice.differences[group] += difference
        time_slice.segments += 1
        for stage in self.stages.keys() & outcome.latency_ms.keys():
            self.stages[stage].add(max(0.0, outcome.latency_ms[stage]) / 1000)
        if "request" in outcome.latency_ms or not outcome.shown_at:  # Else its suggestion told all.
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
        """Where a wait counts: in the whole run, and in the slice in which it began."""
        return self.latency, self.timeline.at(max(requested, shown - LONGEST_WAIT_SECONDS)).latency
