"""Language models behind an OpenAI-compatible chat server, and learning by prompting them."""
