"""Cypress writes mocha-junit-reporter's reports, and names a file only on the root suite before its own suites."""

import pytest

from tests.support import case

CART, TILL = "cypress/e2e/cart.cy.js", "cypress/e2e/till.cy.js"
ERROR = f"AssertionError: no banner\n    at Context.eval (webpack://shop/./{CART}:4:6)"


def spec(file, *inside, root="Root Suite"):
    return (
        f'<testsuite name="{root}" tests="0" file="{file}"/><testsuite name="Page" tests="0"/>'
        f'<testsuite name="at first" tests="1">{case("Page at first loads", *inside, suite="loads")}</testsuite>'
    )


def report(*specs, name="Mocha Tests"):
    return f'<testsuites name="{name}">{"".join(specs)}</testsuites>'


def pages(sitegen):
    sitegen("build", "--offline")
    return [(t["name"], t["path"], t["results"]["passed"], t["results"]["failed"]) for t in sitegen.tests()]


FAILS = "<failure>AssertionError: no banner</failure>"
NESTED = '<testsuite name="{0}" file="{0}"><testsuite name="at first">{1}</testsuite></testsuite>'


@pytest.mark.parametrize(
    "reports",
    [
        [report(spec(CART, FAILS)), report(spec(TILL))],
        [report(spec(TILL), spec(CART, FAILS), name="")],
        [report(spec(CART, FAILS, root="All"), spec(TILL, root="All"), name="e2e")],
        [report(spec(CART.replace("/", "\\"), f"<failure>{ERROR}</failure>"), spec(TILL))],
        [report(spec(CART, FAILS), spec(""))],
        [
            report(
                NESTED.format(CART, case("Page at first loads", FAILS, suite="loads")),
                NESTED.format(TILL, case("Page at first loads", suite="loads")),
            )
        ],
    ],
    ids=["apart", "merged", "renamed", "windows", "then no file", "nested"],
)
def test_namesakes_in_two_files_stay_apart(sitegen, reports):
    sitegen("import", *(sitegen.write(f"{n}.xml", text) for n, text in enumerate(reports)), "--run=1")
    assert pages(sitegen) == [("Page at first loads", CART, 0, 1)]
    assert sitegen.tests()[0]["command"] == f"npx cypress run --spec {CART}"


def test_a_log_names_the_test_of_the_report(sitegen):
    log = f"  0 passing (1s)\n  1 failing\n\n  1) Page\n       at first\n         loads:\n     {ERROR}\n"
    sitegen("import", sitegen.write("out.xml", report(spec(CART), spec(TILL))), sitegen.write("job.log", log))
    assert pages(sitegen) == [("Page at first loads", CART, 1, 1)]
