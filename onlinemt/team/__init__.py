"""What a profile needs once several people teach it: trust, and each person's own wording."""
