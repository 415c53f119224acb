"""Readers of a published site. They need no token, config or store."""
