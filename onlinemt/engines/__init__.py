"""Other translation engines, on top of which a profile learns."""

from onlinemt.engines.interface import Candidate, Engine

__all__ = ["Candidate", "Engine"]
