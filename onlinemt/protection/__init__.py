"""Hides from an engine what must not be translated, and mends its answer. Start at `source.py`."""
