"""A profile's state: what changes it, in which order, and how it is stored and recovered."""
