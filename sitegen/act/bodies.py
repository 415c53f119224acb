"""Writing and editing the bodies of disable issues. Text from logs stays inside its fence."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sitegen.act import links
from sitegen.act.plan import NewIssue
from sitegen.conventions.body import PLATFORMS_LINE
from sitegen.conventions.bot import own_marker
from sitegen.conventions.markdown import blocks, fence
from sitegen.conventions.reading import split_listed_test
from sitegen.report.entities import Test
from sitegen.report.history import Failure
from sitegen.report.wording import issue_title, suggested_command, target_of
from sitegen.text import is_plain_url, plural, quotable, shorten

FILED_MARKER = own_marker("file")
MAX_TESTS_AN_ISSUE = 100

_MAX_SAMPLE_LENGTH = 20_000  # with a full list of tests, well within GitHub's 65,536
_MAX_MENTIONS = 50
# Other parsers read these wherever they stand, even in a fence.
_INSTRUCTIONS = re.compile(r"(?im)^(\s*platforms)(?=:)|(disable the following tests)(?=:)|(<!--)")


class Flake(NamedTuple):
    test: Test
    failures: list[Failure]
    platforms: list[str]  # none means all

    @property
    def job_count(self) -> int:
        return len({failure.job.key for failure in self.failures})


def new_issue(
    flakes: list[Flake], subject: str, hours: int, labels: Iterable[str], base_url: str | None
) -> NewIssue:
    """`subject` is what several tests share."""
    first = flakes[0].test
    if len(flakes) == 1:
        title = issue_title(first)
        opening = f"Platforms: {', '.join(flakes[0].platforms)}" if flakes[0].platforms else ""
    else:
        title = shorten(f"DISABLED MULTIPLE flaky tests {subject}", 200)
        lines = (_listed(target_of(flake.test).key, flake.platforms) for flake in flakes)
        opening = "This issue asks CI to disable the following tests:\n" + fence("\n".join(lines))
    files = {flake.test.file for flake in flakes}
    command = first.repro or suggested_command(first)
    people = list(dict.fromkeys(login for flake in flakes for login in flake.test.people))[:_MAX_MENTIONS]
    parts = (
        opening,
        _counts(flakes, hours),
        _sample(first),
        f"To reproduce:\n{fence(quotable(command, 2000))}" if command else "",
        f"Test file path: `{quotable(first.file, 300)}`" if first.file and len(files) == 1 else "",
        _page(flakes, base_url),
        " ".join(["cc", *(f"@{login}" for login in people)]) if people else "",
        FILED_MARKER,
    )
    owners = (
        link.name for flake in flakes for link in flake.test.links if link.is_label and "@" not in link.name
    )
    return NewIssue(title, "\n\n".join(filter(None, parts)), tuple(dict.fromkeys([*labels, *owners])))


def span(hours: int) -> str:
    return plural(hours // 24, "day") if hours % 24 == 0 else plural(hours, "hour")


def log_links(failures: Iterable[Failure]) -> str:
    """The newest five."""
    urls = list(dict.fromkeys(failure.job.url for failure in failures if is_plain_url(failure.job.url)))
    return ", ".join(f"[log {number}]({url})" for number, url in enumerate(reversed(urls[-5:]), 1))


def with_platforms(body: str, platforms: Collection[str]) -> str:
    """Add to the issue's own Platforms line, and change nothing else."""
    prose = "\n".join(block.text for block in blocks(body) if not block.is_code)
    own = {match[0].strip() for match in PLATFORMS_LINE.finditer(prose)}
    match = next((each for each in PLATFORMS_LINE.finditer(body) if each[0].strip() in own), None)
    if not match:  # someone has just made it all platforms
        return body
    if not match[1].strip():  # they are bullets below, and a second line adds to those
        return f"{body}\n\nPlatforms: {', '.join(platforms)}"
    end = match.start() + len(match[0].rstrip())
    missing = [name for name in platforms if name not in re.split(r"[\s,]+", match[1].lower())]
    return body[:end] + "".join(f", {name}" for name in missing) + body[end:]


def with_listed_platforms(body: str, key: str, platforms: Collection[str]) -> str:
    """The same, for one line of DISABLED MULTIPLE."""

    def extended(line: str) -> str:
        text, listed = line.rstrip(), split_listed_test(line)[1]
        missing = [name for name in platforms if name not in re.split(r"[\s,]+", listed.lower())]
        return text + "".join(f", {name}" for name in missing) + line[len(text) :] if listed.strip() else line

    return "".join(
        extended(line) if _key_of(line) == key else line for line in body.splitlines(keepends=True)
    )


def without_tests(body: str, keys: Collection[str]) -> str:
    return "".join(line for line in body.splitlines(keepends=True) if _key_of(line) not in keys)


def _key_of(line: str) -> str | None:
    target, _ = split_listed_test(line)
    return target.key if target else None


def _listed(key: str, platforms: list[str]) -> str:
    return f"{key}: {', '.join(platforms)}" if platforms else key


def _counts(flakes: list[Flake], hours: int) -> str:
    """In the wording that readers of this convention parse."""
    failures = sorted((failure for flake in flakes for failure in flake.failures), key=lambda f: f.job.at)
    jobs = len({failure.job.key for failure in failures})
    failed, passed = sum(failure.attempts for failure in failures), sum(flake.job_count for flake in flakes)
    counts = f"in {jobs} workflow(s) with {failed} failures and {passed} successes"
    return (
        f"Over the past {span(hours)}, it has been determined flaky {counts}. {log_links(failures)}".strip()
    )


def _sample(test: Test) -> str:
    if not test.sightings:
        return ""
    text = _INSTRUCTIONS.sub(
        lambda match: f"{match[0]}\u200b", test.sightings[0].example.text[-_MAX_SAMPLE_LENGTH:]
    )
    text = re.sub(r"`{3,}", "'''", text)
    return f"<details><summary>Sample error message</summary>\n\n{fence(text)}\n\n</details>"


def _page(flakes: list[Flake], base_url: str | None) -> str:
    if not base_url:
        return ""
    if len(flakes) == 1:
        return f"{links.MARKER}\n{links.link_text(base_url + flakes[0].test.url)}"
    # The issue's own page has its number in it, so `link` adds that later.
    causes = [sighting.cause.url for sighting in flakes[0].test.sightings]
    return f"Errors, history and owners: {base_url}{next(iter(causes), flakes[0].test.url)}"
