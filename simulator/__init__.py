"""Simulated translators, experiments and their reports."""
