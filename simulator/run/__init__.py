"""Drives a simulation: plays a scenario against the agents, and records a row for each outcome.

Start at `runner.run`, which opens the transport, and `simulation.Simulator`, which plays on it.
"""
