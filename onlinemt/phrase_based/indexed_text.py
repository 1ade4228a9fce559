"""One language's half of a profile's post-edits, in arrays that hold no Python object.

A token takes 11 bytes: its number in a vocabulary, the position of its word's occurrence before,
and its alignment. Phrase pairs, n-grams and written forms are all found through these.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, compress, count, starmap
from operator import ne
from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.arrays.hashing import mixed, number, word_key, word_keys
from onlinemt.arrays.kernels import Array, Records, grown, inlined, kernel, record
from onlinemt.arrays.storable import Storable, array_in, parts
from onlinemt.text.tokens import Sentence

UNKNOWN, START, END = MARKERS = range(3)  # A vocabulary's first entries. Their keys are zero.
NOWHERE = 0  # The position that ends a chain of occurrences. It holds a `START`.
UNLISTED = -1  # As a token's `earlier`: it is left out of its word's chain.
NO_PARTNER = 255  # As a token's `low`, so that the range up to its `high` is empty.
COST_SCALE = 24.0  # A token's `cost` is its negative lexical log probability, times this...
RETIRED = 255  # ...or this, once its segment is out of use.

# `low` and `high` are a token's first and last partner in the other language's sentence.
TEXT_TOKEN = np.dtype(
    [("form", "i4"), ("earlier", "i4"), ("low", "u1"), ("high", "u1"), ("cost", "u1")]
)
# A word, or one of its written forms. `end` is where its spelling ends, and `latest` starts a
# word's chain of `count` occurrences.
VOCABULARY_ENTRY = record(
    key=np.int64, word=np.int32, end=np.int32, latest=np.int32, count=np.int32
)
FORMS_READ = 128  # How many of a word's latest occurrences may decide its case.


class Sentences(NamedTuple):
    """A batch of tokenised sentences, on its way into a `TextIndex` or out of one."""

    vocabulary: Sentence  # The distinct words with their forms, in order of appearance.
    tokens: Records  # End to end. A token's `form` is its place in `vocabulary`.
    starts: Array

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "Sentences":
        starts = np.cumsum([0, *(len(sentence.words) for sentence in sentences)])
        places: dict[tuple[str, str], int] = defaultdict(count().__next__)
        written = chain.from_iterable(starmap(zip, sentences))
        tokens = np.zeros(starts[-1], TEXT_TOKEN)
        tokens["form"] = np.fromiter(map(places.__getitem__, written), np.int32, len(tokens))
        tokens["low"] = NO_PARTNER
        return cls(Sentence([w for w, _ in places], [form for _, form in places]), tokens, starts)


class IndexedText(NamedTuple):
    """The arrays of a `TextIndex`, as the kernels read them."""

    tokens: Records  # Each sentence stands between a `START` and an `END`, unless it is empty.
    starts: Array  # Of each segment, and the end of the last.
    vocabulary: Records
    slots: Array  # A hash table of the vocabulary's numbers.
    letters: Array  # The vocabulary's spellings, in UTF-8.


@inlined
def _slot_of(text: IndexedText, key: int) -> int:
    slot = ((key >> 1 & 0x7FFFFFFF) * len(text.slots)) >> 31
    while text.slots[slot] != UNKNOWN and text.vocabulary[text.slots[slot]].key != key:
        slot = slot + 1 if slot + 1 < len(text.slots) else 0
    return slot


@inlined
def number_of(text: IndexedText, key: int) -> int:
    """Return a word's number in the vocabulary, or `UNKNOWN`."""
    return text.slots[_slot_of(text, key)]  # type: ignore[return-value]


@inlined
def word_at(text: IndexedText, position: int) -> int:
    return text.vocabulary[text.tokens[position].form].word


@inlined
def key_at(text: IndexedText, position: int) -> int:
    return text.vocabulary[word_at(text, position)].key


@inlined
def is_retired(text: IndexedText, position: int) -> bool:
    return text.tokens[position].cost == RETIRED


@inlined
def segment_at(text: IndexedText, position: int) -> int:
    low, high = 0, len(text.starts) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if text.starts[middle] <= position else (low, middle)
    return low


