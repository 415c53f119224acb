"""What an issue is about: tests, a job, or nothing of ours."""

import re
from bisect import bisect
from itertools import pairwise
from operator import itemgetter
from typing import Literal

from msgspec import Struct, structs

from sitegen.config import Convention
from sitegen.conventions.body import MAX_BODY_LENGTH, Body, read_body
from sitegen.conventions.markdown import blocks
from sitegen.conventions.places import node_ids_of, with_suite
from sitegen.conventions.platforms import PlatformList, read_platforms
from sitegen.conventions.targets import Target, one_test, read_target, read_targets
from sitegen.core.tests import WHOLE_SUITE
from sitegen.runners.jvm import WHOLE_CLASS
from sitegen.text import quotable

MAX_GITHUB_TITLE = 256
MAX_TITLE_LENGTH = 4 * MAX_GITHUB_TITLE  # of those that are read

_PREFIX = re.compile(r"\s*(DISABLED|UNSTABLE):?(?:\s+(.*))?", re.DOTALL)
_NEAR_PREFIX = re.compile(r"\W*disabled?\W+(.*)", re.IGNORECASE | re.DOTALL)
_LIST_INTRODUCTION = re.compile(r"disable the following tests:\s*\Z", re.IGNORECASE)
_LISTED_PLATFORMS = re.compile(r"(?<!:):(?!:)([^:()\[\]]*)$")
# A workflow, or a job with its matrix values. Anything with " / " in it is a job too.
_SIMPLE_JOB = re.compile(r"(?!test_)\w[\w.-]*(?: \([^()]+\))?")

_FORMS = "`DISABLED test_name (__main__.Suite)` or `DISABLED path/to/test_file.py::test_name`"


class ParsedIssue(Struct, frozen=True):
    # cited: only a skip ties it to a test. labelled: only its label says that it is ours.
    kind: Literal["tests", "job", "unstable", "cited", "labelled"]
    body: Body
    targets: tuple[Target, ...] = ()
    job: str = ""
    is_list: bool = False  # DISABLED MULTIPLE
    unknown_platforms: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()  # what was meant as a disable and could not be read

    @property
    def is_shared(self) -> bool:
        return self.is_list or len(self.targets) > 1


def could_concern_tests(title: str, convention: Convention) -> bool:
    """Return whether an issue is worth fetching for its title alone."""
    if convention.titles:
        return any(pattern.fullmatch(title.strip()) for pattern in convention.titles)
    return bool(_PREFIX.fullmatch(title)) or _has_misspelled_prefix(title)


def read_issue(title: str, markdown: str, convention: Convention) -> ParsedIssue | None:
    """Parse an issue, or return None if it is about something else, even with "disabled" in its title."""
    title = title[:MAX_TITLE_LENGTH]
    if not could_concern_tests(title, convention):
        return None
    body = read_body(markdown, convention)
    if convention.titles:
        return _read_by_patterns(title.strip(), markdown[:MAX_BODY_LENGTH], body, convention)
    if not (prefix := _PREFIX.fullmatch(title)):
        return ParsedIssue("tests", body, faults=("The title must start with `DISABLED `, in capitals.",))
    subject = " ".join((prefix[2] or "").split())
    if prefix[1] == "UNSTABLE":
        return ParsedIssue("unstable", body, job=subject) if subject else None
    targets = read_targets(subject)
    if names_a_list(subject) and not (targets and targets[0].tag):
        return _read_list(markdown, body, convention)
    if targets:
        return naming(targets, body)
    if " / " in subject or _SIMPLE_JOB.fullmatch(subject):
        return ParsedIssue("job", body, job=subject)
    fault = f"The title names no test and suite. Copy the title from the test's page, or write {_FORMS}."
    return ParsedIssue("tests", body, faults=(fault,))


def naming(targets: list[Target], body: Body, platforms: PlatformList | None = None) -> ParsedIssue:
    known, unknown = platforms or body.platforms
    if len(targets) == 1:
        targets = [with_suite(targets[0], body)]
        # As in the link to its examples.
        in_prose = (node.file for node in node_ids_of(targets[0].name, None, body.prose))
        body = structs.replace(body, file=body.file or next(in_prose, None))
    on_platforms = tuple(structs.replace(target, platforms=known) for target in targets)
    return ParsedIssue("tests", body, on_platforms, unknown_platforms=unknown)


