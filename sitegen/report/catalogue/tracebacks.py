"""Which of an issue's errors are about which of its tests, and what a traceback tells of a test's file."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import structs

from sitegen.grammar import without_parameters
from sitegen.report.catalogue.issues import TrackedIssue
from sitegen.report.catalogue.tests import Test
from sitegen.signatures.formats.python import frames_in
from sitegen.signatures.scope import runs_test

_EXCERPTS_READ = 10
_MAX_ANALYSED = 4_000_000  # characters of a shared issue's errors, counted once for each of its tests
_CHECKOUT = re.compile(r"^(?:/|\w:).*?/(?:test/|(?=tests/)|(?=[^/]*$))")


def with_tracebacks(tests: Iterable[Test], in_ci: dict[int, list[str]]) -> Iterator[Test]:
    """`in_ci`: the texts of trunk's failures for each result id."""
    excerpts_of = cache(_excerpts)
    for test in tests:
        name = without_parameters(test.name)
        quoted = [
            (issue, text)
            for issue in test.own_issues
            for text, about in excerpts_of(issue)
            if not about or name in about
        ]
        texts = [text for result_id in test.result_ids for text in in_ci.get(result_id, ())]
        texts += [text for _, text in reversed(quoted)]
        yield structs.replace(test, quoted=tuple(quoted), file=test.file or _file_in(texts, name))


def _excerpts(issue: TrackedIssue) -> list[tuple[str, set[str]]]:
    """Each with the tests of a shared issue that it names. It is then no evidence about the others."""
    texts = issue.parsed.body.excerpts[:_EXCERPTS_READ]
    if not issue.parsed.is_list:
        return [(text, set()) for text in texts]
    names = [without_parameters(target.name) for target in issue.parsed.targets]
    excerpts, room = [], _MAX_ANALYSED
    for text in texts:
        about = set(re.findall(r"\w+", text)).intersection(names)
        cost = len(text) * sum(not about or name in about for name in names)
        if cost <= room:
            room -= cost
            excerpts.append((text, about))
    return excerpts


def _file_in(tracebacks: list[str], name: str) -> str | None:
    """The file of the test's own frame, from the tests' folder down."""
    for text in tracebacks:
        for frame in frames_in(text):
            if "test" in frame.file_name and runs_test(frame.function, name):
                return _CHECKOUT.sub("", frame.file.replace("\\", "/"))
    return None
