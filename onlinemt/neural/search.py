"""Beam search for several jobs at once, in which a learner may change the logits at each step.

Jobs with the same source share the decoder's work wherever their hypotheses are equal.
"""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, allocating, in_parallel
from onlinemt.neural.mathematics import largest, log_sum_exp
from onlinemt.neural.network import Network, Output, Tokens
from onlinemt.neural.vocabulary import Vocabulary

# In log probability. Chosen on development text, where it saves a quarter of the rows.
MARGIN = 1.5
# A hypothesis is taken to grow by a tenth and two tokens at most. With less, BLEU is lost.
GROWTH, TOKENS_TO_COME = 1.1, 2
# Of a batch's sources together: fewer are not worth a core, and more would only take memory.
FEWEST_TOKENS, MOST_TOKENS = 120, 1_000
CORES = os.cpu_count() or 1


class Step(NamedTuple):
    """A job's hypotheses, one in each row, before their next tokens are chosen."""

    states: Array
    logits: Array  # For the hook to change in place. Ruling out every token ends the search.
    parents: Array  # The rows that they came from, in the job's previous step.
    tokens: Array  # Their last tokens. The end token stands for the start.
    position: int  # How many tokens each has.


Hook = Callable[[Step], None]


class Job(NamedTuple):
    """A source to translate, and the hook that steers its search. The baseline has no hook."""

    source: Tokens
    hook: Hook | None = None


class Hypothesis(NamedTuple):
    tokens: Tokens  # With the end token, unless it reached the limit on length.
    score: float  # The mean log probability of a token.


class BeamSettings(NamedTuple):
    """How widely to search. Unless it `is_pruned`, the search is that of transformers' `generate`.

    Pruning drops a hypothesis that is `MARGIN` behind the best unfinished one, or that cannot
    catch up with a finished one.
    """

    size: int
    is_pruned: bool = False


class BeamSearch:
    """Runs one `Beam` for each job, with one pass of the network for a whole batch at each step."""

    def __init__(
        self, network: Network, vocabulary: Vocabulary, start: Tokens, positions: int
    ) -> None:
        self._network, self._vocabulary = network, vocabulary
        self._start, self._longest = start, positions - len(start)

    def __call__(self, jobs: Sequence[Job], settings: BeamSettings) -> list[list[Hypothesis]]:
        """Return each job's hypotheses, best first: the same as if the job had run alone."""
        beams = [Beam(job, settings, self._limit(job), self._vocabulary) for job in jobs]
        if self._network.is_batch_invariant:
            batches = _batches(beams)
            list(in_parallel(self._search, batches, min(len(batches), CORES)))
        else:
            for beam in beams:
                self._search([beam])
        return [beam.results() for beam in beams]

    def _search(self, beams: list["Beam"]) -> None:
        sources = list(dict.fromkeys(beam.source for beam in beams))
        decoding = self._network.start(sources)
        for token in self._start:
            output = decoding.step(np.arange(len(sources)), np.full(len(sources), token))
        for beam in beams:
            beam.rows = [sources.index(beam.source)]
        while True:
            rows: dict[tuple[int, int], int] = {}
            for beam in beams:
                beam.advance(output, rows)
            if not (beams := [beam for beam in beams if beam.rows]):
                return
            parents, tokens = np.array(list(rows)).T
            output = decoding.step(parents, self._vocabulary.as_inputs(tokens))

    def _limit(self, job: Job) -> int:
        """Return the most tokens a translation may have, which ends one that repeats itself."""
        return min(3 * len(job.source) + 10, self._longest)


def _batches(beams: list["Beam"]) -> list[list["Beam"]]:
    """Deal the sources out, longest first, so that each core gets about as much work."""
    sources = sorted({beam.source for beam in beams}, key=len, reverse=True)
    tokens = sum(map(len, sources))
    count = min(len(sources), max(min(CORES, tokens // FEWEST_TOKENS), -(-tokens // MOST_TOKENS)))
    return [[beam for beam in beams if beam.source in sources[k::count]] for k in range(count)]


class Extension(NamedTuple):
    """A hypothesis with one more token."""

    total: float  # The log probability of all its tokens.
    parent: int
    token: int


class Beam:
    """One job's search. `rows` says where its hypotheses are in the batch."""

    def __init__(
        self, job: Job, settings: BeamSettings, limit: int, vocabulary: Vocabulary
    ) -> None:
        (self.source, self._hook), (self._size, self._is_pruned) = job, settings
        self._limit, self._vocabulary = limit, vocabulary
        self.rows: list[int] = []
        self._prefixes: list[Tokens] = [()]
        self._live = [Extension(0.0, 0, vocabulary.end)]
        self._finished: list[Hypothesis] = []

    def advance(self, output: Output, next_rows: dict[tuple[int, int], int]) -> None:
        """Choose the next tokens. `next_rows` numbers the batch's pairs of a row and a token."""
        length, totals = len(self._prefixes[0]) + 1, np.array([each.total for each in self._live])
        best = _best_extensions(self._logits(output), totals, 2 * self._size)
        live: list[Extension] = []
        for rank, new in enumerate(map(Extension, *(column.tolist() for column in best))):
            is_behind = self._is_pruned and live and new.total < live[0].total - MARGIN
            if len(live) == self._size or is_behind:
                break
            if new.token != self._vocabulary.end and length < self._limit:
                live.append(new)
            elif rank < self._size:
                tokens = *self._prefixes[new.parent], new.token
                self._finished.append(Hypothesis(tokens, new.total / length))
        self._live = live = self._promising(live, length)
        self.rows = [next_rows.setdefault((self.rows[p], t), len(next_rows)) for _, p, t in live]
        self._prefixes = [(*self._prefixes[parent], token) for _, parent, token in live]

    def results(self) -> list[Hypothesis]:
        return sorted(self._finished, key=lambda each: -each.score)[: self._size]

    def _promising(self, live: list[Extension], length: int) -> list[Extension]:
        """Return the hypotheses that are worth another step."""
        if len(self._finished) >= self._size:
            return []
        if not (self._is_pruned and self._finished):
            return live
        to_beat = max(each.score for each in self._finished) * (GROWTH * length + TOKENS_TO_COME)
        return [each for each in live if each.total > to_beat]

    def _logits(self, output: Output) -> Array:
        """Return the logits after the hook. A fallback token counts only if the hook raised it."""
        rows, position = np.array(self.rows), len(self._prefixes[0])
        logits = self._vocabulary.complete(output.logits, rows)
        fallbacks = logits[:, self._vocabulary.size :]
        before = fallbacks[:, :1].copy()
        if self._hook:
            _, parents, tokens = map(np.array, zip(*self._live, strict=True))
            self._hook(Step(output.states[rows], logits, parents, tokens, position))
        fallbacks[fallbacks <= before] = -np.inf
        if position == 0:
            logits[:, self._vocabulary.end] = -np.inf
        return logits


@allocating
def _best_extensions(logits: Array, totals: Array, count: int) -> tuple[Array, Array, Array]:
    """Find the `count` best extensions of any row: their scores, rows and tokens."""
    scores = np.full(len(logits) * count, -np.inf, np.float32)
    tokens = np.zeros(len(scores), np.int64)
    for row in range(len(logits)):
        own, values = largest(logits[row], count, -np.inf)
        places = slice(row * count, row * count + len(own))
        scores[places], tokens[places] = values - log_sum_exp(logits[row]) + totals[row], own
    chosen, best = largest(scores, count, -np.inf)
    return best, chosen // count, tokens[chosen]
