"""Projects, crates and files that hold tests of the same names, and commands that cannot be exact."""

import pytest

from tests.support import case, failure, junit

CART = "package com.acme; class CartTest { void adds() {} }"
JAVA = {f"{name}/src/test/java/com/acme/CartTest.java": CART for name in "ab"}
BROKE = "Error: it broke\n"


def paths(sitegen, files, *inputs):
    for path, text in files.items():
        sitegen.write(f"src/{path}", text)
    sitegen.configure(source="src")
    for name, text in inputs:
        sitegen("import", sitegen.write(name, text).relative_to(sitegen.folder))
    sitegen("build", "--offline")
    return sorted((test["path"], test["results"]["failed"]) for test in sitegen.tests())


def gradle(name, suite, label=None):
    counts = {
        "tests": 1,
        "skipped": 0,
        "failures": 1,
        "errors": 0,
        "timestamp": "",
        "hostname": "ci",
        "time": 0,
    }
    return junit(case(name, failure(), suite=suite), name=label or suite, **counts)


@pytest.mark.parametrize(
    ("files", "log"),
    [
        (JAVA, "".join(f"> Task :libs:{name}:test\nCartTest > adds() FAILED\n{BROKE}" for name in "ab")),
        (
            JAVA,
            "".join(
                f"[INFO] --- surefire:3.5.2:test (default-test) @ {name} ---\n"
                f"[ERROR] com.acme.CartTest.adds -- Time elapsed: 0.1 s <<< FAILURE!\n{BROKE}"
                for name in "ab"
            ),
        ),
        (
            {"a/src/u.test.js": "", "b/src/u.test.js": ""},
            "".join(f" FAIL  |@acme/{name}| src/u.test.js > works\n{BROKE}" for name in "ab"),
        ),
        (
            {"u/a.test.js": "", "admin/u/a.test.js": ""},
            "".join(f" FAIL  {folder}u/a.test.js > works\n{BROKE}" for folder in ("", "admin/")),
        ),
    ],
    ids=["gradle", "maven", "vitest's projects", "one path ends in the other"],
)
def test_a_log_tells_twins_apart(sitegen, files, log):
    assert paths(sitegen, files, ("job.log", log)) == [(path, 1) for path in sorted(files)]


def test_a_report_is_of_the_project_that_it_lies_in(sitegen):
    reports = [(f"{name}/build/TEST-CartTest.xml", gradle("adds()", "com.acme.CartTest")) for name in "ab"]
    assert paths(sitegen, JAVA | {"build.gradle": ""}, *reports) == [(path, 1) for path in JAVA]


@pytest.mark.parametrize(
    ("suite", "label", "logged"),
    [
        ("com.acme.CartTest", "The cart", "The cart"),
        ("com.acme.CartTest$Full", "when full", "CartTest > when full"),
    ],
)
def test_gradles_display_names_lead_to_the_class(sitegen, suite, label, logged):
    inputs = ("out.xml", gradle("adds()", suite, label)), ("job.log", f"{logged} > adds() FAILED\n{BROKE}")
    assert paths(sitegen, {"src/test/java/com/acme/CartTest.java": CART}, *inputs) == [
        ("src/test/java/com/acme/CartTest.java", 2)
    ]


def test_surefires_text_copy_of_a_report_is_no_log(sitegen):
    sitegen.write("out/TEST-com.acme.CartTest.xml", junit(case("adds", failure(), suite="com.acme.CartTest")))
    sitegen.write(
        "out/com.acme.CartTest.txt", f"adds(com.acme.CartTest)  Time elapsed: 0 s  <<< FAILURE!\n{BROKE}"
    )
    assert "Read 1 file" in sitegen("import", "out").stdout


