"""What the monorepo's tests are, and ways to get its reports into a site."""

from typing import NamedTuple

from tests.fake_github.world import stamp
from tests.runners.real import FIXTURES, MONOREPO, SUITES


class Expected(NamedTuple):
    runner: str
    name: str
    path: str
    owner: str


_CART, _BUTTON = "web/cart/src/cart.test.js", "web/ui/src/button.test.ts"
_CLI, _CHECKOUT = "tools/cli/test/parse.test.js", "e2e/tests/checkout.spec.js"
_API, _JAVA = "services/api/tests/test_orders.py", "jvm/{0}/src/test/java/com/acme/{0}/{1}.java"

# The tests that fail, by the id that each gives to `step`.
FAILING = {
    "api-health": Expected("pytest", "test_health", _API, "api"),
    "api-euro": Expected("pytest", "test_total[euro (EU)]", _API, "api"),
    "api-pool": Expected("pytest", "test_pool", _API, "api"),
    "worker-pool": Expected("pytest", "test_pool", "services/worker/tests/test_orders.py", "worker"),
    "cart-total": Expected("jest", "Cart with a coupon updates the total (with tax) [5%]", _CART, "cart"),
    "cart-eur": Expected("jest", "Cart formats EUR prices", _CART, "cart"),
    "cart-quotes": Expected("jest", 'Cart says "it\'s 空" / done', _CART, "cart"),
    "cart-renders": Expected("jest", "renders", _CART, "cart"),
    "button-click": Expected("vitest", "Button > on click > fires once (a > b)", _BUTTON, "ui"),
    "button-renders": Expected("vitest", "renders", _BUTTON, "ui"),
    "checkout-guest": Expected("playwright", "Checkout › as a guest › pays", _CHECKOUT, "qa"),
    "checkout-hook": Expected("playwright", "Checkout › waits for the webhook", _CHECKOUT, "qa"),
    "cli-tokenizer": Expected("node", "copes with a blank line", _CLI, "cli"),
    "cli-pads": Expected("node", "pads #1 (wide)", _CLI, "cli"),
    "cli-starts": Expected("node", "starts", _CLI, "cli"),
    "queue-get": Expected("go", "TestGet", "gosvc/queue/queue_test.go", "queue"),
    "queue-two": Expected("go", "TestDrain/busy/two_consumers_(1+1)", "gosvc/queue/drain_test.go", "queue"),
    "billing-rounds": Expected("maven", "rounds", _JAVA.format("billing", "InvoiceTest"), "billing"),
    "billing-euro": Expected(
        "maven", "converts[1: euro, cents]", _JAVA.format("billing", "RateTest"), "billing"
    ),
    "tax-rounds": Expected("gradle", "rounds()", _JAVA.format("tax", "InvoiceTest"), "tax"),
    "tax-abroad": Expected("gradle", "rounds()", _JAVA.format("tax", "InvoiceTest"), "tax"),
    "tax-reduced": Expected("gradle", "[1] NL", _JAVA.format("tax", "TableTest"), "tax"),
    "ledger-appends": Expected("nextest", "journal::tests::appends", "rust/ledger/src/journal.rs", "ledger"),
    "ledger-replays": Expected("nextest", "replays", "rust/ledger/tests/replay.rs", "ledger"),
    "ring-wraps": Expected("gtest", "Wraps", "native/ring_test.cc", "native"),
    "ring-large": Expected("gtest", "Fills/1", "native/ring_test.cc", "native"),
}
WITH_REPORTS = [name for name, suite in SUITES.items() if suite.reports]


def use_checkout(sitegen, folder=MONOREPO):
    """A copy, since the original lies inside another repository."""
    for file in folder.rglob("*"):
        if file.is_file():
            sitegen.write(f"src/{file.relative_to(folder)}", file.read_bytes())
    sitegen.configure(source="src")


def import_reports(sitegen, *, with_roots, folder=FIXTURES, run=1):
    for name in WITH_REPORTS:
        root = ["--root", SUITES[name].root] if with_roots else []
        at = stamp(sitegen.hub.now)  # the reports were written after the fake GitHub's day
        sitegen("import", folder / name, "--job", name, "--run", run, "--at", at, "--strict", *root)


def summary(tests):
    rows = (
        (t["runner"], t["name"], t["path"], *(o.removeprefix("acme/") for o in t["code_owners"]))
        for t in tests
    )
    return sorted(rows)


def by_step(sitegen):
    """Each test of the site, by the id in its error."""
    headlines = {
        each["id"]: each["headline"] for each in sitegen.json("api/v1/signatures.json")["signatures"]
    }
    found = {}
    for test in sitegen.tests():
        for signature in test["signatures"]:
            found[headlines[signature].partition("the lease of ")[2].removesuffix(" was lost")] = test
    return found
