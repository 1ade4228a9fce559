"""How long people take to post-edit, after Scarton et al. (IWSLT 2019)."""

from random import Random

from rapidfuzz.distance import Levenshtein

# Seconds per source word, by the highest edit rate of each band.
SECONDS_PER_WORD = ((0.0, 1.25), (0.2, 2.35), (0.4, 4.01), (float("inf"), 5.73))
MU, SIGMA = 4.13, 0.92  # The log-normal distribution of seconds per segment.
MEAN_SECONDS = 91
LONGEST_PAUSE = 1800.0
LUCK = 0.5  # Our choice for the part of SIGMA that length and edits do not explain.


def edit_rate(suggestion: str, post_edit: str) -> float:
    words = post_edit.split()
    return Levenshtein.distance(suggestion.split(), words) / max(1, len(words))


def think_seconds(source: str, suggestion: str, post_edit: str, random: Random) -> float:
    rate = edit_rate(suggestion, post_edit)
    per_word = next(seconds for most, seconds in SECONDS_PER_WORD if rate <= most)
    luck = random.lognormvariate(-(LUCK**2) / 2, LUCK)
    return min(LONGEST_PAUSE, len(source.split()) * per_word * luck)


def first_request_seconds(translators: int, random: Random) -> float:
    """When a translator joins, so that a crowd sends at its steady rate from the first second.

    This is the time left of a segment already under way. Fewer than 1,000 join sooner.
    """
    left = random.random() * random.lognormvariate(MU + SIGMA**2, SIGMA)
    return min(LONGEST_PAUSE, left) * min(1, translators / 1000)
