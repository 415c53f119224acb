"""What is wrong with an issue as it is written."""

import difflib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from sitegen.config import Config, Convention
from sitegen.config.schema import FindingKind
from sitegen.conventions.issues import ParsedIssue
from sitegen.conventions.platforms import usual_platforms
from sitegen.conventions.trust import Trust
from sitegen.report.catalogue import TrackedIssue
from sitegen.text import quotable

_PYTORCH_NAME = re.compile(r"test_[\w.-]+ +\([\w.-]+\)", re.ASCII)
_MOST_OF_A_KIND = 5


class Mistake(NamedTuple):
    kind: FindingKind
    message: str
    remedy: str


Mistakes = dict[TrackedIssue, list[Mistake]]


def find_mistakes(
    issues: Iterable[TrackedIssue], config: Config, convention: Convention, platforms_in_ci: Iterable[str]
) -> Mistakes:
    """For each open issue."""
    named = {*config.platforms, *convention.job_platforms, *convention.known_platforms, *platforms_in_ci}
    platforms = usual_platforms() | named
    return {issue: list(_mistakes(issue, convention, platforms)) for issue in issues if issue.open}


def _mistakes(issue: TrackedIssue, convention: Convention, platforms: set[str]) -> Iterator[Mistake]:
    number, parsed = issue.number, issue.parsed
    if parsed.kind == "labelled":
        label = next(label for label in convention.labels if label in issue.labels)
        message = f"#{number} has the label `{label}`, but its title names no test."
        yield Mistake("unparsed", message, "Give it a title in the usual form, or take the label off.")
    for fault in parsed.faults[:_MOST_OF_A_KIND]:
        yield Mistake(
            "unparsed", f"#{number} looks meant to disable a test, but sitegen cannot tell which.", fault
        )
    if convention.pytorch_runner and (rejected := _rejected_by_pytorch(issue)):
        yield Mistake(
            "not-in-effect",
            f"PyTorch's CI cannot read `{quotable(rejected[0], 120)}` in #{number}, so it does not skip the test.",
            "It wants `test_name (Suite)`: starting with `test_`, in letters, digits, `_`, `.` and `-` only, "
            "with nothing after it. If the test has another name, skip it in its source.",
        )
    for word, guess in islice(_doubtful_platforms(parsed, platforms), _MOST_OF_A_KIND):
        everywhere = not any(target.platforms for target in parsed.targets)
        effect = ", so the test is disabled everywhere" if everywhere else ""
        advice = f"Did you mean `{guess}`? " if guess else ""
        message = f"`{quotable(word, 60)}` in #{number} is no known platform{effect}."
        yield Mistake("unknown-platform", message, f"{advice}Correct the issue's list of platforms.")
    if convention.disables and not issue.trust.granted and (parsed.targets or parsed.job):
        vouch = f"put the label `{convention.labels[0]}` on it" if convention.labels else "file it anew"
        if issue.trust is not Trust.STRANGER:
            vouch = f"take the label `{convention.labels[0]}` off and put it on again"
        message = f"#{number} disables nothing: {issue.trust.value}."
        yield Mistake("untrusted-author", message, f"If it is right, a maintainer should {vouch}.")


def _rejected_by_pytorch(issue: TrackedIssue) -> list[str]:
    names = [target.key for target in issue.parsed.targets]
    if names and not issue.parsed.is_list:
        names = [issue.title.strip().removeprefix("DISABLED").strip()]
    return [name for name in names if not _PYTORCH_NAME.fullmatch(name)]


def _doubtful_platforms(parsed: ParsedIssue, platforms: set[str]) -> Iterator[tuple[str, str]]:
    """Where any name is allowed, only one that is nearly a known name is taken for a typo."""
    accepted = {word for target in parsed.targets for word in target.platforms}
    for word in (*parsed.unknown_platforms[:1], *sorted(accepted - platforms)):
        guess = "".join(difflib.get_close_matches(word, sorted(platforms), n=1, cutoff=0.78))
        if word not in accepted or (guess and not word.startswith(f"{guess}-")):
            yield word, guess
