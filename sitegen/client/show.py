"""`sitegen show`: all that someone who fixes a test needs, as plain text."""

import shlex
import textwrap
from collections.abc import Callable, Iterator, Sequence

from sitegen.client.search import find, nearest
from sitegen.client.site import KnownTest
from sitegen.errors import SitegenError
from sitegen.text import listing, plural, shorten

_MOST_LISTED = 30
_STATUS = {
    "enabled": "its issues are closed",
    "untracked": "no issue",
    "reported": "reported, but not disabled",
}


def the_one(query: str, tests: Sequence[KnownTest], repository: str | None) -> KnownTest:
    found, asked = find(query, tests, repository), f"“{shorten(query, 200)}”"
    if len(found) == 1:
        return found[0]
    if found:
        raise SitegenError(f"{asked} fits {plural(len(found), 'test')}. Choose one:\n{_choices(found)}")
    message = (
        f"No test is known as {asked}. Only tests that have an issue, or have failed on trunk, are known."
    )
    if near := nearest(query, tests):
        message += f" The nearest:\n{_choices(near)}"
    raise SitegenError(message)


def in_words(test: KnownTest, address_of: Callable[[str], str] | None) -> str:
    """`address_of` turns a URL within the site into one that can be opened."""
    facts = {
        "Status": _status(test),
        "Verdict": f"{test.verdict}. {test.evidence}",
        "Cost": (test.cost_summary or "Unknown.").replace("Cost in", "In", 1),
        "Owners": _owners(test),
        "Page": address_of(test.url) if address_of else "",
    }
    head = [_full_name(test), *(f"{label + ':':9}{value}" for label, value in facts.items() if value)]
    return "\n\n".join(["\n".join(head), *_sections(test)])


def _sections(test: KnownTest) -> Iterator[str]:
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
    if command := test.command or test.repro:
        doubt = f"\nThis is a guess: {test.command_doubt}." if test.command_doubt else ""
        yield _section("To reproduce it", f"$ {command}{doubt}{alone}")
    if test.proof:
        heading = f"To prove a fix, it must pass {test.proof.runs:,} times in a row"
        how = (
            f"$ {test.proof.command}{alone}" if test.proof.command else "No command is known for its runner."
        )
        yield _section(heading, how)


def _section(heading: str, text: str) -> str:
    """The indent keeps a failure's text from passing for one of our own lines."""
    return f"{heading}:\n{textwrap.indent(text, '    ')}"


def _status(test: KnownTest) -> str:
    status = _STATUS.get(test.status, test.status)
    if test.status == "disabled" and test.platforms is not None:
        status += f" on {listing(test.platforms) or 'all platforms'}"
    return status + (f" ({', '.join(f'#{number}' for number in test.issues)})" if test.issues else "")


def _owners(test: KnownTest) -> str:
    groups = {"assigned": test.assignees, "code owners": test.code_owners, "cc": test.cc}
    return "; ".join(f"{role}: {', '.join(names)}" for role, names in groups.items() if names) or "nobody"


def _full_name(test: KnownTest) -> str:
    place = [test.suite, test.path or test.file]
    return " ".join(
        f"{test.name} ({', '.join(dict.fromkeys(filter(None, place)))})".removesuffix(" ()").split()
    )


def _choices(tests: Sequence[KnownTest]) -> str:
    """Each as an argument that means this test and no other."""
    lines = []
    for test in tests[:_MOST_LISTED]:
        title = (test.title or "").removeprefix("DISABLED ")
        is_clear = title and title != test.name
        lines.append(f"    {shlex.quote(title)}" if is_clear else f"    {test.url}  # {_full_name(test)}")
    if len(tests) > _MOST_LISTED:
        lines.append(f"    and {len(tests) - _MOST_LISTED:,} more")
    return "\n".join(lines)
