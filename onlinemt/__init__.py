"""Phrase-based machine translation that learns from every post-edit."""

from onlinemt.errors import InputError
from onlinemt.learning.records import Lesson, Suggestion
from onlinemt.learning.settings import Settings
from onlinemt.model import Model
from onlinemt.modes import Mode
from onlinemt.profile import Profile
from onlinemt.scoring import bleumix
from onlinemt.training.pipeline import train, wrap_engine
from onlinemt.warming import warm_up

__all__ = [
    "InputError",
    "Lesson",
    "Mode",
    "Model",
    "Profile",
    "Settings",
    "Suggestion",
    "bleumix",
    "train",
    "warm_up",
    "wrap_engine",
]
