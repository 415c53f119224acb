"""TRX, as `dotnet test --logger trx` writes it for xUnit.net, NUnit and MSTest."""

import io
import json
import sys
from datetime import UTC, datetime
from xml.sax.saxutils import escape, quoteattr

import pytest

from sitegen.collect.reports import read_junit
from sitegen.errors import UnreadableError
from tests.fake_github.world import stamp
from tests.support import case, junit, zipped

XUNIT, NUNIT, MSTEST = "xunit/VsTestRunner2/netcoreapp", "nunit3testexecutor/", "mstestadapter/v2"
CART = "Depot.Tests.CartTests"
CRASH = "The active test run was aborted. Reason: Test host process crashed : Stack overflow."


def stack(suite=CART, method="Adds"):
    return f"   at {suite.replace('+', '.')}.{method}() in /src/Depot.Tests/CartTests.cs:line 9"


def error(message="the till is gone", frames=""):
    info = f"<Message>{escape(message)}</Message><StackTrace>{escape(frames)}</StackTrace>"
    return f"<Output><ErrorInfo>{info}</ErrorInfo></Output>"


def result(outcome, inside="", shown="Adds", **attributes):
    attributes = {"testId": "1", "testName": shown, "outcome": outcome} | attributes
    written = " ".join(f"{name}={quoteattr(value)}" for name, value in attributes.items() if value)
    return f"<UnitTestResult {written}>{inside}</UnitTestResult>"


def trx(*results, suite=CART, method="Adds", adapter=MSTEST, framework="net8.0", outcome="Failed", errors=()):
    infos = "".join(f'<RunInfo outcome="Error"><Text>{text}</Text></RunInfo>' for text in errors)
    return (
        '\ufeff<?xml version="1.0" encoding="utf-8"?>\r\n'
        '<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010">'
        f'<Times start="2026-01-05T10:00:00.1234567+02:00"/><Results>{"".join(results)}</Results>'
        f'<TestDefinitions><UnitTest id="1"><TestMethod codeBase="D:\\a\\bin\\{framework}\\Depot.Tests.dll" '
        f'adapterTypeName="executor://{adapter}" className={quoteattr(suite)} name={quoteattr(method)}/>'
        f'</UnitTest></TestDefinitions><ResultSummary outcome="{outcome}"><RunInfos>{infos}</RunInfos>'
        "</ResultSummary></TestRun>"
    )


def read(text):
    return read_junit(io.BytesIO(text.encode())).results


def failures(text):
    return [(each.test.name, each.text) for each in read(text).failed]


def pages(sitegen):
    sitegen("build", "--offline")
    return [(t["name"], t["results"]["passed"], t["results"]["failed"]) for t in sitegen.tests()]


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        (["Passed", "PassedButRunAborted", "Warning", "Completed"], (4, 0, 0)),
        (["Failed", "Error", "Timeout", "Aborted", "Disconnected", ""], (0, 6, 0)),
        (["NotExecuted", "Inconclusive", "NotRunnable", "Pending", "InProgress"], (0, 0, 5)),
    ],
)
def test_outcomes(outcomes, expected):
    results = read(trx(*map(result, outcomes)))
    assert (results.passed.total(), sum(f.count for f in results.failed), results.skipped.total()) == expected


def test_a_failure_has_its_message_and_its_stack_or_else_its_outcome():
    report = trx(result("Failed", error("no\r\ntill", stack())), result("Timeout", shown="Waits"))
    assert failures(report) == [("Adds", f"no\ntill\n{stack()}"), ("Waits", "The test timed out.")]


@pytest.mark.parametrize(
    "inside", [error("see https://a.test/1"), "<Output><StdOut>see https://a.test/1</StdOut></Output>"]
)
def test_a_skip_has_its_reason(inside):
    assert list(read(trx(result("NotExecuted", inside))).skip_messages.values()) == ["see https://a.test/1"]


def test_order_durations_and_the_start():
    results = read(
        trx(
            result("Passed", shown="B", startTime="2026-01-05T10:00:02+02:00", duration="01:02:03.5000000"),
            result("Passed", shown="A", startTime="2026-01-05T10:00:01+02:00", duration="00:00:00.0120000"),
        )
    )
    assert ([key[1] for key in results.order], results.durations) == (["A", "B"], [12, 3_723_500])
    assert results.at.replace(microsecond=0) == datetime(2026, 1, 5, 8, tzinfo=UTC)


ROWS = result("Failed", error(), "Adds (1)", testId="") + result("Passed", shown="Adds (2)")


@pytest.mark.parametrize(
    ("results", "failed"),
    [
        (result("Failed", f"<InnerResults>{ROWS}</InnerResults>"), "Adds (1)"),
        (
            result("Failed", executionId="p") + ROWS.replace(" testName", ' parentExecutionId="p" testName'),
            "Adds (1)",
        ),
        (
            result("Failed", f"{error()}<InnerResults>{result('Passed', shown='Adds (2)')}</InnerResults>"),
            "Adds",
        ),
    ],
    ids=["inner", "flat", "only the parent failed"],
)
def test_rows_stand_for_their_parent(results, failed):
    report = trx(results)
    assert failures(report) == [(failed, "the till is gone")]
    assert [key[:2] for key in read(report).passed] == [(CART, "Adds (2)")]


