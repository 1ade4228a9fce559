"""From a corpus to a tuned model."""
