"""The HTTP gateway, which puts real translators and their tools on the agents."""
