"""How often clues are found, and how often they are wrong, where the truth is known: `python -m benchmarks.clues`."""

import random
from collections import Counter
from collections.abc import Callable
from statistics import median

from benchmarks.histories import Case, clues_of, described, number_of, origin

JOBS = ("test (ubuntu, 3.11)", "test (ubuntu, 3.13)", "test (windows, 3.11)", "test (windows, 3.13)")
VICTIM, PARTNER, OTHER = "tests/test_0.py::test_0", "tests/test_1.py::test_1", "tests/test_2.py::test_2"

# Whether the victim fails, from the tests that ran before it. Then the tests that a clue may name.
ORDERS: dict[str, tuple[Callable[[list[str], random.Random], bool], set[str]]] = {
    "a polluter": (lambda earlier, _: PARTNER in earlier, {PARTNER}),
    "a polluter, half the time": (
        lambda earlier, dice: PARTNER in earlier and dice.random() < 0.5,
        {PARTNER},
    ),
    "a polluter and a cleaner": (
        lambda earlier, _: PARTNER in earlier and OTHER not in earlier[earlier.index(PARTNER) :],
        {PARTNER, OTHER},
    ),
    "two polluters": (lambda earlier, _: PARTNER in earlier or OTHER in earlier, {PARTNER, OTHER}),
    "it needs another test": (lambda earlier, _: PARTNER not in earlier, {PARTNER}),
    "it fails when it is late": (lambda earlier, dice: len(earlier) > 15 and dice.random() < 0.8, set()),
    "chance": (lambda _, dice: dice.random() < 0.4, set()),
}


def _error(name: str) -> str:
    return f"RuntimeError: the {''.join(chr(97 + int(digit)) for digit in name if digit.isdigit())} broke"


def onset(seed: int, before: int, after: int, rate: float = 1 / 3) -> tuple[int, int] | None:
    """The range, counted from the true commit. Ten other tests flake steadily meanwhile."""
    dice = random.Random(seed)

    def cases(number: int) -> list[Case]:
        rates = {"test_0": rate * (number >= before)} | {f"test_{n}": 0.05 for n in range(1, 11)}
        return [
            Case(f"tests/test_a.py::{name}", _error(name) * (dice.random() < each))
            for name, each in rates.items()
        ]

    rows = described((origin(number), cases(number)) for number in range(before + after))
    clue = clues_of(rows, "onset").get("test_0")
    return clue and (number_of(clue["after"]) - before, number_of(clue["until"]) - before)


def order(seed: int, kind: str, runs: int = 40, tests: int = 30) -> list[str]:
    """The tests that the victim's clue names."""
    dice, (fails, _) = random.Random(seed), ORDERS[kind]
    nodes = [f"tests/test_{n % 5}.py::test_{n}" for n in range(tests)]

    def cases() -> list[Case]:
        shuffled = dice.sample(nodes, len(nodes))
        failed = fails(shuffled[: shuffled.index(VICTIM)], dice)
        return [Case(node, _error(node) * (node == VICTIM and failed)) for node in shuffled]

    clue = clues_of(described((origin(number), cases()) for number in range(runs)), "order").get("test_0")
    return list(clue["tests"]) if clue else []


def chance(seed: int, commits: int = 150, jobs: int = 4) -> tuple[int, Counter]:
    """How many tests flaked, and their clues. Orders are shuffled and durations vary, but no failure has a cause."""
    dice = random.Random(seed)
    rates = {
        f"tests/test_{n % 7}.py::test_{n}": dice.choice([0.005, 0.02, 0.05, 0.15]) * (n < 60)
        for n in range(100)
    }

    def cases(job: str) -> list[Case]:
        slowness = 3 if "windows" in job else 1
        return [
            Case(node, _error(node) * (dice.random() < rates[node]), slowness * dice.lognormvariate(0, 1))
            for node in dice.sample(list(rates), len(rates))
        ]

    rows = described((origin(number, job), cases(job)) for number in range(commits) for job in JOBS[:jobs])
    return len(rows), Counter(clue["kind"] for row in rows for clue in row["clues"])


def main() -> None:
    for before, after, rate in ((100, 60, 1 / 3), (60, 40, 1 / 3), (30, 30, 1 / 3), (300, 200, 0.05)):
        ranges = [each for seed in range(200) if (each := onset(seed, before, after, rate))]
        held = sum(start < 0 <= end for start, end in ranges)
        print(
            f"onset, {before} commits before and {after} at {rate:.0%}: a range in {len(ranges)} of 200, "
            f"the true commit in {held}, typically {median(end - start for start, end in ranges):.0f} wide"
        )
    for kind, (_, guilty) in ORDERS.items():
        named = [each for seed in range(200) if (each := order(seed, kind))]
        first, none = sum(each[0] in guilty for each in named), sum(guilty.isdisjoint(each) for each in named)
        print(
            f"order, {kind}: a clue in {len(named)} of 200, right first in {first}, only innocents in {none}"
        )
    results = [chance(seed, jobs=jobs) for seed in range(20) for jobs in (1, 4)]
    clues = sum((each for _, each in results), Counter())
    print(f"chance: {sum(count for count, _ in results):,} flaky tests, with these clues: {dict(clues)}")


if __name__ == "__main__":
    main()
