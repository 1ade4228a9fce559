"""Word alignment: finds which words of a sentence pair translate each other."""
