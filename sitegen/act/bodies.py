"""Writing and editing the bodies of disable issues, with the hidden record of what was disabled when.

Text from logs stays inside its fence.
"""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple

from sitegen.act.comments import FILED_MARKER, LINK_MARKER, link_text
from sitegen.act.plan import NewIssue
from sitegen.config import Convention
from sitegen.conventions.body import PLATFORMS_LINE
from sitegen.conventions.bot import own_marker
from sitegen.conventions.issues import read_issue, split_listed_test
from sitegen.conventions.markdown import blocks, fence
from sitegen.conventions.trust import is_bot
from sitegen.model import Issue, iso
from sitegen.report.advice.causes import Cause
from sitegen.report.advice.clues import Clue
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Failure, SeenError, TestEvidence
from sitegen.runners import Command
from sitegen.text import MAX_MENTIONS, digest, is_plain_url, plural, quotable, shorten

MAX_TESTS_AN_ISSUE = 100

_MAX_SAMPLE_LENGTH = 20_000  # with a full list of tests, well within GitHub's 65,536
_MAX_COMMAND_LENGTH = 2000
# Other parsers read these wherever they stand, even in a fence.
_INSTRUCTIONS = re.compile(r"(?im)^(\s*platforms)(?=:)|(disable the following tests)(?=:)|(<!--)")

_DISABLED_MARKER = re.compile(own_marker("disabled", r"(\d{4}-\d\d-\d\dT[\d:]{8}Z)((?: [0-9a-f]{12})+)"))


class Flake(NamedTuple):
    seen: TestEvidence
    failures: list[Failure]
    platforms: list[str]  # none means all
    command: Command | None
    clues: Sequence[Clue]
    causes: Mapping[str, Cause]  # by signature

    @property
    def test(self) -> Test:
        return self.seen.test

    @property
    def error(self) -> SeenError | None:
        """Return the error behind most of these failures."""
        failures = set(self.failures)
        counts = [(len(failures.intersection(error.failures)), error) for error in self.seen.errors]
        return max((pair for pair in counts if pair[0]), key=itemgetter(0), default=(0, None))[1]

    @property
    def cause(self) -> Cause | None:
        return self.causes[error.signature.id] if (error := self.error) else None

    @property
    def job_count(self) -> int:
        return len({failure.job.key for failure in self.failures})


def new_issue(
    flakes: list[Flake], subject: str, hours: int, labels: Iterable[str], base_url: str | None, now: datetime
) -> NewIssue:
    """Return the issue that disables these tests. With several, `subject` says in the title what they share."""
    first = flakes[0]
    if len(flakes) == 1:
        title = f"DISABLED {first.test.key}"
        opening = f"Platforms: {', '.join(first.platforms)}" if first.platforms else ""
    else:
        title = shorten(f"DISABLED MULTIPLE flaky tests {subject}", 200)
        lines = (_listed(flake.test.key, flake.platforms) for flake in flakes)
        opening = "This issue asks CI to disable the following tests:\n" + fence("\n".join(lines))
    file = first.test.file if len({flake.test.file for flake in flakes}) == 1 else None
    people = list(dict.fromkeys(login for flake in flakes for login in flake.test.people))[:MAX_MENTIONS]
    reproduction = _reproduction(flakes)
    parts = (
        opening,
        _counts(flakes, hours),
        reproduction,
        _sample(first.error) if first.error else "",
        _to_reproduce(first.command) if first.command and not reproduction else "",
        _clues(flakes),
        f"Test file path: `{quotable(file, 300)}`" if file else "",
        _page(flakes, base_url),
        " ".join(["cc", *(f"@{login}" for login in people)]) if people else "",
        FILED_MARKER + disabled_marker((flake.test for flake in flakes), now),
    )
    ownerships = (ownership for flake in flakes for ownership in flake.test.ownerships)
    owners = (ownership.name for ownership in ownerships if ownership.is_label and "@" not in ownership.name)
    return NewIssue(title, "\n\n".join(filter(None, parts)), tuple(dict.fromkeys([*labels, *owners])))


