"""Where a test's file, class and command come from when no report gives them."""

import pytest

from sitegen.report.advice import reproduction
from tests.support import case, disabled, failure, fenced, junit

BY_NAME = {"titles": [r"Flaky (?P<name>\S+)"], "labels": ["skipped"]}
TIMERS = "tests/test_timers.py"
METHOD = "import unittest\n\nclass TimerTests(unittest.TestCase):\n    def test_stop(self):\n        pass\n"
NODE = f"{TIMERS}::TimerTests::test_stop"


def link(file, name="test_add", suite="TestCart"):
    return f"See [examples](https://hud.example.test/flakytest?name={name}&suite={suite}&file={file})."


def frame(file, function="test_add", heading=""):
    stack = f'Traceback (most recent call last):\n  File "{file}", line 6, in {function}\n    go()\n'
    return fenced(f"{heading}\n{stack}OSError: no till")


def build(sitegen, convention, files=None):
    for path, text in (files or {}).items():
        sitegen.write(f"src/{path}", text)
    sitegen.configure(convention=convention, **({"source": "src"} if files else {}))
    sitegen("build")
    return sitegen.tests()


@pytest.mark.parametrize(
    ("suite", "body", "path", "doubt"),
    [
        ("__main__", link("shop/test_cart.py"), "test/shop/test_cart.py", None),
        ("__main__", link("shop%2Ftest_cart.py"), "test/shop/test_cart.py", None),
        ("__main__", link("..\\extra\\test\\test_cart.py"), "extra/test/test_cart.py", None),
        (
            "__main__",
            link("/var/lib/jenkins/workspace/extra/test/test_cart.py"),
            "extra/test/test_cart.py",
            None,
        ),
        ("__main__", link("/Users/runner/work/a/a/extra/test/test_cart.py"), "extra/test/test_cart.py", None),
        ("__main__", link("/srv/a/test/test_cart.py"), "test/test_cart.py", "another machine"),
        (
            "__main__",
            fenced("FAILED shop/test_cart.py::TestCart::test_add - OSError"),
            "test/shop/test_cart.py",
            None,
        ),
        ("__main__", link("test_cart.py") + "\n" + frame("test_base.py"), "test/test_cart.py", None),
        ("test_cart", link("shop/test_cart.py", suite="test_cart.TestCart"), "test/shop/test_cart.py", None),
        ("test_crat", frame("test_cart.py"), "test/test_cart.py", "a traceback"),
        ("test_cart", frame("/srv/a/test/shop/test_cart.py"), "test/shop/test_cart.py", "a traceback"),
        (
            "test_cart",
            frame("test_base.py", heading="ERROR: test_add (test_cart.TestCart)"),
            "test/test_cart.py",
            "name",
        ),
    ],
)
def test_what_an_issue_says_of_its_test_outranks_a_guess(hub, sitegen, suite, body, path, doubt):
    hub.issue(f"DISABLED test_add ({suite}.TestCart)", body=body)
    [test] = build(sitegen, "pytorch")
    assert (test["path"], test["command"]) == (path, f"pytest {path}::TestCart::test_add")
    assert doubt in test["command_doubt"] if doubt else test["command_doubt"] is None


@pytest.mark.parametrize(
    "body",
    [
        link("test_cart.py", name="test_other"),
        link("test_cart.py", suite="TestTill"),
        link("../../etc/test_cart.py"),
        link("/opt/lib/site-packages/shop/test/test_cart.py"),
        link("undefined"),
    ],
)
def test_a_link_to_something_else_gives_no_file(hub, sitegen, body):
    hub.issue(disabled("test_add"), body=body)
    [test] = build(sitegen, "pytorch")
    assert (test["path"], test["command"]) == (None, None)


def test_a_class_that_a_function_makes_is_not_named_in_the_command(hub, sitegen):
    suite = "make.<locals>.Cart"
    hub.issue(f"DISABLED test_add ({suite})", body=link("test_cart.py", suite=suite))
    assert [test["command"] for test in build(sitegen, "pytorch")] == ["pytest test/test_cart.py -k test_add"]


def test_a_link_outranks_the_file_that_declares_the_class(hub, sitegen):
    hub.issue(disabled("test_add"), body=link("test_gpu.py"))
    files = {"test/test_cart.py": "class TestCart:\n def test_add(self): ...", "test/test_gpu.py": ""}
    assert [test["path"] for test in build(sitegen, "pytorch", files)] == ["test/test_gpu.py"]


@pytest.mark.parametrize("files", [["test_cart.py"], ["test_cart.py", "test_till.py"]])
def test_the_rest_of_its_class_gives_a_guessed_command_but_no_file(hub, sitegen, files):
    hub.issue(disabled("test_add"))
    for n, file in enumerate(files):
        hub.issue(disabled(f"test_{n}"), body=link(file, name=f"test_{n}"))
    build(sitegen, "pytorch")
    test = sitegen.test("test_add")
    guess = (
        "pytest test/test_cart.py::TestCart::test_add",
        "its file is taken from the other tests of its class",
    )
    assert (test["command"], test["command_doubt"]) == (guess if len(files) == 1 else (None, None))
    assert (test["path"], test["proof"]["command"]) == (None, None)


