"""Setting a repository up: what `init` writes, and what `doctor` checks."""

from sitegen.starter.origins import installed_from

__all__ = ["installed_from"]
