"""Anyone's adaptive system as a model: a Python class, a running service, or an update rule."""

from onlinemt.phrase_based.learning.update_rule import ScoredList, UpdateStep
from onlinemt.systems.spec import SystemSpec, load_model

__all__ = ["ScoredList", "SystemSpec", "UpdateStep", "load_model"]
