import re
import subprocess
import sys
import textwrap
import urllib.request

import pytest

from tests.support import case, disabled, failure, flake, skip, visible_text

URL = "https://github.com/acme/widgets/issues/1"
CITED = f'"{URL}"'


def findings(sitegen):
    return [(each["kind"], len(each["tests"])) for each in sitegen.json("api/v1/findings.json")["findings"]]


def test_a_skip_in_the_source_disables_a_test_but_stays_off_the_list(hub, sitegen):
    issue = hub.issue("The cart is flaky", "cc @dev-a", labels=[])
    code = (
        f"open('ran', 'w')\nclass TestCart:\n    @skipIfWindows(msg={CITED})\n    def test_add(self): pass\n"
    )
    sitegen.write("repo/tests/test_cart.py", code)
    sitegen.write("repo/tests/test_old.py", "@pytest.mark.skip\ndef helper(:")
    sitegen.add_results(case("test_add"))
    assert "test_old.py" in sitegen("build", "--source", "repo").stderr
    [test] = sitegen.tests()
    assert (test["status"], test["platforms"], test["issues"], test["cc"]) == (
        "disabled",
        ["windows"],
        [1],
        ["dev-a"],
    )
    assert test["results"]["passed"] == 1
    assert "acme/widgets/blob/HEAD/tests/test_cart.py#L3" in sitegen.html(test["url"])
    assert sitegen.skip_list() == {}
    assert not (sitegen.folder / "ran").exists()
    issue.close()
    sitegen("build", "--source", "repo")
    assert "closed-still-skipped" in [
        each["kind"] for each in sitegen.json("api/v1/findings.json")["findings"]
    ]


def test_a_disable_that_moved_into_the_source_stays_one_test(hub, sitegen):
    hub.issue(disabled("test_add_cuda_int8", "TestCartCUDA")).close()
    sitegen.write(
        "repo/test_cart.py", f"class TestCart:\n    @skipIfRocm(msg={CITED})\n    def test_add(self): pass"
    )
    sitegen("build", "--source", "repo")
    assert [(t["name"], t["status"], t["times_disabled"]) for t in sitegen.tests()] == [
        ("test_add_cuda_int8", "disabled", 1)
    ]


def test_muted_tests(hub, sitegen):
    hub.issue("[CI] CartIT adds failing", labels=[">test-failure"])
    entries = f"""
        tests:
        - class: shop.CartIT
          method: adds
          issue: {URL}
        - {{class: shop.TaxIT, methods: [a, b], issue: "{URL}"}}
        - {{class: shop.TillIT, issue: "https://github.com/other/lib/issues/1"}}
    """
    sitegen.write("repo/muted-tests.yml", textwrap.dedent(entries))
    sitegen.configure(convention="elasticsearch", source="repo")
    sitegen("build")
    assert [(t["name"], t["status"], t["issues"]) for t in sitegen.tests()] == [
        ("*", "disabled", []),
        *((name, "disabled", [1]) for name in ("a", "adds", "b")),
    ]
    assert "muted-tests.yml#L3" in sitegen.html(sitegen.test("adds")["url"])


def test_a_skip_message_counts_until_the_test_runs_again(hub, sitegen):
    hub.issue("Carts hang on Windows", labels=[])
    sitegen.add_results(case("adds", skip(f"Muted: {URL}"), suite="shop.CartTest"), platform="windows")
    sitegen("build")
    test = sitegen.test("adds")
    assert (test["status"], test["platforms"], test["issues"]) == ("disabled", ["windows"], [1])
    sitegen.add_results(case("adds", suite="shop.CartTest"), platform="windows")
    sitegen("build")
    assert sitegen.tests() == []


def test_a_url_in_the_body_of_a_skip_counts_too(hub, sitegen):
    hub.issue("Carts hang", labels=[])
    sitegen.add_results(case("adds", f'<skipped message="disabled">See {URL}</skipped>'))
    sitegen("build")
    assert sitegen.test("adds")["issues"] == [1]


