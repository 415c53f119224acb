"""What a search calls a match, and in which order an owner's tests come."""

import pytest
from playwright.sync_api import expect

from tests.support import case, disabled, failure, fenced, traceback

ERRORS = {
    "test_bare": "TimeoutError",
    "test_limit": "ApiError: the till answered with HTTP 429",
    "test_lease": "RuntimeError: the lease of 10.0.0.7 was lost after 30 seconds",
    "test_sum": "AssertionError: 3 != 4",
    "test_wrapped": "OSError: no disk\n\nThe above exception was the direct cause of the following exception:\n\n"
    + traceback("ValueError: no such basket"),
}


@pytest.fixture
def search(hub, sitegen, page):
    for name, error in ERRORS.items():
        hub.issue(disabled(name), fenced(traceback(error, name)))
    sitegen("build")
    page.goto((sitegen.site / "tests/index.html").as_uri())
    return page.get_by_label("Search tests").fill


def names(page):
    return page.locator("#found-tests .name")


def test_an_issue_is_found_however_it_is_written(page, search):
    for query in ("gh-2", "GH-2", "widgets#2", "acme#2", "acme/widgets#2", "issue 2", "Fixes gh-2"):
        search("zzz")
        expect(names(page)).to_have_count(0)
        search(query)
        expect(names(page), query).to_have_text(["test_limit"])
    search("other/widgets#2")
    expect(names(page)).to_have_count(0)


def test_only_the_same_error_is_a_match(page, search):
    for query, found, similar in [
        ("E   shop.RuntimeError: the lease of 192.168.4.4 was lost after 5 seconds", ["test_lease"], []),
        ("TimeoutError: the printer gave no answer", [], []),
        ("TimeoutError", ["test_bare"], []),
        ("ApiError: the till answered with HTTP 500", [], ["test_limit"]),
        ("shop.errors.RuntimeError: the lease of 10.1.1.1 was lost", ["test_lease"], []),
        ("AssertionError: 5 != 7", [], ["test_sum"]),
        ("AssertionError: 3 != 4", ["test_sum"], []),
        ("RuntimeError: the oven was cold", [], []),
        ("10.0.0.7", ["test_lease"], []),
        ("ValueError: no such basket", ["test_wrapped"], []),
        ("ValueError: no such basket in the shop", [], []),
        ("RuntimeError: the lease of 10.0.0.7.", [], []),
        ("lease lost", ["test_lease"], []),
    ]:
        search(query)
        expect(names(page), query).to_have_text(found)
        expect(page.locator("#similar-tests .name"), query).to_have_text(similar)


def test_an_owners_own_tests_come_first_with_or_without_a_filter(hub, sitegen, page):
    hub.files[".github/CODEOWNERS"] = "* @dev-a\n"
    hub.issue(disabled("test_mine"), assignees=["dev-a"])
    for failing in ("cheap", "dear", "dear", "dear"):
        for fails in (failing, ""):
            sitegen.add_results(
                *(case(f"test_{n}", failure(f"KeyError: '{n}'") * (n == fails)) for n in ("dear", "cheap"))
            )
    hub.advance(hours=1)
    hub.issue(disabled("test_newest"), "cc @dev-a")
    sitegen("build")
    page.goto((sitegen.site / "owners/dev-a/index.html").as_uri())
    expect(page.locator("main .name").first).to_have_text("test_mine")
    order = ["test_mine", "test_dear", "test_cheap", "test_newest"]
    expect(page.locator("#listing .name")).to_have_text(order)
    page.get_by_label("Search tests").fill("test")
    expect(names(page)).to_have_text(order)


def test_the_stale_tag_leads_to_the_stale_findings(hub, sitegen, page):
    hub.issue(disabled("test_old"))
    hub.advance(days=400)
    sitegen("build")
    page.goto((sitegen.site / "index.html").as_uri())
    page.get_by_role("link", name="stale").click()
    expect(page.locator(":target")).to_contain_text("Forgotten")
