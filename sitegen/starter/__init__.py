"""What `sitegen init` writes."""

from sitegen.starter.origins import installed_from, repository_of_remote
from sitegen.starter.scaffold import Choices, starter_files, steps_left

__all__ = ["Choices", "installed_from", "repository_of_remote", "starter_files", "steps_left"]
