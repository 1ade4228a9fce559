"""What a profile keeps for every kind of model: a translation memory."""
