"""Adds up the agents' replies, and shows them as metrics and as a live page."""

from agents.monitor.aggregator import Aggregator
from agents.monitor.server import serving

__all__ = ["Aggregator", "serving"]
