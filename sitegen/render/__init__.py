"""From a report to the files of a site."""

from sitegen.render.output import write_site
from sitegen.render.site import Site

__all__ = ["Site", "write_site"]
