"""Learning inside a neural model's beam search. docs/neural.md describes the method."""
