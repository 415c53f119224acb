"""Issues and skips that name their tests in other ways than the usual one."""

import pytest

from tests.support import case, disabled, failure, fenced


def site(sitegen, *flags):
    sitegen("build", *flags)
    return [(test["name"], test["suite"], test["issues"]) for test in sitegen.tests()]


def test_a_labelled_issue_that_names_no_test_is_a_finding_and_gets_no_comment(hub, sitegen):
    hub.issue("The checkout is flaky")
    hub.issue("The till is flaky").close()
    assert "nothing to do" in sitegen("quarantine", "--apply").stdout
    assert site(sitegen) == []
    [finding] = sitegen.json("api/v1/findings.json")["findings"]
    assert (finding["kind"], finding["issue"]) == ("unparsed", 1)
    assert "The checkout is flaky" in sitegen.text("issues/1")


@pytest.mark.parametrize(
    "title",
    [
        "test_a, test_b (__main__.TestCart)",
        "test_a and test_b (__main__.TestCart)",
        "`test_a (__main__.TestCart)`, `test_b (__main__.TestCart)`",
    ],
)
def test_a_title_with_several_tests_disables_each(hub, sitegen, title):
    hub.issue(f"DISABLED {title}")
    assert site(sitegen) == [("test_a", "TestCart", [1]), ("test_b", "TestCart", [1])]
    assert list(sitegen.skip_list()) == ["test_a (__main__.TestCart)", "test_b (__main__.TestCart)"]


@pytest.mark.parametrize(
    "body", ["TestA,test_a\nTestA,test_b\nTestB,test_c", "TestA\n,test_a\n,test_b\nTestB\n,test_c"]
)
def test_a_conventions_fields_read_every_listed_test(hub, sitegen, body):
    fields = {"name": r",(\w+)", "suite": r"(?m)^(Test\w+)"}
    sitegen.configure(convention={"titles": [r"\[Skip\].*"], "fields": fields})
    hub.issue("[Skip] nightly", body)
    assert site(sitegen) == [("test_a", "TestA", [1]), ("test_b", "TestA", [1]), ("test_c", "TestB", [1])]
    assert sitegen.test("test_a")["title"] is None


@pytest.mark.parametrize(
    ("title", "entry", "name"),
    [
        ("MirrorIT classMethod failing", "", "*"),
        ("MirrorIT class failing", "method: testCopies", "testCopies"),
        ("MirrorIT testCopies failing", "method: testCopies", "testCopies"),
        ("MirrorIT#testCopies fails on CI", "method: testCopies", "testCopies"),
    ],
)
def test_an_issue_is_about_the_test_that_is_muted_for_it(hub, sitegen, title, entry, name):
    sitegen.configure(convention="elasticsearch", source="src")
    hub.issue(f"[CI] {title}", f"**Reproduction line:**\n{fenced('null')}", labels=[">test-failure"])
    hub.issue("Another", labels=[])
    url = f"{hub.url}/acme/widgets/issues"
    muted = (
        f"- class: com.acme.{package}.MirrorIT\n  issue: {url}/{n}\n  {entry}\n"
        for n, package in ((1, "a"), (2, "b"))
    )
    sitegen.write("src/muted-tests.yml", f"tests:\n{''.join(muted)}")
    assert site(sitegen) == [(name, "com.acme.a.MirrorIT", [1]), (name, "com.acme.b.MirrorIT", [2])]
    assert [test["repro"] for test in sitegen.tests()] == [None, None]


@pytest.mark.parametrize(
    ("title", "is_disabled"), [("a.BTest › test (again)", True), ("test › (nothing)", False)]
)
def test_a_remark_follows_a_name(hub, sitegen, title, is_disabled):
    sitegen.add_results(case("test", failure(), suite="a.BTest"))
    hub.issue(f"DISABLED {title}")
    assert (("test", "a.BTest", [1]) in site(sitegen)) == is_disabled


def test_kibanas_title_gives_the_file(hub, sitegen):
    sitegen.configure(convention="kibana")
    hub.issue(
        "Failing test: Chrome UI Tests.x-pack/test/apps/maps·ts - maps zooms in", labels=["failed-test"]
    )
    site(sitegen)
    assert sitegen.test("maps zooms in")["path"] == "x-pack/test/apps/maps.ts"


