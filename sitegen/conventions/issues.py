"""What an issue is about: tests, a job, or nothing of ours."""

import re
from itertools import pairwise
from typing import Literal

from msgspec import Struct, structs

from sitegen.config import Convention
from sitegen.conventions.body import MAX_BODY_LENGTH, Body, field_in, read_body
from sitegen.conventions.markdown import blocks
from sitegen.conventions.platforms import read_platforms
from sitegen.conventions.targets import Target, read_target
from sitegen.text import quotable

MAX_TITLE_LENGTH = 1024  # four times what GitHub accepts

_PREFIX = re.compile(r"\s*(DISABLED|UNSTABLE):?(?:\s+(.*))?", re.DOTALL)
_NEAR_PREFIX = re.compile(r"\W*disabled?\W+(.*)", re.IGNORECASE | re.DOTALL)
_LIST_INTRODUCTION = re.compile(r"disable the following tests:\s*\Z", re.IGNORECASE)
_LISTED_PLATFORMS = re.compile(r"(?<!:):(?!:)([^:()\[\]]*)$")
# A workflow, or a job with its matrix values. Anything with " / " in it is a job too.
_SIMPLE_JOB = re.compile(r"(?!test_)\w[\w.-]*(?: \([^()]+\))?")

_FORMS = "`DISABLED test_name (__main__.Suite)` or `DISABLED path/to/test_file.py::test_name`"


class ParsedIssue(Struct, frozen=True):
    kind: Literal["tests", "job", "unstable", "cited"]  # cited: only a skip in the source ties it to a test
    body: Body
    targets: tuple[Target, ...] = ()
    job: str = ""
    is_list: bool = False  # DISABLED MULTIPLE
    unknown_platforms: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()  # what was meant as a disable and could not be read


def could_concern_tests(title: str, convention: Convention) -> bool:
    """Whether an issue is worth fetching for its title alone."""
    if convention.titles:
        return any(pattern.fullmatch(title.strip()) for pattern in convention.titles)
    return bool(_PREFIX.fullmatch(title)) or _has_misspelled_prefix(title)


def read_issue(title: str, markdown: str, convention: Convention) -> ParsedIssue | None:
    """None: the issue is about something else, even if it has the word in it."""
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
    if subject.partition(" ")[0] == "MULTIPLE":
        return _read_list(markdown, body, convention)
    if target := read_target(subject):
        target = structs.replace(target, platforms=body.platforms.known)
        return ParsedIssue("tests", body, (target,), unknown_platforms=body.platforms.unknown)
    if " / " in subject or _SIMPLE_JOB.fullmatch(subject):
        return ParsedIssue("job", body, job=subject)
    return ParsedIssue("tests", body, faults=(f"The title names no test and suite. Write {_FORMS}.",))


def split_listed_test(line: str) -> tuple[Target | None, str]:
    """A line of DISABLED MULTIPLE: its test, and the text of its platforms."""
    line = line.strip()[:MAX_TITLE_LENGTH]
    platforms = _LISTED_PLATFORMS.search(line)
    return (read_target(line[: platforms.start()]), platforms[1]) if platforms else (read_target(line), "")


def _read_by_patterns(title: str, markdown: str, body: Body, convention: Convention) -> ParsedIssue:
    parts = next(filter(None, (pattern.fullmatch(title) for pattern in convention.titles))).groupdict()
    name = field_in(markdown, convention.fields.name) or parts.get("name")
    if not name:
        return ParsedIssue("tests", body, faults=("Neither the title nor the body names a test.",))
    platforms = read_platforms(parts["platforms"], convention) if parts.get("platforms") else body.platforms
    suite = field_in(markdown, convention.fields.suite) or parts.get("suite")
    as_typed = None if suite else read_target(name)  # it may be a node id
    target = structs.replace(as_typed or Target(name, suite), platforms=platforms.known)
    return ParsedIssue("tests", body, (target,), unknown_platforms=platforms.unknown)


def _has_misspelled_prefix(title: str) -> bool:
    """`Disabled test_x (__main__.TestFoo)` was meant as a disable; `Disabled tests still run` was not."""
    near = _NEAR_PREFIX.fullmatch(title)
    target = read_target(near[1]) if near else None
    return bool(near and target and target.name.startswith("test") and target.key == near[1].strip())


def _read_list(markdown: str, body: Body, convention: Convention) -> ParsedIssue:
    """Each line has its own platforms. A Platforms line in such a body belongs to the embedded example."""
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
