"""Cuts a corpus into blocks, and plays them segment by segment.

`play` goes on from the `earlier` turns of an interrupted run, and hands every new turn to `keep`.
A system's failure costs one turn, which then holds the message.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from onlinemt import InputError, Profile
from onlinemt.checks import Checker
from onlinemt.corpora import Pair
from onlinemt.errors import EngineError, check_length
from onlinemt.profile.learner import Effect, Update
from onlinemt.scoring.totals import score_segment
from onlinemt.scoring.verdict import Method
from simulator.analysis.rows import Row
from simulator.experiment.checkpoint import Turn
from simulator.translators.workload import shuffled_order

Earlier = Mapping[int, Turn]
Keep = Callable[[Turn], object]


class Block(NamedTuple):
    """Adjacent pairs of a corpus, which a new profile plays."""

    number: int  # Counted from 1.
    name: str  # The number, and the seed if there are several.
    pairs: Sequence[Pair]
    positions: Sequence[int]  # Of each pair in the corpus.
    seed: int = 0

    def shuffled(self, seed: int, name: str) -> "Block":
        """Return this block with its documents in the order that `seed` draws."""
        order = shuffled_order(self.pairs, seed)
        pairs, positions = [self.pairs[k] for k in order], [self.positions[k] for k in order]
        return Block(self.number, name, pairs, positions, seed)


def cut(pairs: Iterable[Pair], count: int = 5, size: int = 1_000) -> list[Block]:
    """Cut the first pairs of a corpus into `count` blocks. A short corpus gives fewer."""
    text = list(islice(pairs, count * size))
    if not text:
        raise InputError("The corpus has no usable pair.")
    for pair in text:
        check_length(pair.source)
        check_length(pair.target)
    positions = range(len(text))
    return [
        Block(number, str(number), text[start : start + size], positions[start : start + size])
        for number, start in enumerate(range(0, len(text), size), 1)
    ]


def play(
    profile: Profile, pairs: Sequence[Pair], earlier: Earlier, keep: Keep, with_baseline: bool
) -> Iterator[tuple[Turn, Checker]]:
    """Translate and learn each pair. Yield its turn, with the checks that were then in force."""
    done = turns_done(earlier)
    for seq, pair in enumerate(pairs):
        source, post_edit = pair.source, pair.target
        check = profile.checker(source, pair.context).with_given_terms()
        if seq < done:
            if (turn := earlier[seq]).lesson:
                profile.apply(turn.lesson)
            yield turn, check
            continue
        with attempt(turn := earlier.get(seq) or Turn(seq), keep):
            start = time.perf_counter()
            suggestion = profile.translate(source, pair.context)
            # A service may have learned this post-edit just before the interruption. So the
            # suggestion is kept before it is learned from, and is never replaced.
            if turn.text is None:
                turn.latency_ms = round(1000 * (time.perf_counter() - start), 3)
                turn.baseline = profile.model.translate(source) if with_baseline else None
                turn.text, turn.match, turn.time = suggestion.text, suggestion.match, time.time()
                keep(turn)
            suggestion = replace(suggestion, text=turn.text)
            turn.lesson = profile.study(suggestion, post_edit, segment=seq)
            turn.effect = profile.describe(suggestion, turn.lesson)
            profile.apply(turn.lesson)
            turn.profile_bytes = profile.nbytes
        yield turn, check


def turns_done(earlier: Earlier) -> int:
    """Count the turns that need not be played again: those up to the last lesson.

    Later failures are tried again, since they may be why the user interrupted.
    """
    return max((seq + 1 for seq, turn in earlier.items() if turn.lesson), default=0)


@contextmanager
def attempt(turn: Turn, keep: Keep) -> Iterator[None]:
    """Keep the turn when the block ends, with the engine's error if there was one."""
    turn.error, pause = "", 0.0
    try:
        yield
    except EngineError as error:
        turn.error, pause = str(error), error.retry_after
    keep(turn)
    if pause:
        time.sleep(pause)


def rows_of(profile: Profile, block: Block, turns: Iterable[tuple[Turn, Checker]]) -> Iterator[Row]:
    """Score each turn that has both a suggestion and the baseline's translation."""
    language = profile.model.target_language
    # The translator writes the reference whatever is shown, but a log's leans towards its MT.
    is_logged = f"{Method.LOGGED}.nbest," in (profile.model.manifest.engine or "")
    for turn, check in turns:
        if turn.baseline is None or turn.text is None:
            continue
        pair = block.pairs[turn.seq]
        update, effect = turn.lesson.update if turn.lesson else Update(), turn.effect or Effect()
        quality_shown, quality_best = update.qualities or (None, None)
        yield Row.scored(
            score_segment(turn.baseline, turn.text, pair.target, language, check=check),
            translator=block.name,
            block=block.number,
            seed=block.seed,
            seq=turn.seq,
            mode=profile.mode,
            source=pair.source,
            reference=pair.target,
            baseline=turn.baseline,
            suggestion=turn.text,
            method=Method.LOGGED if is_logged else Method.OWN,
            document=pair.document,
            match=turn.match,
            time=turn.time,
            latency_ms=turn.latency_ms,
            loss=update.loss,
            step=update.step,
            quality_shown=quality_shown,
            quality_best=quality_best,
            phrases_added=effect.phrases_added,
            learned=tuple(effect.learned),
            reweighted=tuple(effect.reweighted),
            profile_bytes=turn.profile_bytes,
        )
