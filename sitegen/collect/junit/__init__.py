"""JUnit XML, as its many producers really write it, and `go test -json`."""

from sitegen.collect.junit.attempts import CaseCounts, JUnitReport, read_junit
from sitegen.collect.junit.decoding import is_xml
from sitegen.collect.junit.elements import ForeignXmlError
from sitegen.collect.junit.go_events import is_go_events, read_go_events

__all__ = [
    "CaseCounts",
    "ForeignXmlError",
    "JUnitReport",
    "is_go_events",
    "is_xml",
    "read_go_events",
    "read_junit",
]