def test_rows_of_one_name_are_no_retry():
    assert [each.recovered for each in read(trx(result("Failed"), result("Passed"))).failed] == [False]


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"errors": [CRASH]}, CRASH),
        ({"outcome": "Aborted"}, "The test run ended with the outcome Aborted."),
        ({"errors": [f"[xUnit.net 00:00:00.39]     {CART}.Adds [FAIL]"]}, None),
        ({"errors": ["Exit code indicates failure: '2'. Please refer to the manual."]}, None),
        ({"errors": ["A collector was slow."], "outcome": "Completed"}, None),
    ],
)
def test_an_error_of_the_run_is_a_failure_outside_any_test(options, text):
    report = trx(result("Passed"), **options)
    assert failures(report) == ([("(suite setup)", text)] if text else [])
    assert read(report).is_cut == bool(text)


def test_a_host_that_crashes_before_any_test():
    assert failures(trx(errors=[CRASH])) == [("(suite setup)", CRASH)]


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (trx(result("Exploded")), "the test 'Adds' has the unknown outcome 'Exploded'"),
        (trx(result("Passed"))[:-30], "cut off"),
        ("<TestRun>" + "<InnerResults>" * 200, "nested deeper"),
    ],
)
def test_bad_reports(report, reason):
    with pytest.raises(UnreadableError, match=reason):
        read(report)


@pytest.mark.parametrize(
    ("adapter", "suite", "method", "shown", "name"),
    [
        (XUNIT, CART, "Adds", f"{CART}.Adds", "Adds"),
        (XUNIT, CART, "Adds", f'{CART}.Adds(x: 1.5, s: "a.b")', 'Adds(x: 1.5, s: "a.b")'),
        (XUNIT, CART, "Adds", f"{CART}.Adds<Int32>(x: 1)", "Adds(x: 1)"),
        (XUNIT, CART, "Adds", "adds an item", "Adds"),
        (XUNIT, CART, "Adds", "adds an item(i: 3)", "Adds(i: 3)"),
        (XUNIT, f"{CART}+Empty", "Adds", f"{CART}+Empty.Adds", "Adds"),
        ("30ea7c6e/2.0.3", CART, f"{CART}.Adds(x: 1)", f"{CART}.Adds(x: 1)", "Adds(x: 1)"),
        (NUNIT, f"{CART}+Empty", "Adds", "Adds", "Adds"),
        (NUNIT, CART, 'Adds(1.5,"a.b")', 'Adds(1.5,"a.b")', 'Adds(1.5,"a.b")'),
        (MSTEST, CART, "Adds", "Adds (1.5,2)", "Adds (1.5,2)"),
        (MSTEST, CART, "Adds", "adds an item", "adds an item"),
        (MSTEST, f"{CART}, Depot.Tests, Version=1.0.0.0, Culture=neutral", "Adds", "Adds", "Adds"),
    ],
)
def test_trx_the_junit_logger_and_a_log_name_one_test(sitegen, adapter, suite, method, shown, name):
    group = suite.partition(",")[0]
    echo = f"[xUnit.net 00:00:00.39]     {shown} [FAIL]\n" * (adapter == XUNIT)
    log = f"{echo}  Failed {shown} [1 m 2 s]\n  Error Message:\n   no till\n  Stack Trace:\n{stack(group)}\n"
    files = {
        "a.trx": trx(result("Failed", error(), shown), suite=suite, method=method, adapter=adapter),
        "b.xml": junit(case(name, "<failure>no till</failure>", suite=group), name="Depot.Tests.dll"),
        "c.log": log,
    }
    sitegen.hub.advance(days=365)
    sitegen("import", *(sitegen.write(*file) for file in files.items()), "--at", stamp(sitegen.hub.now))
    assert pages(sitegen) == [(name, 0, 3)]


def test_target_frameworks_are_judged_apart(sitegen):
    sitegen.write("out/a.trx", trx(result("Failed", error()), framework="net48"))
    sitegen.write("out/b.trx", trx(result("Passed")))
    for run in range(3):
        sitegen.hub.advance(days=1)
        sitegen("import", "out", f"--run={run}", f"--commit=c{run}", "--at", stamp(sitegen.hub.now))
    assert pages(sitegen) == [("Adds", 3, 3)]
    test = sitegen.test("Adds")
    assert (test["verdict"], {name: own["failed"] for name, own in test["projects"].items()}) == (
        "broken",
        {"net48": 3, "net8.0": 0},
    )


@pytest.mark.parametrize("with_junit", [False, True])
def test_an_artifacts_run_counts_once(hub, sitegen, with_junit):
    files = {"TestResults/a.trx": trx(result("Failed", error()))}
    if with_junit:
        files["a.xml"] = junit(case("Adds", "<failure>no till</failure>", suite=CART), name="Depot.Tests.dll")
    run = hub.run()
    run.job("test", "failure")
    run.artifact("trx-logs", zipped(files))
    sitegen("sync", "--strict")
    assert pages(sitegen) == [("Adds", 0, 1)]


def test_a_zip_is_imported_and_a_report_explained(sitegen):
    report = trx(result("Failed", error()))
    imported = sitegen("import", sitegen.write("a.zip", zipped({"a.TRX": report})), "--json")
    assert json.loads(imported.stdout)["failed"] == 1
    assert (
        json.loads(sitegen("explain", "--json", "-", stdin=report).stdout)["headline"] == "the till is gone"
    )


def test_the_gate_names_its_failures_keeps_it_and_stays_red(sitegen):
    sitegen("build")
    sitegen.write("made", trx(result("Failed", error())))
    sitegen.write("TestResults/.keep", "")
    command = sys.executable, "-c", "import shutil; shutil.copy('made', 'TestResults/a.trx'); exit(1)"
    done = sitegen("gate", "--site=site", "--report=TestResults", "--out=out", "--", *command, exit_code=1)
    assert f"Adds ({CART})" in done.stderr
    assert [file.suffix for file in (sitegen.folder / "out").iterdir()] == [".trx"]
