"""Machine translation that learns from every post-edit."""

from onlinemt.engines.model import wrap_engine
from onlinemt.errors import EngineError, InputError
from onlinemt.learners import warm_up
from onlinemt.phrase_based.training.pipeline import train
from onlinemt.profile.lessons import Lesson, Suggestion
from onlinemt.profile.model import Model
from onlinemt.profile.profile import Profile
from onlinemt.profile.settings import Mode, Settings
from onlinemt.scoring import bleumix
from onlinemt.terms.term import Term

__all__ = [
    "EngineError",
    "InputError",
    "Lesson",
    "Mode",
    "Model",
    "Profile",
    "Settings",
    "Suggestion",
    "Term",
    "bleumix",
    "train",
    "warm_up",
    "wrap_engine",
]
