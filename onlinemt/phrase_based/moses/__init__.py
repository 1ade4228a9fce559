"""Models in the text formats of Moses and KenLM."""
