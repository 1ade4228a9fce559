"""Reads the best distinct translations out of a lattice, by A* from its end.

A path that reaches a hypothesis with the same words behind it as a better path can only repeat
that one's translations, so it is dropped there (Mohri and Riley, 2002).
"""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import SEED, empty_table, mix, probe
from onlinemt.arrays.kernels import Array, Records, inlined, kernel, record
from onlinemt.phrase_based import features as f
from onlinemt.phrase_based.decoding.heap import pop, push
from onlinemt.phrase_based.decoding.lattice import EMPTY, NONE, orientation
from onlinemt.phrase_based.decoding.options import Options

STEPS_PER_WORD = 8  # Bounds the work for each translation asked for.
# A hypothesis on a path, the step after it, the key of the words after it, and the path's score.
STEP = record(hypothesis=np.int32, following=np.int32, words=np.int64, score=np.float32)
VISIT = record(key=np.int64)


class Frontier(NamedTuple):
    steps: Records
    heap: Array
    visited: Records


class Paths(NamedTuple):
    options: Array  # Every path's options, end to end.
    starts: Array
    features: Array
    scores: Array


def best_paths(hypotheses: Records, options: Options, best: int, words: int, size: int) -> Paths:
    """Return up to `size` paths with distinct words, from the final hypothesis `best`."""
    room = STEPS_PER_WORD * size * (words + 4)
    frontier = Frontier(np.empty(room, STEP), np.empty(room, np.int64), empty_table(room, VISIT))
    paths = Paths(
        np.empty(size * words, np.int32),
        np.zeros(size + 1, np.int32),
        np.zeros((size, f.COUNT), np.float32),
        np.empty(size, np.float32),
    )
    size = _find(hypotheses, options, best, frontier, paths)
    starts = paths.starts[: size + 1]
    return Paths(paths.options[: starts[-1]], starts, paths.features[:size], paths.scores[:size])


@kernel
def _find(
    hypotheses: Records, options: Options, best: int, frontier: Frontier, paths: Paths
) -> int:
    steps, heap, visited = frontier
    heap[0] = found = 0
    used = _add_step(steps, 0, best, NONE, SEED, hypotheses[best].score)
    push(heap, steps[0].score, 0)
    while heap[0] and found < len(paths.scores):
        number = pop(heap)
        while used + 2 < len(steps):
            step = steps[number]
            hypothesis = hypotheses[step.hypothesis]
            if hypothesis.other != NONE:
                score = step.score - hypothesis.score + hypotheses[hypothesis.other].score
                push(heap, score, used)
                used = _add_step(steps, used, hypothesis.other, step.following, step.words, score)
            option, words = options.all[hypothesis.option], step.words
            for position in range(option.first + option.length - 1, option.first - 1, -1):
                words = mix(words, options.words[position])
            visit = visited[probe(visited, mix(words, hypothesis.back))]
            if visit.key != 0:
                break
            visit.key = mix(words, hypothesis.back)
            if hypothesis.back == EMPTY:
                _write_path(hypotheses, options, steps, number, paths, found)
                found += 1
                break
            number, used = used, _add_step(steps, used, hypothesis.back, number, words, step.score)
    return found


@inlined
def _add_step(
    steps: Records, used: int, hypothesis: int, following: int, words: int, score: float
) -> int:
    step = steps[used]
    step.hypothesis, step.following, step.words, step.score = hypothesis, following, words, score
    return used + 1


@kernel
def _write_path(
    hypotheses: Records, options: Options, steps: Records, number: int, paths: Paths, row: int
) -> None:
    values, end = paths.features[row], paths.starts[row]
    paths.scores[row] = steps[number].score
    previous = hypotheses[EMPTY].option
    while number != NONE:
        hypothesis = hypotheses[steps[number].hypothesis]
        this = paths.options[end] = hypothesis.option
        for feature in range(f.BEFORE):
            values[feature] += options.values[this, feature]
        for feature in range(f.STORED, f.COUNT):
            values[feature] += options.values[this, feature]
        how = orientation(options.all[previous], options.all[this])
        values[f.BEFORE + how] += options.values[this, f.BEFORE + how]
        values[f.AFTER + how] += options.values[previous, f.AFTER + how]
        values[f.DISTORTION] += abs(options.all[this].start - options.all[previous].end)
        values[f.LANGUAGE_MODEL] += hypothesis.log_p
        values[f.ADAPTIVE_LANGUAGE_MODEL] += hypothesis.adaptive_gain
        previous, number, end = this, steps[number].following, end + 1
    paths.starts[row + 1] = end
