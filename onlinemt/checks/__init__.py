"""Checks that a translation keeps its source's numbers, protected text, terms and negation."""
