"""A clue, and the words that several kinds share."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from sitegen.report.advice.significance import Rate
from sitegen.runners import Spelling
from sitegen.runners.python import class_of, node_id
from sitegen.text import listing, plural, quotable

MAX_P_VALUE = 0.01
MOST_NAMED = 3  # tests, in one sentence

ClueKind = Literal["order", "onset", "job", "timing", "together"]


class Clue(Struct, frozen=True):
    """Its sentences mark names with backticks."""

    kind: ClueKind
    message: str
    next_step: str
    command: str | None = None
    runs_disabled: bool = False  # the command has a test that the plugin would skip
    tests: tuple[str, ...] = ()  # the likeliest first
    pages: tuple[tuple[str, str], ...] = ()  # the name and URL of those among the first that have a page
    after: str | None = None  # the commit is after this one, and no later than `until`
    until: str | None = None
    compare_url: str | None = None


class Lead(NamedTuple):
    """What came of trying one kind of clue on one test."""

    p_value: float = 1  # having allowed for all the suspects
    clue: Clue | None = None


def name_of(test: Spelling) -> str:
    """As its runner takes it, where that is one word."""
    if test.path.endswith(".py"):
        return node_id(test.path, class_of(test), test.name.name)
    place = test.path if test.path and not test.name.group else test.suite or test.file
    return f"{test.name.name} ({place})" if place else test.name.name


def quoted(name: str) -> str:
    return f"`{quotable(name, 200)}`"


def some_of(names: Sequence[str], conjunction: str = "and") -> str:
    shown = list(map(quoted, names[:MOST_NAMED]))
    if len(names) > MOST_NAMED:
        shown.append(plural(len(names) - MOST_NAMED, "other"))
    return listing(shown, conjunction)


def of_runs(rate: Rate) -> str:
    return f"{rate.failed or 'none'} of {plural(rate.runs, 'run')}"