def names_a_list(subject: str) -> bool:
    return subject.partition(" ")[0] == "MULTIPLE"


def subject_of(title: str) -> str:
    """Return what follows DISABLED, or an empty string for any other title."""
    prefix = _PREFIX.fullmatch(title)
    return " ".join((prefix[2] or "").split()) if prefix and prefix[1] == "DISABLED" else ""


def split_listed_test(line: str) -> tuple[Target | None, str]:
    """Split a line of DISABLED MULTIPLE into its test and the text of its platforms."""
    line = line.strip()[:MAX_TITLE_LENGTH]
    platforms = _LISTED_PLATFORMS.search(line)
    return (read_target(line[: platforms.start()]), platforms[1]) if platforms else (read_target(line), "")


def _read_by_patterns(title: str, markdown: str, body: Body, convention: Convention) -> ParsedIssue:
    parts = next(filter(None, (pattern.fullmatch(title) for pattern in convention.titles))).groupdict()
    platforms = read_platforms(parts["platforms"], convention) if parts.get("platforms") else None
    if parts.get("file"):  # Kibana writes a middle dot for a full stop
        body = structs.replace(body, file=body.file or parts["file"].replace("·", "."))
    names = _fields_in(markdown, convention.fields.name) or [(len(markdown), parts.get("name") or "")]
    suites = _fields_in(markdown, convention.fields.suite) or [(0, parts.get("suite") or "")]
    targets = []
    for number, (position, name) in enumerate(names):
        # Each name has its own suite or, as under a heading, the last one before it.
        before = bisect(suites, position, key=itemgetter(0)) - 1 if len(names) > 1 else 0
        _, suite = suites[number if len(suites) == len(names) else max(before, 0)]
        if suite and name in WHOLE_CLASS:
            targets.append(Target(WHOLE_SUITE, suite))
        elif name:
            targets.append(Target(name, suite) if suite else one_test(name))
    if not targets:
        return ParsedIssue("tests", body, faults=("Neither the title nor the body names a test.",))
    return naming(list(dict.fromkeys(targets)), body, platforms)


def _fields_in(markdown: str, pattern: re.Pattern[str] | None) -> list[tuple[int, str]]:
    """Return (position, value) for each match."""
    matches = pattern.finditer(markdown) if pattern else ()
    return [(match.start(1), value) for match in matches if (value := (match[1] or "").strip())]


def _has_misspelled_prefix(title: str) -> bool:
    """Return whether the title was meant as a disable.

    `Disabled test_x (__main__.TestFoo)` was, and `Disabled tests still run` was not.
    """
    near = _NEAR_PREFIX.fullmatch(title)
    target = read_target(near[1]) if near else None
    return bool(
        near and target and (target.text or target.name.startswith("test")) and target.key == near[1].strip()
    )


def _read_list(markdown: str, body: Body, convention: Convention) -> ParsedIssue:
    """Parse a DISABLED MULTIPLE issue. Each line has its own platforms: a Platforms line is the embedded example's."""
    parts = blocks(markdown[:MAX_BODY_LENGTH])
    introduced = (block for prose, block in pairwise(parts) if _LIST_INTRODUCTION.search(prose.text))
    lists = [block.text for block in introduced if block.is_code]
    listed = "".join(lists[:1]).strip("\n")
    body = structs.replace(body, excerpts=tuple(text for text in body.excerpts if text != listed))
    lines = dict.fromkeys(line.strip() for line in listed.split("\n") if line.strip())
    targets, faults = [], []
    unknown: list[str] = []
    for line in lines:
        target, platform_text = split_listed_test(line)
        if target is None:
            faults.append(f"The line `{quotable(line, 200)}` names no test and suite.")
            continue
        platforms = read_platforms(platform_text, convention)
        targets.append(structs.replace(target, platforms=platforms.known))
        unknown += platforms.unknown
    if not lines:
        faults.append(
            "The body needs the words `disable the following tests:`, then the tests in a code block."
        )
    parsed = ParsedIssue("tests", body, tuple(targets), is_list=True, faults=tuple(faults))
    return structs.replace(parsed, unknown_platforms=tuple(dict.fromkeys(unknown)))
