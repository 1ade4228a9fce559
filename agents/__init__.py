"""The Faust agents, and the servers that show and front them."""
