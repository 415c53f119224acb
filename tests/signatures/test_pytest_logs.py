"""In a log of pytest's, each test gets its own error: also one that failed in a subtest, or took its worker down."""

import pytest

from sitegen.runners import spelled
from sitegen.signatures import Analyser
from sitegen.signatures.logs import read_log

SUBTESTS = """
import unittest

def test_rounding(subtests):
    for code in ("JPY", "a) b"):
        with subtests.test(code=code):
            raise ValueError("no minor unit")

def test_plain():
    raise OSError("the till is shut")

def test_labelled(subtests):
    with subtests.test("the west [old] feed, " + "which is long " * 20, n=1):
        raise LookupError("no such feed")

class TestFeed(unittest.TestCase):
    def test_sources(self):
        with self.subTest(host="west"):
            raise ConnectionError("no handshake")
"""


def errors_in(log):
    return {
        spelled(each.test): Analyser().analyse(each.excerpt.text, spelled(each.test)).signatures[0].headline
        for each in read_log([log]).tests
    }


@pytest.mark.parametrize("options", [[], ["-v"], ["--tb=no", "-vv"], ["--tb=native"]])
def test_subtests(pytester, options):
    pytester.makepyfile(test_rates=SUBTESTS)
    assert errors_in(pytester.runpytest(*options).stdout.str()) == {
        "test_rates.py::test_rounding": "ValueError: no minor unit",
        "test_rates.py::test_plain": "OSError: the till is shut",
        "test_rates.py::test_labelled": "LookupError: no such feed",
        "test_rates.py::TestFeed::test_sources": "ConnectionError: no handshake",
    }


@pytest.mark.parametrize(
    "verdict",
    ["SUBFAIL", "(code='JPY') SUBFAIL", "[first] (n=1) SUBFAIL", "SUBFAIL(code='JPY')", "SUBFAILED[a] (n=1)"],
)
def test_each_version_of_a_subtests_verdict(verdict):
    log = f"{verdict} t.py::test_a[x y] - ValueError: no minor unit\n"
    assert errors_in(log) == {"t.py::test_a[x y]": "ValueError: no minor unit"}


@pytest.mark.parametrize("prefix", ["", "2026-03-02T09:00:00.0000000Z "])
@pytest.mark.parametrize("worker", ["worker", "Worker", "Slave"])
def test_crashed_workers(worker, prefix):
    def crash(test):
        return [
            "_____ t.py _____",
            "[gw0] linux -- Python 3.11.7",
            f"{worker} 'gw0' crashed while running '{test}'",
        ]

    tests = "t.py::test_a", "t.py::test_b", "t.py::TestCodec::test_c[x y]"
    lines = [
        "===== FAILURES =====",
        *("_____ test_a _____", "E   OSError: the till is shut"),
        *crash(tests[1]),
        *crash(tests[2]),
        "===== short test summary info =====",
        *(f"FAILED {test}" for test in tests),
    ]
    crashed = f"{worker} 'gw0' crashed"
    errors = errors_in("".join(f"{prefix}{line}\r\n" for line in lines))
    assert errors == dict(zip(tests, ["OSError: the till is shut", crashed, crashed], strict=True))


def test_a_heading_that_names_no_test_still_ends_the_report_above_it():
    log = "_____ test_a _____\nit went wrong\n_____ flake8-check _____\nE   OSError: the till is shut\n"
    [logged] = read_log([log]).tests
    assert "till" not in logged.excerpt.text


def test_a_doctest_is_one_test_with_its_error(pytester):
    pytester.makepyfile(money='def add():\n    """\n    >>> "a" + "b"\n    c\n    """')
    log = pytester.runpytest("--doctest-modules").stdout.str()
    assert errors_in(log) == {"money.py::money.add": """DocTestFailure: "a" + "b": expected c, got 'ab'"""}
