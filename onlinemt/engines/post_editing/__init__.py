"""Automatic post-editing: learns which edits to an engine's one translation save people work."""
