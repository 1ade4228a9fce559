"""Indexes the segments so far, to ask whether a change would have helped where it fitted."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from onlinemt.arrays.kernels import (
    Array,
    Record,
    Records,
    allocating,
    grown,
    inlined,
    kernel,
    record,
)
from onlinemt.arrays.storable import Storable
from onlinemt.engines.post_editing.rules import Change, TokenizedText

# Only so much of the history is read for a change, so that an old profile is no slower.
LATEST = 24  # Occurrences of a pattern.
MOST_STEPS = 2_000  # Occurrences of its rarest word, in search of those.
# Precedents are sought with this many tokens of context on the left and on the right.
CONTEXTS = ((0, 0), (1, 0), (0, 1), (1, 1))
LONGEST_CONTEXT = 8
MOST_MISFITS = 0.34  # The share of those who made a change that may have altered its neighbour.
WORD_BYTES = 150  # Roughly what Python takes for a word of the vocabulary.
RETIRED = -1  # In place of a segment's edits, if it is no evidence.

TOKEN = record(word=np.int32, previous=np.int32, segment=np.int32, shape=np.int32)
WORD = record(latest=np.int32, count=np.int32)
# An earlier place in the engine's text where a change would have fitted.
PRECEDENT = record(
    position=np.int32,  # Zero marks a free row.
    age=np.float32,  # In segments.
    gain=np.float32,  # The edits that the change would have saved there. Below zero, it cost some.
    others=np.float32,  # The edits that would have been left.
    effort=np.float32,  # That segment's edits for each token.
    left=np.float32,  # How many tokens before and after it are the same as here.
    right=np.float32,
    is_alike=np.bool_,  # Whether its neighbours are of the same kinds as here, and spaced alike.
    # Whether its post-edit has the new words beside the old neighbour, on the left and the right.
    fits=(np.uint8, 2),
    overlap=np.float32,  # The share of the two sources' words that is in both, weighted by rarity.
    rarest=np.float32,  # The rarity of the rarest of those.
)
# What `Precedents.usage` counts, each for the old words and then the new.
USES = ("written", "drafted", "left edge", "right edge", "both edges")


def unfinished_sides(precedents: Records, usage: Array) -> Array:
    """Return for each change whether its left and its right neighbour would have to change too.

    That is so where people who made the change often altered that neighbour, as a verb follows
    "I" to "we", and nobody has yet written the new words beside this one.
    """
    helped = (precedents["gain"] > 0)[..., None]
    misfits = (helped & (precedents["fits"] == 0)).sum(axis=1) / np.maximum(1, helped.sum(axis=1))
    return (misfits > MOST_MISFITS) & (usage[:, 2:4, 1, 0] == 0)


class IndexedTexts(NamedTuple):
    """The arrays of a `Concordance`, as kernels take them."""

    tokens: Records
    words: Records
    starts: Array


class Segments(NamedTuple):
    """All that has been learned from, as kernels take it."""

    sources: IndexedTexts
    drafts: IndexedTexts
    post_edits: IndexedTexts
    edits: Array  # From each draft to its post-edit.


class Source(NamedTuple):
    """The distinct words of the source for which precedents are sought."""

    words: Array
    places: Array  # Of every known word among them, from 1. It is 0 for the others.
    rarity: float  # The sum of theirs.


class Concordance(Storable):
    """Each segment's text, end to end. A token points to its word's previous occurrence."""

    tokens: Array
    words: Array
    starts: Array
    size: int

    def __init__(self) -> None:
        # Position 0 holds no token, so that 0 can end a chain of occurrences.
        self.tokens, self.words = np.zeros(1, TOKEN), np.zeros(1, WORD)
        self.starts, self.size = np.ones(1, np.int64), 0

    @property
    def texts(self) -> IndexedTexts:
        return IndexedTexts(self.tokens, self.words, self.starts[: self.size + 1])

    def add(self, text: Records, vocabulary_size: int) -> None:
        end = self.starts[self.size] + len(text)
        self.tokens, self.words = grown(self.tokens, end), grown(self.words, vocabulary_size)
        self.size += 1
        self.starts = grown(self.starts, self.size + 1)
        self.starts[self.size] = end
        _index_last(self.texts, text)


class Precedents(Storable):
    """Each segment's source, the engine's draft and the post-edit, indexed by their words."""

    _numbers: dict[str, int]
    _sources: Concordance
    _drafts: Concordance
    _post_edits: Concordance
    _edits: Array

    def __init__(self) -> None:
        self._numbers = {"": 0}  # The number of every word that has not been seen.
        self._sources, self._drafts, self._post_edits = (Concordance() for _ in range(3))
        self._edits = np.zeros(0, np.int32)

    @property
    def nbytes(self) -> int:
        arrays = (array for texts in self._segments[:3] for array in texts)
        return sum(array.nbytes for array in arrays) + WORD_BYTES * len(self._numbers)

    def add(self, source: TokenizedText, draft: TokenizedText, post_edit: TokenizedText) -> None:
        for key in *source.keys, *draft.keys, *post_edit.keys:
            self._numbers.setdefault(key, len(self._numbers))
        self._edits = grown(self._edits, self._drafts.size + 1)
        self._edits[self._drafts.size] = draft.distance(post_edit)
        self._sources.add(self._records(source), len(self._numbers))
        self._drafts.add(self._records(draft), len(self._numbers))
        self._post_edits.add(self._records(post_edit), len(self._numbers))

    def edits_from_previous(self, source: TokenizedText, post_edit: TokenizedText) -> int | None:
        """Return the distance to `post_edit` from the latest one of the same source, if any."""
        sources, post_edits, words = (
            self._sources.texts,
            self._post_edits.texts,
            self._known(source.keys),
        )
        for position in _find(sources, self._edits, words):
            segment = sources.tokens["segment"][position]
            if sources.starts[segment + 1] - sources.starts[segment] == len(words):
                earlier = post_edits.tokens["word"][
                    slice(*post_edits.starts[segment : segment + 2])
                ]
                return Levenshtein.distance(earlier.tolist(), self._known(post_edit.keys).tolist())
        return None

    def retire(self, segment: int) -> None:
        self._edits[segment] = RETIRED

    def of(
        self, source: TokenizedText, draft: TokenizedText, changes: Sequence[Change]
    ) -> tuple[Records, Array]:
        """Return each change's precedents, latest first, and how its old and new words are used.

        A use is a count for each of `USES`, with how closely it goes with a word of the source.
        """
        precedents = np.zeros((len(changes), len(CONTEXTS) * LATEST), PRECEDENT)
        usage = np.zeros((len(changes), len(USES), 2, 2), np.float32)
        firsts: dict[tuple[int, int], int] = {}
        spans = [
            (a, b, len(new), firsts.setdefault((a, b), k)) for k, (a, b, new) in enumerate(changes)
        ]
        new = self._known(key for change in changes for key in change.keys)
        words, text = self._known(source.keys), self._records(draft)
        _look_up(self._segments, words, text, np.array(spans), new, precedents, usage)
        precedents = precedents[:, : np.count_nonzero(precedents["position"].any(axis=0))]
        order = np.argsort(-precedents["position"], axis=1, kind="stable")
        return np.take_along_axis(precedents, order, axis=1), usage

    @property
    def _segments(self) -> Segments:
        return Segments(
            self._sources.texts, self._drafts.texts, self._post_edits.texts, self._edits
        )

    def _known(self, keys: Iterable[str]) -> Array:
        return np.array([self._numbers.get(key, 0) for key in keys], np.int32)

    def _records(self, text: TokenizedText) -> Records:
        records = np.zeros(len(text.keys), TOKEN)
        records["word"] = self._known(text.keys)
        records["shape"] = list(map(_shape, text.tokens, text.spaces))
        return records


def _shape(token: str, space: str) -> int:
    """Number a token's kind (a number, lower case, another word, or that very mark) and spacing."""
    kind = (
        1
        if token.isdigit()
        else 2
        if token.islower()
        else 3
        if token.isalnum()
        else ord(token[:1] or "\0") + 4
    )
    return 2 * kind + bool(space)


