"""Phrase-based machine translation that learns from every post-edit."""

from onlinemt.errors import InputError
from onlinemt.model import Model
from onlinemt.modes import Mode
from onlinemt.phrase_based.learning.records import Lesson, Suggestion
from onlinemt.phrase_based.training.pipeline import train, wrap_engine
from onlinemt.profile import Profile
from onlinemt.scoring import bleumix
from onlinemt.settings import Settings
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
