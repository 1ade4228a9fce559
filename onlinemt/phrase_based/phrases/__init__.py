"""Phrase pairs: their extraction, their scores, and the tables that hold them."""
