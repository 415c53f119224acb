"""A test report as suites of cases, whatever format it came in."""

from dataclasses import dataclass, field

from sitegen.core.disabled import GATE_REPORT
from sitegen.errors import UnreadableError
from sitegen.runners.dotnet import TRX_REPORT

MAX_CASES = 2_000_000
MAX_TEXT_LENGTH = 64_000  # of a longer failure, the two ends are kept


@dataclass(slots=True)
class Detail:
    """What a case holds besides a plain pass."""

    failures: list[str] = field(default_factory=list)
    earlier_failures: list[str] = field(default_factory=list)  # attempts that were retried
    passed_in_the_end: bool = False
    is_muted: bool = False  # by the gate
    skip_message: str | None = None
    output: str = ""
    annotations: str = ""  # Playwright puts the reason for a skip there

    @property
    def has_failed(self) -> bool:
        return bool(self.failures) and not self.passed_in_the_end


@dataclass(slots=True)
class Suite:
    attributes: dict[str, str]
    report: dict[str, str] = field(default_factory=dict)  # the attributes of the root element
    names: tuple[str, ...] = ()  # of the suites around it, and its own
    file: str = ""  # its own, or that of a suite around it
    tests: list[tuple[str, str, str]] = field(default_factory=list)  # each case's class, name and file
    times: list[str] = field(default_factory=list)  # and its seconds
    details: dict[int, Detail] = field(default_factory=dict)  # by position in `tests`
    own: Detail = field(default_factory=Detail)  # errors and output directly under the suite
    is_rerun: bool = False
    mutes: bool = False
    seeds: dict[str, str] = field(default_factory=dict)  # as the gate notes them

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""

    @property
    def is_from_gate(self) -> bool:
        return self.attributes.get("writer") == GATE_REPORT

    @property
    def is_from_trx(self) -> bool:
        return self.report.get("name") == TRX_REPORT


def clip(text: str) -> str:
    half = MAX_TEXT_LENGTH // 2
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[:half]}\n[...]\n{text[8 - half :]}"


def too_many_cases() -> UnreadableError:
    return UnreadableError(f"it has more test cases than the limit of {MAX_CASES:,}")
