"""Trains a model on a corpus, and tunes its weights."""
