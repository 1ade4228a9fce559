"""What an engine is, and the protocols by which it declares what else it can do.

An engine declares an ability by having the members of its protocol, and those abilities choose a
profile's learner. The engine's name plays no part.
"""

import inspect
from collections.abc import Callable, Iterable, Sequence
from math import isfinite
from typing import Any, NamedTuple, Protocol, runtime_checkable

from onlinemt.arrays.kernels import Array
from onlinemt.errors import EngineError, InputError
from onlinemt.memory.history import HistoryEntry
from onlinemt.terms.term import TermMatch


class Candidate(NamedTuple):
    """One of an engine's translations of a source."""

    text: str
    score: float  # Higher is better. A log probability, or anything on about that scale.


class Engine(Protocol):
    """Gives scored translations, which a profile reranks.

    Every engine is made from the text after `NAME:` and the codes of the two languages. Making one
    should call no server, because loading a profile makes its engine.
    """

    def translate(self, source: str, size: int) -> Iterable[tuple[str, float]]:
        """Return up to `size` scored translations: the same every time, from any thread."""
        ...


class PlainEngine(Protocol):
    """Gives one translation and no score, as a translation service does."""

    def translate(self, source: str) -> str: ...


AnyEngine = Engine | PlainEngine


@runtime_checkable
class OneTranslationEngine(Protocol):
    """Says whether its lists never have a second entry, so that there is nothing to rerank."""

    gives_one_translation: bool


@runtime_checkable
class PromptedEngine(Protocol):
    """Answers prompts, so a profile can show it post-edits and terms."""

    examples_in_prompt: int

    def ask(self, source: str, examples: Sequence[HistoryEntry], terms: Sequence[TermMatch]) -> str:
        """Translate by the examples and terms, or raise a `NoTranslationError`."""
        ...


@runtime_checkable
class SteerableEngine(Protocol):
    """Gives states and logits, so a profile can learn inside its search. See `onlinemt.neural`."""

    def force(self, source: Any, target: Any) -> Any:
        """Return the decoder's state and logits before each token of the target."""
        ...

    def output_embeddings(self, tokens: Array) -> Array:
        """Return the vectors whose products with a state are these tokens' logits."""
        ...


@runtime_checkable
class BatchingEngine(Protocol):
    """Tells the agents how many events to take at once, and how long each may have a core."""

    events_in_batch: int
    event_seconds: float


@runtime_checkable
class CompiledEngine(Protocol):
    """Says whether it translates with our compiled kernels, which `warm_up` should load."""

    uses_kernels: bool


@runtime_checkable
class MaskedEngine(Protocol):
    """Says whether it wants sources with their protected text masked, not as they were written."""

    takes_masks: bool


@runtime_checkable
class KeyedEngine(Protocol):
    """Has an API key, which it does not send to an address that only a stored file names."""

    def allow_key(self) -> None:
        """Let the key go to the engine's address, because the key's owner named that."""
        ...


def gives_one_translation(engine: AnyEngine) -> bool:
    """Return whether the engine says so, or has a `translate` that takes only the source."""
    if isinstance(engine, OneTranslationEngine):
        return engine.gives_one_translation
    return not _takes_size(engine)


def ranked(engine: AnyEngine, source: str, size: int) -> list[Candidate]:
    """Return an engine's answer, best first. It is checked, as it comes from someone else's code.

    >>> class Shouting:
    ...     def translate(self, source): return source.upper()
    >>> ranked(Shouting(), "Hello ", 5)
    [Candidate(text='HELLO ', score=0.0)]
    """
    translate: Callable[..., Any] = engine.translate
    try:
        answer = translate(source, size) if _takes_size(engine) else translate(source)
        if isinstance(answer, str):
            return [Candidate(answer, 0.0)]
        found = [Candidate(text, float(score)) for text, score in answer or ()]
    except OSError as error:  # Timeouts and lost connections are among these.
        raise EngineError(f"The engine failed with {type(error).__name__}: {error}") from error
    usable = [candidate for candidate in found if isfinite(candidate.score)]
    if not usable:
        raise InputError(f"The engine gave no scored translation of {source[:60]!r}.")
    return sorted(usable, key=lambda candidate: -candidate.score)[:size]


def _takes_size(engine: AnyEngine) -> bool:
    try:
        inspect.signature(engine.translate).bind("source", 1)
    except TypeError:
        return False
    return True
