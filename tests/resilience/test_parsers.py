"""Properties of each parser but the signatures' own: it reads back what was written, and no input crashes it."""

import io
import json
import re
import textwrap
import unicodedata
from contextlib import suppress
from pathlib import Path

import yaml
from hypothesis import given
from hypothesis import strategies as st

from sitegen.collect.archives import ZipWalk
from sitegen.collect.dumps import read_dump
from sitegen.collect.reports import read_junit
from sitegen.collect.results import results_in_log
from sitegen.config import Config, load_config, resolve_convention
from sitegen.config.loading import preset_names
from sitegen.config.schema import Convention
from sitegen.conventions.body import cited_issue, read_body
from sitegen.conventions.bot import read_bot_comment
from sitegen.conventions.issues import read_issue
from sitegen.conventions.markdown import Block, blocks, fence
from sitegen.conventions.ownership import CodeOwners, header_owners, read_subscriptions
from sitegen.conventions.targets import Target
from sitegen.core.disabled import fixed_issues
from sitegen.errors import UnreadableError, UsageError
from sitegen.marks.scanning import marks_in
from sitegen.model import Repository
from sitegen.pytest_plugin.lists import entries_in
from sitegen.redaction import redact_within
from sitegen.render.content import load_content
from sitegen.render.markdown import comment_html
from sitegen.runners import TestKey, spelling_of
from tests.fake_github.world import START
from tests.marks.test_languages import SAMPLES
from tests.support import case, failure, flake, junit, preset, skip, traceback, zipped

PRESETS = [preset(name) for name in preset_names()]
PLAIN = preset("disabled")
HOME = Repository.named("acme/widgets")


def soup(*fragments):
    """Text that gets deep into a parser, because it is made of that parser's own words."""
    return st.lists(st.sampled_from([*fragments, "\n", " "]) | st.text(max_size=3), max_size=25).map("".join)


