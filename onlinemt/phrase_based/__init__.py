"""The built-in phrase-based system: training, decoding and online learning."""
