"""Beam search over stacks by words covered, with lazy cube pruning (Huang and Chiang, 2007).

An extension waits in a heap under its score with the language models' estimates. Only the
extensions that reach the top are scored in context.
"""

from typing import NamedTuple

from onlinemt.arrays.hashing import mix, probe
from onlinemt.arrays.kernels import Array, Record, Records, inlined, kernel
from onlinemt.phrase_based import features as f
from onlinemt.phrase_based.decoding.heap import best_score, pop, push
from onlinemt.phrase_based.decoding.inputs import Search
from onlinemt.phrase_based.decoding.lattice import EMPTY, NONE, Lattice, orientation
from onlinemt.phrase_based.decoding.options import NOTHING, Options
from onlinemt.phrase_based.decoding.structure import closes_early, last_to_cover
from onlinemt.phrase_based.lm.adaptive import Mixture, advance_mixture, is_empty, mixture_start
from onlinemt.phrase_based.lm.ngrams import END_KEY, TAG_KEY, LanguageModel, advance, start_state

FINISHED = 1  # The state that all whole translations share.


class Task(NamedTuple):
    """All that the search for one sentence reads."""

    words: Array
    positions: Records  # Their walls and zones.
    options: Options
    weights: Array
    lm: LanguageModel
    mixture: Mixture
    search: Search


@kernel
def search(task: Task, lattice: Lattice) -> int:
    """Fill the lattice, and return the best whole translation."""
    empty = lattice.hypotheses[EMPTY]
    empty.option, empty.back, empty.other, empty.worse = NOTHING, NONE, NONE, NONE
    empty.state, empty.adaptive_state = start_state(task.lm), mixture_start(task.mixture)
    lattice.groups[0], lattice.stacks[0], lattice.stacks[1] = EMPTY, 0, 1
    size = 1
    for covered in range(1, len(task.words) + 1):
        cells = _seed(task, lattice, covered)
        size = _fill_stack(task, lattice, cells, size)
        _group_stack(task, lattice, covered)
    return lattice.groups[lattice.stacks[len(task.words)]]


@kernel
def _seed(task: Task, lattice: Lattice, covered: int) -> int:
    """Queue the best cell of each grid that leads to this stack. Returns how many."""
    spans, positions, limit = task.options.spans, task.positions, task.search.distortion_limit
    lattice.heap[0] = cells = 0
    for stack in range(covered):
        length = covered - stack
        for back in lattice.groups[lattice.stacks[stack] : lattice.stacks[stack + 1]]:
            hypothesis = lattice.hypotheses[back]
            gap, window = hypothesis.gap, hypothesis.window
            position = task.options.all[hypothesis.option].end
            # A jump may go no further than would leave the gap within reach.
            reach = min(gap + limit, positions[gap].wall)
            for start in range(gap, min(max(gap + length, reach), len(task.words)) - length + 1):
                span = spans[start, start + length]
                taken = ((1 << min(length, 31)) - 1) << (start - gap)
                if span.first == span.last or taken & window:
                    continue
                if (
                    abs(start - position) > limit
                    or positions[start].zone != positions[position].zone
                ):
                    continue
                if start > gap and not _may_skip(task, hypothesis, start, start + length, reach):
                    continue
                cell = lattice.cells[cells]
                cell.back, cell.rank, cell.first_rank = back, span.first, span.first
                cell.last_rank = span.last
                cell.gap, cell.window = _cover(gap, window, start, length)
                cell.future = _future(task, cell.gap, cell.window, start + length)
                _queue(task, lattice, cells)
                cells += 1
    return cells


@inlined
def _may_skip(task: Task, hypothesis: Record, start: int, end: int, reach: int) -> bool:
    """Return whether a span may be translated ahead of the first uncovered word.

    A zone may be entered only if it can be finished there, so that no path gets stuck.
    """
    last = last_to_cover(task.positions, start, end)
    if last > reach or _passes_tag(task.words, hypothesis, start, last):
        return False
    return not closes_early(task.positions, hypothesis, start, end)


@inlined
def _passes_tag(words: Array, hypothesis: Record, start: int, end: int) -> bool:
    """Return whether a span holds a tag while an earlier tag is still untranslated."""
    for skipped in range(hypothesis.gap, start):
        if words[skipped] == TAG_KEY and not hypothesis.window >> (skipped - hypothesis.gap) & 1:
            for position in range(start, end):
                if words[position] == TAG_KEY:
                    return True
    return False


@inlined
def _cover(gap: int, window: int, start: int, length: int) -> tuple[int, int]:
    if start > gap:
        return gap, window | ((1 << length) - 1) << (start - gap)
    gap, window = gap + length, window >> min(length, 31)
    while window & 1:
        gap, window = gap + 1, window >> 1
    return gap, window


@inlined
def _future(task: Task, gap: int, window: int, position: int) -> float:
    """Estimate the score of the words left, with the least jumping (Moore and Quirk)."""
    future, start, jumps = 0.0, gap, abs(position - gap)
    while window:
        if window & 1:
            future += task.options.spans[start, gap].best
            start, jumps = gap + 1, jumps + 1
        gap, window = gap + 1, window >> 1
    future += task.options.spans[start, len(task.words)].best
    return future + task.weights[f.DISTORTION] * jumps


