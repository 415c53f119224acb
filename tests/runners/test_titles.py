"""For any test of any runner, its title leads back to it and to no other."""

import json
import tempfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fake_github.world import World
from tests.support import THOROUGH, Sitegen

# Few pieces, so that namesakes and near misses are common.
PIECES = [
    "a", "b", "A", "renders", "test_a", "TestA", " ", "  ", "\t", "\n", " › ", " > ", " / ", "/", "::", ":", ".", ", ",
    " and ", "(", ")", " (x)", " (__main__.TestA)", "[", "]", "[1]", "'", '"', "`", "*", "#1", "@x", "\\", "<!--",
    "MULTIPLE ", " [#0123456789]", "空", "é", "e\u0301", "\u200b", "שלום", "a.py::", "x" * 260,
]  # fmt: skip
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).filter(str.strip)
scripts = st.sampled_from(["a.test.js", "a.test.ts", "src/a.test.js", "b/src/a.test.js", "my app/a.test.js"])
modules = st.sampled_from(
    ["test_a", "tests.test_a", "gpu.test_a", "tests.test_a.TestA", "test_a.TestA.TestB", "TestA"]
)
python_names = st.builds(
    "{}{}".format, st.sampled_from(["test_a", "test_b"]), st.just("") | texts.map("[{}]".format)
)
go_names = st.just("TestA") | texts.map(lambda text: f"TestA/{'_'.join(text.split())}")
classes = st.sampled_from(["com.acme.ATest", "org.acme.ATest", "com.acme.ATest$In"])
GRADLE = 'tests="1" skipped="0" failures="1" errors="0" timestamp="" hostname="ci" time="0"'


def report(top, suite, group, name, more="", file=""):
    case = f"<testcase classname={quoteattr(group)} name={quoteattr(name)} file={quoteattr(file)}>"
    inside = f"{case}<failure>Error: it broke</failure></testcase>"
    return f"<testsuites {top}><testsuite name={quoteattr(suite)} {more}>{inside}</testsuite></testsuites>"


def in_own_suite(top, suites, names, more=""):
    return st.builds(lambda suite, name: report(top, suite, suite, name, more), suites, names)


reports = st.one_of(
    st.builds(report, st.just(""), st.just("pytest"), modules, python_names),
    st.builds(
        lambda suite, name, file: report('name="jest tests"', suite, name, name, file=file),
        st.just("undefined") | texts,
        texts,
        st.just("") | scripts,
    ),
    in_own_suite('name="vitest tests"', scripts, texts),
    in_own_suite('id=""', scripts, texts, 'hostname="webkit"'),
    st.builds(report, st.just(""), texts, st.just("test"), texts, file=st.just("") | scripts),
    in_own_suite("", st.sampled_from(["queue", "example.com/queue", "example.com/x/queue"]), go_names),
    in_own_suite("", classes, texts, 'xsi:noNamespaceSchemaLocation="surefire"'),
    in_own_suite("", classes, texts, GRADLE),
    in_own_suite(
        'name="nextest-run"', st.sampled_from(["a", "a::b", "b"]), st.sampled_from(["a", "b::a", "test_a"])
    ),
    in_own_suite(
        'name="AllTests"',
        st.sampled_from(["TestA", "In/TestA", "a"]),
        st.sampled_from(["A", "A/1", "test_a"]),
    ),
    st.builds(report, st.just(""), texts, texts, texts),
)
roots = st.sampled_from([".", ".", "a", "b/a", "src"])


def issue(title):
    times = {"created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z"}
    url = "https://github.com/acme/widgets/issues/1"
    return {
        "number": 1,
        "title": title,
        "state": "open",
        "html_url": url,
        "author_association": "MEMBER",
        **times,
    }


@settings(max_examples=600 if THOROUGH else 60)
@given(st.lists(st.tuples(reports, roots), min_size=2, max_size=8), st.integers(0, 7))
def test_a_title_disables_its_test_and_no_other(written, choice):
    with tempfile.TemporaryDirectory() as scratch:
        sitegen = Sitegen(World(), Path(scratch))
        store, out = ("--store", f"{scratch}/store.db"), ("--offline", "--out", sitegen.site)
        for xml, root in written:
            sitegen("import", sitegen.write("report.xml", xml), "--root", root, *store)
        sitegen("build", *out, *store)
        before = sitegen.tests()
        titles = [test["title"] for test in before]
        assert len(set(titles)) == len(titles)
        assert all(len(title) <= 256 and title.isprintable() for title in titles)

        chosen = before[choice % len(before)]
        sitegen("import", sitegen.write("issues.json", json.dumps([issue(chosen["title"])])), *store)
        sitegen("build", *out, *store)
        statuses = {test["url"]: "disabled" if test is chosen else "untracked" for test in before}
        assert {test["url"]: test["status"] for test in sitegen.tests()} == statuses
        assert sitegen.json("disabled-jobs.json") == {}
