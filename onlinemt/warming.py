"""Keeps compilation out of the first request's latency."""

from onlinemt.model import Model
from onlinemt.phrase_based.learning.records import Suggestion
from onlinemt.phrase_based.lm.adaptive import FADE_EVERY
from onlinemt.profile import Profile


def warm_up(model: Model) -> None:
    """Compile, or load from Numba's cache, every kernel that translating and learning use."""
    profile = Profile(model)
    for number in range(FADE_EVERY):
        text = f"One, two, {number}."
        # An engine starts here, but is asked nothing: it may only have lists for certain sources.
        suggestion = Suggestion(text, text) if model.engine else profile.translate(text)
        lesson = profile.study(suggestion, text)
        profile.describe(suggestion, lesson)
        profile.apply(lesson)
