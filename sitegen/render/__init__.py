"""From a report to the files of a site."""

from sitegen.render.output import drafting
from sitegen.render.site import Site
from sitegen.render.summary import job_summary

__all__ = ["Site", "drafting", "job_summary"]