@st.composite
def damaged(draw, data):
    """The bytes, with a few spans replaced."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        data = data[:start] + draw(st.binary(max_size=4)) + data[start + draw(st.integers(0, 4)) :]
    return data


def shaped_like(*keys):
    """JSON values with the real keys in the wrong places."""
    words = st.sampled_from([*keys, "open", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "("])
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | words
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4)
    )


names = st.from_regex(r"test_[a-z0-9_]{1,12}", fullmatch=True)
classes = st.from_regex(r"Test[A-Z][A-Za-z0-9]{0,8}", fullmatch=True)
titles = soup(
    "DISABLED ",
    "UNSTABLE ",
    "MULTIPLE",
    "test_x",
    " (",
    "__main__.",
    "TestFoo",
    ")",
    "::",
    "a.py",
    "[",
    "]",
    " / ",
    ".",
    "*",
)
bodies = soup(
    *("```", "~~~", "Platforms:", "linux", ",", "* ", "cc @", "a/b", "<!--", "-->", "<details>", "`", ": "),
    *(
        "disable the following tests:",
        "test_x (TestFoo)",
        "To reproduce:",
        "Test file path: ",
        "https://a/runs/1",
    ),
    *("Another case of flakiness has been found", "[", "]", "Adding ", "<!-- sitegen:", "remove", " -->"),
    *("The following tests were removed from the list:", "Fixes #", "/issues/", "12", '# Owner(s): ["'),
)


@given(names, classes, st.sampled_from([None, "tests/test_a.py"]), st.sampled_from(["", "[1-a b]"]))
def test_a_title_is_read_back(name, suite, file, parameters):
    target = Target(name + parameters, suite if file else f"__main__.{suite}", file)
    assert read_issue(f"DISABLED {target.key}", "", PLAIN).targets == (target,)


@given(titles, bodies, st.sampled_from(PRESETS))
def test_any_issue_gives_a_list_that_the_plugin_takes(title, body, convention):
    reading = read_issue(title, body, convention)
    targets = reading.targets if reading else ()
    assert not reading or targets or reading.job or reading.faults
    assert all(spelling_of(target.as_reported(reading.body.file)).id.name for target in targets)
    entries_in({target.key: ["1", "url", []] for target in targets}, Path.cwd())


@given(bodies)
def test_fenced_text_is_never_an_instruction(text):
    text = text.replace("\r", "")
    assert blocks(fence(text)) == [Block("", False), Block(text, True), Block("", False)]
    body = read_body(fence(text), PLAIN)
    assert (body.cc, body.platforms, body.file) == ((), ((), ()), None)


@given(bodies)
def test_what_is_read_from_a_comment_was_written_in_it(text):
    note, citation = read_bot_comment(text), cited_issue(text)
    words = [*(note.platforms if note else ()), *header_owners(text)]
    words += [login for _, logins in read_subscriptions(text) for login in logins]
    assert all(word in text for word in words)
    assert all(
        number < 10**9 for number in (*fixed_issues(text, HOME.name), citation.number if citation else 0)
    )


@given(
    soup(
        "<script>",
        "<img src=x onerror=a>",
        "[a](",
        "javascript:",
        ")",
        "![",
        "]",
        "<a href=",
        ">",
        "`",
        "|",
        "*",
        "//",
    )
)
def test_a_comment_never_becomes_active_html(text):
    assert not re.search(r'<(?:script|img)|<[^<>]* (?:on\w+=|href="\s*javascript:)', comment_html(text))


@given(soup("*", "**", "/", "?", "\\", "[", "#", "!", "@a", "docs", "a.py"), st.text("ab/.py", max_size=12))
def test_the_last_rule_of_codeowners_wins(text, path):
    assert all(owner in text for owner in CodeOwners(text).of(path)[1])
    assert CodeOwners(f"{text}\n* @last").of("tests/a.py") == ("*", ("last",))


@given(
    st.text(),
    st.from_regex(r"ghp_[A-Za-z0-9]{36}", fullmatch=True),
    soup("Bearer ", "://", ":", "@", "sig=", '"', "\\"),
)
def test_redaction_takes_the_token_whatever_is_around_it(before, token, after):
    assert token not in json.dumps(redact_within({"body": [f"{before} {token}{after}"]}))


OUTCOMES = {"passed": "", "failed": failure(), "skipped": skip(), "flaky": flake()}


@given(
    st.dictionaries(names, st.sampled_from(list(OUTCOMES))), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_a_report_is_read_back(outcomes, encoding):
    report = junit(*(case(name, OUTCOMES[outcome]) for name, outcome in outcomes.items()))
    results = read_junit(io.BytesIO(report.encode(encoding))).results
    read = {name: "passed" for _, name, *_ in results.passed} | {
        name: "skipped" for _, name, *_ in results.skipped
    }
    read |= {each.test.name: "flaky" if each.recovered else "failed" for each in results.failed}
    assert read == outcomes


REPORT = '<?xml version="1.0" encoding="utf-8"?>' + junit(
    *(case("test_a", child) for child in OUTCOMES.values()),
    name="pytest",
    tests=1,
    timestamp="2026-03-02T09:00",
)
elements = st.recursive(
    st.sampled_from(["", "text", '{"num_red": 1, "num_green": 2}']),
    lambda inner: st.builds(
        lambda tag, attribute, children: f"<{tag} {attribute}>{''.join(children)}</{tag}>",
        st.sampled_from(
            ["testsuite", "testcase", "failure", "skipped", "rerun", "flakyError", "system-out", "property"]
        ),
        st.sampled_from(
            ["", 'name="pytest"', 'name="sitegen.rerun"', 'status="failed"', 'tests="1"', 'message="m"']
        ),
        st.lists(inner, max_size=4),
    ),
)


@given(damaged(REPORT.encode()) | elements.map(lambda inner: f"<testsuites>{inner}</testsuites>".encode()))
def test_any_report_is_counted_or_refused(data):
    with suppress(UnreadableError):
        counts = read_junit(io.BytesIO(data)).counts
        assert min(vars(counts).values()) >= 0
        assert counts.cases <= data.translate(None, bytes(range(32))).count(b"<testcase")


@given(st.builds(TestKey, titles, titles, titles))
def test_any_reported_name_keeps_its_start(key):
    assert (
        unicodedata.normalize("NFC", key.name).startswith(spelling_of(key).id.name) or key.suite == key.name
    )


@given(damaged(zipped({"a.xml": REPORT, "b.zip": zipped({"c.xml": REPORT})})))
def test_a_damaged_zip_gives_whole_members_or_none(data):
    members = []
    with suppress(UnreadableError):
        ZipWalk((".xml",), lambda file, _: members.append(file.read())).walk(io.BytesIO(data), "z")
    assert set(members) <= {REPORT.encode(), b""}


ISSUE_KEYS = (
    *("number", "title", "state", "body", "user", "login", "labels", "name", "created_at", "closedAt", "url"),
    *("comments", "timeline", "event", "source", "issue", "pull_request", "items", "rename", "repository"),
)
ISSUE = {"number": 1, "title": "DISABLED x", "state": "closed"}


@given(
    st.dictionaries(st.sampled_from(ISSUE_KEYS), shaped_like(*ISSUE_KEYS), max_size=2).map(
        lambda keys: json.dumps(ISSUE | keys).encode()
    )
    | damaged(json.dumps([ISSUE]).encode())
)
def test_any_dump_is_read_or_refused(data):
    with suppress(UnreadableError):
        for issue in read_dump(io.BytesIO(data), HOME, (), START).issues:
            assert issue.number > 0
            assert issue.open == (issue.closed_at is None)


@given(
    soup(
        "FAIL: test_a (b.C)",
        traceback("OSError: x"),
        "##[error]",
        "##[group]Run x",
        "--- FAIL: TestA (1s)",
        "not ok 1 a",
        "FAILED a.py::b",
        "2026-03-02T09:00:00Z ",
        "2026-13-02T09:00:00Z ",
    )
)
def test_what_a_log_is_said_to_hold_is_in_it(text):
    for each in results_in_log(io.BytesIO(b"log\n" + text.encode()), failed=True).failed:
        assert each.text in f"log\n{text}"


CONFIG_KEYS = (
    *Config.__struct_fields__,
    *Convention.__struct_fields__,
    "rules",
    "masks",
    "name",
    "url",
    "columns",
)


@given(
    st.dictionaries(st.sampled_from(Config.__struct_fields__), shaped_like(*CONFIG_KEYS), max_size=2).map(
        yaml.safe_dump
    )
    | soup("site:", "&a ", "*a", "[", "]", "{", "}", "<<: ", "!!", "2026-13-45", "- ", "? ")
)
def test_any_config_works_or_its_mistakes_are_named(tmp_path, text):
    (tmp_path / "c.yml").write_text(text, "utf-8")
    try:
        assert resolve_convention(load_config(tmp_path / "c.yml"), None).extends in preset_names()
    except UsageError as error:
        assert "c.yml" in str(error)


@given(
    soup(
        "---\n",
        "title: ",
        "test: ",
        "signature: ",
        "order: ",
        "[",
        "1",
        "# ",
        "[a](",
        "http://[",
        "b.md",
        ")",
        "&a ",
        "*a",
    )
)
def test_any_page_is_rendered_or_its_file_is_named(tmp_path, text):
    (tmp_path / "page.md").write_text(text, "utf-8")
    try:
        content = load_content(tmp_path)
        [document] = content.pages + content.notes
        assert "<script" not in document.html("")
    except UsageError as error:
        assert "page.md" in str(error)


marks = st.builds(
    "{}({})".format,
    st.sampled_from(
        ["skip", "skipif", "unittest.skipUnless", "skipIfRocm", "a[0]", "self.skipTest", "parametrize"]
    ),
    st.lists(
        st.sampled_from(["'see #12'", "not WIN", "a or b", "*x", "skip('#7')", "f'{a} #12'", "WHY"]),
        max_size=3,
    ).map(", ".join),
)


@given(marks, marks, marks)
def test_a_skip_in_the_source_has_its_line_and_its_issue(constant, decorator, call):
    source = f"WHY = {constant}\n@{decorator}\n@WHY\ndef test_a():\n    if WIN:\n        {call}\n"
    for mark in marks_in("test_a.py", source.encode()).marks:
        assert {test.titles for test in mark.tests} <= {("test_a",)}
        assert (not mark.citation or mark.citation.number in (7, 12), 1 <= mark.line <= 6) == (True, True)


@given(
    shaped_like("tests", "class", "method", "methods", "issue", f"{HOME.url}/issues/3").map(yaml.safe_dump)
)
def test_a_muted_test_always_has_a_class(text):
    assert all(
        test.titles[0] for mark in marks_in("muted-tests.yml", text.encode()).marks for test in mark.tests
    )


@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 1500), st.integers(0, 300))
def test_damaged_source_gives_marks_within_it(path, start, length):
    text = textwrap.dedent(re.sub("  → .*", "", SAMPLES[path]))
    text = text[:start] + text[start + length :]
    assert all(1 <= mark.line <= text.count("\n") + 1 for mark in marks_in(path, text.encode()).marks)
