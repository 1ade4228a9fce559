"""How long people take to post-edit, after Scarton et al. (IWSLT 2019)."""

from random import Random

from simulator.scenario.kinds import edit_rate

# Seconds per source word, by the highest edit rate of each band.
SECONDS_PER_WORD = ((0.0, 1.25), (0.2, 2.35), (0.4, 4.01), (float("inf"), 5.73))
MU, SIGMA = 4.13, 0.92  # The log-normal distribution of seconds per segment.
MEAN_SECONDS = 91  # Per segment.
LONGEST_PAUSE = 1800.0  # Our cap on the distribution's tail, in seconds.
NOISE_SIGMA = 0.5  # Our choice for the part of SIGMA that length and edits do not explain.


def think_seconds(source: str, suggestion: str, post_edit: str, random: Random) -> float:
    """The time from seeing a suggestion to sending its post-edit, at human pace."""
    rate = edit_rate(suggestion, post_edit)
    per_word = next(seconds for most, seconds in SECONDS_PER_WORD if rate <= most)
    noise = random.lognormvariate(-(NOISE_SIGMA**2) / 2, NOISE_SIGMA)
    return min(LONGEST_PAUSE, len(source.split()) * per_word * noise)


def first_request_seconds(translators: int, random: Random) -> float:
    """When a translator sends their first request.

    It is drawn as the time left of a segment already under way, so that together they send at
    their steady rate from the first second. Fewer than 1,000 translators start sooner in
    proportion, so that a small run does not wait for its last one.
    """
    left = random.random() * random.lognormvariate(MU + SIGMA**2, SIGMA)
    return min(LONGEST_PAUSE, left) * min(1, translators / 1000)
