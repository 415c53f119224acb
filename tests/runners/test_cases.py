"""What seven real runners wrote for another small monorepo, and the logs of runners that have no module."""

import json
import re
from pathlib import Path

import pytest

from tests.support import zipped

CASES, OTHERS = Path(__file__).parent / "cases", Path(__file__).parent / "others"

CHECKOUT = {
    "CODEOWNERS": "* @acme/all\n"
    + "".join(
        f"/{path}/ @acme/{Path(path).name}\n"
        for path in ("web/cart", "web/ui", "e2e", "gosvc/queue", "jvm", "services/api")
    ),
    "web/cart/src/cart.test.js": "describe('Cart', () => {});\ntest('renders', () => {});",
    "web/cart/src/badge.test.js": "test('renders', () => {});",
    "web/ui/src/button.test.ts": "",
    "e2e/tests/checkout.spec.ts": "",
    "gosvc/go.mod": "module github.com/acme/mono/gosvc",
    "gosvc/queue/queue_test.go": "func TestGet(t *testing.T) {}",
    "gosvc/cache/cache_test.go": "func TestGet(t *testing.T) {}",
    "jvm/src/test/java/com/acme/billing/RateTest.java": "public class RateTest {}",
    "services/api/tests/test_orders.py": "def test_health(): pass",
    "services/worker/tests/test_orders.py": "def test_health(): pass",
}


@pytest.fixture
def build(sitegen):
    for path, text in CHECKOUT.items():
        sitegen.write(f"src/{path}", text)

    def build(*files, root=None):
        for file in files:
            sitegen("import", CASES / file, *(["--root", root] if root else []))
        sitegen("build", "--source", "src")
        return {test["name"]: test for test in sitegen.tests()}

    return build


def headlines(sitegen, test):
    by_id = {each["id"]: each["headline"] for each in sitegen.json("api/v1/signatures.json")["signatures"]}
    return [by_id[signature] for signature in test["signatures"]]


@pytest.mark.parametrize(
    ("file", "name", "path", "owner"),
    [
        ("jest.xml", "renders", "web/cart/src/cart.test.js", "cart"),
        ("jest.log", "renders", "web/cart/src/cart.test.js", "cart"),
        ("vitest.xml", "Button > is broken", "web/ui/src/button.test.ts", "ui"),
        ("vitest.log", "Button > is broken", "web/ui/src/button.test.ts", "ui"),
        ("playwright.xml", "Checkout API › is broken", "e2e/tests/checkout.spec.ts", "e2e"),
        ("playwright.log", "Checkout API › is broken", "e2e/tests/checkout.spec.ts", "e2e"),
        ("gotestsum.xml", "TestBroken", "gosvc/queue/queue_test.go", "queue"),
        ("go-test.json", "TestGet", "gosvc/queue/queue_test.go", "queue"),
        (
            "surefire-parameterized.xml",
            "converts[1: euro]",
            "jvm/src/test/java/com/acme/billing/RateTest.java",
            "jvm",
        ),
    ],
)
def test_file_owner_and_title(hub, build, file, name, path, owner):
    before = build(file)[name]
    assert (before["path"], before["file"], before["code_owners"]) == (path, path, [f"acme/{owner}"])
    hub.issue(before["title"])
    assert [test["url"] for test in build().values() if test["status"] == "disabled"] == [before["url"]]


def test_jests_namesakes_keep_their_own_results(sitegen, build):
    test = build("jest.xml", "jest.log")["renders"]
    assert test["results"] == {"passed": 0, "failed": 2, "skipped": 0}
    assert headlines(sitegen, test) == ["Error: portal root was detached"]


def test_playwrights_projects_share_a_test_and_a_cause(sitegen, build):
    test = build("playwright.xml", "playwright.log")["Checkout API › waits for the webhook"]
    assert headlines(sitegen, test) == ["Test timeout of <duration> exceeded."]
    assert {name: totals["failed"] for name, totals in test["projects"].items()} == {
        "chromium": 2,
        "webkit": 2,
    }


def test_an_assertions_own_message_is_its_one_cause(sitegen, build):
    test = build("playwright-expect-message.xml")["Checkout API › guest user › can pay by card @smoke"]
    assert headlines(sitegen, test) == ["Error: payment status"]


def test_a_pass_in_one_project_says_nothing_of_another(hub, sitegen):
    for run in range(4):
        hub.advance(hours=1)
        flags = "--job=e2e", f"--run={run}", f"--commit=c{run}", f"--at={hub.now.isoformat()}"
        sitegen("import", CASES / "playwright-expect-message.xml", *flags)
    assert "nothing to do" in sitegen("quarantine").stdout
    sitegen("build")
    test = sitegen.test("Checkout API › guest user › can pay by card @smoke")
    assert (test["verdict"], test["results"]["passed"]) == ("broken", 4)
    assert "in webkit" in test["evidence"]
    assert test["command"].endswith(" --project=webkit")


