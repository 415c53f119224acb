"""From a report to one frozen view for each page, and from those to the files of a site."""
