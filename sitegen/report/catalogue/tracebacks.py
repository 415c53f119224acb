"""Which of an issue's errors are about which of its tests."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, partial

from msgspec import structs

from sitegen.conventions.body import excerpts_in
from sitegen.conventions.bot import OWN_MARK
from sitegen.conventions.parsing import EXCERPTS_READ, ParsedQuote, parse_quote
from sitegen.report.catalogue.issues import TrackedIssue
from sitegen.report.catalogue.tests import Quote, Test
from sitegen.runners import pytorch
from sitegen.runners.names import without_parameters, words
from sitegen.signatures import Analyser
from sitegen.text import digest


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
