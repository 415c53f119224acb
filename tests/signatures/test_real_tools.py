"""Output of the real tools, made twice from two folders by real/capture.sh."""

from pathlib import Path

import pytest

from sitegen.runners import spelled
from sitegen.signatures import Analyser
from sitegen.signatures.explanation import explain_text
from sitegen.signatures.logs import read_log

OUTPUT = Path(__file__).parent / "real/output"
NO_FILE = "Error: ENOENT: no such file or directory, open '<path>'"
BAD_SIZE = 'TypeError [ERR_INVALID_ARG_TYPE]: The "size" argument must be of type number'
GO = {
    "TestLoad/missing (basket)": ("cannot load: open <path>: no such file or directory", False),
    "TestRace (basket)": ("DATA RACE in basket.add", False),
    "TestTotal (basket)": ("panic: assignment to entry in nil map", False),
}
NODE_RUNNER = {
    "totals the basket": (BAD_SIZE, False),
    "empties the basket": ("AssertionError [ERR_ASSERTION]: Expected values to be strictly equal", True),
}


def both_runs(name):
    return [(OUTPUT / f"{name}.{run}.txt").read_text("utf-8") for run in (1, 2)]


@pytest.mark.parametrize(
    ("name", "headline", "is_generic"),
    [
        ("node_missing_file", NO_FILE, False),
        ("node_cause", NO_FILE, False),
        ("node_rejection", NO_FILE, False),
        ("node_code", BAD_SIZE, False),
        ("node_port", "Error: listen EADDRINUSE: address already in use <ip>", False),
        ("node_diff", "AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal", True),
        (
            "node_falsy",
            "AssertionError [ERR_ASSERTION]: The expression evaluated to a falsy value: assert.ok(",
            True,
        ),
        ("node_fatal_check", "Assertion failed: args[<n>]->IsString()", False),
        ("node_heap", "FATAL ERROR: Reached heap limit", False),
        ("java", "FileNotFoundException: <path> (No such file or directory)", False),
        ("rustc", "error[E0308]: mismatched types", False),
        ("gcc", "error: ‘total’ was not declared in this scope", False),
        ("cc_throw", "std::out_of_range: no shelf <n>", False),
        ("cc_assert", 'Assertion `which != "assert"\' failed', False),
        ("cc_overflow", "runtime error: signed integer overflow", False),
        ("cc_use_after_free", "AddressSanitizer: heap-use-after-free in read_price", False),
    ],
)
def test_one_failure(name, headline, is_generic):
    first, second = (explain_text([text], Analyser(), "test_basket").signature for text in both_runs(name))
    assert first.headline.startswith(headline)
    assert (first.id, first.is_generic) == (second.id, is_generic)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("go", GO),
        ("go_verbose", GO),
        ("node_tap", NODE_RUNNER),
        ("node_spec", NODE_RUNNER),
        (
            "jest",
            {
                "basket totals (basket.jest.js)": (
                    "TypeError: Cannot read properties of undefined (reading 'total')",
                    False,
                ),
                "basket empties (basket.jest.js)": ("expect(received).toBe(expected)", True),
                "basket waits (basket.jest.js)": ('thrown: "Exceeded timeout of <n> ms for a test', True),
            },
        ),
        (
            "rust",
            {
                "tests::empties": ("panic: assertion `left == right` failed", True),
                "tests::loads": ("panic: called `Result::unwrap()` on an `Err` value: Os { code: 2,", False),
                "tests::totals": ("panic: no price for item <n>", False),
            },
        ),
        (
            "gtest",
            {
                "Empties (Basket)": ("Expected equality of these values: getpid()", True),
                "Totals (Basket)": ("C++ exception: no price for item <n>", False),
            },
        ),
    ],
)
def test_a_runners_log(name, expected):
    first, second = (
        {
            spelled(each.test): Analyser().analyse(each.excerpt.text, spelled(each.test)).signatures[0]
            for each in read_log([text]).tests
        }
        for text in both_runs(name)
    )
    assert first.keys() == expected.keys()
    for test, (headline, is_generic) in expected.items():
        assert first[test].headline.startswith(headline)
        assert (first[test].id, first[test].is_generic) == (second[test].id, is_generic)
