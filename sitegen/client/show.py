"""`sitegen show`: finding a test by whatever a person or a runner calls it, and describing it in plain text.

Most tests have no page. So all that a query says must be true of a test, or one with a similar name would stand in.
"""

import difflib
import re
import shlex
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from sitegen import runners
from sitegen.client.site import KnownTest, NamedTest, Site
from sitegen.core.disabled import with_site
from sitegen.core.tests import WHOLE_SUITE, Place, Selector, TestId
from sitegen.errors import SitegenError
from sitegen.model import Reproduction
from sitegen.redaction import redact
from sitegen.runners import TestKey
from sitegen.runners.checkout import plain_path
from sitegen.runners.names import path_parts, without_parameters
from sitegen.runners.python import NodeId
from sitegen.signatures.cleaning import without_escapes, without_prefixes
from sitegen.text import day, listing, plural, shorten

Named = TypeVar("Named", bound=NamedTest)

_MOST_LISTED = 30
_WIDTH = 100
_UNKNOWN = "Only tests that have an issue, or have failed on trunk, are known."
_STATUS = {
    "enabled": "its issues are closed",
    "untracked": "no issue",
    "reported": "reported, but not disabled",
    "marked": "marked in the source, but not disabled",
}

_ISSUE = re.compile(
    r"(?:(?:\S+/)?(?P<repository>[\w.-]+/[\w.-]+)(?:#|/issues/)|#)?(?P<number>\d{1,12})(?:#\S*)?"
    r"|(?:\S*/)?issues/(?P<on_site>\d{1,12})/(?:index\.html)?"
)
_PAGE = re.compile(r"(?:^|/)(tests/[\w-]+)(?:/(?:index\.html)?(?:#\S*)?)?$")
# What titles and runners put around a name: a verdict, Playwright's project, a line number, a time.
_AROUND = re.compile(
    r"^(?:DISABLED|FAILED|ERROR:?|FAIL:?|[●✕×❯]|\d+\)|\[[\w -]+\] ›|\[ERROR\])\s+"
    r"|(?<=\.[jt]s):\d+(?::\d+)?|(?<=\.[jt]sx):\d+(?::\d+)?| \([\d.]+ ?m?s\)$"
)
_BETWEEN_PARTS = re.compile(r" [›>] |::|/")
_SEPARATORS = re.compile(r"(?:\s[›>]\s|::|[\s/.#()])+")
_WORD = re.compile(r"\w+")
_SAYS_NOTHING = frozenset({"__main__", "py"})
_NEAREST = 5


def the_one(query: str, tests: Sequence[Named], repository: str | None, unknown: str = _UNKNOWN) -> Named:
    found, asked = find(query, tests, repository), f"“{shorten(query, 200)}”"
    if len(found) == 1:
        return found[0]
    if found:
        raise SitegenError(f"{asked} fits {plural(len(found), 'test')}. Choose one:\n{_choices(found)}")
    message = f"No test is known as {asked}. {unknown}"
    if near := nearest(query, tests):
        message += f" The nearest:\n{_choices(near)}"
    raise SitegenError(message)


def in_words(test: KnownTest, site: Site | None) -> str:
    """Describe the test in plain text. Without `site`, it is from a store."""
    facts = {
        "Status": _status(test),
        "Outlook": test.outlook_summary,
        "Verdict": f"{test.verdict}. {test.evidence}",
        "Cost": (test.cost_summary or "Unknown.").replace("Cost in", "In", 1),
        "Owners": _owners(test),
        "Page": site.address_of(test.url) if site else "",
    }
    head = [_full_name(test), *(f"{label + ':':9}{value}" for label, value in facts.items() if value)]
    return "\n\n".join(["\n".join(head), *_sections(test, site.address if site else None)])


