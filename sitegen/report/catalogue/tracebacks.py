"""Which of an issue's errors are about which of its tests, and what a traceback tells of a test's file."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import structs

from sitegen import runners
from sitegen.grammar import without_parameters
from sitegen.report.catalogue.identity import is_python
from sitegen.report.catalogue.issues import TrackedIssue
from sitegen.report.catalogue.tests import Test
from sitegen.runners import Checkout, TestKey
from sitegen.runners.checkout import is_absolute, plain_path
from sitegen.runners.python import runs_test
from sitegen.signatures.formats.python import frames_in

_EXCERPTS_READ = 10
_MAX_ANALYSED = 4_000_000  # characters of a shared issue's errors, counted once for each of its tests
_CHECKOUT = re.compile(r"^(?:/|\w:).*?/(?:test/|(?=tests/))")


def with_quotes(tests: Iterable[Test]) -> Iterator[Test]:
    excerpts_of = cache(_excerpts)
    for test in tests:
        name = without_parameters(test.name)
        quoted = [
            (issue, text)
            for issue in test.own_issues
            for text, about in excerpts_of(issue)
            if not about or name in about
        ]
        yield structs.replace(test, quoted=tuple(quoted))


def with_file(test: Test, in_ci: dict[int, list[str]], checkout: Checkout) -> Test:
    """`in_ci`: the texts of trunk's failures for each result id."""
    if test.path:
        return test
    texts = [text for result_id in test.result_ids for text in in_ci.get(result_id, ())]
    return _with_file(test, texts + [text for _, text in reversed(test.quoted)], checkout)


def _excerpts(issue: TrackedIssue) -> list[tuple[str, set[str]]]:
    """Each with the tests of a shared issue that it names. It is then no evidence about the others."""
    texts = issue.parsed.body.excerpts[:_EXCERPTS_READ]
    if not issue.parsed.is_shared:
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


def _with_file(test: Test, failures: list[str], checkout: Checkout) -> Test:
    spelling = test.spelling
    if is_python(spelling) or not spelling.runner:
        file = _python_file(failures, without_parameters(test.name), checkout)
        found = runners.spelling_of(TestKey("", test.name, file, root=spelling.root), checkout)
        if not (file and found.path):
            return test
        spelling = spelling._replace(file=file, path=found.path, near=found.path, runner=found.runner)
        return structs.replace(test, spelling=spelling, is_file_guessed=not checkout.paths)
    paths = (runners.named(spelling.runner).file_in(text, spelling, checkout) for text in failures)
    path = next((path for path in paths if path and not checkout.lacks(path)), None)
    return structs.replace(test, spelling=spelling._replace(path=path, near=path)) if path else test


def _python_file(tracebacks: list[str], name: str, checkout: Checkout) -> str:
    """The file of the test's own frame. One in an installed package holds a base class, and runs no tests."""
    for text in tracebacks:
        for frame in frames_in(text):
            if "test" in frame.file_name and runs_test(frame.function, name) and not frame.is_library:
                file = plain_path(frame.file)
                return _CHECKOUT.sub("", file) if is_absolute(file) and not checkout.paths else file
    return ""
