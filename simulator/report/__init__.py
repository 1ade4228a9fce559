"""Puts the figures of finished runs into words, pages, plots and files."""
