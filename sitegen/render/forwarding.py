"""Links never die: each URL that was ever published leads to its successor, or says what became of it."""

from collections import defaultdict

from msgspec import structs

from sitegen.model import Landmark
from sitegen.report import Report
from sitegen.report.entities import Cause, Test
from sitegen.report.identity import modules_fit
from sitegen.text import digest

_EXAMPLES = 8


def landmark_of_test(test: Test) -> Landmark:
    issues = tuple(ticket.number for ticket in test.own_tickets if not ticket.reading.is_list)
    return Landmark(test.title, (test.id.group, test.id.name, *test.id.module), issues)


def landmark_of_cause(cause: Cause) -> Landmark:
    """A better algorithm gives the same texts a new id, so the texts are what identifies a cause."""
    return Landmark(
        cause.signature.headline, tuple(digest(s.example.text) for s in cause.sightings[:_EXAMPLES])
    )


class Successors:
    def __init__(self, report: Report, live: dict[str, Landmark], published: dict[str, Landmark]) -> None:
        self._report, self._live = report, live
        self._namesakes: dict[tuple[str, ...], list[Test]] = defaultdict(list)
        for test in report.tests:
            self._namesakes[test.id.group, test.id.name].append(test)
        self._by_text: dict[str, Cause] | None = None
        self.retired = {
            url: structs.replace(landmark, successor=self._heir(url, landmark) or landmark.successor)
            for url, landmark in sorted(published.items())
            if url not in live
        }

    def final(self, url: str) -> str | None:
        """Where a retired URL leads today, through any number of moves."""
        seen = set()
        while url in self.retired and url not in seen:
            seen.add(url)
            url = self.retired[url].successor
        return url if url in self._live else None

    def _heir(self, url: str, landmark: Landmark) -> str | None:
        if landmark.marks and url.startswith("tests/"):
            return self._test_like(landmark)
        if landmark.marks and url.startswith("signatures/"):
            return self._cause_like(landmark)
        parent, _, last = url.rstrip("/").rpartition("/")
        return f"{parent}/" if "." in last else None  # a later page of a list, or a test's second page

    def _test_like(self, landmark: Landmark) -> str | None:
        """The same name in a module that fits, or whatever its issue is about now."""
        module = landmark.marks[2:]
        namesakes = [
            test
            for test in self._namesakes.get(landmark.marks[:2], ())
            if modules_fit(module, test.id.module) or modules_fit(test.id.module, module)
        ]
        by_issue = [
            test for number in landmark.issues for test in self._report.tests_by_issue.get(number, [])
        ]
        same_issue = [test for test in namesakes if test in by_issue]
        found = same_issue or (namesakes if len(namesakes) == 1 else by_issue[-1:])
        return found[0].url if found else None

    def _cause_like(self, landmark: Landmark) -> str | None:
        if self._by_text is None:
            self._by_text = {}
            for test in self._report.tests:
                for sighting in test.sightings:
                    for text in sighting.texts:
                        self._by_text.setdefault(digest(text), sighting.cause)
        return next((self._by_text[mark].url for mark in landmark.marks if mark in self._by_text), None)
