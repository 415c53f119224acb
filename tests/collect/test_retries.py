"""When one job tells of a test twice: a retry, another environment, another row, or the same failure again."""

import pytest

from tests.fake_github.world import stamp
from tests.support import case, failure, junit, traceback

PASSES, FAILS, OTHER = case("test_add"), case("test_add", failure()), case("test_other")


def verdict_after(sitegen, reports):
    for name, content in reports.items():
        sitegen.write(f"reports/{name}", content)
    for run in range(3):
        sitegen.hub.advance(days=1)
        sitegen(
            "import",
            "reports",
            "--job=test",
            f"--run={run}",
            f"--commit=c{run}",
            "--at",
            stamp(sitegen.hub.now),
        )
    sitegen("build")
    [test] = sitegen.tests()
    return test["verdict"]


@pytest.mark.parametrize(
    ("first", "second", "cases", "verdict"),
    [
        ("all.xml", "last-failed.xml", [PASSES], "flaky"),
        ("junit.xml", "again.xml", [PASSES], "flaky"),
        ("cart/test_attempts/attempt_1.xml", "cart/test.xml", [PASSES, OTHER], "flaky"),
        ("cart/test_attempts/attempt_1.xml", "cart/test.xml", [OTHER, FAILS], "broken"),
        ("py312.xml", "py313.xml", [PASSES, OTHER], "broken"),
    ],
)
def test_a_failure_in_one_report_and_a_pass_in_another(sitegen, first, second, cases, verdict):
    assert verdict_after(sitegen, {first: junit(FAILS, OTHER), second: junit(*cases)}) == verdict


@pytest.mark.parametrize(
    ("suite", "group", "name", "passes", "verdict"),
    [
        ("Depot.Tests.dll", "Depot.Tests.Codes", "Accepts", 1, "broken"),
        ("rspec", "spec.cart_spec", "Cart adds", 1, "broken"),
        ("suite", "Codes", "accepts", 2, "broken"),
        ("com.acme.CartTest", "com.acme.CartTest", "EUR", 1, "broken"),
        ("com.acme.CartTest", "com.acme.CartTest", "repetition 1 of 2", 1, "broken"),
        ("com.acme.CartTest", "com.acme.CartTest", "adds()", 2, "flaky"),
    ],
)
def test_rows_that_share_a_name_are_no_retry(sitegen, suite, group, name, passes, verdict):
    report = junit(case(name, failure(), suite=group), *[case(name, suite=group)] * passes, name=suite)
    assert verdict_after(sitegen, {"report.xml": report}) == verdict


@pytest.mark.parametrize("order", [("job.log", "junit.xml"), ("junit.xml", "job.log")])
def test_a_log_and_its_report_count_once_in_either_order(sitegen, order):
    sitegen.write("job.log", f"FAIL: test_add (tests.test_cart.TestCart)\n{traceback('OSError: no till')}")
    sitegen.write("junit.xml", junit(case("test_add", failure("OSError: no till"))))
    for name in order:
        sitegen("import", name, "--job=test", "--run=1", "--commit=abc")
    sitegen("build")
    [cause] = sitegen.json("api/v1/signatures.json")["signatures"]
    assert (sitegen.test("test_add")["results"]["failed"], cause["failures"]) == (1, 1)
