"""Encoder-decoder models from Hugging Face, and learning inside their search."""
