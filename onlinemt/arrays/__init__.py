"""Compiled loops, hash tables and stored state, all made of numpy arrays."""
