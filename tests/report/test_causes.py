"""Which signatures are one cause, and which only look so."""

import random
from xml.sax.saxutils import escape

import pytest

from benchmarks.histories import Case, imported, origin
from sitegen import pipeline
from tests.support import case, disabled, failure, fenced, traceback

BARE = "assert 1 == 2"


def causes_of(runs):
    """Each cause as the letters of its tests, with its evidence. A run is a list of cases, or a dict of errors."""

    def cases(run):
        if isinstance(run, list):
            return run
        return [
            Case(f"tests/test_{'xxy'[n]}.py::test_{name}", run.get(name, "")) for n, name in enumerate("abc")
        ]

    with imported((origin(number), cases(run)) for number, run in enumerate(runs)) as project:
        worklist = pipeline.make_report(project).advice.worklist
    return sorted(
        ("".join(sorted(test.name[-1] for test in each.tests)), " ".join(each.cause.evidence))
        for each in worklist
    )


def letters(runs):
    return [tests for tests, _ in causes_of(runs)]


def test_errors_that_come_in_the_same_jobs_are_one():
    runs = [
        {"a": "TimeoutError", "c": "OSError: a socket was left open"} if n % 7 == 3 else {} for n in range(40)
    ]
    [(tests, evidence)] = causes_of(runs)
    assert tests == "ac"
    assert "6 jobs had both, and none had only one" in evidence


def test_errors_that_are_in_every_job_share_nothing_by_that():
    def run(number):
        errors = {"a": "OSError: no till", "b": "LookupError: no van"}
        return [
            Case(f"tests/test_{letter}.py::test_{n}{letter}", error * (n == number % 5))
            for letter, error in errors.items()
            for n in range(5)
        ]

    assert letters(map(run, range(30))) == ["aaaaa", "bbbbb"]


def test_a_coincidence_or_two_joins_nothing():
    assert letters([{"a": BARE, "c": BARE} if n in (5, 20) else {} for n in range(40)]) == ["a", "c"]


def test_an_error_that_often_comes_alone_stays_apart():
    runs = [{"a": BARE * (n % 3 == 0), "c": BARE * (n % 9 == 0)} for n in range(60)]
    assert letters(runs) == ["a", "c"]


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.6])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_independent_flakes_with_the_same_words_stay_apart(rate, is_shuffled):
    dice, runs = random.Random(1), []
    for _ in range(80):
        runs.append(
            [Case(f"tests/test_x.py::test_{name}", BARE * (dice.random() < rate)) for name in "abcdefgh"]
        )
        if is_shuffled:
            dice.shuffle(runs[-1])
    assert letters(runs) == list("abcdefgh")


@pytest.mark.parametrize(
    ("c_fails", "expected"),
    [(range(10, 18), ["ac"]), (range(10, 24), ["a", "c"]), (range(12, 18), ["a", "c"])],
)
def test_a_breakage_joins_what_began_and_ended_together(c_fails, expected):
    runs = [{"a": BARE * (10 <= n < 18), "c": "KeyError: 'sku'" * (n in c_fails)} for n in range(30)]
    assert letters(runs) == expected


def test_tests_that_have_always_been_broken_did_not_begin_together():
    assert letters([{"a": BARE, "c": "KeyError: 'sku'"}] * 10) == ["a", "c"]


@pytest.mark.parametrize(
    ("other", "begins", "expected"), [("b", 61, ["ab"]), ("b", 85, ["a", "b"]), ("c", 61, ["a", "c"])]
)
def test_flakes_of_one_file_that_began_at_once_are_one(other, begins, expected):
    def run(n):
        return {
            "a": "TimeoutError" * (n >= 60 and n % 3 == 0),
            other: "TimeoutError" * (n >= begins and n % 3 == 1),
        }

    assert letters(map(run, range(110))) == expected


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        (
            "LeaseError: the lease of worker amber was lost",
            "LeaseError: the lease of worker birch was lost",
            1,
        ),
        ("LeaseError: the lease of worker amber was lost", "OSError: the lease of worker amber was lost", 2),
        ("LeaseError: the lease of worker amber was lost", "LeaseError: no quorum was reached", 2),
        ("ApiError: the till answered with HTTP 429", "ApiError: the till answered with HTTP 500", 2),
        (
            "RunError: the indexer stopped with exit code 137",
            "RunError: the indexer stopped with exit code 139",
            2,
        ),
        ("RunError: the indexer was stopped by SIGKILL", "RunError: the indexer was stopped by SIGSEGV", 2),
    ],
)
def test_one_tests_wordings_are_one_unless_they_say_different_things(one, other, count):
    assert letters([{"a": one}, {}, {"a": other}, {}]) == ["a"] * count


def victims(polluters, runs=30):
    """Shuffled runs in which each victim fails if any of its polluters has run."""
    dice, names = random.Random(2), [*polluters, *"pqrstuvwxyz"]
    for _ in range(runs):
        dice.shuffle(names)
        yield [
            Case(
                f"tests/test_{name}.py::test_{name}",
                BARE * any(map(polluters.get(name, "").count, names[:n])),
            )
            for n, name in enumerate(names)
        ]


