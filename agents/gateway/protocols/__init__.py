"""The protocols that CAT tools already speak, at the root and beneath each profile's address."""
