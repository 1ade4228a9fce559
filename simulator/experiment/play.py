"""Translates and learns. Each function goes on from the turns of an interrupted attempt.

A system's failure costs one turn, which then holds the message.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from onlinemt import Model, Profile
from onlinemt.checks import Checker
from onlinemt.corpora import Pair
from onlinemt.errors import EngineError
from onlinemt.memory.history import HistoryEntry
from onlinemt.memory.translation_memory import CLOSE_MATCH
from simulator.experiment.checkpoint import Turn

Earlier = Mapping[int, Turn]
Keep = Callable[[Turn], object]


def translate(model: Model, pairs: Sequence[Pair], earlier: Earlier, keep: Keep) -> Iterator[Turn]:
    """The baseline's translations."""
    for seq, pair in enumerate(pairs):
        if (turn := earlier.get(seq)) is None or turn.error:
            with _attempt(turn := Turn(seq), keep):
                turn.text = model.translate(pair.source)
        yield turn


def teach(
    profile: Profile, history: Sequence[HistoryEntry], earlier: Earlier, keep: Keep
) -> Iterator[Turn]:
    """The lessons that a profile starts from."""
    done = turns_done(earlier)
    for seq, entry in enumerate(history):
        turn = earlier[seq] if seq < done else Turn(seq)
        if seq >= done:
            with _attempt(turn, keep):
                turn.lesson = profile.restudy(entry)
        if turn.lesson:
            profile.apply(turn.lesson)
        yield turn


def play(
    profile: Profile,
    pairs: Sequence[Pair],
    earlier: Earlier,
    keep: Keep,
    with_baseline: bool,
) -> Iterator[tuple[Turn, Checker]]:
    """Each pair's turn, and the checks that were in force when it was translated."""
    done = turns_done(earlier)
    for seq, pair in enumerate(pairs):
        source, post_edit = pair.source, pair.target
        check = profile.checker(source, pair.context)
        if seq < done:
            if (turn := earlier[seq]).lesson:
                profile.apply(turn.lesson)
            yield turn, check
            continue
        with _attempt(turn := earlier.get(seq) or Turn(seq), keep):
            start = time.perf_counter()
            suggestion = profile.translate(source, pair.context)
            # A service may have learned this post-edit just before the interruption. So the
            # suggestion is kept before it is learned from, and is never replaced.
            if turn.text is None:
                turn.latency_ms = round(1000 * (time.perf_counter() - start), 3)
                turn.baseline = profile.model.translate(source) if with_baseline else None
                turn.text, turn.match, turn.time = suggestion.text, suggestion.match, time.time()
                if suggestion.memory and suggestion.match >= CLOSE_MATCH:
                    turn.recalled = suggestion.memory.target
                keep(turn)
            suggestion = replace(suggestion, text=turn.text)
            turn.lesson = profile.study(suggestion, post_edit, segment=seq)
            turn.effect = profile.describe(suggestion, turn.lesson)
            profile.apply(turn.lesson)
            turn.profile_bytes = profile.nbytes
        yield turn, check


def turns_done(earlier: Earlier) -> int:
    """Failures after the last lesson are tried again: they may be why the user interrupted."""
    return max((seq + 1 for seq, turn in earlier.items() if turn.lesson), default=0)


@contextmanager
def _attempt(turn: Turn, keep: Keep) -> Iterator[None]:
    turn.error, pause = "", 0.0
    try:
        yield
    except EngineError as error:
        turn.error, pause = str(error), error.retry_after
    keep(turn)
    if pause:
        time.sleep(pause)
