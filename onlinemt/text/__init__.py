"""From raw text to lower-cased words, and back."""
