"""What each released format's store held and published. These fixtures are made up, and must never be rewritten."""

import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.runners.real import FIXTURES, SUITES
from tests.runners.support import use_checkout
from tests.support import case, failure

FORMATS = [Path(__file__).parent / f"format_{number}" for number in (1, 2, 3)]
BASE_URL = "https://acme.example/widgets/"


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def released(request, hub, sitegen):
    hub.now = datetime(2026, 3, 5, 11, tzinfo=UTC)
    Path(".sitegen").mkdir()
    shutil.copy(request.param / "store.db", ".sitegen")
    sitegen("build", "--offline", "--strict", "--base-url", BASE_URL)
    return request.param


def destination(page):
    while moved := re.search(r'http-equiv="refresh" content="0; url=([^"]+)"', page.read_text("utf-8")):
        page = (page.parent / moved[1]).resolve()
    return page


def test_the_store_opens_whole(sitegen, released):
    assert sitegen.skip_list() == json.loads((released / "disabled-tests.json").read_bytes())
    for line in (released / "tests.jsonl").read_text("utf-8").splitlines():
        expected = json.loads(line)
        assert {key: sitegen.test(expected["name"])[key] for key in expected} == expected
    assert "The till is away" in sitegen.text(sitegen.test("test_pay")["url"])
    assert "OSError: no van" in sitegen.text("pulls/11")


def test_each_published_url_leads_to_its_subject(sitegen, released):
    for url, subject in json.loads((released / "urls.json").read_bytes()).items():
        text = destination(sitegen.site / url).read_text("utf-8").replace("<wbr>", "")
        assert subject in "".join(re.findall(r"<(?:title|h1)\b.*", text)), url


@pytest.mark.parametrize("released", FORMATS[1:], indirect=True, ids=lambda folder: folder.name)
def test_its_orders_still_give_a_clue(sitegen, released):
    assert sitegen.test("test_euros")["clues"][0]["tests"] == ["tests/test_money.py::test_dollars"]


@pytest.mark.parametrize("released", FORMATS[1:], indirect=True, ids=lambda folder: folder.name)
def test_each_tests_url_becomes_its_id(sitegen, released):
    published = json.loads((released / "urls.json").read_bytes())
    assert [test["url"] for test in sitegen.tests() if f"{test['url']}index.html" not in published] == []


@pytest.mark.parametrize("released", FORMATS[2:], indirect=True, ids=lambda folder: folder.name)
def test_its_seeds_reproductions_and_dormant_tests_are_kept(sitegen, released):
    tags = sitegen.test("test_tags")
    assert tags["failed_runs"][0]["seeds"] == {"hash": "42"}
    assert tags["reproduction"]["condition"] == {"hash_seed": 42}
    assert "the ledger has no such account" in sitegen.text(sitegen.test("test_ledger")["url"])


def test_its_history_goes_on(sitegen, released):
    sitegen.add_results(case("test_add", failure()))
    sitegen("build", "--offline")
    assert sitegen.test("test_add")["results"] == {"passed": 3, "failed": 4, "skipped": 0}


@pytest.fixture
def many_runners(hub, sitegen):
    """The first release read the reports and logs in tests/runners/reports."""
    folder = Path(__file__).parent / "format_1_runners"
    hub.now = datetime(2026, 3, 5, 11, tzinfo=UTC)
    Path(".sitegen").mkdir()
    shutil.copy(folder / "store.db", ".sitegen")
    return [json.loads(line) for line in (folder / "tests.jsonl").read_text("utf-8").splitlines()]


def heirs(sitegen, old_tests):
    """Each old test, with the one that its URL leads to now."""
    sitegen("build", "--offline")
    by_page = {(sitegen.site / test["url"] / "index.html").resolve(): test for test in sitegen.tests()}
    return [
        (old, by_page[destination((sitegen.site / old["url"] / "index.html").resolve())]) for old in old_tests
    ]


def failures(tests):
    return sum(test["results"]["failed"] for test in tests)


def test_every_runners_counts_and_urls_are_kept(sitegen, many_runners):
    for old, new in heirs(sitegen, many_runners):
        assert new["name"].strip() == old["name"].strip()
        assert all(new["results"][outcome] >= count for outcome, count in old["results"].items())
    assert failures(sitegen.tests()) == failures(many_runners)


def test_a_run_from_before_the_upgrade_counts_once_and_its_tests_go_on(sitegen, many_runners):
    use_checkout(sitegen)
    for name in ("pytest-api", "vitest", "playwright", "gotestsum", "maven", "nextest"):
        flags = "--job", name, "--root", SUITES[name].root, "--at", "2026-03-04T10:00:00Z"
        assert "already had" in sitegen("import", FIXTURES / name, *flags, "--run=1", "--commit=c1").stdout
        sitegen("import", FIXTURES / name, *flags, "--run=3", "--commit=c3")
    grown = {new["runner"] for old, new in heirs(sitegen, many_runners) if failures([new]) > failures([old])}
    assert grown >= {"pytest", "vitest", "playwright", "go", "maven", "nextest"}
    assert failures(sitegen.tests()) == failures(many_runners) + 14