def test_a_link_to_the_tests_examples_gives_the_file(hub, sitegen):
    links = (
        f"https://ci.example/?q=%22test%2F{file}.py%3A%3ATestCart%3A%3A{name}%22"
        for file, name in (("test_a", "test_pay"), ("test_b", "test_add"))
    )
    hub.issue(disabled("test_add"), " ".join(links))
    site(sitegen)
    assert sitegen.test("test_add")["path"] == "test/test_b.py"


def test_a_comment_beside_a_skip_cites_for_it(hub, sitegen):
    for _ in range(4):
        hub.issue("Flaky", labels=())
    source = """
class TestCart:
    @skipIfRocm  # see #1
    def test_a(self): pass

    # Hangs, see gh-2,
    # since March.
    @pytest.mark.skip
    def test_b(self): pass

    def test_c(self):
        ready()  # #3 is about this line
        self.skipTest("slow")

    # Covers #4.
    @parametrize("n", [1])
    def test_d(self): pass
"""
    sitegen.write("src/test_cart.py", source)
    assert site(sitegen, "--source", "src") == [
        (name, "test_cart.TestCart", issues)
        for name, issues in (("test_a", [1]), ("test_b", [2]), ("test_c", []))
    ]
    assert sitegen.test("test_a")["platforms"] == ["rocm"]


def test_a_python_test_too_long_for_a_title_is_in_the_list_whole(hub, sitegen):
    name = f"test_add[{'x' * 300}]"
    sitegen.add_results(case(name, failure()), case(f"{name[:-1]}y]", failure()))
    site(sitegen)
    hub.issue(sitegen.test(name)["title"])
    assert [issues for _, _, issues in site(sitegen)] == [[1], []]
    assert list(sitegen.skip_list()) == [f"tests/test_cart.py::TestCart::{name}"]


def test_a_test_at_the_top_is_told_from_its_namesake_in_a_folder(hub, sitegen, pytester, monkeypatch):
    monkeypatch.chdir(sitegen.folder)
    for root in (".", "api"):
        sitegen.add_results(case("test_add", failure(), suite="test_cart"), root=root)
        pytester.makepyfile(**{f"{root}/test_cart": "def test_add(): pass"})
    pytester.mkdir(".git")
    site(sitegen)
    [title] = [test["title"] for test in sitegen.tests() if not test["root"]]
    hub.issue(title)
    site(sitegen)
    assert [(test["root"], test["status"]) for test in sitegen.tests()] == [
        ("api", "untracked"),
        (None, "disabled"),
    ]
    monkeypatch.chdir(pytester.path)
    listed = f"--disabled-tests={sitegen.site / 'disabled-tests.json'}"
    pytester.runpytest(listed, "test_cart.py").assert_outcomes(skipped=1)
    pytester.runpytest(listed, "--rootdir=api", "api/test_cart.py").assert_outcomes(passed=1)


def test_pytorchs_command_keeps_the_variable_of_its_platform(hub, sitegen):
    sitegen.configure(convention="pytorch")
    hub.issue(disabled("test_add"), "Platforms: dynamo\nTest file path: `test_cart.py`")
    frame = '  File "/env/lib/python3.9/site-packages/torch/base_test.py", line 7, in test_pay\n    x\nOSError: no'
    hub.issue(disabled("test_pay"), fenced(f"Traceback (most recent call last):\n{frame}"))
    site(sitegen)
    assert [test["command"] for test in sitegen.tests()] == [
        "PYTORCH_TEST_WITH_DYNAMO=1 pytest test/test_cart.py::TestCart::test_add",
        "pytest test/test_cart.py::TestCart::test_pay",
    ]


def test_a_whole_python_file_puts_its_known_tests_in_the_list(hub, sitegen):
    suites = "tests.test_cart", "tests.test_cart.TestCart", "tests.test_till"
    sitegen.add_results(*(case("test_add", suite=suite) for suite in suites))
    hub.issue("DISABLED tests/test_cart.py › *")
    site(sitegen)
    assert list(sitegen.skip_list()) == [
        "tests/test_cart.py::TestCart::test_add",
        "tests/test_cart.py::test_add",
    ]
