"""Drives an experiment: plays blocks of a corpus through the library alone, and emits their rows.

`variants` says what is compared, and `plan` divides the work into tasks, which `run` spreads over
the cores. In a task, `play` translates and learns, and `checkpoint` keeps each turn.
"""
