"""A checkout: the skips in it that cite an issue, and who owns its files. Nothing in it is ever run."""

from sitegen.collect.source.scan import scan_source

__all__ = ["scan_source"]