@kernel
def _index_last(texts: IndexedTexts, text: Records) -> None:
    segment = len(texts.starts) - 2
    for k in range(len(text)):
        position = texts.starts[segment] + k
        token, word = texts.tokens[position], texts.words[text[k].word]
        token.word, token.shape = text[k].word, text[k].shape
        token.previous, token.segment = word.latest, segment
        word.latest, word.count = position, word.count + 1


@allocating
def _look_up(
    segments: Segments,
    words: Array,
    text: Records,
    spans: Array,
    new: Array,
    precedents: Records,
    usage: Array,
) -> None:
    """Fill in each change's precedents and usage.

    A change's span is its start and end, how many of the `new` words are its own, and the first
    change of the same old words, with which it shares all that depends on those alone.
    """
    places, rarity = np.zeros(len(segments.sources.words), np.int16), 1e-6
    for place, word in enumerate(words):
        places[word], rarity = place + 1, rarity + _rarity(segments.sources, word)
    source, draft = Source(words, places, rarity), text["word"].copy()
    for k in range(len(spans)):
        start, end, size, first = spans[k]
        if first == k:
            _find_precedents(segments, source, text, start, end, precedents[k])
            _count_uses(segments, source, draft[start - 1 : end + 1], usage[k, :, 0])
        else:
            precedents[k], usage[k, :, 0] = precedents[first], usage[first, :, 0]
        _try_change(segments, end - start, new[:size], precedents[k])
        changed = np.concatenate((draft[start - 1 : start], new[:size], draft[end : end + 1]))
        _count_uses(segments, source, changed, usage[k, :, 1])
        new = new[size:]