def test_serve_needs_nothing_but_a_checkout(repository, monkeypatch):
    repository.commit({"a.test.js": "// <b>Hangs</b>\nit.skip('adds', () => {});"})
    for name in ("GITHUB_TOKEN", "GITHUB_REPOSITORY"):
        monkeypatch.delenv(name)
    command = [sys.executable, "-m", "sitegen", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = next(filter(None, (re.search(r"http://127\S+", line) for line in server.stdout)))[0]
            overview, marks = (
                urllib.request.urlopen(address + page).read().decode() for page in ("", "skips/")
            )
        finally:
            server.terminate()
    assert "1 mark in the source disables 1 test. It was added 6 years ago." in visible_text(overview)
    assert ("&lt;b&gt;Hangs" in marks, "acme/widgets/blob/HEAD/a.test.js#L2" in marks) == (True, True)
    assert repository.git("status", "--short") == ""


def test_show_needs_no_more(repository, sitegen):
    repository.commit({"a.test.js": "// Hangs\nit.skip('adds', () => {});"})
    assert "a.test.js:2\n    Hangs" in sitegen("show", "adds").stdout


def test_the_checkout_of_another_repository_is_not_read(repository, sitegen):
    repository.commit({"a.test.js": "it.skip('adds', () => {});"})
    repository.git("remote", "set-url", "origin", "https://github.com/other/thing")
    sitegen("build")
    assert sitegen.tests() == []


def test_kinds_findings_and_owners(hub, repository, sitegen):
    hub.issue("Tills hang", labels=[]).close()
    script = """
        // widgets#1
        describe.skip("till", () => { it("a", () => {}); it("b", () => {}); });
        it.skip("silent", () => {});
        it.only("focused", () => {});
        it.skipIf(isWindows)("portable", () => {});
        it("retried", { retry: 2 }, () => {});
    """
    owned = 'package a\nimport "testing"\nfunc TestA(t *testing.T) { t.Skip("slow") }'
    repository.commit({"a.test.js": script, "a_test.go": owned, "CODEOWNERS": "*.go @dev-c"}, author="Dev B")
    sitegen("build")
    assert {test["name"]: test["status"] for test in sitegen.tests()} == {
        **dict.fromkeys(("till a", "till b", "silent", "TestA"), "disabled"),
        **dict.fromkeys(("focused", "portable", "retried"), "marked"),
    }
    assert findings(sitegen)[:3] == [("focused", 1), ("closed-still-skipped", 2), ("no-reason", 1)]
    mark = sitegen.json("api/v1/skips.json")["skips"][0]
    assert (mark["issue"], mark["issue_state"]) == (1, "closed")
    assert mark["tests"] == [sitegen.test(name)["url"] for name in ("till a", "till b")]
    assert "Try Dev B, who added the mark." in sitegen.text(sitegen.test("silent")["url"])
    assert "Try Dev B" not in sitegen.text(sitegen.test("TestA")["url"])
    assert "1 mark in the source disables 1 test." in sitegen.text("owners/dev-c/")
    assert not any(b"dev@example.com" in data for data in sitegen.files().values())
    assert sitegen.skip_list() == {}


def test_a_mark_does_not_narrow_an_issue_for_its_namesakes(hub, repository, sitegen):
    hub.issue(disabled("test_add"))
    plain = "class TestCart:\n    def test_add(self): pass\n"
    files = {f"{folder}/test_cart.py": plain for folder in "abc"}
    repository.commit(files)
    sitegen("build")
    before = sitegen.skip_list(), sitegen.json("api/v1/disabled.json")["disabled"][0]["issues"]
    for path in list(files)[:2]:
        repository.commit(
            {path: plain.replace("    def", "    @pytest.mark.skipif(OLD, reason='old')\n    def")}
        )
        sitegen("build")
        assert (sitegen.skip_list(), sitegen.json("api/v1/disabled.json")["disabled"][0]["issues"]) == before


def test_a_flake_is_filed_where_its_mark_does_not_skip_it(repository, sitegen):
    marks = {"test_windows": "skipif(WINDOWS, reason='flaky')", "test_retried": "flaky", "test_off": "skip"}
    code = "".join(f"    @pytest.mark.{mark}\n    def {name}(self): pass\n" for name, mark in marks.items())
    repository.commit({"tests/test_cart.py": f"class TestCart:\n{code}"})
    for _ in range(4):
        sitegen.add_results(*(case(name, flake(f"KeyError: '{name}'")) for name in marks))
    filed = " ".join(str(tests) for kind, _, tests in sitegen.plan() if kind == "file")
    assert [name in filed for name in marks] == [True, True, False]


def test_a_title_that_only_a_run_can_tell_finds_its_tests(repository, sitegen):
    repository.commit({"a.test.js": "import 'vitest';\nit.skip.each([1, 2])('adds %s', () => {});"})
    cases = (case(name, failure(), suite="a.test.js") for name in ("adds 1", "adds 2", "rounds"))
    sitegen(
        "import",
        sitegen.write(
            "report.xml",
            f'<testsuites name="vitest tests"><testsuite>{"".join(cases)}</testsuite></testsuites>',
        ),
    )
    sitegen("build")
    assert [test["status"] for test in sitegen.tests()] == ["disabled", "disabled", "untracked"]


def test_rows_count_once_and_a_condition_disables_none_of_them(repository, sitegen):
    marks = {"test_off": "skip", "test_some": "skipif(PYPY, reason='broken')"}
    code = "".join(
        f"    @pytest.mark.{mark}\n    def {name}(self, n): pass\n" for name, mark in marks.items()
    )
    repository.commit({"tests/test_cart.py": f"class TestCart:\n{code}"})
    sitegen.add_results(*(case(f"{name}[{row}]") for name in marks for row in (1, 2)))
    sitegen("build")
    assert [test["name"] for test in sitegen.tests()] == ["test_off[1]", "test_off[2]", "test_some"]
    assert "2 marks in the source disable 3 tests" in sitegen.text("")


@pytest.mark.parametrize(
    ("states", "disabled_name"),
    [(["empty"], "till when empty adds"), (["empty", "full"], "till ⟨when(…)⟩ adds")],
)
def test_a_helper_may_add_to_a_marked_tests_name(repository, sitegen, states, disabled_name):
    script = 'describe("till", () => { when("empty", () => { it.skip("adds", () => {}); }); });'
    repository.commit({"a.test.js": script, "package.json": '{"scripts": {"test": "jest"}}'})
    cases = "".join(f'<testcase name="till when {state} adds" file="a.test.js"/>' for state in states)
    suite = f'<testsuite writer="sitegen gate" runner="jest">{cases}</testsuite>'
    for run in range(3):
        sitegen.hub.advance(days=20)
        sitegen(
            "import", sitegen.write("r.xml", suite), f"--run={run}", f"--at={sitegen.hub.now.isoformat()}"
        )
    sitegen("build")
    [test] = sitegen.tests()
    assert (test["name"], test["status"], test["verdict"]) == (disabled_name, "disabled", "unknown")


def test_a_namesake_under_a_helper_is_never_taken_for_the_marked_test(repository, sitegen):
    script = """
        when("empty", () => { it.skip("adds", () => {}); });
        when("shut", () => { it.skip("adds", () => {}); });
        when("full", () => { it("adds", () => {}); });
    """
    repository.commit({"a.test.js": script, "package.json": '{"scripts": {"test": "jest"}}'})
    other = '<testcase name="when full adds" file="a.test.js"/>'
    suite = f'<testsuite writer="sitegen gate" runner="jest">{other}</testsuite>'
    sitegen("import", sitegen.write("r.xml", suite))
    sitegen("build")
    assert {test["name"]: test["results"]["passed"] for test in sitegen.tests()} == {
        'when("empty") adds': 0,
        'when("shut") adds': 0,
    }
