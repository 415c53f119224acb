"""CI results from the trunk runs of GitHub Actions."""

from sitegen.collect.actions.sync import sync_actions

__all__ = ["sync_actions"]
