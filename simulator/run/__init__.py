"""Plays a scenario against the agents, from opening the transport to writing the summary."""
