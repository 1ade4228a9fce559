"""The quick runtime for CPUs: a Transformer with 8-bit, memory-mapped weights."""
