"""The translation options of one sentence, as arrays."""

from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import SEED, mix
from onlinemt.arrays.kernels import Array, Records, inlined, record
from onlinemt.errors import MAX_PIECE_WORDS
from onlinemt.phrase_based import features

# Where an option's words are: `at` is their position there. A term's are given with the source.
TABLE, PROFILE, COPY, GIVEN = range(4)
NOTHING = 0  # The option before the first.
OPTIONS, WORDS = range(2)
# The model's options always fit in the half of the room that a profile's may not take.
ROOM = (80_000, 1_200_000)

OPTION = record(
    estimate=np.float32,  # `score`, and the language models' out of context.
    score=np.float32,  # Of all the features that need no context.
    before=(np.float32, 3),  # Weighted, by orientation.
    after=(np.float32, 3),
    first=np.int32,  # Of its words.
    length=np.int16,
    start=np.int16,
    end=np.int16,
    origin=np.int8,
    at=np.int32,
    ordering_key=np.int64,  # Equal for options that any next one would score alike.
    target_key=np.int64,
    key=np.int64,  # Of the pair.
    log_p=np.float32,
    count=np.float32,  # In the profile's post-edits...
    recent_count=np.float32,  # ...and the same, with decay.
)
SPAN = record(first=np.int32, last=np.int32, best=np.float32)  # A run of `ranked`.


class Options(NamedTuple):
    all: Records
    values: Array  # A row of features for each.
    words: Array
    ranked: Array  # The options of each span, best first.
    spans: Records  # By start and end. `best` is the best estimate of any way to cover the span.
    used: Array  # How many options and words there are.


def make_options() -> Options:
    return Options(
        np.zeros(ROOM[OPTIONS], OPTION),
        np.zeros((ROOM[OPTIONS], features.COUNT), np.float32),
        np.zeros(ROOM[WORDS], np.int64),
        np.zeros(ROOM[OPTIONS], np.int32),
        np.zeros((MAX_PIECE_WORDS + 1, MAX_PIECE_WORDS + 1), SPAN),
        np.zeros(2, np.int64),
    )


@inlined
def add_option(options: Options, start: int, end: int, origin: int, at: int) -> int:
    """Begin an option, to which `add_word` then adds. Returns its number."""
    number = options.used[OPTIONS]
    options.used[OPTIONS] += 1
    option = options.all[number]
    option.start, option.end, option.origin, option.at = start, end, origin, at
    option.first, option.length, option.target_key = options.used[WORDS], 0, SEED
    option.count = option.recent_count = 0
    for feature in range(features.COUNT):
        options.values[number, feature] = 0
    return number


@inlined
def add_word(options: Options, word: int) -> None:
    option = options.all[options.used[OPTIONS] - 1]
    options.words[options.used[WORDS]] = word
    options.used[WORDS] += 1
    option.length += 1
    option.target_key = mix(option.target_key, word)


@inlined
def is_half_full(options: Options) -> bool:
    """Return whether a profile's options have used up their half of the room."""
    return 2 * options.used[OPTIONS] > ROOM[OPTIONS] or 2 * options.used[WORDS] > ROOM[WORDS]
