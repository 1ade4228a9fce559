"""What the monitor keeps of one run."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection

from agents.monitor.latency import Histogram, QuantileSketch
from agents.monitor.timeline import Group, Timeline
from agents.monitor.totals import OutcomeTotals, scores_of, waited_ms
from agents.monitor.translator_stats import TranslatorStats
from streams.events import Notice, Outcome, Rejection, SuggestionReply

WINDOW = 100  # Segments in the windowed difference.
ACTIVE_SECONDS = 300  # People rarely take longer over a segment.
# Limits of our choice, which bound the monitor's memory and its number of series.
MAX_MARKS = 500
MAX_LABELS = 16
LABEL_CHARACTERS = 64
STAGES = ("request", "queue", "translate", "learn")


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
        self.latency = QuantileSketch()
        self.notices: Counter[str] = Counter()
        self.marks: deque[Notice] = deque(maxlen=MAX_MARKS)
        self.rejections: Counter[str] = Counter()
        self.revisions = 0
        self.repeats = 0
        self._kinds: set[str] = set()

    @property
    def finished(self) -> bool:
        """Several simulators may share a run, and each announces its own start and end."""
        return self.notices["run-end"] >= max(1, self.notices["run-start"])

    def active_translators(self, now: float) -> int:
        if self.finished:
            return 0
        return sum(now - each.active_at < ACTIVE_SECONDS for each in self.translators.values())

    def translator(self, reply: SuggestionReply | Outcome) -> TranslatorStats:
        key = (reply.profile, reply.translator)
        if key not in self.translators:
            self.translators[key] = TranslatorStats(*key)
        return self.translators[key]

    def add_outcome(self, outcome: Outcome, is_erased: bool) -> None:
        self.translator(outcome).add(outcome, is_erased)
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
        time_slice.latency.add(waited_ms(outcome))
        self.latency.add(waited_ms(outcome))

    def add_rejection(self, rejection: Rejection) -> None:
        self.rejections[bounded_label(rejection.cause, self.rejections)] += 1

    def add_notice(self, notice: Notice) -> None:
        if notice.kind in ("stage", "fault"):
            self.marks.append(notice)
        else:
            self.notices[notice.kind] += 1
