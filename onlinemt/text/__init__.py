"""Tokens, sentences and languages: what every other part needs to know about text."""
