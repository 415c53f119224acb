"""A few whole pages, kept as files, so that any change to them shows in a diff. `make golden` renews them."""

import os
import re
from pathlib import Path

from tests.support import case, disabled, failure, fenced, flake, skip, traceback

GOLDEN = Path(__file__).with_name("golden")


def make_history(hub, sitegen):
    hub.files["CODEOWNERS"] = "tests/ @acme/shop\n"
    hub.issue(disabled("test_refund"), "cc @bo").close()
    hub.advance(days=1)
    body = f"Platforms: linux\n\n{fenced(traceback('KeyError: 12'))}\n\ncc @ada @bo"
    issue = hub.issue(disabled("test_total"), body, labels=["skipped", "module: cart"], assignees=["ada"])
    hub.advance(hours=2)
    issue.comment("It began with the **new** price list.")
    hub.issue("DISABLED test_tax", "Platforms: linx")
    for day in range(4):
        shipping = failure("TimeoutError: no answer from the depot") if day > 1 else ""
        cases = (
            case("test_refund"),
            case("test_discount", flake("KeyError: 7")),
            case("test_shipping", shipping),
        )
        sitegen.add_results(case("test_total", skip()), *cases, hours=24)
        sitegen.add_results(case("test_total", flake("KeyError: 31")), platform="windows")


def test_pages_are_as_they_were(hub, sitegen):
    make_history(hub, sitegen)
    sitegen("build")
    total = sitegen.test("test_total")
    urls = {
        "overview": "",
        "disabled-test": total["url"],
        "broken-test": sitegen.test("test_shipping")["url"],
        "cause": f"signatures/{total['signatures'][0]}",
        "owner": "owners/ada",
        "audit": "audit",
    }
    # Assets' checksums are left out, so that a change of style does not touch every page here.
    pages = {
        f"{name}.html": re.sub(r"(assets/[\w.]+)\?\w+", r"\1", sitegen.html(url))
        for name, url in urls.items()
    }
    if os.environ.get("SITEGEN_RENEW"):
        for name, page in pages.items():
            (GOLDEN / name).write_text(page, "utf-8")
    assert sorted(pages) == sorted(file.name for file in GOLDEN.iterdir())
    for name, page in pages.items():
        assert page == (GOLDEN / name).read_text("utf-8"), (
            f"{name} changed. If that is meant, run `make golden`."
        )
