"""What runners write on bad days, and what is kept of it."""

import json
import sqlite3
from contextlib import closing

import pytest

from sitegen.model import NO_DURATION
from sitegen.store import open_store
from tests.runners.real import FIXTURES
from tests.support import case, failure, junit, zipped

PACKAGE = "example.com/shop/queue"


def events(*steps):
    rows = (
        {"Action": action, "Package": PACKAGE, "Test": test, "Output": output}
        for action, test, output in steps
    )
    return "".join(f"{json.dumps(row, separators=(',', ':'))}\n" for row in rows)


def results(sitegen, *flags):
    sitegen("build", "--offline", *flags)
    return {
        (t["name"], t["suite"]): (t["results"]["passed"], t["results"]["failed"]) for t in sitegen.tests()
    }


def test_a_go_test_that_never_ends_has_failed(sitegen):
    hung = events(
        ("run", "TestWait", ""), ("output", "TestWait", "panic: test timed out after 1s\n"), ("fail", "", "")
    )
    sitegen("import", sitegen.write("out.json", f"go: downloading x v1\n{hung}".replace("\n", "\r\n")))
    assert results(sitegen) == {("TestWait", PACKAGE): (0, 1)}


def test_a_go_test_that_waited_for_its_turn_has_not_failed(sitegen):
    steps = [(action, test, "") for test in ("TestWaits", "TestGoes") for action in ("run", "pause")]
    crashed = events(
        *steps, ("cont", "TestGoes", ""), ("output", "TestGoes", "panic: no till\n"), ("fail", "", "")
    )
    sitegen("import", sitegen.write("out.json", crashed))
    assert results(sitegen) == {("TestGoes", PACKAGE): (0, 1)}


def test_a_go_package_that_does_not_build_has_failed(sitegen):
    sitegen(
        "import", sitegen.write("out.log", events(("output", "", "FAIL [build failed]\n"), ("fail", "", "")))
    )
    assert results(sitegen) == {("TestMain", PACKAGE): (0, 1)}


def test_go_events_that_are_cut_off_are_refused(sitegen):
    cut = sitegen.write("out.json", events(("run", "TestA", ""), ("pass", "TestA", ""))[:-9])
    assert f"cut off before the end of the package {PACKAGE}" in sitegen("import", cut, exit_code=1).stderr


def test_go_events_in_a_jobs_log_name_their_tests(sitegen):
    lines = (FIXTURES / "go-json/out.json").read_text("utf-8").splitlines(keepends=True)
    log = "".join(f"2026-03-01T10:00:00.0000000Z {line}" for line in ["##[group]Run go test\n", *lines])
    found = json.loads(sitegen("explain", "--json", "-", stdin=log).stdout)
    assert [test.split()[0] for test in found["tests"]] == ["TestDrain/busy/two_consumers_(1+1)", "TestGet"]
    assert found["headline"] == "the lease of queue-two was lost"


@pytest.mark.parametrize("members", [["go-json/out.json"], ["go-json/out.json", "gotestsum/out.xml"]])
def test_an_artifacts_go_events_count_once(hub, sitegen, members):
    run = hub.run()
    run.job("test", "failure")
    run.artifact(
        "results", zipped({"other.json": "{}"} | {name: (FIXTURES / name).read_bytes() for name in members})
    )
    sitegen("sync", "--strict")
    assert list(results(sitegen).values()) == [(0, 1), (0, 1)]


def test_a_go_parent_with_an_error_of_its_own_has_failed(sitegen):
    def failing(name, output):
        return case(
            name, f"<failure>=== RUN   {name}\n{output}--- FAIL: {name} (0.00s)</failure>", suite=PACKAGE
        )

    cases = failing("TestA/b", "    a_test.go:9: no\n"), failing("TestA", "    a_test.go:4: leaked\n")
    sitegen("import", sitegen.write("out.xml", junit(*cases, name=PACKAGE)))
    assert [name for name, _ in results(sitegen)] == ["TestA", "TestA/b"]


@pytest.mark.parametrize(
    ("top", "suite", "name"),
    [
        ("vitest tests", "a.test.ts", "adds %s"),
        ("jest tests", "Cart adds", "Cart adds"),
        ("", "com.acme.ATest", "[1] NL"),
    ],
)
def test_rows_of_a_table_are_not_retries(sitegen, top, suite, name):
    report = junit(case(name, failure(), suite=suite), case(name, suite=suite), name=suite)
    file = sitegen.write("out.xml", report.replace("<testsuites>", f'<testsuites name="{top}">'))
    assert json.loads(sitegen("import", file, "--json").stdout)["flaky"] == 0


def test_an_unknown_runners_namesakes_are_told_apart_by_their_suites(sitegen):
    suites = (
        junit(case("opens", *inside, suite="Spec"), name=name)
        for name, inside in (("a", [failure()]), ("b", []))
    )
    sitegen("import", sitegen.write("out.xml", "".join(suites).replace("</testsuites><testsuites>", "")))
    assert results(sitegen) == {("opens", "a"): (0, 1)}


def test_a_jest_test_is_not_credited_with_the_pass_of_a_namesake_in_an_unknown_file(sitegen):
    suites = (
        junit(case(" renders", *inside, suite=" renders"), name="undefined") for inside in ([failure()], [])
    )
    report = (
        "".join(suites)
        .replace("</testsuites><testsuites>", "")
        .replace("<testsuites>", '<testsuites name="jest tests">')
    )
    sitegen("import", sitegen.write("out.xml", report))
    assert results(sitegen) == {("renders", None): (0, 1)}


