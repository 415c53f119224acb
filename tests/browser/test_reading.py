import json

import pytest
from playwright.sync_api import expect

from sitegen.render.preview import serving
from tests.support import disabled, fenced, traceback

FAILOVER = "test_leader_failover_keeps_committed_records"
KINDS = [
    *(
        ".",
        "tests",
        "tests/*failover*",
        "tests/*round_trip*",
        "signatures",
        "signatures/*",
        "owners",
        "owners/*dev",
    ),
    *("labels/area-*", "platforms/linux", "audit", "jobs", "status", "guides/reading", "about"),
]


def names(page):
    return page.locator("#found-tests .name")


def first_page(site, pattern):
    return min(site.glob(f"{pattern}/index.html")).as_uri()


def test_the_headers_search_leads_to_a_test(page, home):
    page.goto(f"{home}index.html")
    page.keyboard.press("/")
    page.keyboard.type("failover")
    page.keyboard.press("Enter")
    names(page).click()
    expect(page.locator("h1")).to_have_text(FAILOVER)


@pytest.mark.parametrize(
    ("query", "first", "count"),
    [
        (f"DISABLED {FAILOVER} (__main__.TestReplication)", FAILOVER, 1),
        (f"FAILED tests/cluster/test_replication.py::TestReplication::{FAILOVER} - Boom", FAILOVER, 1),
        ("test_delivery.py::TestDelivery::test_at_least_once[batch-64]", "test_at_least_once[batch-64]", 1),
        ("E  OSError: [Errno 24] Too many open files: '/var/folders/x9/tmpq/topic-7.idx'", "test_", 3),
        ("DISABLED console › topics.spec.ts › Topics › deletes a topic", "deletes a topic", 1),
        (
            "DISABLED github.example/made-up/tidepool/gateway/proxy › TestDrain/idle_clients",
            "idle_clients",
            1,
        ),
        ("@demo-net-dev", "", 7),
        ("#310", "test_", 1),
    ],
)
def test_what_is_pasted_finds_its_page(page, demo, query, first, count):
    page.goto(first_page(demo, "tests"))
    page.get_by_label("Search tests").fill(query)
    expect(names(page)).to_have_count(count)
    expect(names(page).first).to_contain_text(first)


def test_filters_live_in_the_url_and_the_back_button_undoes_them(page, home):
    page.goto(f"{home}tests/index.html")
    page.get_by_label("Status").select_option("untracked")
    page.get_by_label("Verdict").select_option("broken")
    page.get_by_label("Sort").select_option("name")
    broken = ["test_dictionary_training", "test_round_trip", "test_streaming_frames"]
    expect(names(page)).to_have_text(broken)
    page.reload()
    expect(names(page)).to_have_text(broken)
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Verdict")).to_have_value("")
    expect(page.locator("#count")).to_have_text("18 tests")
    page.goto(
        f"{home}tests/index.html?priority=priority%3A+high&triage=triaged&platform=linux&owner=Demo-Cluster-Dev"
    )
    expect(names(page)).to_have_text([FAILOVER])


def test_copying(page, home, demo):
    page.goto(home + str(min(demo.glob("tests/*failover*/index.html")).relative_to(demo)))
    page.get_by_text("Raw text").first.click()
    for label, start in [
        ("command", "pytest 'tests/"),
        ("cc line", "cc @demo-cluster-dev @"),
        ("raw", "Traceback ("),
    ]:
        page.get_by_label(label).first.click()
        expect(page.get_by_label(label).first).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()").startswith(start)


def test_an_issues_link_leads_to_its_test(page, home):
    page.goto(f"{home}issues/310/index.html")
    expect(page.locator(".state")).to_contain_text("#310")


def test_the_404_page_searches_for_what_was_asked(page, hub, sitegen):
    hub.issue(disabled("test_add"))
    with serving(sitegen.site, 0) as address:
        sitegen("build", "--base-url", address)
        page.goto(f"{address}tests/testcart-test_add-000000/")
        names(page).click()
        expect(page.locator("h1")).to_have_text("test_add")


def test_without_javascript_lists_are_paged(browser, hub, sitegen):
    for number in range(130):
        hub.issue(disabled(f"test_{number}"))
    sitegen("build")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(first_page(sitegen.site, "tests"))
        expect(page.locator("#finder")).to_be_hidden()
        page.get_by_text("Next").click()
        expect(page.locator(".rows > li")).to_have_count(30)


def test_a_site_that_is_no_longer_rebuilt_says_so(page, demo):
    page.goto(first_page(demo, "."))
    expect(page.locator("#old-data")).to_be_hidden()
    page.clock.set_fixed_time("2099-01-01")
    page.reload()
    expect(page.locator("#old-data")).to_be_visible()


def test_long_names_and_thirty_owners_fit_a_phone(page, hub, sitegen):
    owners = " ".join(f"@made-up-person-{number}" for number in range(30))
    hub.issue(disabled("test_" + "x" * 195), f"{fenced(traceback('OSError: ' + 'y' * 300))}\ncc {owners}")
    sitegen("build")
    page.set_viewport_size({"width": 360, "height": 740})
    for pattern in (".", "tests", "tests/*", "signatures/*", "owners", "owners/*", "audit", "status"):
        page.goto(first_page(sitegen.site, pattern))
        assert page.evaluate("document.documentElement.scrollWidth") == 360, pattern


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_nothing_serious(page, demo, axe, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    issue = max(demo.glob("issues/*/index.html"), key=lambda path: path.stat().st_size)
    pages = [*(first_page(demo, kind) for kind in KINDS), issue.as_uri(), f"{demo.as_uri()}/404.html"]
    serious = []
    for url in (*pages, f"{first_page(demo, 'tests')}?q=error"):
        page.goto(url)
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        page.evaluate(axe)
        for violation in page.evaluate("axe.run({preload: false})")["violations"]:
            if violation["impact"] in ("serious", "critical"):
                serious.append((url, violation["id"], violation["nodes"][0]["html"]))
    assert serious == []


def test_the_number_of_an_issue_that_names_no_test_is_found(page, demo):
    [number] = [
        each["issue"]
        for each in json.loads((demo / "api/v1/findings.json").read_bytes())["findings"]
        if each["kind"] == "unparsed"
    ]
    page.goto(f"{first_page(demo, 'tests')}?q=%23{number}")
    page.get_by_role("link", name="DISABLED the flaky websocket test").click()
    expect(page.locator("main")).to_contain_text("names no test")
