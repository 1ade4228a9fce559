"""Plays blocks of a corpus through the library alone, to compare systems, modes and settings.

`variants` says who plays and `blocks` what. `tasks` divides the work, which `pool` spreads over
the cores: `play` translates and learns, `checkpoint` keeps each turn, and `scores` scores it.
`measures`, `tables` and `comparison` make the figures, and `run` does all that in order.
"""