@inlined
def _joined(task: Task, back: Record, option: Record) -> float:
    """Return a hypothesis's score plus the reordering cost of continuing with an option."""
    previous = task.options.all[back.option]
    how = orientation(previous, option)
    distortion = task.weights[f.DISTORTION] * abs(option.start - previous.end)
    return back.score + distortion + previous.after[how] + option.before[how]


@inlined
def _best_orientation(option: Record) -> float:
    return max(option.after[0], option.after[1], option.after[2])


@inlined
def _queue(task: Task, lattice: Lattice, number: int) -> None:
    cell = lattice.cells[number]
    option = task.options.all[task.options.ranked[cell.rank]]
    joined = _joined(task, lattice.hypotheses[cell.back], option)
    push(lattice.heap, joined + option.estimate + _best_orientation(option) + cell.future, number)


@kernel
def _fill_stack(task: Task, lattice: Lattice, cells: int, size: int) -> int:
    """Try the most promising cells. Returns the number of hypotheses so far."""
    _clear(lattice.table)
    best, last = -1e30, size + task.search.pops
    while lattice.heap[0] and size < last and best_score(lattice.heap) > best - task.search.beam:
        number = pop(lattice.heap)
        cell, new = lattice.cells[number], lattice.hypotheses[size]
        _recombine(lattice, _extend(task, lattice, cell, new), size)
        best, size = max(best, new.score + new.future), size + 1
        worse = lattice.hypotheses[cell.back].worse
        if cell.rank == cell.first_rank and worse != NONE:
            lattice.cells[cells] = cell
            lattice.cells[cells].back = worse
            _queue(task, lattice, cells)
            cells += 1
        if cell.rank + 1 < cell.last_rank:
            cell.rank += 1
            _queue(task, lattice, number)
    return size


@inlined
def _extend(task: Task, lattice: Lattice, cell: Record, new: Record) -> int:
    """Score a cell in context, and return the key by which hypotheses are recombined."""
    back = lattice.hypotheses[cell.back]
    new.option, new.back, new.worse = task.options.ranked[cell.rank], cell.back, NONE
    option = task.options.all[new.option]
    new.gap, new.window, new.future = cell.gap, cell.window, cell.future + _best_orientation(option)
    new.state, new.adaptive_state, new.log_p, new.adaptive_gain = (
        back.state,
        back.adaptive_state,
        0,
        0,
    )
    is_whole = cell.gap == len(task.words)
    for k in range(option.length + is_whole):
        word = task.options.words[option.first + k] if k < option.length else END_KEY
        log_p, new.state = advance(task.lm, new.state, word)
        new.log_p += log_p
        if not is_empty(task.mixture):
            gain, new.adaptive_state = advance_mixture(
                task.mixture, new.adaptive_state, word, log_p
            )
            new.adaptive_gain += gain
    new.score = (
        _joined(task, back, option)
        + option.score
        + task.weights[f.LANGUAGE_MODEL] * new.log_p
        + task.weights[f.ADAPTIVE_LANGUAGE_MODEL] * new.adaptive_gain
    )
    if is_whole:
        return FINISHED
    states = mix(mix(_group_key(task, new), new.state), new.adaptive_state)
    return mix(states, option.ordering_key)


@inlined
def _group_key(task: Task, hypothesis: Record) -> int:
    end = task.options.all[hypothesis.option].end
    return mix((hypothesis.gap << 16) + end, hypothesis.window)


@inlined
def _recombine(lattice: Lattice, key: int, number: int) -> None:
    """Put a hypothesis in its state's chain, which runs from best to worst."""
    hypotheses, slot = lattice.hypotheses, lattice.table[probe(lattice.table, key)]
    new = hypotheses[number]
    if slot.key == 0 or hypotheses[slot.number].score < new.score:
        new.other = slot.number if slot.key != 0 else NONE
        slot.key, slot.number = key, number
        return
    better = hypotheses[slot.number]
    while better.other != NONE and hypotheses[better.other].score >= new.score:
        better = hypotheses[better.other]
    new.other, better.other = better.other, number


@kernel
def _group_stack(task: Task, lattice: Lattice, covered: int) -> None:
    hypotheses, table = lattice.hypotheses, lattice.table
    lattice.heap[0] = 0
    for slot in table:
        if slot.key != 0:
            hypothesis = hypotheses[slot.number]
            push(lattice.heap, hypothesis.score + hypothesis.future, slot.number)
    _clear(table)
    groups = lattice.stacks[covered]
    floor = best_score(lattice.heap) - task.search.beam
    while lattice.heap[0] and best_score(lattice.heap) >= floor:
        number = pop(lattice.heap)
        key = _group_key(task, hypotheses[number])
        slot = table[probe(table, key)]
        if slot.key == 0:
            lattice.groups[groups] = number
            groups += 1
        else:
            hypotheses[slot.number].worse = number
        slot.key, slot.number = key, number
    lattice.stacks[covered + 1] = groups


@inlined
def _clear(table: Records) -> None:
    for slot in table:
        slot.key = 0
