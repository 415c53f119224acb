"""sitegen.yml: what it may hold, and reading it."""

from sitegen.config.loading import load_config, resolve_convention
from sitegen.config.schema import Config, Convention

__all__ = ["Config", "Convention", "load_config", "resolve_convention"]