@allocating
def _find(texts: IndexedTexts, edits: Array, pattern: Array) -> Array:
    """Return the latest positions of `pattern`, by walking back along its rarest word's chain."""
    found, size, rarest = np.empty(LATEST, np.int64), 0, 0
    for k in range(len(pattern)):
        if texts.words[pattern[k]].count < texts.words[pattern[rarest]].count:
            rarest = k
    position = texts.words[pattern[rarest]].latest if len(pattern) else 0
    for _ in range(MOST_STEPS):
        if position == 0 or size == LATEST:
            break
        start, segment, same = position - rarest, texts.tokens[position].segment, 0
        if texts.starts[segment] <= start <= texts.starts[segment + 1] - len(pattern):
            while same < len(pattern) and texts.tokens[start + same].word == pattern[same]:
                same += 1
        found[size] = start
        size += same == len(pattern) and edits[segment] != RETIRED
        position = texts.tokens[position].previous
    return found[:size]


@allocating
def _find_precedents(
    segments: Segments, source: Source, text: Records, start: int, end: int, precedents: Records
) -> None:
    """Find where earlier drafts had the words of this span, and how alike those places are."""
    words, positions, size = text["word"].copy(), precedents["position"], 0
    sources, drafts, _, edits = segments
    for before, after in CONTEXTS:
        for position in _find(drafts, edits, words[start - before : end + after]):
            if not _has(positions[:size], position + before):
                precedent, size = precedents[size], size + 1
                precedent.position, segment = position + before, drafts.tokens[position].segment
                theirs, low = _text_of(drafts, segment), position + before - drafts.starts[segment]
                precedent.age = len(drafts.starts) - 1 - segment
                precedent.effort = edits[segment] / len(theirs)
                _compare_neighbours(text, start, end, theirs, low, precedent)
                _compare_sources(sources, source, segment, precedent)


@kernel
def _compare_neighbours(
    text: Records, start: int, end: int, theirs: Records, low: int, precedent: Record
) -> None:
    high = low + end - start
    precedent.left = _same_run(theirs[:low][::-1], text[:start][::-1])
    precedent.right = _same_run(theirs[high:], text[end:])
    precedent.is_alike = (
        theirs[low - 1].shape == text[start - 1].shape
        and theirs[low].shape == text[start].shape
        and theirs[high].shape == text[end].shape
    )


@kernel
def _compare_sources(
    sources: IndexedTexts, source: Source, segment: int, precedent: Record
) -> None:
    shared, total = 0.0, source.rarity
    for k in range(sources.starts[segment], sources.starts[segment + 1]):
        word = sources.tokens[k].word
        rarity = _rarity(sources, word)
        total += rarity
        if source.places[word]:
            shared, precedent.rarest = shared + rarity, max(precedent.rarest, rarity)
    precedent.overlap = 2 * shared / total


