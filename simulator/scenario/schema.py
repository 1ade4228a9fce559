"""What a scenario can say. Each class is a table of the TOML file, and each field a key."""

from math import inf
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from onlinemt.errors import MAX_PROFILE_SEGMENTS
from onlinemt.profile.settings import Mode, Settings

VERSION = 1
MAX_TRANSLATORS = 100_000  # Our limit: each is an asyncio task with its own state.
DEFAULT_TRANSLATORS = 8
OPEN_LOAD_TRANSLATORS = 1000  # Our choice: so many that one is free for each arrival.
MAX_RATE = 1e6  # Requests per second.
LOAD_THRESHOLDS = ("max_p50_ms", "max_p99_ms", "max_lag", "max_errors")

Probability = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=MAX_PROFILE_SEGMENTS)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Points = Annotated[float, Meta(ge=-100, le=100)]
TranslatorCount = Annotated[int, Meta(ge=1, le=MAX_TRANSLATORS)]
Label = Annotated[str, Meta(pattern=r"^[\w .-]{0,40}\Z")]


class ScenarioTable(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of a scenario's file. An unknown key is an error, so that a typo is not ignored."""


class LearnerSettings(Settings, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The table `learner`: how each profile learns."""


class Drift(ScenarioTable, frozen=True, kw_only=True):
    """How a translator's work moves from their own documents to another domain."""

    after: Count = 20  # Segments of the translator's own documents before the change begins.
    over: Count = 0  # Segments that the change takes; 0 is a switch.
    corpus: str | None = None  # The new domain; by default, the far side of the run's corpus.


class Kind(ScenarioTable, frozen=True, kw_only=True):
    """An entry of `kinds`: how a share of the translators post-edit."""

    kind: str = "faithful"  # A function of `kinds.py`, or `file.py:function`.
    name: Label = ""
    share: Amount = 1
    options: dict[str, Any] = field(default_factory=dict)
    drift: Drift | None = None
    faithful_for: Count = 0  # Segments that they translate faithfully before they turn.
    forget_after: Count | None = None  # Segments after which they leave, and are forgotten.

    @property
    def label(self) -> str:
        return self.name or self.kind.rpartition(":")[2]


class Stage(ScenarioTable, frozen=True, kw_only=True):
    """An entry of `stages`: the load for a stretch of time."""

    shape: Literal["ramp", "hold", "spike", "soak", "search"]
    seconds: Positive  # For a search, those of each trial.
    translators: Annotated[int, Meta(ge=0, le=MAX_TRANSLATORS)] | None = None  # Closed load.
    rate: Annotated[float, Meta(ge=0, le=MAX_RATE)] | None = None  # Open load: requests per second.


class FaultSettings(ScenarioTable, frozen=True, kw_only=True):
    """The table `faults`: what goes wrong with events and with the local cluster."""

    # The probability of each of these for a segment.
    duplicate: Probability = 0
    late: Probability = 0
    malformed: Probability = 0
    oversized: Probability = 0
    abandoned: Probability = 0
    second_post_edit: Probability = 0
    # How many times each of these happens in the run.
    kill_worker: Count = 0
    add_worker: Count = 0
    restart_broker: Count = 0

    @property
    def on_cluster(self) -> dict[str, int]:
        """The faults of workers and the broker that are asked for, with how often."""
        names = ("kill_worker", "add_worker", "restart_broker")
        return {name: getattr(self, name) for name in names if getattr(self, name)}


class Thresholds(ScenarioTable, frozen=True, kw_only=True):
    """The table `thresholds`: the limits that a run must keep to pass."""

    max_p50_ms: Amount | None = None
    max_p99_ms: Amount | None = None
    max_lag: Amount | None = None
    max_errors: Amount | None = None
    max_check_failures: Amount | None = None  # Of the suggestions, summed over the checks.
    max_added_check_failures: Amount | None = None  # Beyond the baseline's, check by check.
    min_gain: Points | None = None  # The BLEUMIX difference per segment.
    min_clean_gain: Points | None = None


class Scenario(ScenarioTable, frozen=True, kw_only=True):
    """Who the simulated translators are, how hard they push, what goes wrong, and what passes.

    This is the top level of a scenario's file, and `docs/scenarios.md` describes every key.

    >>> ramp = Stage(shape="ramp", seconds=60, translators=20)
    >>> scenario = Scenario(kinds=(Kind(kind="lazy"),), stages=(ramp,))
    >>> scenario.translator_count, scenario.is_open
    (20, False)
    """

    version: Annotated[int, Meta(ge=1)] = VERSION
    description: str = ""
    mode: Mode = Mode.FULL
    learner: LearnerSettings = LearnerSettings()
    start_from: tuple[str, ...] = ()  # Files that each profile learns before the run.
    translators: TranslatorCount | None = None
    segments: Annotated[int, Meta(ge=1, le=MAX_PROFILE_SEGMENTS)] | None = None
    speed: Positive | Literal["max"] = "max"
    seed: Annotated[int, Meta(ge=0)] = 0
    shuffle: bool = False  # Whether the seed decides the order of the documents.
    team_size: TranslatorCount = 1
    interleave: bool = False  # Whether a team works through one text, a segment each in turn.
    # For a log: what the suggestions are compared with, and the seconds that a pause is cut to.
    baseline: Literal["model", "logged"] = "model"
    longest_pause: Positive | None = None
    kinds: Annotated[tuple[Kind, ...], Meta(min_length=1)] = (Kind(),)
    stages: tuple[Stage, ...] = ()
    faults: FaultSettings = FaultSettings()
    thresholds: Thresholds = Thresholds()

    def __post_init__(self) -> None:
        if self.mode is Mode.ORACLE:
            raise ValueError("`mode` cannot be oracle, which only `experiment` plays")
        if not any(kind.share for kind in self.kinds):
            raise ValueError("`kinds` need a `share` above zero")
        if self.is_open and self.peak_translators:
            raise ValueError("`stages` give either `translators` or `rate`, not both")
        if self.stages and not (self.is_open or self.peak_translators):
            raise ValueError("`stages` need `translators` or a `rate` above zero")
        if self.is_search:
            self._check_search()

    def _check_search(self) -> None:
        *earlier, last = self.stages
        needs = {
            "to be the last stage": all(stage.shape != "search" for stage in earlier),
            "a `rate` to start from": last.rate,
            f"one of the thresholds {', '.join(LOAD_THRESHOLDS)}": any(
                getattr(self.thresholds, name) is not None for name in LOAD_THRESHOLDS
            ),
            'the `speed` "max"': self.speed == "max",
            "translators who stay: no `segments` and no `forget_after`": not self.segments
            and all(kind.forget_after is None for kind in self.kinds),
            "a steady cluster: no faults of workers or the broker": not self.faults.on_cluster,
        }
        if unmet := [need for need, is_met in needs.items() if not is_met]:
            raise ValueError(f"A `search` in `stages` needs {unmet[0]}")

    @property
    def is_search(self) -> bool:
        """Whether the run searches for the highest rate at which the thresholds hold."""
        return any(stage.shape == "search" for stage in self.stages)

    @property
    def is_open(self) -> bool:
        """Whether requests arrive at a set rate, rather than whenever a translator is free."""
        return any(stage.rate for stage in self.stages)

    @property
    def pace(self) -> float:
        """The speed as a number, by which a person's seconds are divided."""
        return inf if self.speed == "max" else self.speed

    @property
    def peak_translators(self) -> int:
        return max((stage.translators or 0 for stage in self.stages), default=0)

    @property
    def translator_count(self) -> int:
        default = OPEN_LOAD_TRANSLATORS if self.is_open else DEFAULT_TRANSLATORS
        return self.translators or self.peak_translators or default
