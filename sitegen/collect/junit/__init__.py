"""JUnit XML, as its many producers really write it."""

from sitegen.collect.junit.attempts import CaseCounts, JUnitReport, read_junit
from sitegen.collect.junit.decoding import is_xml
from sitegen.collect.junit.elements import ForeignXmlError

__all__ = ["CaseCounts", "ForeignXmlError", "JUnitReport", "is_xml", "read_junit"]