def test_each_binary_of_each_crate_has_its_own_tests(sitegen):
    files, log = {}, ""
    for crate in ("one", "two-x"):
        files[f"{crate}/Cargo.toml"] = f'[package]\nname = "{crate}"'
        for file in ("src/lib.rs", "src/main.rs", "tests/it.rs"):
            files[f"{crate}/{file}"] = "#[test] fn works() {}"
            binary = "it" if "it" in file else crate.replace("-", "_")
            log += f"Running {file} (target/debug/deps/{binary}-0123456789abcdef)\n---- works stdout ----\n{BROKE}"
    log += f"---- one/src/lib.rs - open (line 3) stdout ----\n{BROKE}"
    sources = [path for path in files if path.endswith(".rs")]
    assert paths(sitegen, files, ("job.log", log)) == sorted(
        (path, 1) for path in [*sources, "one/src/lib.rs"]
    )


def test_node_20s_failure_is_in_the_file_of_its_stack(sitegen):
    def report(file):
        stack = f"<failure>{BROKE}    at TestContext.x (/ci/{file}.test.js:1:7)</failure>"
        return (
            f"{file}.xml",
            f"<testsuites>{case('works', stack, suite='test')}{case('works', suite='test')}</testsuites>",
        )

    files = {f"{file}.test.js": "test('works', () => {})" for file in "ab"}
    assert paths(sitegen, files, report("a"), report("b")) == [("a.test.js", 1), ("b.test.js", 1)]
    assert [test["results"]["passed"] for test in sitegen.tests()] == [0, 0]


@pytest.mark.parametrize(
    ("suite", "name", "logged"),
    [
        (
            " Test execution failure: could be caused by test hooks like 'afterAll'.",
            "",
            "Test suite failed to run",
        ),
        ("a.test.js", "adds", "Cart › adds"),
        ("Cart", "adds", "Cart › adds"),
    ],
)
def test_jests_other_ways_to_name_a_test(sitegen, suite, name, logged):
    stack = f"<failure>{BROKE}    at /ci/a.test.js:1:7</failure>"
    report = junit(case(name or suite, stack, suite=suite), name="Cart").replace(
        "<testsuites", '<testsuites name="jest tests"'
    )
    inputs = ("out.xml", report), ("job.log", f"FAIL ./a.test.js\n  ● {logged}\n\n    it broke\n")
    assert paths(sitegen, {"a.test.js": ""}, *inputs) == [("a.test.js", 2)]


@pytest.mark.parametrize(
    ("suite", "file", "node_id"),
    [
        ("tests.v1.2.test_a", "tests/v1.2/test_a.py", "test_x"),
        ("tests.test_b c.TestB", "tests/test_b c.py", "TestB::test_x"),
        ("tests.test_d.checks", "tests/test_d.py", "checks::test_x"),
        ("shop.tests.TestB", "shop/tests.py", "TestB::test_x"),
    ],
)
def test_pytests_odd_files_and_classes(hub, sitegen, suite, file, node_id):
    files = {file: "class checks:\n    def test_x(self): pass"}
    assert paths(
        sitegen, files, ("out.xml", junit(case("test_x", failure(), suite=suite), name="pytest"))
    ) == [(file, 1)]
    assert f"{file}::{node_id}" in sitegen.test("test_x")["command"]
    hub.issue(sitegen.test("test_x")["title"])
    sitegen("build")
    assert (sitegen.test("test_x")["status"], len(sitegen.skip_list())) == ("disabled", 1)


@pytest.mark.parametrize(
    ("source", "suite", "name", "pattern", "is_exact"),
    [
        ("test('says \"hi\"')", "", "says &quot;hi&quot;", '^says "hi"$', True),
        ("describe('Cart'); test('adds')", "Cart", "adds", "^adds$", True),
        ("test('adds'); describe('Cart'); test('adds')", "Cart", "adds", "^Cart adds$", False),
        ("test('Cart'); t.test('adds')", "Cart", "adds", "^Cart$", False),
        ("test('adds'); describe('Cart'); test('adds')", "", "adds", "^adds$", False),
    ],
)
def test_a_command_for_node_is_exact_or_called_a_guess(sitegen, source, suite, name, pattern, is_exact):
    report = junit(
        case(name, failure(), suite="test").replace("<testcase", '<testcase file="a.test.js"'), name=suite
    )
    paths(sitegen, {"a.test.js": source}, ("out.xml", report))
    [test] = sitegen.tests()
    assert f"--test-name-pattern={pattern}" in test["command"]
    assert ("This command is a guess" not in sitegen.text(test["url"])) == is_exact


