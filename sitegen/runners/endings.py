"""How a run ended: whether anything went wrong in it besides its failing tests. Reports often do not say."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple

COVERAGE_GATE = (
    r"(?:FAIL Required test coverage of|Coverage failure: |Jest: .{0,200}coverage threshold"
    r"|Coverage for \w+ \([\d.]+%\) does not meet|% \w+ coverage does not meet threshold).*"
)


class Mishap(Enum):
    CRASH = "A process crashed or ran out of time"
    OUTSIDE_TESTS = "Something failed outside any test"
    STOPPED = "The run stopped at a failure, and left the rest undone"


class Sign(NamedTuple):
    mishap: Mishap
    evidence: str  # the words or the flag that show it
    remedy: str = ""


class Run(NamedTuple):
    command: str  # with any options that came from the environment
    text: str  # its output without colours, and then its reports
    failures: Sequence[str]  # the text of each failing case
    read: Callable[[str], str]  # a file of the folder that it ran in; empty if there is none
