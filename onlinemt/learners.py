"""Lists the learners that profiles choose from, and compiles their kernels ahead of use."""

from onlinemt.engines.chat.learner import PromptedLearner
from onlinemt.engines.post_editing.learner import PostEditingLearner
from onlinemt.engines.reranking import RerankingLearner
from onlinemt.engines.systems.learner import SystemLearner
from onlinemt.memory.history import HistoryEntry, PairKind
from onlinemt.neural.learning.learner import NeuralLearner
from onlinemt.phrase_based.learning.learner import DecodingLearner, RescoringLearner
from onlinemt.profile.learner import LEARNERS
from onlinemt.profile.lessons import Suggestion
from onlinemt.profile.model import Model
from onlinemt.profile.profile import Profile
from onlinemt.profile.settings import Mode

LEARNERS += [
    SystemLearner,
    RescoringLearner,
    DecodingLearner,
    PromptedLearner,
    NeuralLearner,
    PostEditingLearner,
    RerankingLearner,
]


def warm_up(model: Model) -> None:
    """Compile, or load from Numba's cache, every kernel that translating and learning use."""
    # This reads the languages' units, names and numbers in words, which takes half a second.
    model.protect("Mark Brown has 5 km and 2.").restore("")
    if caseless := model.traits.caseless:
        caseless.frequency("one")
    # A user's system is taught nothing that its profile was not.
    profile = Profile(model, Mode.STATIC if model.is_verbatim else Mode.FULL)
    profile.apply(profile.study_term("add", "two", "three"))
    for number in 0, 1, 1:  # A second post-edit of a segment retires the first.
        text = f"One, two, {number}."
        # Someone else's engine starts here, but is asked nothing: it may charge for each call, or
        # have lists for certain sources only.
        is_free = model.uses_kernels or model.gives_one_translation
        mt = text.replace("two", "three")  # With the term, or the engine would be asked for it.
        unasked = Suggestion(text, text, baseline=text)
        suggestion = profile.translate(text, mt=mt) if is_free else unasked
        lesson = profile.study(suggestion, f"{suggestion.text.replace('One', 'Four')} Five.")
        profile.describe(suggestion, lesson)
        profile.apply(lesson)
    profile.study_all([HistoryEntry(text, text, kind=PairKind.MEMORY)])
    next(profile.indexed_history.having(text, 1))
    Profile.from_bytes(model, profile.to_bytes())
