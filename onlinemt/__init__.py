"""Machine translation that learns from every post-edit."""

from onlinemt.engines.model import wrap_engine
from onlinemt.errors import EngineError, InputError
from onlinemt.model import Model
from onlinemt.modes import Mode
from onlinemt.phrase_based.training.pipeline import train
from onlinemt.profile import Profile
from onlinemt.records import Lesson, Suggestion
from onlinemt.scoring import bleumix
from onlinemt.settings import Settings
from onlinemt.terms.term import Term
from onlinemt.warming import warm_up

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
