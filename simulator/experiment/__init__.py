"""Plays blocks of a corpus through the library alone, each from an empty profile."""
