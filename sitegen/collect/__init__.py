"""From GitHub and files into the store."""
