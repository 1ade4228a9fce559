"""Terms: the wordings that a profile's translations must have, or must avoid, on any model."""