def test_a_playwright_skip_cites_its_issue_in_a_property(hub, sitegen):
    issue = hub.issue("The till sticks", labels=())
    fixme = (
        f'<properties><property name="fixme" value="{hub.url}/acme/widgets/issues/1"/></properties><skipped/>'
    )
    report = junit(case("pays", fixme, suite="a.spec.ts"), name="a.spec.ts", hostname="webkit")
    sitegen("import", sitegen.write("out.xml", report.replace("<testsuites>", '<testsuites id="">')))
    sitegen("build")
    assert (sitegen.test("pays")["status"], sitegen.test("pays")["issues"]) == ("disabled", [issue.number])


def test_a_playwright_log_names_the_test_without_its_step_and_knows_a_retry_that_passed(sitegen):
    pays, waits = "[webkit] › a.spec.ts:3:1 › pays", "[webkit] › a.spec.ts:9:1 › waits"
    log = (
        f"  1) {pays} › fill in the card ───\n\n    Error: the form is gone\n\n"
        f"  2) {waits} ───\n\n    Error: no hook came\n\n"
        f"  1 failed\n    {pays} ───\n  1 flaky\n    {waits} ───\n  3 passed (2.0s)\n"
    )
    assert json.loads(sitegen("explain", "--json", "-", stdin=log).stdout)["tests"] == ["pays (a.spec.ts)"]


@pytest.mark.parametrize(
    "file",
    [
        "./pool/test/a.spec.js",
        "pool/test/a.spec.js:12",
        "test/a.spec.js",
        "pool\\test\\a.spec.js",
        "/builds/42/pool/test/a.spec.js",
        "file:///home/runner/work/widgets/widgets/pool/test/a.spec.js",
        "D:\\a\\widgets\\widgets\\pool\\test\\a.spec.js",
        "../pool/lib/../test/a.spec.js",
    ],
)
def test_a_file_is_found_however_it_is_written(sitegen, file):
    for path in ("pool/test/a.spec.js", "a.spec.js"):
        sitegen.write(f"src/{path}", "")
    sitegen.add_results(f'<testcase classname="pool" name="opens" file="{file}">{failure()}</testcase>')
    results(sitegen, "--source", "src")
    assert sitegen.test("opens")["path"] == "pool/test/a.spec.js"


def test_a_file_that_the_checkout_lacks_is_absent(sitegen):
    sitegen.write("src/CODEOWNERS", "/tests/ @acme/qa")
    sitegen.add_results(case("test_add", failure()))
    results(sitegen, "--source", "src")
    test = sitegen.test("test_add")
    assert (test["file"], test["command"], test["code_owners"]) == (None, None, ["acme/qa"])
    assert "/blob/" not in sitegen.html(test["url"])


@pytest.mark.parametrize("root", ["/srv/shop", "../shop", "C:\\shop"])
def test_a_root_is_a_folder_of_the_repository(sitegen, root):
    refusal = sitegen(
        "import", sitegen.write("out.xml", junit(case("a"))), "--root", root, exit_code=2
    ).stderr
    assert "from the top of the repository" in refusal


def test_one_report_counts_once_for_each_folder_that_wrote_it(sitegen):
    report = sitegen.write("out.xml", junit(case("test_add", failure())))
    for root in ("a", "./a/", "b", None):
        sitegen("import", report, "--run", 1, *(["--root", root] if root else []))
    sitegen("build", "--offline")
    assert [(test["root"], test["results"]["failed"]) for test in sitegen.tests()] == [("a", 1), ("b", 1)]


def test_the_store_keeps_order_durations_and_the_jobs_particulars(sitegen):
    cases = (
        f'<testcase name="{name}" time="{time}"/>'
        for name, time in (("z", "1,234.5"), ("a", "0,25"), ("m", "NaN"))
    )
    told = "--at=2026-03-01T10:00:00Z", "--ended=2026-03-01T10:07:00Z", "--event=pull_request", "--pr=12"
    sitegen("import", sitegen.write("out.xml", junit(*cases)), *told)
    with open_store(sitegen.folder / ".sitegen/store.db") as store:
        [recorded], tests = store.history.jobs().values(), store.history.tests()
        [(_, test_ids, times)] = store.history.cases(recorded.job)
    assert [(tests[test_id].name, took) for test_id, took in zip(test_ids, times, strict=True)] == [
        ("z", 1_234_500),
        ("a", 250),
        ("m", NO_DURATION),
    ]
    job = recorded.job
    assert ((job.ended_at - job.at).seconds, job.event, job.pull, job.trunk) == (
        420,
        "pull_request",
        12,
        False,
    )


def test_a_synced_job_has_its_event_and_its_end(hub, sitegen):
    hub.run(event="schedule").job("test", "success")
    sitegen("sync")
    with closing(sqlite3.connect(".sitegen/store.db")) as db:
        assert db.execute("SELECT event, ended_at > at FROM jobs").fetchall() == [("schedule", 1)]


@pytest.mark.parametrize(
    ("suite", "name"),
    [
        ("com.acme.ExportTest", ""),
        ("com.acme.ExportTest", "com.acme.ExportTest"),
        ("com.acme.ExportTest", "initializationError"),
        ("ExportTest", " "),
    ],
)
def test_a_case_that_stands_for_its_class_is_the_suites_setup(sitegen, suite, name):
    sitegen.add_results(case(name, failure(), suite=suite), case("exports", suite=suite))
    assert results(sitegen) == {("(suite setup)", suite): (0, 1)}


def test_a_go_skip_cites_its_issue_in_its_text(hub, sitegen):
    issue = hub.issue("The vacuum sticks", labels=())
    skipped = f'<skipped message="Skipped">db_test.go:9: {hub.url}/acme/widgets/issues/1</skipped>'
    sitegen.add_results(case("TestVacuum", skipped, suite=PACKAGE))
    sitegen("build")
    test = sitegen.test("TestVacuum")
    assert (test["status"], test["issues"]) == ("disabled", [issue.number])