def reproduction_in_words(result: Reproduction) -> str:
    """Return the cause, both commands and the advice. A command stands alone on its line, to be copied."""
    parts = [_wrapped(result.message), result.error and _section("The error", result.error)]
    if result.command:
        parts.append(
            _section(f"This fails ({result.failed:,} of {plural(result.runs, 'run')})", result.command)
        )
    if result.control:
        passed = result.control_runs - result.control_failed
        parts.append(
            _section(f"This passes ({passed:,} of {plural(result.control_runs, 'run')})", result.control)
        )
    parts.append(result.advice and _section("What usually fixes it", _wrapped(result.advice)))
    return "\n\n".join(filter(None, parts))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _sections(test: KnownTest, site: str | None) -> Iterator[str]:
    if found := test.reproduction:
        heading = f"{'Made to fail' if found.reproduced else 'Tried'} in CI on {day(found.at)}"
        yield _section(heading, reproduction_in_words(found))
    for mark in test.marks:
        yield _section(
            f"Marked in the source ({mark.kind})",
            f"{mark.path}:{mark.line}\n{mark.reason or 'No reason given.'}",
        )
    if error := test.traceback or test.error:
        origin = f", from {test.traceback_from}" if test.traceback_from else ""
        yield _section(f"Root error{origin}", error)
    else:
        yield _section("Root error", "No issue or report holds one.")
    for clue in test.clues:
        parts = clue.message, clue.next_step, clue.compare_url, clue.command and f"$ {clue.command}"
        yield _section(f"Clue ({clue.kind})", "\n".join(filter(None, parts)))
    if not test.clues:
        yield _section("Clues", "None. CI's history does not point at a cause.")
    alone = ""
    if any(clue.kind == "order" for clue in test.clues):
        alone = (
            "\nThat runs it alone. Its failures depend on the order of tests, so also do as that clue says."
        )
    command = test.command or test.repro
    if command and not (found and found.reproduced):
        doubt = f"\nThis is a guess: {test.command_doubt}." if test.command_doubt else ""
        yield _section("To reproduce it", f"$ {command}{doubt}{alone}")
        if test.label and test.verdict != "broken":
            search = with_site(shlex.join(["sitegen", "reproduce", test.label]), site)
            yield _section("If that passes, look for what makes it fail", f"$ {search}")
    if test.proof and test.proof.command:
        yield _section("To prove a fix", f"$ {with_site(test.proof.command, site)}")


def _section(heading: str, text: str) -> str:
    """Return a heading and its text, indented so that a failure's text cannot pass for our own lines."""
    return f"{heading}:\n{textwrap.indent(text, '    ')}"


def _status(test: KnownTest) -> str:
    status = _STATUS.get(test.status, test.status)
    if test.status == "disabled" and test.platforms is not None:
        status += f" on {listing(test.platforms) or 'all platforms'}"
    if test.dormant:
        status += " and dormant, with no results in the history"
    return status + (f" ({', '.join(f'#{number}' for number in test.issues)})" if test.issues else "")


def _owners(test: KnownTest) -> str:
    groups = {"assigned": test.assignees, "code owners": test.code_owners, "cc": test.cc}
    return "; ".join(f"{role}: {', '.join(names)}" for role, names in groups.items() if names) or "nobody"


def _full_name(test: NamedTest) -> str:
    place = [test.suite, test.path or test.file]
    return " ".join(
        f"{test.name} ({', '.join(dict.fromkeys(filter(None, place)))})".removesuffix(" ()").split()
    )


def _choices(tests: Sequence[Named]) -> str:
    """List the tests, each as an argument that means that test and no other."""
    lines = []
    for test in tests[:_MOST_LISTED]:
        title = (test.title or "").removeprefix("DISABLED ")
        is_clear = title and (title != test.name or not test.url)
        lines.append(f"    {shlex.quote(title)}" if is_clear else f"    {test.url}  # {_full_name(test)}")
    if len(tests) > _MOST_LISTED:
        lines.append(f"    and {len(tests) - _MOST_LISTED:,} more")
    return "\n".join(lines)


def find(query: str, tests: Sequence[Named], repository: str | None) -> list[Named]:
    """Return the tests that fit the query best."""
    if addressed := [test for test in tests if test.label == query]:
        return addressed
    query = redact(query.strip())
    if exact := [test for test in tests if query == test.name or test.title in (query, f"DISABLED {query}")]:
        return [test for test in exact if test.name == query] or exact
    if issue := _ISSUE.fullmatch(query):
        is_ours = (issue["repository"] or "").lower() in ("", (repository or "").lower())
        return [test for test in tests if is_ours and int(issue["number"] or issue["on_site"]) in test.issues]
    if (page := _PAGE.search(query)) and (found := [test for test in tests if test.url == f"{page[1]}/"]):
        return found
    return next(filter(None, (_by_name(name, tests) for name in _names_in(query))), [])


