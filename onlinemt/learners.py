"""Every learner. A new profile gets the first that suits its model and mode."""

from onlinemt.chat.learner import PromptedLearner
from onlinemt.engines.reranking import RerankingLearner
from onlinemt.learner import Learner
from onlinemt.neural.learning.learner import NeuralLearner
from onlinemt.phrase_based.learning.learner import DecodingLearner, RescoringLearner
from onlinemt.static import StaticLearner
from onlinemt.systems.learner import SystemLearner

LEARNERS: list[type[Learner]] = [
    StaticLearner,
    SystemLearner,
    RescoringLearner,
    DecodingLearner,
    PromptedLearner,
    NeuralLearner,
    RerankingLearner,
]
