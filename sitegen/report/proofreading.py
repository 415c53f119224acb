"""What is wrong with an issue as it is written."""

import difflib
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from sitegen.config import Config, Convention
from sitegen.config.schema import FindingKind
from sitegen.conventions.platforms import usual_platforms
from sitegen.report.tickets import Ticket
from sitegen.text import quotable

PYTORCH_NAME = re.compile(r"test_[\w.-]+ +\([\w.-]+\)", re.ASCII)

_FAULTS_OF_A_KIND = 5


class Proofreader:
    def __init__(self, config: Config, convention: Convention, platforms_in_ci: Iterable[str]) -> None:
        self._convention = convention
        named = {*config.platforms, *convention.job_platforms, *convention.known_platforms}
        self._platforms = usual_platforms() | named | set(platforms_in_ci)

    def faults(self, ticket: Ticket) -> Iterator[tuple[FindingKind, str, str]]:
        """Each fault's kind, what it is, and how to mend it."""
        number, reading = ticket.number, ticket.reading
        for fault in reading.faults[:_FAULTS_OF_A_KIND]:
            yield "unparsed", f"#{number} was meant as a disable, but cannot be read.", fault
        if rejected := self._rejected_by_pytorch(ticket):
            yield (
                "not-in-effect",
                f"PyTorch's CI cannot read `{quotable(rejected[0], 120)}` in #{number}, so it does not skip the test.",
                "It wants `test_name (Suite)`: starting with `test_`, in letters, digits, `_`, `.` and `-` only, "
                "with nothing after it. If the test has another name, skip it in its source.",
            )
        for word, guess in islice(self._doubtful_platforms(ticket), _FAULTS_OF_A_KIND):
            everywhere = not any(target.platforms for target in reading.targets)
            effect = ", so the test is disabled everywhere" if everywhere else ""
            advice = f"Did you mean `{guess}`? " if guess else ""
            message = f"`{quotable(word, 60)}` in #{number} is no known platform{effect}."
            yield "unknown-platform", message, f"{advice}Correct the issue's list of platforms."
        if self._convention.disables and not ticket.trust.granted and (reading.targets or reading.job):
            label = (
                f"put the label `{self._convention.labels[0]}` on it"
                if self._convention.labels
                else "file it anew"
            )
            message = f"#{number} disables nothing: {ticket.trust.value}."
            yield "untrusted-author", message, f"If it is right, a maintainer should {label}."

    def _rejected_by_pytorch(self, ticket: Ticket) -> list[str]:
        if not self._convention.pytorch_runner or not ticket.reading.targets:
            return []
        as_written = [ticket.issue.title.strip().removeprefix("DISABLED").strip()]
        names = [target.key for target in ticket.reading.targets] if ticket.reading.is_list else as_written
        return [name for name in names if not PYTORCH_NAME.fullmatch(name)]

    def _doubtful_platforms(self, ticket: Ticket) -> Iterator[tuple[str, str]]:
        """Where any name is allowed, only one that is nearly a known name is taken for a typo."""
        accepted = {word for target in ticket.reading.targets for word in target.platforms}
        for word in (*ticket.reading.unknown_platforms[:1], *sorted(accepted - self._platforms)):
            guess = "".join(difflib.get_close_matches(word, sorted(self._platforms), n=1, cutoff=0.78))
            if word not in accepted or (guess and not word.startswith(f"{guess}-")):
                yield word, guess
