"""Beam search for several jobs at once, in which a learner may change the logits at each step.

Jobs with the same source share the decoder's work wherever their hypotheses are equal, so a
suggestion and its baseline cost little more than either alone.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.kernels import Array, allocating
from onlinemt.neural.mathematics import log_sum_exp, maximum
from onlinemt.neural.network import Network, Output, Tokens
from onlinemt.neural.vocabulary import Vocabulary

BLOCK = 256  # Logits that are passed over together when none of them is good enough.


class Step(NamedTuple):
    """A job's hypotheses, one in each row, before their next tokens are chosen."""

    states: Array
    logits: Array  # For the hook to change in place.
    parents: Array  # The rows that they came from, in the job's previous step.
    tokens: Array  # Their last tokens.
    position: int  # How many tokens each has.


Hook = Callable[[Step], None]


class Job(NamedTuple):
    """A source to translate, and the hook that steers its search. The baseline has no hook."""

    source: Tokens
    hook: Hook | None = None


class Hypothesis(NamedTuple):
    tokens: Tokens  # With the end token, unless it reached the limit on length.
    score: float  # The mean log probability of a token.


class BeamSearch:
    """Runs one `Beam` for each job, with one pass of the network for all of them at each step."""

    def __init__(
        self, network: Network, vocabulary: Vocabulary, start: Tokens, positions: int
    ) -> None:
        self._network, self._vocabulary = network, vocabulary
        self._start, self._longest = start, positions - len(start)

    def __call__(self, jobs: Sequence[Job], size: int) -> list[list[Hypothesis]]:
        """Return each job's hypotheses, best first: the same as if the job had run alone."""
        together = self._network.is_batch_invariant and jobs
        batches = [jobs] if together else [[job] for job in jobs]
        return [found for batch in batches for found in self._search(batch, size)]

    def _search(self, jobs: Sequence[Job], size: int) -> list[list[Hypothesis]]:
        sources = list(dict.fromkeys(job.source for job in jobs))
        decoding = self._network.start(sources)
        for token in self._start:
            output = decoding.step(np.arange(len(sources)), np.full(len(sources), token))
        live = beams = [
            Beam(job, size, sources.index(job.source), token, self._limit(job), self._vocabulary)
            for job in jobs
        ]
        while True:
            output = Output(output.states, self._vocabulary.complete(output.logits))
            rows: dict[tuple[int, int], int] = {}
            for beam in live:
                beam.advance(output, rows)
            if not (live := [beam for beam in live if beam.rows]):
                return [beam.results() for beam in beams]
            parents, tokens = np.array(list(rows)).T
            output = decoding.step(parents, self._vocabulary.as_inputs(tokens))

    def _limit(self, job: Job) -> int:
        """Return the most tokens a translation may have, which ends one that repeats itself."""
        return min(3 * len(job.source) + 10, self._longest)


class Beam:
    """One job's search. `rows` says where its hypotheses are in the batch."""

    def __init__(
        self, job: Job, size: int, row: int, start: int, limit: int, vocabulary: Vocabulary
    ) -> None:
        self._hook, self._size, self._limit, self._vocabulary = job.hook, size, limit, vocabulary
        self.rows, self._parents, self._start = [row], [0], start
        self._prefixes: list[Tokens] = [()]
        self._totals = [0.0]  # Log probabilities.
        self._finished: list[Hypothesis] = []

    def advance(self, output: Output, next_rows: dict[tuple[int, int], int]) -> None:
        """Choose the next tokens. `next_rows` numbers the batch's pairs of a row and a token."""
        length = len(self._prefixes[0]) + 1
        best = _best_extensions(self._logits(output), np.array(self._totals), 2 * self._size)
        kept: list[tuple[float, int, int]] = []
        for rank, (total, parent, token) in enumerate(
            zip(*(x.tolist() for x in best), strict=True)
        ):
            if total == -np.inf or len(kept) == self._size:
                break
            if token != self._vocabulary.end and length < self._limit:
                kept.append((total, parent, token))
            elif rank < self._size:
                self._finished.append(Hypothesis((*self._prefixes[parent], token), total / length))
        if len(self._finished) >= self._size:
            kept = []
        self.rows = [next_rows.setdefault((self.rows[p], t), len(next_rows)) for _, p, t in kept]
        self._prefixes = [(*self._prefixes[parent], token) for _, parent, token in kept]
        self._totals = [total for total, _, _ in kept]
        self._parents = [parent for _, parent, _ in kept]

    def results(self) -> list[Hypothesis]:
        return sorted(self._finished, key=lambda each: -each.score)[: self._size]

    def _logits(self, output: Output) -> Array:
        """Return the logits after the hook. A fallback token counts only if the hook raised it."""
        logits, position = output.logits[self.rows], len(self._prefixes[0])
        fallbacks = logits[:, self._vocabulary.size :]
        before = fallbacks[:, :1].copy()
        if self._hook:
            parents = np.array(self._parents)
            tokens = np.array([each[-1] if each else self._start for each in self._prefixes])
            self._hook(Step(output.states[self.rows], logits, parents, tokens, position))
        fallbacks[fallbacks <= before] = -np.inf
        if position == 0:
            logits[:, self._vocabulary.end] = -np.inf
        return logits


@allocating
def _best_extensions(logits: Array, totals: Array, count: int) -> tuple[Array, Array, Array]:
    """Find the `count` best extensions of any row: their scores, rows and tokens."""
    best = np.full(count, -np.inf)
    rows, tokens = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for row in range(len(logits)):
        offset = totals[row] - log_sum_exp(logits[row])
        for first in range(0, logits.shape[1], BLOCK):
            block = logits[row, first : first + BLOCK]
            if maximum(block) + offset <= best[-1]:
                continue
            for k in range(len(block)):
                total, place = block[k] + offset, count - 1
                if total > best[place]:
                    while place and total > best[place - 1]:
                        best[place], rows[place] = best[place - 1], rows[place - 1]
                        tokens[place] = tokens[place - 1]
                        place -= 1
                    best[place], rows[place], tokens[place] = total, row, first + k
    return best, rows, tokens
