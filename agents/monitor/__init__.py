"""Adds up the agents' replies, and shows them as metrics and as a live page."""

from agents.monitor.server import serving
from agents.monitor.tally import Tally

__all__ = ["Tally", "serving"]
