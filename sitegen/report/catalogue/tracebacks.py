"""Which of an issue's errors are about which of its tests, and what a traceback tells of a test's file."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import structs

from sitegen import runners
from sitegen.conventions.body import excerpts_in
from sitegen.conventions.bot import OWN_MARK
from sitegen.grammar import without_parameters
from sitegen.report.catalogue.identity import is_python
from sitegen.report.catalogue.issues import TrackedIssue
from sitegen.report.catalogue.tests import Quote, Test
from sitegen.runners import Checkout, TestKey
from sitegen.runners.checkout import is_absolute, plain_path
from sitegen.runners.names import words
from sitegen.runners.python import DTYPE, runs_test
from sitegen.signatures.formats.python import frames_in
from sitegen.signatures.logs import read_log

_EXCERPTS_READ = 10
_MAX_ANALYSED = 4_000_000  # characters of a shared issue's errors, counted once for each of its tests
_MAY_NAME_A_TEST = ("FAIL", "ERROR", "__ ", "● ", "not ok ", "1) ", "Failed ", "#test_")
_VARIANT = re.compile(rf"(?:_(?:cpu|cuda|xpu|mps|xla|meta|{DTYPE}))++$")
_CHECKOUT = re.compile(r"^(?:/|\w:).*?/(?:test/|(?=tests/))")


def with_quotes(tests: Iterable[Test], *, of_strangers: bool) -> Iterator[Test]:
    quotes_in = cache(_quotes_in)
    for test in tests:
        name = without_parameters(test.name)
        quoted = [
            part
            for issue in test.own_issues
            for quote, about in quotes_in(issue)
            if (not about or name in about) and (quote.is_trusted or of_strangers)
            for part in _own_parts(quote, test)
        ]
        yield structs.replace(test, quoted=tuple(quoted))


def with_file(test: Test, in_ci: dict[int, list[str]], checkout: Checkout) -> Test:
    """`in_ci`: the texts of trunk's failures for each result id."""
    if test.path:
        return test
    texts = [text for result_id in test.result_ids for text in in_ci.get(result_id, ())]
    return _with_file(
        test, texts + [quote.text for quote in reversed(test.quoted) if quote.is_about_it], checkout
    )


def _quotes_in(issue: TrackedIssue) -> list[tuple[Quote, set[str]]]:
    """Each with the tests of a shared issue that it names. It is then no evidence about the others."""
    quotes = _read_quotes(issue)
    if not issue.parsed.is_shared:
        return [(quote, set()) for quote in quotes]
    names = [without_parameters(target.name) for target in issue.parsed.targets]
    kept, room = [], _MAX_ANALYSED
    for quote in quotes:
        about = set(re.findall(r"\w+", quote.text)).intersection(names)
        cost = len(quote.text) * sum(not about or name in about for name in names)
        if cost <= room:
            room -= cost
            kept.append((quote, about))
    return kept


def _read_quotes(issue: TrackedIssue) -> list[Quote]:
    """The trusted ones first, so that a stranger's comments crowd nothing out."""
    is_trusted, strangers = issue.trust.granted, set(map(id, issue.by_strangers))
    in_body = [Quote(issue, text, issue.created_at, is_trusted) for text in issue.parsed.body.excerpts]
    comments = [event for event, note in issue.thread if event.kind == "commented" and not note]
    in_comments = [
        Quote(issue, text, event.at, is_trusted and id(event) not in strangers)
        for event in reversed(comments)
        if OWN_MARK not in event.text
        for text in excerpts_in(event.text)
    ]
    in_comments.sort(key=lambda quote: not quote.is_trusted)
    return in_body[:_EXCERPTS_READ] + in_comments[:_EXCERPTS_READ]


def _own_parts(quote: Quote, test: Test) -> list[Quote]:
    """People paste whole logs, with the failures of other tests in them."""
    if test.id.is_whole_suite or not any(word in quote.text for word in _MAY_NAME_A_TEST):
        return [quote]
    reports = [each for each in read_log([quote.text]).tests if each.tells_its_error]
    own = [each for each in reports if _is_one_name(each.test.name, test.name)]
    if len(own) == len(reports):
        return [quote]
    if own:
        return [structs.replace(quote, text=each.excerpt.text.strip("\n")) for each in own]
    return [structs.replace(quote, is_about_it=False)]


def _is_one_name(logged: str, name: str) -> bool:
    """Either may have parameters, subtests or suites that the other leaves out."""
    if logged.startswith("test_") and name.startswith("test_"):
        one, other = (_VARIANT.sub("", without_parameters(each)) for each in (logged, name))
        return one == other
    shorter, longer = sorted(
        (f" {' '.join(words(without_parameters(each)))} " for each in (logged, name)), key=len
    )
    return shorter in longer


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