def nearest(query: str, tests: Sequence[Named]) -> list[Named]:
    name = _names_in(query)[0]
    said, text = set(_WORD.findall(name)), name.lower()
    suites = [
        test for test in tests if test.name == WHOLE_SUITE and (test.suite or "").rpartition(".")[2] in said
    ]
    holding = [test for test in tests if text and text in f"{test.path} {test.suite} {test.name}".lower()]
    names = {test.name.lower() for test in tests}
    parts = dict.fromkeys([text, text.partition(" (")[0], _BETWEEN_PARTS.split(text)[-1]])
    close = dict.fromkeys(
        close_name for part in parts for close_name in difflib.get_close_matches(part, names, _NEAREST)
    )
    similar = [test for close_name in close for test in tests if test.name.lower() == close_name]
    return list({id(test): test for test in (*suites, *holding, *similar)}.values())[:_NEAREST]


def _names_in(query: str) -> list[str]:
    """Return the names that the query may mean. It may be a whole line of a log."""
    line = without_prefixes(without_escapes(query)).strip()
    bare = _AROUND.sub("", _AROUND.sub("", line))
    failing = runners.failing_test(line)
    return [runners.spelled(failing.test), bare] if failing else [bare]


def _by_name(query: str, tests: Sequence[Named]) -> list[Named]:
    if (node := NodeId.parse(query)) and " " not in node.file:
        return _by_node_id(node, tests)
    said = set(_WORD.findall(query)) - _SAYS_NOTHING
    explained = [test for test in tests if said and said <= _words_of(test)]
    tries: list[Callable[[NamedTest], object]] = [
        lambda test: test.name == query,
        lambda test: re.search(rf"(?<!\w){re.escape(test.name)}(?![\w\[])", query),
        lambda test: _holds(query, test.name) or _holds(query, _with_spaces(test)),
        lambda test: "[" not in query and _holds(query, without_parameters(test.name)),
        # People leave out the suites around a test. Jest and Mocha do not show where those end.
        lambda test: (
            _holds(query, _BETWEEN_PARTS.split(test.name)[-1]) and _holds(f"{test.suite} {test.name}", query)
        ),
        lambda test: test.name.endswith(f" {query}"),
    ]
    found = next(filter(None, (list(filter(fits, explained)) for fits in tries)), [])
    # tests/a.test.js is not tests/unit/a.test.js, though all its words are.
    in_file = [test for test in found if test.path and re.search(rf"(?<![\w/]){re.escape(test.path)}", query)]
    return in_file or found


def _by_node_id(node: NodeId, tests: Sequence[Named]) -> list[Named]:
    """Return the test, or else its cases. The path may start above the repository, or below its top."""
    file = plain_path(node.file)
    selector = Selector(node.name, node.suite, Place(path_parts(file)), is_single=node.name == WHOLE_SUITE)
    found = []
    for test in tests:
        name, suite, *_, wider_names = runners.unplaced(TestKey(test.suite or "", test.name, file)).id
        if selector.matches(TestId(name, suite, Place(path_parts(test.path or "")), "", wider_names)):
            found.append(test)
    found = [test for test in found if test.name == node.name] or found
    return [test for test in found if test.path == file] or found


def _words_of(test: NamedTest) -> set[str]:
    parts = test.name, _with_spaces(test), test.suite, test.path, test.file, test.root, test.title
    return set(_WORD.findall(" ".join(filter(None, parts))))


def _with_spaces(test: NamedTest) -> str:
    """Return the test's name as the source has it. A runner of subtests writes their spaces as underscores."""
    return test.name.replace("_", " ") if runners.named(test.runner or "").parents(test.name) else test.name


def _holds(text: str, name: str) -> bool:
    """Return whether the text holds the name, whatever separators either has between its parts."""
    whole, part = (_SEPARATORS.sub(" ", f" {each} ") for each in (text, name))
    return part != " " and part in whole
