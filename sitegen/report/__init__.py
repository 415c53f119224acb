"""From records to answers. Nothing here does I/O or reads the clock."""

from sitegen.report.assembly import Report, build_report

__all__ = ["Report", "build_report"]
