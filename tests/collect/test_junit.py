import io
import zipfile

import pytest

from sitegen.collect import archives
from sitegen.collect.reports import read_report, tally
from sitegen.errors import UnreadableError
from tests.support import case, failure, flake, junit, skip, zipped

PASS, FAIL = case("t"), case("t", failure())


def read(xml, *, rerun=False):
    return tally(read_report(io.BytesIO(xml.encode() if isinstance(xml, str) else xml)), rerun=rerun)


def attempts(xml, **options):
    """Passed, failed, skipped, flaky."""
    report = read(xml, **options)
    results = report.results
    return (
        results.passed.total(),
        sum(f.count for f in results.failed),
        results.skipped.total(),
        report.counts.flaky,
    )


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (junit(case("t", flake(), failure("OSError", "flakyError"))), (1, 2, 0, 1)),
        (junit(case("t", failure(), failure(tag="rerunFailure"))), (0, 2, 0, 0)),
        (junit(case("t", failure(tag="rerun"))), (1, 1, 0, 1)),
        (junit(case("t", failure(tag="rerun")), PASS, name="pytest", tests=1), (1, 1, 0, 1)),
        (junit(FAIL, case("other"), FAIL, PASS), (2, 2, 0, 1)),
        (junit(PASS, PASS, PASS, name="pytest", tests=1), (1, 2, 0, 1)),
        (junit(PASS, PASS, FAIL, name="pytest", tests=1), (0, 3, 0, 0)),
        (junit(PASS, PASS, name="renamed", errors=0, failures=0, skipped=0, tests=1), (1, 1, 0, 1)),
        (junit(FAIL, case("t", failure(tag="error")), name="pytest", tests=1), (0, 1, 0, 0)),
    ],
)
def test_retries(xml, expected):
    assert attempts(xml) == expected


@pytest.mark.parametrize(
    ("attributes", "inside", "expected"),
    [
        ('flaky="true"', failure() + "<webLink>https://example.test/1</webLink>", (2, 1, 0, 1)),
        ('flaky="True"', failure() + failure(tag="error"), (2, 2, 0, 1)),
        ('flaky="true"', "", (2, 1, 0, 1)),
        ('flaky="true"', flake(), (2, 1, 0, 1)),
        ('status="flaky"', failure(), (2, 1, 0, 1)),
        ('flaky="true"', skip(), (1, 0, 1, 0)),
        ('flaky="false"', failure(), (1, 1, 0, 0)),
    ],
)
def test_a_case_that_calls_itself_flaky_passed_in_the_end(attributes, inside, expected):
    assert attempts(junit(f'<testcase name="a" {attributes}>{inside}</testcase>', PASS)) == expected


@pytest.mark.parametrize(
    ("inside", "is_allowed"),
    [
        (skip("TEST_CASE tagged with !mayfail") + failure() + failure(tag="error"), True),
        (failure() + skip("TEST_CASE tagged with !shouldfail"), True),
        ('<skipped type="todo" message="after the rewrite"/>' + failure(), True),
        (failure() + "<skipped>Expected failure: rounding</skipped>", True),
        (failure() + skip("no GPU"), False),
        ("<skipped/>" + failure(), False),
        (
            '<skipped type="pytest.xfail"/><error message="failed on teardown with x">E  OSError</error>',
            False,
        ),
    ],
)
def test_a_failure_that_is_allowed_counts_as_a_skip(inside, is_allowed):
    expected = (0, 1, 1, 0) if is_allowed else (0, 2, 0, 0)
    assert attempts(junit(case("a", inside), FAIL)) == expected


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (junit(PASS, PASS, PASS, name="pytest", tests=3), (3, 0, 0, 0)),
        (junit(PASS, PASS, PASS, tests=1), (3, 0, 0, 0)),
        (junit(PASS, FAIL, PASS), (2, 1, 0, 0)),
        (junit(FAIL, case("t", flake())), (1, 2, 0, 0)),
        (junit(FAIL, PASS, PASS, case("rows"), case("rows")), (4, 1, 0, 0)),
    ],
)
def test_repeats_and_rows_of_data_are_no_retries(xml, expected):
    assert attempts(xml) == expected


def test_in_a_rerun_job_every_repeat_is_a_sample():
    assert attempts(junit(PASS, PASS, PASS, name="pytest", tests=1), rerun=True) == (3, 0, 0, 0)
    assert attempts(junit(case("t", skip('{"num_red": 2, "num_green": 48}')))) == (48, 2, 0, 1)


