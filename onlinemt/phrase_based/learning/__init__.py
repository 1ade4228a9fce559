"""Learning from post-edits with phrase pairs. Start at learner.py, beside docs/method.md."""
