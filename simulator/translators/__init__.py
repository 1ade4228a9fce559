"""The simulated translators: who translates what, when they send, and what goes wrong."""
