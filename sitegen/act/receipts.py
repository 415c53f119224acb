"""When quarantine last disabled each test, read back from what it wrote. A run may be unable to save the store."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from sitegen.config import Convention
from sitegen.conventions.bot import own_marker
from sitegen.conventions.issues import read_issue
from sitegen.conventions.trust import is_bot
from sitegen.model import Issue, iso
from sitegen.report.catalogue import Test
from sitegen.text import digest

_RECEIPT = re.compile(own_marker("disabled", r"(\d{4}-\d\d-\d\dT[\d:]{8}Z)((?: [0-9a-f]{12})+)"))


def receipt(tests: Iterable[Test], now: datetime) -> str:
    """Hidden text, which outlasts a person's edit to the title, the platforms or the list."""
    return own_marker("disabled", " ".join([iso(now), *(digest(test.url) for test in tests)]))


def read_back(
    issues: Iterable[Issue], tests: Iterable[Test], own_logins: Container[str | None], convention: Convention
) -> Iterator[tuple[str, datetime]]:
    """Each test's URL, with a time at which it was filed or extended."""

    def is_us(login: str | None) -> bool:
        return login in own_logins or is_bot(login, convention)

    by_digest = {digest(test.url): test.url for test in tests}
    by_key = {test.key: test.url for test in tests}
    for issue in issues:
        texts = []
        for event in issue.events:
            # An extension's comment comes first, and counts once the edit has followed.
            if (
                event.kind == "commented"
                and is_us(event.actor)
                and issue.edited_at
                and issue.edited_at >= event.at
            ):
                texts.append(event.text)
        if is_us(issue.author) and _RECEIPT.search(issue.body):
            texts.append(issue.body)
        elif is_us(issue.author):
            yield from (
                (by_key[key], issue.created_at) for key in _first_named(issue, convention) if key in by_key
            )
        for time, digests in _RECEIPT.findall("\n".join(texts)):
            with suppress(ValueError):  # someone has edited the time
                at = datetime.fromisoformat(time)
                yield from ((by_digest[each], at) for each in digests.split() if each in by_digest)


def _first_named(issue: Issue, convention: Convention) -> list[str]:
    """The tests in the title that a retitled issue was filed with."""
    title = next((event.text for event in issue.events if event.kind == "renamed"), "")
    parsed = read_issue(title, issue.body, convention)
    return [target.key for target in parsed.targets] if parsed else []