def test_nested_suites_missing_names_and_attributes_alone():
    results = read(
        "<testsuites><testsuite name='outer'><testsuite name='inner'><testcase name='a'/></testsuite>"
        "<testcase/><testcase name='b' status='notrun'/><testcase name='c' status='fail'/>"
        "<error type='LinkError' message='no such class'/></testsuite></testsuites>"
    ).results
    assert [test[:2] for test in results.passed] == [("inner", "a"), ("outer", "(unnamed)")]
    assert [name for _, name, *_ in results.skipped] == ["b"]
    assert [(f.test.name, f.text) for f in results.failed] == [
        ("(suite setup)", "LinkError: no such class"),
        ("c", ""),
    ]


def test_the_output_speaks_for_a_failure_that_says_nothing():
    [failed] = read(
        junit(case("t", "<failure message='Failed'/><system-err>panic: no till</system-err>"))
    ).results.failed
    assert "panic: no till" in failed.text


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [
        ("UTF-8", "utf-8-sig"),
        ("UTF-16", "utf-16"),
        ("UTF-16", "utf-16-be"),
        ("UTF-16", "utf-8"),
        ("Shift_JIS", "sjis"),
    ],
)
def test_encodings(declared, encoding):
    xml = f'<?xml version="1.0" encoding="{declared}"?>{junit(case("日本"))}'
    assert [name for _, name, *_ in read(xml.encode(encoding)).results.passed] == ["日本"]


@pytest.mark.parametrize("chunk", [7, 1 << 20])
def test_control_characters_wherever_a_chunk_ends(monkeypatch, chunk):
    monkeypatch.setattr("sitegen.collect.xml_reports._HEAD_BYTES", chunk)
    monkeypatch.setattr("sitegen.text.BLOCK_BYTES", chunk)
    xml = "\n " + junit(case("t", "<failure>\x00a\x07&#0;b&#x1F;&#xD800;&amp;é&#27;[0m</failure>"))
    assert read(xml).results.failed[0].text == "ab&é#x1B[0m"


def test_a_huge_failure_keeps_its_two_ends():
    text = read(junit(case("t", f"<failure>start {'x' * 3_000_000} end</failure>"))).results.failed[0].text
    assert (text[:5], text[-3:], len(text) <= 64_000) == ("start", "end", True)


@pytest.mark.parametrize(
    ("xml", "reason"),
    [
        (junit(PASS)[:-20], "cut off"),
        (" ", "empty"),
        ("hello", "not XML"),
        ("<coverage/>", "root element is <coverage>"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>', "entities"),
        ("<testsuite>" * 200, "nested deeper"),
        ('<?xml version="1.0" encoding="klingon"?><testsuite/>', "unknown encoding"),
    ],
)
def test_bad_reports(xml, reason):
    with pytest.raises(UnreadableError, match=reason):
        read(xml)


def test_a_bad_file_is_named_and_does_not_stop_the_others(sitegen):
    sitegen.write("in/cut.xml", junit(case("test_lost", failure()), PASS)[:-30])
    sitegen.write(
        "in/all.zip", zipped({"../../escape.xml": junit(FAIL), "inner.zip": zipped({"empty.xml": ""})})
    )
    stderr = sitegen("import", "in", "missing.xml").stderr
    sitegen("build", "--offline")
    assert [test["name"] for test in sitegen.tests()] == ["t"]
    for words in ("cut.xml", "cut off", "inner.zip/empty.xml", "missing.xml", "no such file"):
        assert words in stderr
        assert words in sitegen.text("status")
    assert not list(sitegen.folder.parent.rglob("escape.xml"))
    sitegen("import", "in", "--strict", exit_code=1)


def test_zip_bombs_are_refused_unread(sitegen):
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.xml", b" " * (40 << 20))
    assert "zip bomb" in sitegen("import", sitegen.write("bomb.zip", bomb.getvalue()), exit_code=1).stderr
    nested = zipped({"a.xml": junit(PASS)})
    for _ in range(archives.MAX_NESTING):
        nested = zipped({"deeper.zip": nested})
    assert "nested deeper" in sitegen("import", sitegen.write("deep.zip", nested), exit_code=1).stderr
    assert "damaged" in sitegen("import", sitegen.write("cut.zip", nested[:40]), exit_code=1).stderr