@pytest.mark.parametrize(
    ("title", "files", "reason", "search"),
    [
        (
            disabled("test_add_cuda_int8", "TestCartCUDA"),
            {},
            "nothing names its file, and sitegen has no checkout to look in",
            "git grep -nwF -e 'class TestCart' -e 'def test_add' -- '*.py'",
        ),
        (
            disabled("test_add"),
            dict.fromkeys(("test/test_a.py", "test/test_b.py"), "class TestCart:\n def test_add(self): ..."),
            "several files of the checkout may hold it",
            "git grep -nwF -e 'class TestCart' -e 'def test_add' -- '*.py'",
        ),
        ("DISABLED Cart.Adds", {}, "sitegen does not know how its runner selects one test", ""),
    ],
)
def test_why_a_test_has_no_command(hub, sitegen, monkeypatch, title, files, reason, search):
    reasons = set()

    def spy(evidence, catalogue, *others, **options):
        reasons.add(reproduction.why_no_command(evidence.test, catalogue))
        return reproduction.reproduction(evidence, catalogue, *others, **options)

    monkeypatch.setattr("sitegen.report.reproduction", spy)
    hub.issue(title)
    [test] = build(sitegen, "pytorch", files)
    assert (test["command"], reasons) == (None, {(reason, search)})


@pytest.mark.parametrize(
    ("body", "source", "selection"),
    [
        (frame(TIMERS, "test_stop", "ERROR: test_stop (tests.test_timers.TimerTests.test_stop)"), None, NODE),
        (frame(TIMERS, "test_stop", "____ TimerTests.test_stop ____"), None, NODE),
        (f"It is `{NODE}`.", None, NODE),
        (fenced(f"FAILED {NODE} - OSError"), None, NODE),
        (fenced(f"FAILED {TIMERS}::test_stop - OSError"), None, f"{TIMERS}::test_stop"),
        (frame(TIMERS, "test_stop"), None, f"{TIMERS} -k test_stop"),
        (fenced(f"FAILED {NODE}\nFAILED {NODE.replace('Timer', 'Clock')}"), None, f"{TIMERS} -k test_stop"),
        ("", METHOD, NODE),
        (frame(TIMERS, "test_stop"), METHOD, NODE),
        ("", "class TestA:\n  def test_a(self): ...\ndef test_stop(): ...", f"{TIMERS}::test_stop"),
        (
            "",
            "class TestA:\n  class TestB:\n    def test_stop(self): ...",
            f"{TIMERS}::TestA::TestB::test_stop",
        ),
        ("", METHOD + METHOD.replace("Timer", "Clock"), f"{TIMERS} -k test_stop"),
        ("", "class Mixin:\n  def test_stop(self): ...\nclass TestC(Mixin): ...", f"{TIMERS} -k test_stop"),
    ],
)
def test_a_bare_name_gets_a_command_that_finds_it(hub, sitegen, body, source, selection):
    hub.issue("Flaky test_stop", body=body)
    [test] = build(sitegen, BY_NAME, source and {TIMERS: source})
    assert test["command"] == f"REENABLED_ISSUES=1 pytest {selection}"
    assert ("its class is unknown" in (test["command_doubt"] or "")) == (" -k " in selection)


def test_a_bare_name_is_the_method_that_ci_has(hub, sitegen):
    hub.issue("Flaky test_add")
    sitegen.add_results(case("test_add", failure()))
    [test] = build(sitegen, BY_NAME)
    assert (test["issues"], test["results"]["failed"], test["status"]) == ([1], 1, "disabled")


GO = {"go.mod": "module a.test/shop", "queue/a_test.go": "func TestDrain(t *testing.T) {}"}
GO_LOG = fenced(
    "--- FAIL: TestDrain (0.10s)\n    a_test.go:9: still full\nFAIL\nFAIL\ta.test/shop/queue\t0.2s"
)


