"""Setting a repository up: what `init` writes, and what `doctor` checks."""

from sitegen.starter.origins import installed_from, repository_of_remote

__all__ = ["installed_from", "repository_of_remote"]
