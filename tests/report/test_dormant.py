import random
import re
import shutil
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest

from sitegen.report import archive
from tests.support import case, disabled, failure, fenced, traceback

ERROR = "LookupError: the ledger has no such account"
BODY = f"Platforms: linux\n\n{fenced(traceback(ERROR))}\n\nTest file path: `tests/test_cart.py`\n\ncc @ana"
SOURCE = "import pytest\n{above}\nclass TestCart:\n {within}\n def test_total(self): ..."
NEVER_DORMANT = {"recent_days": 3000}


def closed(hub, title, body=BODY, **options):
    issue = hub.issue(title, body, **options)
    hub.advance(days=1)
    issue.close()
    return issue


def dormant(sitegen):
    return sorted(test["name"] for test in sitegen.tests() if test["dormant"])


def check_out(sitegen, above="", within=""):
    files = {"CODEOWNERS": "* @cy", "tests/test_cart.py": SOURCE.format(above=above, within=within)}
    sitegen.configure(source=".")
    for name, text in files.items():
        sitegen.write(name, text)
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", *files], check=True)


@pytest.fixture
def old(hub, sitegen):
    """An issue that was closed a month ago, and a site that was built while it was open."""
    issue = hub.issue(disabled("test_total"), BODY, assignees=["bo"])
    issue.comment("I think the clock is at fault.")
    sitegen("build")
    hub.advance(days=1)
    issue.close()
    hub.advance(days=30)
    return issue


def test_it_keeps_its_url_its_rows_and_a_small_page(sitegen, old):
    before = sitegen.test("test_total")
    sitegen("build")
    test = sitegen.test("test_total")
    assert test["dormant"] and test.keys() == before.keys()
    kept = (
        "url",
        "title",
        "path",
        "issues",
        "platforms",
        "cc",
        "assignees",
        "error",
        "errors",
        "causes",
        "label",
    )
    assert {key: test[key] for key in kept} == {key: before[key] for key in kept}
    text = sitegen.text(test["url"])
    for words in (ERROR, "re-enabled", "@ana", "@bo", "#1 opened", "closed", "tests/test_cart.py"):
        assert words in text
    assert "the clock is at fault" not in text and old.url in sitegen.html(test["url"])
    [cause] = sitegen.json("api/v1/causes.json")["causes"]
    assert cause["url"] in sitegen.html(test["url"]) and test["url"] in sitegen.html(cause["url"])
    for path in ("issues/1/index.html", "tests/index.html", "assets/index.js", "tests.csv"):
        assert test["url"] in (sitegen.site / path).read_text()
    assert "re-enabled" in (sitegen.site / test["url"] / "badge.svg").read_text()
    assert ERROR in sitegen("show", "test_total").stdout


def test_a_test_that_was_re_enabled_lately_is_not_dormant_yet(hub, sitegen):
    closed(hub, disabled("test_total"))
    hub.advance(days=13)
    sitegen("build")
    assert dormant(sitegen) == []


def test_a_later_build_does_not_work_it_out_again(sitegen, old, monkeypatch):
    sitegen("build")
    first = sitegen.files()
    monkeypatch.delattr(archive, "archived")
    shutil.rmtree(sitegen.site)
    sitegen("build", "--offline")
    assert sitegen.files() == first


WAKINGS = {
    "reopened": lambda hub, sitegen, old: old.reopen(),
    "a new issue": lambda hub, sitegen, old: hub.issue("DISABLED tests/test_cart.py::TestCart::test_total"),
    "its suite is disabled": lambda hub, sitegen, old: hub.issue("DISABLED tests/test_cart.py::TestCart"),
    "a pass": lambda hub, sitegen, old: sitegen.add_results(case("test_total")),
    "a case fails": lambda hub, sitegen, old: sitegen.add_results(case("test_total[1]", failure())),
    "a mark": lambda hub, sitegen, old: check_out(sitegen, within="@pytest.mark.skip"),
    "a mark on its file": lambda hub, sitegen, old: check_out(sitegen, above="pytestmark = pytest.mark.skip"),
}


@pytest.mark.parametrize("event", WAKINGS)
def test_it_wakes_with_its_whole_history(hub, sitegen, old, event):
    sitegen("build")
    url = sitegen.test("test_total")["url"]
    WAKINGS[event](hub, sitegen, old)
    sitegen("build")
    test = sitegen.test("test_total")
    assert (test["dormant"], test["url"], test["issues"][0]) == (False, url, 1)
    assert "the clock is at fault" in sitegen.text(url)


