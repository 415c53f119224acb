"""Which of an issue's errors are about which of its tests, and what a traceback tells of a test's file."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, partial

from msgspec import structs

from sitegen import runners
from sitegen.conventions.body import excerpts_in
from sitegen.conventions.bot import OWN_MARK
from sitegen.conventions.parsing import EXCERPTS_READ, ParsedQuote, parse_quote
from sitegen.report.catalogue.issues import TrackedIssue
from sitegen.report.catalogue.tests import Quote, Test
from sitegen.runners import Checkout, TestKey, pytorch
from sitegen.runners.checkout import is_absolute, plain_path
from sitegen.runners.names import without_parameters, words
from sitegen.runners.python import runs_test
from sitegen.signatures import Analyser
from sitegen.signatures.formats.python import frames_in
from sitegen.text import digest

_CHECKOUT = re.compile(r"^(?:/|\w:).*?/(?:test/|(?=tests/))")


def with_quotes(tests: Iterable[Test], analyser: Analyser, *, untrusted_too: bool) -> Iterator[Test]:
    quotes_in = cache(partial(_quotes_in, analyser=analyser))
    for test in tests:
        name = without_parameters(test.name)
        quoted = [
            part
            for issue in test.own_issues
            for quote, about in quotes_in(issue)
            if (not about or name in about) and (quote.is_trusted or untrusted_too)
            for part in _own_parts(quote, test, analyser)
        ]
        yield structs.replace(test, quoted=tuple(quoted))


def with_file(test: Test, in_ci: dict[int, list[str]], checkout: Checkout) -> Test:
    """Return the test with its file, if a traceback shows it. `in_ci` has trunk's failure texts by result id."""
    if test.path:
        return test
    texts = [text for result_id in test.result_ids for text in in_ci.get(result_id, ())]
    # An untrusted text may place a test only if nothing else knows of it.
    is_known = bool(test.disables or test.marks or test.result_ids)
    quotes = (
        quote for quote in reversed(test.quoted) if quote.is_about_it and (quote.is_trusted or not is_known)
    )
    return _with_file(test, texts + [quote.text for quote in quotes], checkout)


def _quotes_in(issue: TrackedIssue, analyser: Analyser) -> list[tuple[Quote, set[str]]]:
    """Return each quote with the tests of a shared issue that it names. It is no evidence about the others."""
    names = {without_parameters(target.name) for target in issue.parsed.targets if issue.parsed.is_shared}
    found = []
    for text, at, is_trusted in _excerpts(issue):
        parsed = issue.quotes.get(digest(text)) or parse_quote(text, analyser)
        about = names.intersection(re.findall(r"\w+", text)) if names else set()
        found.append((Quote(issue, text, parsed, at, is_trusted), about))
    return found


def _excerpts(issue: TrackedIssue) -> list[tuple[str, datetime, bool]]:
    """Return (text, time, is trusted) for each excerpt. Untrusted comments never displace trusted ones."""
    is_trusted, untrusted = issue.trust.granted, set(map(id, issue.untrusted_events))
    in_body = [(text, issue.created_at, is_trusted) for text in issue.parsed.body.excerpts]
    comments = [event for event, note in issue.thread if event.kind == "commented" and not note]
    in_comments = [
        (text, event.at, is_trusted and id(event) not in untrusted)
        for event in reversed(comments)
        if OWN_MARK not in event.text
        for text in excerpts_in(event.text)
    ]
    in_comments.sort(key=lambda excerpt: not excerpt[2])
    return in_body[:EXCERPTS_READ] + in_comments[:EXCERPTS_READ]


def _own_parts(quote: Quote, test: Test, analyser: Analyser) -> list[Quote]:
    """Return the quote or, if it is a log with other tests' failures in it, the parts about this one."""
    own_texts = [
        text for name, text in quote.parsed.tests if test.id.is_whole_suite or _is_one_name(name, test.name)
    ]
    if len(own_texts) == len(quote.parsed.tests):
        return [quote]
    parts = [
        structs.replace(quote, text=text, parsed=ParsedQuote(analyser.parse(text), ())) for text in own_texts
    ]
    return parts or [structs.replace(quote, is_about_it=False)]


def _is_one_name(logged: str, name: str) -> bool:
    """Return whether both name one test. Either may have parameters, subtests or suites that the other omits."""
    if logged.startswith("test_") and name.startswith("test_"):
        one, other = (pytorch.source_function(without_parameters(each)) for each in (logged, name))
        return one == other
    shorter, longer = sorted(
        (f" {' '.join(words(without_parameters(each)))} " for each in (logged, name)), key=len
    )
    return shorter in longer


def _with_file(test: Test, failures: list[str], checkout: Checkout) -> Test:
    spelling = test.spelling
    if test.id.place.is_import_path or not spelling.runner:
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
    """Return the file of the test's own frame, ignoring installed packages, which hold only base classes."""
    for text in tracebacks:
        for frame in frames_in(text):
            if "test" in frame.file_name and runs_test(frame.function, name) and not frame.is_library:
                file = plain_path(frame.file)
                return _CHECKOUT.sub("", file) if is_absolute(file) and not checkout.paths else file
    return ""