@kernel
def _look_up(text: IndexedText, keys: Array, numbers: Array) -> None:
    for k in range(len(keys)):
        numbers[k] = number_of(text, keys[k])


@kernel
def _enter(text: IndexedText, first: int, last: int) -> None:
    for entry in range(first, last):
        text.slots[_slot_of(text, text.vocabulary[entry].key)] = entry


@kernel
def _append(text: IndexedText, segment: int, tokens: Records, starts: Array, forms: Array) -> None:
    """Add sentences from `segment` on. `forms` holds the vocabulary's number for each of theirs."""
    position = text.starts[segment]
    for k in range(len(starts) - 1):
        if starts[k] < starts[k + 1]:
            text.tokens[position].form = START
            for given in tokens[starts[k] : starts[k + 1]]:
                position += 1
                text.tokens[position] = given
                token = text.tokens[position]
                token.form = forms[given.form]
                if token.earlier != UNLISTED:
                    word = text.vocabulary[word_at(text, position)]
                    token.earlier, word.latest, word.count = word.latest, position, word.count + 1
            text.tokens[position + 1].form = END
            position += 2
        text.starts[segment + k + 1] = position


@kernel
def _find_form(text: IndexedText, before: int, word: int, after: int) -> tuple[int, int]:
    """Return a word's latest form beside the most of these neighbours, and how many that is."""
    position, form, most = text.vocabulary[number_of(text, word)].latest, UNKNOWN, -1
    for _ in range(FORMS_READ):
        if position == NOWHERE or most == 2:
            break
        same = (key_at(text, position - 1) == before) + (key_at(text, position + 1) == after)
        if same > most and not is_retired(text, position):
            form, most = text.tokens[position].form, same
        position = text.tokens[position].earlier
    return form, most


def spelled(text: IndexedText, numbers: Array) -> list[str]:
    """Return the spellings of entries of the vocabulary."""
    ends, letters = text.vocabulary["end"], text.letters.data
    spans = zip(ends[numbers - 1].tolist(), ends[numbers].tolist(), strict=True)
    return [str(letters[start:end], "utf-8", "surrogatepass") for start, end in spans]


def words_at(text: IndexedText, positions: Array) -> list[str]:
    return spelled(text, text.vocabulary["word"][text.tokens["form"][positions]])


