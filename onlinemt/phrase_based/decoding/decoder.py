"""The decoder, which collects a source's options, searches, and returns an N-best list."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import word_keys
from onlinemt.arrays.kernels import Array
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based.decoding.adaptive_options import make_scratch
from onlinemt.phrase_based.decoding.adaptive_terms import Constraint, constrain
from onlinemt.phrase_based.decoding.collect import collect
from onlinemt.phrase_based.decoding.inputs import Adaptation, Search, System
from onlinemt.phrase_based.decoding.lattice import Lattice, make_lattice
from onlinemt.phrase_based.decoding.options import GIVEN, OPTIONS, PROFILE, TABLE, make_options
from onlinemt.phrase_based.decoding.paths import best_paths
from onlinemt.phrase_based.decoding.search import Task, search
from onlinemt.phrase_based.decoding.structure import PLAIN, StructureOf
from onlinemt.phrase_based.features import UNTUNED
from onlinemt.phrase_based.indexed_text import words_at
from onlinemt.text.tokens import SLOTS, Sentence, joined

SLOT_WORDS = frozenset(SLOTS)


class Phrase(NamedTuple):
    """A phrase pair in a translation. Its slots are filled, and its words are not yet cased."""

    start: int
    end: int
    key: int
    target: Sentence


def fill_slots(words: list[str], source: Sentence, start: int, end: int) -> Sentence:
    """Fill a phrase's slots from the source span, which has the same slots in the same order."""
    if SLOT_WORDS.isdisjoint(words):
        return Sentence(words, words)
    fillings = (source.forms[i] for i in range(start, end) if source.words[i] in SLOTS)
    return Sentence(words, [next(fillings, word) if word in SLOTS else word for word in words])


@dataclass(frozen=True, slots=True)
class NBest:
    """Distinct translations of one source, the best first."""

    source: Sentence
    phrases: list[Phrase]
    paths: Array  # Every translation's phrases, end to end.
    starts: Array
    features: Array  # A row for each translation.
    scores: Array

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rank: int) -> Sentence:
        path = self.paths[self.starts[rank] : self.starts[rank + 1]]
        return joined(self.phrases[number].target for number in path.tolist())

    def __iter__(self) -> Iterator[Sentence]:
        targets = [phrase.target for phrase in self.phrases]
        paths = list(map(targets.__getitem__, self.paths.tolist()))
        return (joined(paths[start:end]) for start, end in pairwise(self.starts.tolist()))


NO_ADAPTATION = Adaptation()
SHORT = 12  # A source with fewer words gets a wider beam, or its list would have few entries.


class Workspace(threading.local):
    """The working arrays of a thread, which all its searches reuse."""

    def __init__(self) -> None:
        self.options, self.scratch = make_options(), make_scratch()
        self._search, self._lattice = Search(), make_lattice(Search())

    def lattice(self, search: Search) -> Lattice:
        if search != self._search:
            self._search, self._lattice = search, make_lattice(search)
        return self._lattice


workspace = Workspace()


def _taught_words(adaptation: Adaptation, options: Array) -> Iterator[str]:
    """Yield the words of the options that come from post-edits, end to end."""
    spans = options[["at", "length"]][options["origin"] == PROFILE].tolist()
    positions = [position for at, length in spans for position in range(at, at + length)]
    yield from words_at(adaptation.bitext.target, np.array(positions))


class Decoder:
    """Translates a tokenised sentence by beam search.

    `decode` runs three kernels in turn: `collect` finds the translation options of each span,
    `search` fills a lattice, and `best_paths` reads the N-best list from it. A decoder holds
    nothing of a profile, whose learning comes in as an `Adaptation`, so threads and profiles share
    one.

    >>> from onlinemt.phrase_based.training.pipeline import estimate, read_pairs
    >>> from onlinemt.text.tokens import tokenize
    >>> pairs = read_pairs([("the law", "la ley"), ("the house", "la casa"), ("a law", "una ley")])
    >>> decoder = estimate(pairs * 5, lambda stage: None).decoder()
    >>> decoder.decode(tokenize("a house"), UNTUNED)[0].words
    ['una', 'casa']
    """

    def __init__(
        self,
        system: System,
        vocabulary: list[str],
        settings: Search,
        structure_of: StructureOf,
    ) -> None:
        self.system, self.vocabulary, self.settings = system, vocabulary, settings
        self._structure_of = structure_of

    def decode(
        self,
        source: Sentence,
        weights: Array,
        size: int = 1,
        adaptation: Adaptation = NO_ADAPTATION,
        constraints: Sequence[Constraint] = (),
    ) -> NBest:
        """Find the `size` best translations."""
        assert 0 < len(source.words) <= MAX_PIECE_WORDS  # The kernels check no bounds.
        words, settings = word_keys(source.words), self.settings
        structure = self._structure_of(source, [range(c.start, c.end) for c in constraints])
        options, lattice = workspace.options, workspace.lattice(settings)
        collect(
            self.system,
            adaptation,
            weights,
            words,
            structure,
            settings.options,
            options,
            workspace.scratch,
        )
        settings = settings._replace(beam=settings.beam * max(1, SHORT / len(words)))
        task = Task(
            words,
            structure.positions,
            options,
            weights,
            self.system.lm,
            adaptation.mixture,
            settings,
        )
        if constraints:
            constrain(task, constraints, workspace.scratch.prefixes)
        best = search(task, lattice)
        paths = best_paths(lattice.hypotheses, options, best, len(words), size)
        used = np.bincount(paths.options).nonzero()[0]
        numbers = used.searchsorted(paths.options)
        phrases = self._phrases(options.all.take(used), source, adaptation, constraints)
        return NBest(source, phrases, numbers, paths.starts, paths.features, paths.scores)

    def profile_options(
        self, source: Sentence, adaptation: Adaptation
    ) -> tuple[list[Phrase], Array]:
        """Return the phrase pairs for `source` that post-edits contain, and their features."""
        assert len(source.words) <= MAX_PIECE_WORDS
        options, words = workspace.options, word_keys(source.words)
        collect(self.system, adaptation, UNTUNED, words, PLAIN, 1, options, workspace.scratch)
        seen = 1 + np.flatnonzero(options.all["count"][1 : options.used[OPTIONS]])
        return self._phrases(options.all[seen], source, adaptation), options.values[seen]

    def _phrases(
        self,
        options: Array,
        source: Sentence,
        adaptation: Adaptation,
        constraints: Sequence[Constraint] = (),
    ) -> list[Phrase]:
        phrases, text = [], self.system.table.target_text
        taught = _taught_words(adaptation, options)
        fields = (
            options[name].tolist() for name in ("start", "end", "key", "origin", "at", "length")
        )
        for start, end, key, origin, at, length in zip(*fields, strict=True):
            if origin == GIVEN:
                phrases.append(Phrase(start, end, key, constraints[at].target))
                continue
            if origin == TABLE:
                words = [self.vocabulary[word] for word in text[at : at + length].tolist()]
            elif origin == PROFILE:
                words = list(islice(taught, length))
            else:
                words = source.words[at : at + length]
            phrases.append(Phrase(start, end, key, fill_slots(words, source, start, end)))
        return phrases
