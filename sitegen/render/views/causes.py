"""A cause's page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sitegen.core.jobs import OTHER_PLATFORM
from sitegen.render.content import Document
from sitegen.render.views import expected_jobs, names_of, test_facts
from sitegen.render.views.errors import Stack
from sitegen.render.views.lists import cc_line_of
from sitegen.report import Report
from sitegen.report.advice.worklist import RankedCause
from sitegen.report.catalogue import Test
from sitegen.report.evidence import SeenError
from sitegen.text import plural, shorten

_MOST_SHOWN = 10


class Wording(NamedTuple):
    line: str
    facts: str


class CausePage:
    def __init__(self, ranked: RankedCause, notes: list[Document], report: Report) -> None:
        cause = ranked.cause
        self.cause, self.notes, self.breakage = cause, notes, ranked.breakage
        self.title, self.names = cause.errors[0].line, names_of(cause.tests)
        self.dormant = report.archive.with_signatures(cause.signature_ids)
        self.disabled_count = ranked.disabled
        self.cost = report.advice.costs.summary_of_errors(cause.errors)
        self.expected_jobs = expected_jobs(ranked)
        self.first_seen = min(error.first_seen for error in cause.errors)
        self.platforms = ", ".join(_platforms(cause.errors))
        self.reasons = cause.reasons[:_MOST_SHOWN]
        self.cc_line = cc_line_of(cause.tests)
        main = (error for error in cause.errors if error.signature.id == cause.signature.id)
        newest = max(main, key=lambda error: error.example.at)
        self.example, self.stack = newest.example, Stack(newest, report)

        by_headline: dict[str, list[SeenError]] = defaultdict(list)
        by_test: dict[Test, list[SeenError]] = defaultdict(list)
        for error in cause.errors:
            by_headline[error.signature.headline].append(error)
            by_test[error.test].append(error)
        # Where the tests differ in their words, each test's row says so. Otherwise one test has several.
        self.lines = {test: errors[0].in_words for test, errors in by_test.items() if len(by_headline) > 1}
        shown = {errors[0].signature.headline for errors in by_test.values()}
        others = [errors for headline, errors in by_headline.items() if headline not in shown]
        self.other_wordings = [_wording(errors) for errors in others[:_MOST_SHOWN]]
        self.other_count = len(others)
        self.facts = {
            test: " · ".join(filter(None, (test_facts(test, report, _platforms(errors)), _times(errors))))
            for test, errors in by_test.items()
        }


def _platforms(errors: Iterable[SeenError]) -> list[str]:
    """Return where CI has shown these errors, the most often first. A test may fail elsewhere for other causes."""
    counts = Counter(failure.job.platform for error in errors for failure in error.failures)
    return [name for name, _ in counts.most_common(_MOST_SHOWN) if name != OTHER_PLATFORM]


def _times(errors: Iterable[SeenError]) -> str:
    return f"seen {plural(sum(error.count for error in errors), 'time')}"


def _wording(errors: Sequence[SeenError]) -> Wording:
    tests = list(dict.fromkeys(error.test for error in errors))
    return Wording(errors[0].in_words, f"{shorten(names_of(tests), 200)} · {_times(errors)}")
