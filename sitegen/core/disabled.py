"""The list of disabled tests as the site publishes it, and its answer to "is this test disabled here?"."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from sitegen.core.jobs import applies_on
from sitegen.core.tests import Place, Selector, TestId, TestIndex

LIST_PATH = "api/v1/disabled.json"  # in a site
EVERY_ISSUE = "all"  # among the issues being fixed: no test counts as disabled
LIFETIME = timedelta(days=30)  # of a list. By then its workflow has stopped, and its issues may be closed
GATE_REPORT = "sitegen gate"  # the name of a JUnit report that the gate wrote
IN_EXPERIMENT = (
    "SITEGEN_EXPERIMENT"  # a variable that marks each process of a run, however it detaches itself
)
RERUN_PROPERTY = "sitegen.rerun"  # in a JUnit report: every repeat in it is a sample
MUTE_PROPERTY = "sitegen.mute"  # in a JUnit report: disabled tests ran, and their failures were forgiven

_FIXES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]{1,3}"
    r"(?:(?P<short>[\w.-]{1,100}/[\w.-]{1,100})?#|https?://[^/\s]{1,100}/(?P<long>[\w.-]{1,100}/[\w.-]{1,100})/issues/)"
    r"(?P<number>\d{1,9})\b",
    re.IGNORECASE,
)


class Proof(NamedTuple):
    """What it takes to believe a fix before it merges."""

    rate: float | None = None  # None: it is assumed
    runs: int = 0
    command: str | None = None
    condition: str | None = None  # under which the test was made to fail, as JSON that only `prove` reads


class ListedTest(NamedTuple):
    """What a message says of an entry."""

    name: str
    place: str = ""
    page: str = ""
    proof: Proof = Proof()
    errors: frozenset[str] = frozenset()  # the id, headline and check of each that the site has seen in it


class Entry(NamedTuple):
    """One issue disables the tests that one selector matches."""

    selector: Selector
    issue: str  # its number
    url: str
    platforms: tuple[str, ...]  # none means all
    test: ListedTest


class State(Enum):
    ENABLED = auto()
    DISABLED = auto()
    DISABLED_ELSEWHERE = auto()  # on other platforms
    BEING_FIXED = auto()


class Decision(NamedTuple):
    state: State
    entry: Entry | None = None  # the one that decides


def entries_by_test(entries: Iterable[Entry], tests: Iterable[TestId]) -> dict[TestId, list[Entry]]:
    index, found = TestIndex(set(tests)), defaultdict(list)
    for entry in entries:
        for test in index.matching(entry.selector):
            found[test].append(entry)
    return dict(found)


def decide(entries: Collection[Entry], platforms: Collection[str], being_fixed: Collection[str]) -> Decision:
    """Return what one test's entries mean in this run. A claim to fix one issue outweighs all the others."""
    for entry in entries:
        if entry.issue in being_fixed or EVERY_ISSUE in being_fixed:
            return Decision(State.BEING_FIXED, entry)
    for entry in entries:
        if applies_on(entry.platforms, platforms):
            return Decision(State.DISABLED, entry)
    first = next(iter(entries), None)
    return Decision(State.DISABLED_ELSEWHERE if first else State.ENABLED, first)


def with_site(command: str, address: str | None) -> str:
    """Return a command of `prove` or `reproduce` that starts from what the site at that address knows."""
    return f"{command} --site {shlex.quote(address)}" if address else command


def fixed_issues(text: str, repository: str) -> set[int]:
    """Return the repository's issues that a text closes by GitHub's keywords, as in `Fixes #123`."""
    return {
        int(match["number"])
        for match in _FIXES.finditer(text)
        if not repository or (match["short"] or match["long"] or repository).lower() == repository.lower()
    }


def selector_as_json(selector: Selector, file: str | None) -> dict[str, Any]:
    """Return the fields that are set. `file`: where its test is if its runner runs at the top."""
    fields = selector._asdict() | selector.place._asdict() | {"place": None, "file": file}
    return {key: value for key, value in fields.items() if value or (key, value) == ("suite", "")}


def read_entries(document: Any, top: Path) -> list[Entry]:
    """Return those of a parsed disabled.json, for the checkout at `top`. Raises ValueError."""
    try:
        return [entry for test in document["disabled"] for entry in _entries_of(test, top)]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f"it is not the list that this sitegen writes ({error!r}). Build the site with this release"
        ) from None


def check_age(data_as_of: object, now: datetime) -> None:
    """Raise ValueError if a list with data of that time is too old to disable anything."""
    age = now - datetime.fromisoformat(str(data_as_of)).astimezone(UTC)
    if age > LIFETIME:
        raise ValueError(
            f"its data is {age.days} days old, and a list counts for {LIFETIME.days}. "
            "See that the workflow which builds the site still runs"
        )


def _entries_of(test: Any, top: Path) -> Iterator[Entry]:
    place = test["path"] or test["root"] or test["suite"] or "the top folder"
    proof = Proof(*(test["proof"].get(field) for field in Proof._fields))
    errors = frozenset(name for error in test["errors"] for name in error.values() if name)
    listed = ListedTest(test["name"], place, test["url"], proof, errors)
    for issue in test["issues"]:
        for fields in issue["selectors"]:
            platforms = tuple(issue["platforms"])
            yield Entry(_selector(fields, top), str(issue["number"]), issue["url"], platforms, listed)


def _selector(fields: dict[str, Any], top: Path) -> Selector:
    values: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()
    }
    place = Place(**{key: values[key] for key in Place._fields if key in values})
    # A site without a checkout only assumes the root. If the file is there, no namesake in a folder is meant.
    if "file" in values and os.path.isfile(top / values["file"]):  # noqa: PTH113 - Path raises on a long name
        place = place._replace(is_anchored=True)
    return Selector(**{key: values[key] for key in Selector._fields if key in values}, place=place)