def jest(file, *others, outcome="", with_file=False):
    """One file's report, with `Cart adds` and its siblings."""
    inside = {"": "", "skip": "<skipped/>", "fail": f"<failure>{BROKE}    at /ci/{file}:1:7</failure>"}[
        outcome
    ]
    cases = [
        case("Cart adds", inside, suite="Cart adds"),
        *(case(f"Cart {n}", suite=f"Cart {n}") for n in others),
    ]
    report = junit(*cases, name="Cart").replace("<testsuites", '<testsuites name="jest tests"')
    return report.replace("<testcase", f'<testcase file="{file}"') if with_file else report


@pytest.mark.parametrize("has_checkout", [True, False])
def test_a_jest_suites_other_tests_tell_which_file_it_is(sitegen, has_checkout):
    for name in "ab" if has_checkout else "":
        sitegen.write(f"src/{name}.test.js", f"describe('Cart', () => {{ it('adds'); it('only {name}') }})")
        sitegen.configure(source="src")
    runs = [
        jest("a.test.js", "only a", outcome="fail"),
        jest("a.test.js", "only a"),
        jest("a.test.js", "only a", "is new", outcome="skip"),
        *[jest("b.test.js", "only b")] * 3,
    ]
    for run, report in enumerate(runs):
        sitegen("import", sitegen.write("out.xml", report), "--run", run)
    sitegen("build", "--offline")
    assert sitegen.test("Cart adds")["results"] == {"passed": 1, "failed": 1, "skipped": 1}


def test_a_jest_test_stays_one_when_its_reports_start_to_name_files(sitegen):
    failed = jest("a.test.js", "pays", outcome="fail").replace("at /ci/", "in ")
    inputs = ("1.xml", failed), ("2.xml", jest("a.test.js", "pays", with_file=True))
    assert paths(sitegen, {"a.test.js": "describe(Cart, () => {})"}, *inputs) == [("a.test.js", 1)]
    assert sitegen.test("Cart adds")["results"]["passed"] == 1


@pytest.mark.parametrize(
    ("log", "name"),
    [
        (f" FAIL  test/a.js > Cart > adds (initial run, 1st retry)\n{BROKE}", "Cart > adds"),
        (f"  1 failing\n\n  1) adds:\n     {BROKE}      at Context.<anonymous> (test/a.js:3:2)\n", "adds"),
        (
            f'  1 failing\n\n  1) Cart\n   "before each" hook for "adds":\n  {BROKE}   at x (test/a.js:3:2)\n',
            "(suite setup)",
        ),
    ],
)
def test_a_logs_retries_and_hooks_make_no_tests_of_their_own(sitegen, log, name):
    files = dict.fromkeys(("test/a.js", "test/b.js"), "it('adds')")
    assert paths(sitegen, files, ("job.log", log)) == [("test/a.js", 1)]
    assert sitegen.tests()[0]["name"] == name


def test_a_go_timeout_in_a_log_is_that_of_the_running_subtest(sitegen):
    running = "\trunning tests:\n\t\tTestDrain (1s)\n\t\tTestDrain/slow (1s)\n\ngoroutine 5 [running]:\n"
    log = f"panic: test timed out after 1s\n{running}FAIL\texample.com/q\t1.0s\n"
    paths(sitegen, {"go.mod": ""}, ("job.log", log))
    assert [(test["name"], test["suite"]) for test in sitegen.tests()] == [
        ("TestDrain/slow", "example.com/q")
    ]