@pytest.mark.parametrize(
    ("title", "body", "files", "name", "command"),
    [
        ("Flaky TestDrain", "", {}, "TestDrain", None),
        ("Flaky TestDrain/busy", "", {}, "TestDrain/busy", None),
        ("Flaky queue.TestDrain", "", {}, "TestDrain", "go test ./queue"),
        ("Flaky TestDrain", GO_LOG, {}, "TestDrain", "go test a.test/shop/queue"),
        ("Flaky TestDrain", "", GO, "TestDrain", "go test ./queue"),
        ("DISABLED TestDrain", "", GO, "TestDrain", "go test ./queue"),
        ("DISABLED TestDrain", "", {}, "*", None),
        ("Flaky DrainTest", "", {}, "*", None),
        (
            "Flaky TestDrain",
            "",
            {"test_a.py": "class TestDrain:\n def test_a(self): ..."},
            "*",
            None,
        ),
    ],
)
def test_a_name_like_a_class_is_a_go_test_unless_something_shows_a_class(
    hub, sitegen, title, body, files, name, command
):
    hub.issue(title, body=body)
    [test] = build(sitegen, BY_NAME if title.startswith("Flaky") else "disabled", files)
    assert test["name"] == name
    assert command in test["command"] if command else test["command"] is None


def test_a_name_that_ci_has_as_a_class_is_that_suite(hub, sitegen):
    hub.issue("Flaky TestCart")
    sitegen.add_results(case("test_add", failure()))
    assert {test["name"]: test["status"] for test in build(sitegen, BY_NAME)} == {
        "*": "disabled",
        "test_add": "disabled",
    }


OWNERS = "* @acme/all\n/e2e/ @acme/cluster\n/Tests/WalletTests/ @acme/mobile\n/Depot.Tests/ @acme/depot"
CHECKOUT = {
    "CODEOWNERS": OWNERS,
    "e2e/scale_test.go": "",
    "e2e/nodes.go": "",
    "lib/wait_test.go": "",
    "Sources/Wallet/Card.swift": "class Card {}",
    "Tests/WalletTests/CardTests.swift": "class CardTests: XCTestCase {}\nstruct PinTests {}",
    "Tests/ShopTests/CardTests.swift": "class CardTests: XCTestCase {}",
    "Tests/WalletTests/mesh_tests.cpp": "",
    "Depot.Tests/Carts.cs": "public class CartTests {}",
}
WORK, CARD = "/home/runner/work/widgets/widgets", "Tests/WalletTests/CardTests.swift"


@pytest.mark.parametrize(
    ("suite", "name", "package", "text", "path", "owner"),
    [
        (
            "E2e Suite",
            "[It] scales",
            f"{WORK}/e2e",
            f"at: {WORK}/e2e/scale_test.go:12",
            "e2e/scale_test.go",
            "cluster",
        ),
        (
            "E2e Suite",
            "[It] scales",
            "/go/src/shop/e2e",
            "at: /go/src/shop/e2e/nodes.go:3",
            "e2e/nodes.go",
            "cluster",
        ),
        (
            "E2e Suite",
            "[It] scales",
            "/go/src/shop/e2e",
            "at: /go/src/shop/lib/wait_test.go:3",
            None,
            "cluster",
        ),
        (
            "E2e Suite",
            "[It] scales",
            "/usr/bin",
            f"{WORK}/e2e/scale_test.go:12",
            "e2e/scale_test.go",
            "cluster",
        ),
        ("WalletTests.CardTests", "testMasks", "", "failed", CARD, "mobile"),
        ("WalletTests.CardTests", "test_masks", "", "failed", CARD, "mobile"),
        ("WalletTests.PinTests", "masks()", "", "failed", CARD, "mobile"),
        ("WalletTests", "masks()", "", "failed", None, "mobile"),
        (
            "mesh.global",
            "loads",
            "",
            "FAILED:\nat mesh_tests.cpp:40",
            "Tests/WalletTests/mesh_tests.cpp",
            "mobile",
        ),
        ("Depot.Tests.CartTests+Empty", "Adds", "", "failed", "Depot.Tests/Carts.cs", "depot"),
        ("Card", "masks", "", "Sources/Wallet/Card.swift:3: failed", None, "all"),
    ],
)
def test_an_unknown_runners_test_is_placed_by_what_its_report_says(
    sitegen, suite, name, package, text, path, owner
):
    report = junit(case(name, f"<failure>{text}</failure>", suite=suite), name=suite, package=package)
    sitegen("import", sitegen.write("out.xml", report))
    [test] = build(sitegen, "disabled", CHECKOUT)
    assert (test["path"], test["code_owners"]) == (path, [f"acme/{owner}"])


@pytest.mark.parametrize(
    ("folders", "passed"),
    [
        ([f"{WORK}/e2e", f"{WORK}/lib"], 0),
        ([f"{WORK}/e2e", "D:/a/widgets/widgets/e2e"], 1),
        (["/b1/e2e", "/b2/e2e"], 1),
    ],
)
def test_only_a_folder_of_the_repository_tells_namesakes_apart(sitegen, folders, passed):
    for folder, inside in zip(folders, ("<failure>no</failure>", ""), strict=True):
        report = junit(case("[It] scales", inside, suite="Suite"), name="Suite", package=folder)
        sitegen("import", sitegen.write("out.xml", report))
    assert [test["results"]["passed"] for test in build(sitegen, "disabled")] == [passed]
