"""Anyone's adaptive system as a model: a Python class, a running service, or an update rule."""
