"""From a report to the files of a site."""

from sitegen.render.site import Customisation, render_site

__all__ = ["Customisation", "render_site"]
