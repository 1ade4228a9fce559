"""Makes every figure of a simulation or an experiment from its rows.

A driver writes `rows` to a `folder`. `figures` measures any group of rows, `memory` compares them
with a translation memory, and `tables` lays the figures out for the stored `summary`.
"""