def span(hours: int) -> str:
    return plural(hours // 24, "day") if hours % 24 == 0 else plural(hours, "hour")


def log_links(failures: Iterable[Failure]) -> str:
    """Return Markdown links to the logs of the last five jobs, newest first."""
    urls = list(dict.fromkeys(failure.job.url for failure in failures if is_plain_url(failure.job.url)))
    return ", ".join(f"[log {number}]({url})" for number, url in enumerate(reversed(urls[-5:]), 1))


def with_platforms(body: str, platforms: Collection[str]) -> str:
    """Add to the issue's own Platforms line, and change nothing else."""
    prose = "\n".join(block.text for block in blocks(body) if not block.is_code)
    prose_lines = {match[0].strip() for match in PLATFORMS_LINE.finditer(prose)}
    match = next((found for found in PLATFORMS_LINE.finditer(body) if found[0].strip() in prose_lines), None)
    if not match:  # someone has just made it all platforms
        return body
    if not match[1].strip():  # they are bullets below, and a second line adds to those
        return f"{body}\n\nPlatforms: {', '.join(platforms)}"
    end = match.start() + len(match[0].rstrip())
    return body[:end] + _additions(match[1], platforms) + body[end:]


def with_listed_platforms(body: str, key: str, platforms: Collection[str]) -> str:
    """Add platforms to one test's line of a DISABLED MULTIPLE issue, and change nothing else."""

    def extended(line: str) -> str:
        target, listed = split_listed_test(line)
        if not target or target.key != key or not listed.strip():
            return line
        text = line.rstrip()
        return text + _additions(listed, platforms) + line[len(text) :]

    return "".join(map(extended, body.splitlines(keepends=True)))


def without_tests(body: str, keys: Collection[str]) -> str:
    return "".join(line for line in body.splitlines(keepends=True) if _key_of(line) not in keys)


def _additions(listed: str, platforms: Collection[str]) -> str:
    present = re.split(r"[\s,]+", listed.lower())
    return "".join(f", {name}" for name in platforms if name not in present)


def _key_of(line: str) -> str | None:
    target, _ = split_listed_test(line)
    return target.key if target else None


def _listed(key: str, platforms: list[str]) -> str:
    """Return a test's line in a list. A line's last colon starts its platforms, so a name with one needs another."""
    line = f"{key}{' ' * key.endswith(':')}: {', '.join(platforms)}".rstrip()
    return line if platforms or _key_of(key) != key else key


def _to_reproduce(command: Command) -> str:
    if len(command.text) > _MAX_COMMAND_LENGTH or not command.text.isprintable():
        return ""
    doubt = f"\nThis is a guess: {command.doubt}." if command.doubt else ""
    return f"To reproduce:\n{fence(_defused(command.text))}{doubt}"


def _reproduction(flakes: list[Flake]) -> str:
    """Return how to make the first test fail that `reproduce` has made fail."""
    for flake in flakes:
        result = flake.seen.reproduction
        if result and result.command and (failing := _to_reproduce(Command(result.command))):
            which = f" for `{quotable(flake.test.name, 200)}`" if len(flakes) > 1 else ""
            parts = [
                f"The cause{which}, confirmed by experiment: {_one_line(result.message)}",
                f"{failing}\nThat failed {result.failed:,} of {plural(result.runs, 'run')}.",
            ]
            if result.control and len(result.control) <= _MAX_COMMAND_LENGTH:
                parts.append(f"This passes:\n{fence(result.control)}")
            return _defused("\n\n".join([*parts, _one_line(result.advice or "")]).strip())
    return ""


def _one_line(text: str) -> str:
    return shorten(" ".join(text.split()), _MAX_COMMAND_LENGTH)


def _clues(flakes: list[Flake]) -> str:
    """Return the clues of the first test that has any. The site has those of the others."""
    if not (flake := next((each for each in flakes if each.clues), None)):
        return ""
    lines = [
        "Clues from CI's history" + (f", for `{quotable(flake.test.name, 200)}`:" if len(flakes) > 1 else ":")
    ]
    for clue in flake.clues:
        line = f"- {clue.message} {clue.next_step}"
        if clue.compare_url and is_plain_url(clue.compare_url):
            line += f" [Compare the two commits]({clue.compare_url})."
        if clue.command and clue.command == quotable(clue.command, _MAX_COMMAND_LENGTH):
            line += f" `{clue.command}`"
        lines.append(line)
    return _defused("\n".join(lines))


def _defused(text: str) -> str:
    return _INSTRUCTIONS.sub(lambda match: f"{match[0]}\u200b", text)


def _counts(flakes: list[Flake], hours: int) -> str:
    """Return the sentence with the counts, in the wording that readers of this convention parse."""
    failures = sorted((failure for flake in flakes for failure in flake.failures), key=lambda f: f.job.at)
    runs = len({failure.job.run or failure.job.key for failure in failures})
    failed = sum(failure.attempts for failure in failures)
    passed = sum(flake.seen.times(flake.failures) for flake in flakes)
    counts = f"in {runs} workflow(s) with {failed} failures and {passed} successes"
    sentence = f"Over the past {span(hours)}, it has been determined flaky {counts}."
    sentence += " That counts one success for each time that it flaked, and leaves out its other passes."
    return f"{sentence} {log_links(failures)}".strip()


def _sample(error: SeenError) -> str:
    text = _defused(error.example.text[-_MAX_SAMPLE_LENGTH:])
    text = re.sub(r"`{3,}", "'''", text)
    return f"<details><summary>Sample error message</summary>\n\n{fence(text)}\n\n</details>"


def _page(flakes: list[Flake], base_url: str | None) -> str:
    if not base_url:
        return ""
    if len(flakes) == 1:
        return f"{LINK_MARKER}\n{link_text(base_url + flakes[0].test.url)}"
    # The issue's own page has its number in it, so `link` adds that later.
    return f"Errors, history and owners: {base_url}{(flakes[0].cause or flakes[0].test).url}"


def disabled_marker(tests: Iterable[Test], now: datetime) -> str:
    """Return a hidden marker of what was disabled when. It outlasts edits to the title, the platforms or the list."""
    return own_marker("disabled", " ".join([iso(now), *(digest(test.url) for test in tests)]))


def read_back(
    issues: Iterable[Issue], tests: Iterable[Test], own_logins: Container[str | None], convention: Convention
) -> Iterator[tuple[str, datetime]]:
    """Yield each test's URL, with a time at which sitegen filed, extended or reopened an issue for it."""

    def is_us(login: str | None) -> bool:
        return login in own_logins or is_bot(login, convention)

    by_digest = {digest(url): test.url for test in tests for url in test.urls}
    by_key = {test.key: test.url for test in tests}
    for issue in issues:
        # A comment comes first, and counts once the edit or the reopening has followed.
        changes = [issue.edited_at, *(event.at for event in issue.events if event.kind == "reopened")]
        comments = (event for event in issue.events if event.kind == "commented" and is_us(event.actor))
        texts = [event.text for event in comments if any(at and at >= event.at for at in changes)]
        if is_us(issue.author) and _DISABLED_MARKER.search(issue.body):
            texts.append(issue.body)
        elif is_us(issue.author):
            yield from (
                (by_key[key], issue.created_at) for key in _first_named(issue, convention) if key in by_key
            )
        for time, digests in _DISABLED_MARKER.findall("\n".join(texts)):
            with suppress(ValueError):  # someone has edited the time
                at = datetime.fromisoformat(time)
                yield from (
                    (by_digest[url_digest], at) for url_digest in digests.split() if url_digest in by_digest
                )


def _first_named(issue: Issue, convention: Convention) -> list[str]:
    """Return the tests in the title that a retitled issue was filed with."""
    title = next((event.text for event in issue.events if event.kind == "renamed"), "")
    parsed = read_issue(title, issue.body, convention)
    return [target.key for target in parsed.targets] if parsed else []