def test_a_go_parent_is_no_second_failure(build):
    assert list(build("gotestsum-subtest.xml")) == ["TestDrain/two_consumers", "TestGet"]


def test_go_events_are_results(sitegen):
    assert json.loads(sitegen("import", CASES / "go-test.json", "--json").stdout)["cases"] == 7


def test_one_name_in_two_services_is_two_tests(hub, sitegen, build):
    build("pytest-service-worker.xml", root="services/worker")
    test = build("pytest-service-api.xml", root="services/api")["test_health"]
    assert (test["code_owners"], test["results"]["passed"]) == (["acme/api"], 0)
    hub.issue(test["title"])
    assert [each["path"] for each in build().values() if each["status"] == "disabled"] == [test["path"]]
    assert list(sitegen.skip_list()) == ["services/api/tests/test_orders.py::test_health"]


@pytest.mark.parametrize("trunk_has", ["report", "log"])
@pytest.mark.parametrize(
    ("report", "log"),
    [
        *(
            (CASES / f"{n}.xml", CASES / f"{n}.log")
            for n in ("jest", "vitest", "playwright", "gotestsum", "nextest")
        ),
        *((OTHERS / f"{n}.xml", OTHERS / f"{n}.log") for n in ("rspec", "phpunit", "mocha")),
        *((OTHERS / "node-20.xml", OTHERS / f"node-20-{style}.log") for style in ("tap", "spec")),
    ],
    ids=lambda path: path.name,
)
def test_what_fails_on_trunk_too_is_upstream(hub, sitegen, report, log, trunk_has):
    base = hub.run()
    base.job("test", "failure", log.read_bytes())
    if trunk_has == "report":
        base.artifact("junit", zipped({"junit.xml": report.read_bytes()}))
    pull = hub.pull("head", base.sha)
    hub.run("head", event="pull_request", branch="change").job("test", "failure", log.read_bytes())
    [job] = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert {(bool(each["test"]), each["verdict"]) for each in job["failures"]} == {(True, "upstream")}


@pytest.mark.parametrize(
    ("log", "tests"),
    [
        (
            "rspec",
            [
                "Shipment picks a carrier (spec.shipment_spec)",
                "Shipment abroad adds duty (spec.shipment_spec)",
            ],
        ),
        (
            "phpunit",
            ["testLoads (Acme.Tests.RateTest)", 'testRounds with data set "two cents" (Acme.Tests.RateTest)'],
        ),
        ("exunit", ["test drains (Elixir.Shop.QueueTest)", "test when full blocks (Elixir.Shop.QueueTest)"]),
        (
            "mocha",
            ["Basket totals (test/basket.js)", "Basket when empty says: nothing here (test/basket.js)"],
        ),
    ],
)
def test_numbered_failures_are_tests_and_other_numbered_lines_are_not(sitegen, log, tests):
    text = f"To deploy:\n  1) Log in\n  2) Push:\n{(OTHERS / f'{log}.log').read_text('utf-8')}"
    assert json.loads(sitegen("explain", "--json", "-", stdin=text).stdout)["tests"] == tests


def fails_in_some_orders(sitegen, story):
    """A trunk run for each digit. 1: it failed."""
    failing = (CASES / "pytest-order-fails.xml").read_text("utf-8")
    passing = re.sub("(?s)<failure.*</failure>", "", failing)
    for digit in story:
        add_run(sitegen, sitegen.write("out.xml", failing if digit == "1" else passing))


def add_run(sitegen, report, *flags):
    sitegen.hub.advance(hours=1)
    run = next(sitegen.hub.ids)
    sitegen(
        "import", report, f"--run={run}", f"--commit=c{run}", f"--at={sitegen.hub.now.isoformat()}", *flags
    )


@pytest.mark.parametrize(("story", "issues"), [("10010110110000111110", 1), ("00111000001110000011100", 0)])
def test_failing_every_other_run_is_flaky_and_three_breakages_are_not(hub, sitegen, story, issues):
    fails_in_some_orders(sitegen, story)
    sitegen("quarantine", "--apply")
    assert len(hub.issues) == issues


@pytest.mark.parametrize(("has_failed_alone", "verdict"), [(False, "unknown"), (True, "fixed")])
def test_passes_alone_prove_a_fix_only_of_a_test_that_failed_alone(hub, sitegen, has_failed_alone, verdict):
    fails_in_some_orders(sitegen, "10010110110000111110")
    sitegen("quarantine", "--apply")
    if has_failed_alone:
        report = (CASES / "pytest-order-fails.xml").read_text("utf-8")
        add_run(sitegen, sitegen.write("out.xml", report), "--rerun")
    hub.advance(days=15)
    for _ in range(3):
        add_run(sitegen, CASES / "pytest-order-rerun.xml")
    sitegen("build")
    test = sitegen.test("test_starts_cold")
    assert (test["verdict"], "rerun jobs do not count" in test["evidence"]) == (
        verdict,
        not has_failed_alone,
    )
