"""Phrase-based translation that learns from post-edits."""
