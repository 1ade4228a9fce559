"""Anyone's adaptive system as a model: a Python class, a running service, or an update rule."""

from onlinemt.engines.systems.spec import SystemSpec, load_model
from onlinemt.profile.settings import ScoredList, UpdateStep

__all__ = ["ScoredList", "SystemSpec", "UpdateStep", "load_model"]