def test_the_victims_of_one_polluter_are_one_cause():
    [(tests, evidence)] = causes_of(victims(dict.fromkeys("abcd", "p")))
    assert tests == "abcd"
    assert "`tests/test_p.py::test_p` has run before it" in evidence


def test_so_are_those_of_several_that_spoil_one_thing():
    [(tests, evidence)] = causes_of(victims(dict.fromkeys("abcdef", "pqr")))
    assert tests == "abcdef"
    assert "Once one of them has failed, so has each that came later" in evidence


def test_the_victims_of_different_polluters_are_not():
    assert letters(victims({"a": "p", "b": "p", "c": "q", "d": "q"}, runs=40)) == ["ab", "cd"]


def raised_at(file, source, error):
    frame = f'  File "/ci/widgets/{file}", line 40, in settle\n    {source}\n'
    return traceback(error).replace(f"{error}\n", f"{frame}{error}\n")


@pytest.mark.parametrize(
    ("file", "source", "error", "count"),
    [
        ("shop/ledger.py", "assert debit == credit", "AssertionError", 1),
        ("tests/helpers.py", "assert debit == credit", "AssertionError", 2),
        ("shop/ledger.py", "return native.settle()", "AssertionError", 2),
        ("shop/ledger.py", "raise TimeoutError('timed out')", "TimeoutError: timed out", 2),
    ],
)
def test_one_check_of_the_product_is_one_cause(sitegen, file, source, error, count):
    failed = f"<failure>{escape(raised_at(file, source, error))}</failure>"
    for name in ("test_pays_by_card", "test_refunds_in_cash"):
        sitegen.add_results(case(name, failed.replace("test_total", name)))
    sitegen("build", "--offline")
    assert len(sitegen.json("api/v1/causes.json")["causes"]) == count


def test_a_strangers_traceback_joins_nothing(hub, sitegen):
    issue = hub.issue(
        disabled("test_a"), fenced(traceback("LeaseError: the lease of amber was lost", "test_a"))
    )
    issue.comment(fenced(traceback("LeaseError: the lease of birch was lost", "test_a")), by="stranger")
    sitegen("build")
    assert len(sitegen.json("api/v1/causes.json")["causes"]) == 2


def test_a_joined_cause_shows_its_evidence_and_each_signature_leads_to_it(sitegen):
    for number in range(30):
        fails = number % 5 == 2
        cases = case("test_a", failure("OSError: no till") * fails), case("test_b", failure() * fails)
        sitegen.add_results(*cases, job="test")
        sitegen.add_results(
            case("test_a", failure("ValueError: no basket") * (number == 3)), platform="windows"
        )
    sitegen("build", "--offline")
    cause, _ = sitegen.json("api/v1/causes.json")["causes"]
    page = sitegen.text(cause["url"])
    assert "6 jobs had both" in page
    assert "OSError: no till" in page
    assert "KeyError: 'sku'" in page
    assert "on linux" in page
    assert "windows" not in page
    signatures = {each["id"]: each for each in sitegen.json("api/v1/signatures.json")["signatures"]}
    assert [signatures[key]["cause"] for key in cause["signatures"]] == [cause["id"]] * 2
    assert signatures[sitegen.test("test_b")["signatures"][0]]["headline"] == "KeyError: 'sku'"
    [joined] = set(cause["signatures"]) - {cause["id"]}
    assert cause["url"] in sitegen.html(f"signatures/{joined}/")


def test_tests_with_one_message_get_one_issue_before_the_evidence_is_in(sitegen):
    for number in range(3):
        for name in "abcdef":
            flaked = f'<flakyFailure message="{BARE}"/>'
            sitegen.add_results(
                case(f"test_{name}", flaked, suite=f"tests.test_{name}"), hours=0.1, run=number
            )
    [(kind, _, tests)] = sitegen.plan("--force")
    assert (kind, len(tests)) == ("file", 6)


def test_alike_errors_of_separate_incidents_stay_apart():
    def error(n):
        word = "list" if 5 <= n < 12 else "mapping" if 20 <= n < 27 else ""
        return word and f"FormError: the field children is not a valid {word}"

    assert letters({"a": error(n)} for n in range(35)) == ["a", "a"]


@pytest.mark.parametrize(("source", "line"), [("raise error", 40), ("assert debit == credit", 80)])
def test_a_line_that_passes_errors_on_or_only_reads_alike_joins_nothing(sitegen, source, line):
    for name, number in (("test_pays_by_card", 40), ("test_refunds_in_cash", line)):
        text = raised_at("shop/ledger.py", source, "AssertionError").replace(
            "40, in settle", f"{number}, in settle"
        )
        sitegen.add_results(case(name, f"<failure>{escape(text.replace('test_total', name))}</failure>"))
    sitegen("build", "--offline")
    assert len(sitegen.json("api/v1/causes.json")["causes"]) == 2
