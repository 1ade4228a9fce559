"""The steps around every learner: `protect` a source, and `restore` its translation."""
