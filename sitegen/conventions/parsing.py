"""The slow part of reading an issue. It depends on the issue's text alone, so the store keeps it with the issue."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from sitegen.config import Convention
from sitegen.conventions.body import excerpts_in
from sitegen.conventions.bot import read_bot_comment
from sitegen.conventions.issues import ParsedIssue, read_issue
from sitegen.conventions.targets import Target
from sitegen.model import Issue
from sitegen.signatures import Analyser, ParsedFailure
from sitegen.signatures.logs import read_log
from sitegen.text import digest

EXCERPTS_READ = 10  # of an issue's body, and as many of its comments

_MAY_NAME_A_TEST = ("FAIL", "ERROR", "__ ", "● ", "not ok ", "1) ", "Failed ", "#test_")


class ParsedQuote(Struct, frozen=True, array_like=True):
    """A code block of an issue or a comment."""

    failure: ParsedFailure
    # People paste whole logs. These are the tests that fail in it, each with its part if there are several.
    tests: tuple[tuple[str, str], ...]


class ParsedThread(Struct, frozen=True, array_like=True):
    issue: ParsedIssue | None  # None: its title is about something else
    quotes: dict[str, ParsedQuote]  # by the digest of each text


class Subject(NamedTuple):
    """The one test that an issue names."""

    target: Target
    file: str | None  # as its body gives it


class Parsed(NamedTuple):
    """What was parsed when it was stored."""

    thread: Callable[[Issue], ParsedThread]
    sample: Callable[[int], ParsedFailure]


def parse_thread(issue: Issue, convention: Convention, analyser: Analyser) -> ParsedThread:
    parsed = read_issue(issue.title, issue.body, convention)
    if not parsed:
        return ParsedThread(None, {})
    texts = *parsed.body.excerpts[:EXCERPTS_READ], *islice(_in_comments(issue), EXCERPTS_READ)
    return ParsedThread(parsed, {digest(text): parse_quote(text, analyser) for text in texts})


def subject_of_issue(issue: Issue, parsed: ParsedIssue | None) -> Subject | None:
    """Return the issue's test, unless it has ever had to do with another one, whoever is trusted."""
    if not parsed or len(parsed.targets) != 1 or parsed.is_list or parsed.faults:
        return None
    if parsed.targets[0].tag:  # which may be that of a test with any name
        return None
    notes = (read_bot_comment(event.text) for event in issue.events if event.kind == "commented")
    was_changed = issue.vouched_title is not None or issue.vouched_body is not None
    if was_changed or any(note and note.removed for note in notes):
        return None
    return Subject(parsed.targets[0], parsed.body.file)


def parse_quote(text: str, analyser: Analyser) -> ParsedQuote:
    may_be_a_log = any(word in text for word in _MAY_NAME_A_TEST)
    reports = [report for report in read_log([text]).tests if report.tells_its_error] if may_be_a_log else []
    tests = (
        (report.test.name, report.excerpt.text.strip("\n") if len(reports) > 1 else "") for report in reports
    )
    return ParsedQuote(analyser.parse(text), tuple(tests))


def _in_comments(issue: Issue) -> Iterator[str]:
    """Yield the excerpts of its comments, the newest first."""
    for event in reversed(issue.events):
        if event.kind == "commented":
            yield from excerpts_in(event.text)
