"""The part of a profile that depends on the model: what a learner is given, and what it must do."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import msgspec

from onlinemt.arrays.kernels import Array
from onlinemt.memory.history import History, HistoryEntry
from onlinemt.memory.translation_memory import Matches
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode, Part, Settings
from onlinemt.terms.edits import Link, link_alike
from onlinemt.terms.term import TermMatch
from onlinemt.text.tokens import Sentence


class OracularTable(Protocol):
    """The published experiment's phrase table, which has seen every post-edit in advance."""

    scores: Array

    def links(self, source: Sentence, target: Sentence) -> Array: ...


class LearnerConfig(NamedTuple):
    """The model, mode and settings of a learner's profile."""

    model: Model
    mode: Mode
    settings: Settings
    oracle: OracularTable | None = None  # In mode `oracle` only.

    def uses(self, part: Part) -> bool:
        is_full = self.mode is Mode.FULL and not self.model.is_verbatim
        return is_full and part not in self.settings.without


class Context(NamedTuple):
    """What the profile knows about a source, whatever its learner."""

    matches: Matches  # Its positions are those of `history.entries`.
    terms: list[TermMatch]  # Those in the source, and the wordings that are forbidden for it.
    history: History
    baseline: Callable[[], str]  # Gives the baseline's translation, restored.


class Translation(NamedTuple):
    """A learner's translation of a protected source."""

    text: str
    details: bytes = b""  # What the learner needs back with the post-edit, such as its N-best list.
    # The next best, in order. They are read only if this one fails a check, so use a generator.
    alternatives: Iterable["Translation"] = ()


class ListQualities(NamedTuple):
    """How close an N-best list came to the post-edit, by `Q`."""

    shown: float
    best: float  # The pseudo-target's.


class Update(msgspec.Struct, frozen=True, array_like=True):
    """What one entry of the history changes in a learner."""

    data: bytes = b""  # In the learner's `update_format`. The rest is only reported.
    loss: float = 0.0
    step: float = 0.0
    qualities: ListQualities | None = None  # If the suggestion came from an N-best list.
    # The source and the post-edit that `data` refers to, if protecting them changed the entry's.
    texts: tuple[str, str] | None = None


class Effect(NamedTuple):
    """What an update does, for people to read."""

    phrases_added: int = 0
    learned: Sequence[tuple[str, str]] = ()  # A few of those pairs.
    reweighted: Sequence[tuple[str, str, float]] = ()  # The largest changes of weight.


class Learner(Protocol):
    """Translates and learns on one kind of model. Only `apply` and `retire` may change it.

    A profile keeps its learner's updates, and replays them to forget or when it has no `state` to
    load, so `apply` must be quick, repeatable, and ask nothing of an engine. A class that names
    this one as its base inherits the defaults, which suit a learner that needs only the history.
    docs/code.md has a whole learner as an example.
    """

    # Names the layout of `Update.data` and `Translation.details`, with its version. Updates that
    # no learner reads any more are made again from the history. Empty if there are none.
    update_format: ClassVar[str] = ""
    # False if a suggestion and its baseline are separate calls of someone else's engine.
    shares_baseline: ClassVar[bool] = True

    def __init__(self, config: LearnerConfig) -> None:
        """Start with nothing learned."""

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        """Return whether this learner can serve the model in this mode."""
        ...

    def translate(self, source: str, context: Context) -> Translation:
        """Translate a protected source. With nothing learned, give the baseline's translation."""
        ...

    @staticmethod
    def prepare(requests: Sequence[tuple[Any, str]]) -> None:
        """Work ahead, in one batch, for several learners of this class and a source for each.

        `translate` must give the same with or without it.
        """
        return

    def align(self, source: Sentence, target: Sentence, wanted: Sequence[int]) -> list[Link]:
        """Link the target's words at `wanted` to the source's, so that terms can be inferred."""
        return link_alike(source, target, wanted)

    def study(self, entry: HistoryEntry, translation: Translation | None) -> Update:
        """Work out what `entry` teaches, given the suggestion and this learner's details of it.

        A seeded pair has none. The entry's own suggestion may be another model's.
        """
        return Update()

    def apply(self, entry: HistoryEntry, data: bytes) -> None:
        """Take in the history's next entry. One that it must not learn from comes as `BLANK`."""
        return  # With an empty body, type checkers would take the method for abstract.

    def study_all(self, entries: Sequence[HistoryEntry]) -> list[Update]:
        """Study seeded pairs in bulk. The updates may differ a little from those of `study`."""
        return [self.study(entry, None) for entry in entries]

    def apply_all(self, entries: Sequence[HistoryEntry], data: Sequence[bytes]) -> None:
        """Take in entries in bulk, with exactly the result of `apply` on each in turn."""
        for entry, each in zip(entries, data, strict=True):
            self.apply(entry, each)

    def apply_again(
        self,
        entries: Sequence[HistoryEntry],
        data: Sequence[bytes],
        previous: "Learner",
        positions: Sequence[int],
    ) -> None:
        """Do as `apply_all`, for entries that `previous` holds at `positions`, to save work.

        `previous` is of the same class, and may go on translating and learning in another thread.
        """
        self.apply_all(entries, data)

    def retire(self, position: int) -> None:
        """Stop using the entry at `position`, which was revised or has come into doubt."""
        return

    def redacted(self, update: Update, entry: HistoryEntry) -> Update:
        """Return an update without what a forgetting has masked in its entry's suggestion."""
        return update

    def supersede(self, previous: "Learner") -> None:
        """Take over from the learner that the profile had before it forgot a translator."""
        return

    def state(self) -> object:
        """Return all that `apply` has changed. With None, loading replays the updates."""
        return None

    def restore(self, state: msgspec.Raw, updates: Sequence[Update]) -> None:
        """Load a stored `state`, which these updates led to."""
        return

    def describe(self, entry: HistoryEntry, translation: Translation, data: bytes) -> Effect:
        """Return what an update will change once it is applied, for people to read."""
        return Effect()

    @property
    def edits_baseline(self) -> bool:
        """Whether it edits finished text, for which the history keeps each segment's baseline."""
        return False

    @property
    def trusts_memory(self) -> bool:
        """Whether an exact match with an earlier post-edit is suggested, as a seeded one is."""
        return True

    @property
    def nbytes(self) -> int:
        """A rough count of the learner's memory."""
        return 0


class StaticLearner(Learner):
    """The learner of mode `static`, which learns nothing."""

    def __init__(self, config: LearnerConfig) -> None:
        self._model = config.model

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return mode is Mode.STATIC

    def translate(self, source: str, context: Context) -> Translation:
        is_as_given = self._model.gives_one_translation
        return Translation(context.baseline() if is_as_given else self._model.best(source))

    def state(self) -> object:
        return ()


# A new profile gets the first that suits its model and mode. `onlinemt.learners` adds the others,
# which are built on this package.
LEARNERS: list[type[Learner]] = [StaticLearner]
