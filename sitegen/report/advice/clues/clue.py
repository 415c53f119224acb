"""A clue, and the one search that every kind of clue makes."""

from collections.abc import Iterable
from typing import Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct

from sitegen import runners
from sitegen.report.advice.significance import Rate, fisher, log_likelihood
from sitegen.report.evidence import thresholds as t
from sitegen.runners import Spelling
from sitegen.text import plural, quotable

MOST_NAMED = 3  # tests or jobs, in one sentence

ClueKind = Literal["order", "onset", "job", "timing", "together"]
What = TypeVar("What")


class Clue(Struct, frozen=True):
    """A hint at why a test is flaky. Its sentences mark names with backticks."""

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
    """What came of one search. Where a kind of clue cannot be tried, there is None in its place."""

    p_value: float = 1
    clue: Clue | None = None


class Suspect(NamedTuple, Generic[What]):
    """Something that holds in some of a test's runs."""

    what: What
    inside: Rate  # where it holds
    outside: Rate
    among: float  # how many suspects like it there were to choose from

    @property
    def fit(self) -> float:
        return log_likelihood(self.inside, self.outside)


def search(suspects: Iterable[Suspect[What]]) -> list[tuple[float, Suspect[What]]]:
    """Return the suspects that go with failure beyond chance, the best first, each with its corrected p-value."""
    found = [
        (fisher(suspect.inside, suspect.outside) * suspect.among, suspect)
        for suspect in suspects
        if suspect.inside.failed >= t.FEW and suspect.inside.share >= t.TIMES_AS_OFTEN * suspect.outside.share
    ]
    return sorted((pair for pair in found if pair[0] <= t.MAX_P_VALUE), key=lambda pair: pair[0])


def name_of(test: Spelling) -> str:
    return runners.named(test.runner).label(test)


def quoted(name: str) -> str:
    return f"`{quotable(name, 200)}`"


def of_runs(rate: Rate) -> str:
    return f"{f'{rate.failed:,}' if rate.failed else 'none'} of {plural(rate.runs, 'run')}"