@allocating
def _try_change(segments: Segments, length: int, new: Array, precedents: Records) -> None:
    """Put `new` in place of `length` words in each precedent, and count the edits that it saves."""
    _, drafts, post_edits, edits = segments
    for precedent in precedents[: np.count_nonzero(precedents["position"])]:
        segment = drafts.tokens[precedent.position].segment
        theirs, low = _text_of(drafts, segment)["word"], precedent.position - drafts.starts[segment]
        changed = np.concatenate((theirs[:low], new, theirs[low + length :]))
        goal, after = _text_of(post_edits, segment)["word"], low + len(new)
        precedent.others, precedent.fits[:] = _distance(changed, goal), 0
        precedent.gain = edits[segment] - precedent.others
        for j in range(1, len(goal)):
            precedent.fits[0] |= goal[j - 1] == changed[low - 1] and goal[j] == changed[low]
            precedent.fits[1] |= goal[j - 1] == changed[after - 1] and goal[j] == changed[after]


@allocating
def _count_uses(segments: Segments, source: Source, edged: Array, uses: Array) -> None:
    """Estimate each of the `USES` of some words, which come with a neighbour on either side."""
    for use, pattern in enumerate((edged[1:-1], edged[1:-1], edged[:2], edged[-2:], edged)):
        texts = segments.drafts if use == 1 else segments.post_edits
        found, everything = _find(texts, segments.edits, pattern), len(texts.starts) - 1
        # Where not all were found, they are taken to be as frequent in the part that was not read.
        share = 1.0 if len(found) < LATEST else 1 - texts.tokens[found[-1]].segment / everything
        uses[use, 0] = len(found) / share
        if use < 2:
            uses[use, 1] = _best_dice(segments.sources, source, texts, found, share)


@allocating
def _best_dice(
    sources: IndexedTexts, source: Source, texts: IndexedTexts, found: Array, share: float
) -> float:
    """Return the best Dice coefficient of what was `found` with a word of the source."""
    counts, best = np.zeros(len(source.words) + 1, np.int32), 0.0
    for position in found:
        segment = texts.tokens[position].segment
        for k in range(sources.starts[segment], sources.starts[segment + 1]):
            counts[source.places[sources.tokens[k].word]] += 1
    for word, together in zip(source.words, counts[1:]):  # noqa: B905
        alone = max(together, sources.words[word].count * share)
        best = max(best, 2 * together / (len(found) + alone + 1))
    return best


@allocating
def _distance(one: Array, other: Array) -> int:
    """Return the Levenshtein distance."""
    start, end, shorter = 0, 0, min(len(one), len(other))  # What both start and end with is free.
    while start < shorter and one[start] == other[start]:
        start += 1
    while start + end < shorter and one[-1 - end] == other[-1 - end]:
        end += 1
    one, other = one[start : len(one) - end], other[start : len(other) - end]
    row = np.arange(len(other) + 1)
    for i, word in enumerate(one):
        diagonal, left = row[0], i + 1
        row[0] = left
        for j in range(len(other)):
            above = row[j + 1]
            left = min(diagonal + (other[j] != word), min(above, left) + 1)
            diagonal, row[j + 1] = above, left
    return row[-1]


@inlined
def _has(values: Array, wanted: int) -> bool:
    """Do what `in` does, which allocates an array in Numba."""
    for value in values:  # noqa: SIM110
        if value == wanted:
            return True
    return False


@inlined
def _same_run(one: Records, other: Records) -> int:
    """Count the words that both texts start with. Reaching their ends counts as the most."""
    for k in range(min(len(one), len(other), LONGEST_CONTEXT)):
        if one[k].word != other[k].word:
            return k
    return LONGEST_CONTEXT


@allocating
def _text_of(texts: IndexedTexts, segment: int) -> Records:
    return texts.tokens[texts.starts[segment] : texts.starts[segment + 1]]


@inlined
def _rarity(texts: IndexedTexts, word: int) -> float:
    return np.log((len(texts.starts) + 1) / (texts.words[word].count + 0.5))
