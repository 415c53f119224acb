import json
import shlex

import pytest

from sitegen.render.preview import serving
from tests.runners.real import FIXTURES, SUITES
from tests.support import case, disabled, failure, fenced, traceback


@pytest.fixture
def shop(hub, sitegen):
    hub.issue(disabled("test_add"), "Platforms: linux\n\ncc @dana", assignees=["sam"])
    hub.issue(
        "DISABLED MULTIPLE rows",
        "disable the following tests:\n"
        + fenced("tests/test_cart.py::TestCart::test_row[a-1]\ntests/test_cart.py::TestCart::test_row[1-a]"),
    )
    sitegen("sync")
    sitegen.add_results(
        *(case(name, failure()) for name in ("test_add", "test_add_twice", "test_row[a-1]", "test_row[1-a]")),
        *(case("test_pay", failure(), suite=suite) for suite in ("tests.test_till", "tests.unit.test_till")),
    )
    sitegen("build", "--offline")


def shown(sitegen, query, *flags):
    return json.loads(sitegen("show", "--json", *flags, "--", query).stdout)


@pytest.mark.parametrize(
    "query",
    [
        "test_add",
        "#1",
        "https://github.com/acme/widgets/issues/1#issuecomment-5",
        "DISABLED test_add (__main__.TestCart)",
        "TestCart.test_add",
        "acme/widgets#1",
        "https://acme.example/widgets/issues/1/",
        "/home/me/widgets/tests/test_cart.py::TestCart::test_add",
        "2026-03-02T09:00:00.1234567Z [gw1] [ 50%] \x1b[31mFAILED\x1b[0m tests/test_cart.py::TestCart::test_add",
        "____ TestCart.test_add ____",
        "tests.test_cart.TestCart.test_add",
        "./tests/test_cart.py::TestCart::test_add",
        "FAILED tests/test_cart.py::TestCart::test_add - KeyError: 'sku'",
        "FAIL: test_add (tests.test_cart.TestCart.test_add)",
    ],
)
def test_any_spelling_finds_the_row_of_tests_json(sitegen, shop, query):
    assert shown(sitegen, query, "--site", "site") == sitegen.test("test_add")


def test_the_store_a_folder_and_a_server_say_the_same(hub, sitegen, shop, monkeypatch):
    from_store = sitegen("show", "#1").stdout
    monkeypatch.delenv("GITHUB_TOKEN")
    monkeypatch.chdir(sitegen.write("elsewhere/empty", "").parent)
    hub.requests.clear()
    with serving(sitegen.site, 0) as address:
        for site in (sitegen.site, address):
            lines = sitegen("show", "#1", "--site", site).stdout.splitlines()
            lines = [line.partition(" --site ")[0] for line in lines]
            assert [line for line in lines if not line.startswith("Page:")] == from_store.splitlines()
    assert (hub.requests, [path.name for path in sitegen.folder.glob("elsewhere/*")]) == ([], ["empty"])
    for words in (
        "disabled on linux (#1)",
        "assigned: sam; cc: dana",
        "KeyError: 'sku'\n      /ci/widgets/shop/cart.py:40 in total\n        return price(self.items)",
        "$ REENABLED_ISSUES=1 pytest tests/test_cart.py::TestCart::test_add",
        "To prove a fix:\n    $ sitegen prove",
    ):
        assert words in from_store


@pytest.mark.parametrize("query", ["test_pay", "test_row", "#2"])
def test_an_ambiguous_name_lists_choices_that_each_work(sitegen, shop, query):
    said = sitegen("show", query, exit_code=1).stderr
    choices = [
        shlex.split(line, comments=True)[0] for line in said.partition("Choose one:\n")[2].splitlines()
    ]
    assert len({shown(sitegen, choice)["url"] for choice in choices}) == len(choices) == 2


@pytest.mark.parametrize(
    ("query", "nearest"),
    [
        ("test_ad", "test_add"),
        ("tests/test_other.py::test_add", "test_add"),
        ("test_row[b-2]", "test_row[a-1]"),
        ("test_row[a]", "test_row[a-1]"),
        ("tests/test_cart.py::test_add", "test_add"),
        ("https://github.com/other/repo/issues/1", ""),
        ("#99", ""),
        ("", ""),
    ],
)
def test_an_unknown_name_is_never_taken_for_another(sitegen, shop, query, nearest):
    result = sitegen("show", query, "--json", exit_code=1)
    assert (result.stdout, "No test is known" in result.stderr) == ("", True)
    assert nearest in result.stderr.partition("The nearest")[2]


@pytest.mark.parametrize("runner", ["jest", "vitest", "playwright", "gotestsum", "maven", "nextest"])
def test_each_runners_tests_are_found_by_title_and_by_page(sitegen, hub, runner):
    sitegen("import", FIXTURES / runner, "--root", SUITES[runner].root, "--at=2026-01-01T00:00:00Z")
    sitegen("build", "--offline")
    assert sitegen.tests()
    for test in sitegen.tests():
        for query in (test["title"], f"https://acme.example/{test['url']}index.html"):
            assert shown(sitegen, query, "--site=site") == test


def test_a_strangers_error_is_marked_and_drives_no_terminal(hub, sitegen):
    hub.issue(
        disabled("test_add"), fenced(traceback("KeyError: \x1b]0;owned\x07")), author="stranger", labels=()
    )
    sitegen("sync")
    said = sitegen("show", "test_add").stdout
    assert "nobody vouches for" in said
    assert "\x1b" not in said


def test_without_data_it_says_what_to_do(sitegen):
    assert "--site" in sitegen("show", "test_add", exit_code=2).stderr
    assert "nowhere/api/v1/tests.json" in sitegen("show", "test_add", "--site=nowhere", exit_code=1).stderr
