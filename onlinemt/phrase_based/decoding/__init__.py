"""The phrase-based beam search."""
