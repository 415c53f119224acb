import pytest

from sitegen.conventions.issues import read_issue
from tests.support import preset


@pytest.mark.parametrize(
    ("convention", "title", "name", "suite"),
    [
        (
            "kibana",
            "Failing test: Shop Tests.cart·ts - cart adds an item",
            "cart adds an item",
            "Shop Tests.cart·ts",
        ),
        ("elasticsearch", "[CI] CartIT test {p0=cart/add one} failing", "test {p0=cart/add one}", "CartIT"),
        ("cockroach", "shop/cart: TestAdd timed out under race", "TestAdd", "shop/cart"),
        ("go", "shop/cart: TestAdd/empty failures with `EOF`", "TestAdd/empty", "shop/cart"),
        ("ray", "CI test darwin://shop/tests:test_cart is flaky", "test_cart", "//shop/tests"),
        ("flutter", "Mac cart_test is 4.50% flaky", "Mac cart_test", None),
    ],
)
def test_presets(convention, title, name, suite):
    [target] = read_issue(title, "", preset(convention)).targets
    assert (target.name, target.suite) == (name, suite)
    assert read_issue("shop/cart: make it faster", "", preset(convention)) is None


def test_a_convention_that_only_reports_says_so(hub, sitegen):
    sitegen.configure(convention="kibana")
    hub.issue("Failing test: Cart - adds", author="bot[bot]", labels=["failed-test"])
    hub.issue("Failing test: Cart - pays", author="bot[bot]", labels=["failed-test", "skipped-test"])
    sitegen("build")
    assert [test["status"] for test in sitegen.tests()] == ["reported", "disabled"]


def test_a_convention_of_ones_own(hub, sitegen):
    fields = {"platforms": r"### Where\s+(.+)"}
    sitegen.configure(
        convention={"titles": [r"Quarantine: (?P<name>\S+)"], "labels": ["q"], "fields": fields}
    )
    issue = hub.issue("Quarantine: t/test_cart.py::test_add", "### Where\r\n\r\nLinux", labels=["q"])
    sitegen("build")
    assert sitegen.skip_list() == {"t/test_cart.py::test_add": ["1", issue.url, ["linux"]]}


def test_a_title_pattern_must_name_the_test(sitegen):
    sitegen.configure(convention={"titles": ["Quarantine: (.+)"]})
    assert "needs a group `(?P<name>...)`" in sitegen("build", exit_code=2).stderr