class TextIndex(Storable):
    """Holds a sentence for each segment, and chains the occurrences of each word.

    It is only ever added to, so another thread may `take` from it meanwhile.

    >>> from onlinemt.text.tokens import tokenize
    >>> text = TextIndex()
    >>> text.add(Sentences.of([tokenize("la Unión Europea"), tokenize("una unión feliz")]))
    >>> text.written_form(("", "unión", "europea")), text.written_form(("", "unión", ""))
    (('Unión', True), ('unión', False))
    """

    def __init__(self) -> None:
        vocabulary = np.zeros(len(MARKERS), VOCABULARY_ENTRY)
        vocabulary["word"] = MARKERS
        self._hold(np.zeros(1, TEXT_TOKEN), np.zeros(1, np.int32), vocabulary, np.zeros(0, "u1"))

    def _hold(self, tokens: Array, starts: Array, vocabulary: Array, letters: Array) -> None:
        self._starts, self._words = starts, len(vocabulary)
        self.arrays = self._indexed(IndexedText(tokens, starts, vocabulary, np.zeros(0), letters))

    def _indexed(self, text: IndexedText) -> IndexedText:
        """Give the arrays a new hash table, of a size to suit their vocabulary."""
        text = text._replace(slots=np.zeros(len(text.vocabulary) * 3 // 2, np.int32))
        _enter(text, len(MARKERS), self._words)
        return text

    def __len__(self) -> int:
        return len(self.arrays.starts) - 1

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays._replace(starts=self._starts))

    def add(self, sentences: Sentences) -> None:
        forms, first = self._numbers(sentences.vocabulary), len(self)
        last = first + len(sentences.starts) - 1
        # One token more is kept, so that a kernel may look at the one after any position.
        room = int(self._starts[first]) + len(sentences.tokens) + 2 * (last - first) + 1
        self._starts = grown(self._starts, last + 1)
        text = self.arrays._replace(
            tokens=grown(self.arrays.tokens, room), starts=self._starts[: last + 1]
        )
        _append(text, first, sentences.tokens, sentences.starts, forms)
        self.arrays = text

    def _numbers(self, vocabulary: Sentence) -> Array:
        """Return the number of each form, after adding the words and forms that are new."""
        spellings = list(chain.from_iterable(zip(*vocabulary, strict=True)))
        keys, numbers = word_keys(vocabulary.words).repeat(2), np.empty(len(spellings), np.int32)
        if differ := list(compress(count(), map(ne, *vocabulary))):
            forms = word_keys(vocabulary.forms[n] for n in differ)
            keys[1::2][differ] = mixed(keys[::2][differ], forms)
        _look_up(self.arrays, keys, numbers)
        if len(unknown := np.flatnonzero(numbers == UNKNOWN)):
            order, firsts = number(keys[unknown])
            numbers[unknown], new = self._words + order, unknown[firsts]
            self._extend([spellings[n] for n in new.tolist()], keys[new], numbers[new - new % 2])
        return numbers[1::2].copy()

    def _extend(self, spellings: list[str], keys: Array, words: Array) -> None:
        text, first, last = self.arrays, self._words, self._words + len(keys)
        encoded = [each.encode(errors="surrogatepass") for each in spellings]
        ends = np.cumsum([text.vocabulary["end"][first - 1], *map(len, encoded)])
        vocabulary, letters = grown(text.vocabulary, last), grown(text.letters, ends[-1])
        letters[ends[0] : ends[-1]] = np.frombuffer(b"".join(encoded), np.uint8)
        added = vocabulary[first:last]
        added["key"], added["word"], added["end"] = keys, words, ends[1:]
        larger = text._replace(vocabulary=vocabulary, letters=letters)
        self.arrays = larger if vocabulary is text.vocabulary else self._indexed(larger)
        _enter(self.arrays, first, last)
        self._words = last

    def take(self, segments: Array) -> Sentences:
        """Return segments as they were added, retired or not."""
        text = self.arrays
        firsts = text.starts[segments] + 1
        lengths = np.maximum(text.starts[segments + 1] - firsts - 1, 0)
        starts = np.append(0, np.cumsum(lengths))
        tokens = text.tokens.take(np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1]))
        places, distinct = number(mixed(tokens["form"], tokens["form"]))
        forms = tokens["form"][distinct]
        tokens["form"], tokens["cost"] = places, 0
        words = text.vocabulary["word"][forms]
        return Sentences(Sentence(spelled(text, words), spelled(text, forms)), tokens, starts)

    def is_empty(self, segments: Array) -> Array:
        starts = self.arrays.starts
        return starts[segments] == starts[segments + 1]

    def is_in_use(self, segment: int) -> bool:
        start, end = self.arrays.starts[segment : segment + 2]
        return bool(start < end and self.arrays.tokens["cost"][start] != RETIRED)

    def retire(self, segment: int) -> None:
        self.arrays.tokens["cost"][slice(*self.arrays.starts[segment : segment + 2])] = RETIRED

    def written_form(self, context: tuple[str, str, str]) -> tuple[str, bool]:
        """Return how the middle word was written, if ever, and whether beside such a neighbour."""
        form, same = _find_form(self.arrays, *(word_key(w) if w else 0 for w in context))
        if form == UNKNOWN:
            return "", False
        start, end = self.arrays.vocabulary["end"][form - 1 : form + 1].tolist()
        return str(self.arrays.letters.data[start:end], "utf-8", "surrogatepass"), same > 0

    def state(self) -> object:
        tokens, starts, vocabulary, _, letters = self.arrays
        vocabulary = vocabulary[: self._words]
        return [tokens[: starts[-1] + 1], starts, vocabulary, letters[: vocabulary["end"][-1]]]

    def restore(self, state: msgspec.Raw) -> None:
        self._hold(*map(array_in, parts(state), (TEXT_TOKEN, "i4", VOCABULARY_ENTRY, "u1")))