def test_it_falls_dormant_when_its_results_expire(hub, sitegen):
    sitegen.configure(history={"retention_days": 30})
    closed(hub, disabled("test_total"))
    sitegen.add_results(case("test_total", failure()), case("test_other"))
    sitegen("build")
    url = sitegen.test("test_total")["url"]
    for _ in range(3):
        sitegen.add_results(case("test_other"), hours=24 * 20)
        sitegen("build")
    assert (dormant(sitegen), sitegen.test("test_total")["url"]) == (["test_total"], url)
    sitegen.add_results(case("test_total", failure()))
    sitegen("build")
    assert (dormant(sitegen), sitegen.test("test_total")["url"]) == ([], url)


def test_a_live_cause_lists_the_dormant_tests_that_had_it(hub, sitegen, old):
    hub.issue(disabled("test_tax"), BODY)
    sitegen("build")
    [cause] = sitegen.json("api/v1/causes.json")["causes"]
    assert len(cause["tests"]) == 2 and sitegen.test("test_total")["causes"] == [cause["id"]]
    assert re.search(
        "Tests 1 test_tax .* Dormant tests that had it 1 .*test_total", sitegen.text(cause["url"])
    )
    assert "1 test whose issues are closed" in sitegen.text("owners/ana/")


def test_its_owners_follow_the_checkout(sitegen, old):
    check_out(sitegen)
    sitegen("build")
    assert sitegen.test("test_total")["code_owners"] == ["cy"]
    sitegen.write("CODEOWNERS", "* @di")
    sitegen("build")
    assert sitegen.test("test_total")["code_owners"] == ["di"]
    sitegen.write("tests/test_cart.py", '# Owner(s): ["@ed"]\nclass TestCart:\n def test_total(self): ...')
    sitegen("build")
    assert (dormant(sitegen), sitegen.test("test_total")["code_owners"]) == (["test_total"], ["di", "ed"])


def test_a_note_stays_on_its_page(sitegen, old):
    sitegen.write("content/why.md", "---\ntest: test_total\n---\nIt needs a frozen clock.")
    assert "has no page" not in sitegen("build").stderr
    assert "It needs a frozen clock." in sitegen.text(sitegen.test("test_total")["url"])


def test_text_that_is_taken_back_leaves_the_archive_at_the_next_sync(hub, sitegen, old):
    later = closed(hub, disabled("test_total"), fenced(traceback("OSError: the vault is under the doormat")))
    hub.advance(days=30)
    sitegen("build")

    def archived():
        with closing(sqlite3.connect(".sitegen/store.db")) as db:
            rows = db.execute("SELECT tests FROM archive WHERE tests NOT NULL").fetchall()
        return b"".join(zlib.decompress(tests) for (tests,) in rows)

    assert b"doormat" in archived()
    later.edit("Never mind.")
    sitegen("sync")
    assert b"doormat" not in archived()


@pytest.mark.parametrize("seed", range(6))
def test_passing_over_dormant_tests_changes_no_other_answer(hub, sitegen, seed):
    dice = random.Random(seed)
    names = [
        f"test_{word}" for word in ("add", "add[1]", "tax", "tax_cuda_float16", "pay", "ship", "void", "sum")
    ]
    forms = [
        "{name} (__main__.{suite})",
        "tests/test_cart.py::{suite}::{name}",
        "tests.test_cart.{suite}.{name}",
        "src/cart.test.js › {suite} {name}",
        "{suite}.{name}",
    ]
    titles = [
        "DISABLED "
        + dice.choice(forms).format(name=dice.choice(names), suite=dice.choice(["TestCart", "TestTill"]))
        for _ in range(16)
    ]
    for title in titles[2:]:
        closed(hub, title, author=dice.choice(["maintainer", "maintainer", "stranger"]), labels=())
    for title in [*titles[:2], *["DISABLED * (__main__.TestTill)"] * (seed % 2)]:
        hub.issue(title)
    hub.advance(days=30)
    sitegen.add_results(case(dice.choice(names), failure()))

    def answers(store, **config):
        sitegen.configure(convention=["disabled", "pytorch"][seed // 3], **config)
        shutil.copy(".sitegen/store.db", store)
        sitegen("build", "--store", store)
        fields = (
            "name",
            "suite",
            "path",
            "title",
            "status",
            "issues",
            "platforms",
            "times_disabled",
            "cc",
            "signatures",
        )
        return sitegen.skip_list(), {test["url"]: [test[key] for key in fields] for test in sitegen.tests()}

    whole = answers("whole.db", verdicts=NEVER_DORMANT)
    assert dormant(sitegen) == []
    assert answers("archived.db") == whole
    assert dormant(sitegen)
