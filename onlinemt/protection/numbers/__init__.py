"""Reads numbers with their signs, scales and units, keeps them, and learns how to write them."""
