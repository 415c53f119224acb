"""From a report to the files of a site."""

from sitegen.render.output import write_site
from sitegen.render.site import Site
from sitegen.render.summary import job_summary

__all__ = ["Site", "job_summary", "write_site"]
