import pytest

from sitegen.signatures import Analyser
from sitegen.signatures.explanation import explain_text
from tests.support import traceback

NOISE = "compiling module_a with -Werror ... ok\n" * 30_000
EXIT = "##[error]Process completed with exit code 1.\n"


def explain(log, block=70_001):
    stamped = "".join(f"2026-03-02T09:00:00.0000000Z {line}\n" for line in log.splitlines())
    explanation = explain_text((stamped[n : n + block] for n in range(0, len(stamped), block)), Analyser())
    assert explanation.signature.line in log.splitlines()[explanation.line_number - 1]
    return explanation


def test_failing_tests_are_found_among_megabytes():
    failures = "".join(
        f"FAIL: {name} (shop.TestCart)\n{traceback(error)}=======\n{NOISE}"
        for name, error in [("test_add", "KeyError: 'sku'"), ("test_pay", "OSError: no till")]
    )
    explanation = explain(NOISE + failures + traceback("RuntimeError: test_cart failed!") + EXIT)
    assert explanation.tests == ["test_add (shop.TestCart)", "test_pay (shop.TestCart)"]
    assert explanation.signature.headline == "KeyError: 'sku'"


def test_a_compiler_error_far_above_the_end_is_found():
    log = (
        f"##[group]Run make\n##[endgroup]\n{NOISE}"
        f"a.cc:1:2: error: no such type\n{NOISE}make: *** Error 2\n{EXIT}"
    )
    assert explain(log).signature.headline == "error: no such type"


def test_scripts_earlier_steps_and_clean_up_are_not_the_error():
    log = (
        f"##[group]Run setup\n##[endgroup]\n{traceback('OSError: harmless')}"
        "##[group]Run check\nerror: only printed on Tuesdays\n##[endgroup]\n"
        f"The changelog has no entry for this release\n{EXIT}"
        f"##[group]Run upload\n##[endgroup]\n{traceback('OSError: nothing to upload')}"
    )
    assert explain(log).signature.headline == "The changelog has no entry for this release"


def test_a_test_that_passed_when_run_again_is_not_the_culprit():
    log = (
        "FAILED t.py::TestCart::test_add - KeyError: 'sku'\nFAILED t.py::TestCart::test_pay - OSError: no till\n"
        "The following tests failed and then succeeded when run in a new process['t.py::TestCart::test_add']\n"
    )
    explanation = explain(log + EXIT)
    assert (explanation.tests, explanation.signature.headline) == (
        ["t.py::TestCart::test_pay"],
        "OSError: no till",
    )


@pytest.mark.parametrize(
    ("log", "is_infrastructure"),
    [
        ("##[error]The runner has received a shutdown signal.\n", True),
        (f"curl: (6) Could not resolve host: example.com\n{EXIT}", True),
        (f"FAIL: test_add (shop.TestCart)\n{traceback('OSError: [Errno 28] No space left on device')}", True),
        (f"FAIL: test_add (shop.TestCart)\n{traceback('OSError: unable to connect')}", False),
        (f"a.cc:1:2: error: no such type\n{EXIT}", False),
    ],
)
def test_infrastructure_is_told_from_code(log, is_infrastructure):
    assert explain(log).signature.is_infrastructure == is_infrastructure


@pytest.mark.parametrize(
    ("line", "test"),
    [
        ("[gw1] [ 50%] FAILED t/test_a.py::test_b[x y]", "t/test_a.py::test_b[x y]"),
        ("[ERROR] shop.CartTest.adds -- Time elapsed: 0.1 s <<< FAILURE!", "adds (shop.CartTest)"),
        ("CartTest > adds() FAILED", "adds() (CartTest)"),
        ("not ok 12 parallel/test-cart", "parallel/test-cart"),
    ],
)
def test_other_runners_name_their_tests(line, test):
    assert explain(f"{line}\nnot ok 13 later # TODO\n{EXIT}").tests == [test]


def test_namesakes_in_other_classes_and_packages_are_other_tests():
    go = "".join(f"--- FAIL: TestNew (0.1s)\nFAIL\tshop/{name}\t0.1s\n" for name in ("cart", "tax"))
    assert explain(go).tests == ["TestNew (shop/cart)", "TestNew (shop/tax)"]
    log = "FAILED t.py::A::test_x\nFAILED t.py::B::test_x\nThese failed and then succeeded ['t.py::A::test_x']\n"
    assert explain(log).tests == ["t.py::B::test_x"]


def test_tap_that_a_tap_block_quotes_names_no_test():
    inner = "    not ok 1 - inner\n      ---\n      ...\n    RangeError: no such shelf\n"
    explanation = explain(
        f"not ok 7 parallel/test-a\n  ---\n  severity: fail\n  stack: |-\n{inner}  ...\nok 8 b\n"
    )
    assert (explanation.tests, explanation.signature.headline) == (
        ["parallel/test-a"],
        "RangeError: no such shelf",
    )
