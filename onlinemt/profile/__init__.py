"""The profile, what it asks of a model and a learner, and how it is stored."""
