"""Passes prove a fix only where the test failed, and only after a silence that is long for this test."""

import pytest

from tests.support import case, disabled, failure, flake, junit, skip, zipped

PASSES, FLAKES = case("test_add"), case("test_add", flake())
OLD, NEW = "test (ubuntu, 3.11)", "test (ubuntu, 3.14)"


def flake_in(sitegen, *jobs, beside=(), hours=1, **flags):
    for job in (jobs * 3)[:3]:
        sitegen.add_results(FLAKES, job=job, hours=hours, **flags)
        for other in beside:
            sitegen.add_results(PASSES, job=other, hours=0)


def pass_in(sitegen, job, hours=1, **flags):
    for _ in range(3):
        sitegen.add_results(*[PASSES] * 100, job=job, hours=hours, **flags)


def outcome(sitegen):
    sitegen.hub.advance(days=15)
    is_resolved = [kind for kind, *_ in sitegen.plan()] == ["resolve"]
    sitegen("build")
    test = sitegen.test("test_add")
    assert is_resolved == (test["verdict"] == "fixed")
    return is_resolved, sitegen.text(test["url"])


@pytest.mark.parametrize(
    ("failed_in", "spared", "passed_in", "is_fixed"),
    [
        ([NEW], [OLD], OLD, False),
        ([NEW], [], OLD, False),
        ([NEW], [OLD], NEW, True),
        ([NEW], [OLD], "rerun disabled (ubuntu, 3.11)", False),
        ([NEW], [], "rerun disabled (ubuntu, 3.11)", False),
        ([NEW], [OLD], "rerun disabled (ubuntu)", False),
        ([NEW], [OLD], "rerun disabled (3.14)", True),
        ([NEW], [], "rerun disabled (ubuntu-24.04)", True),
        ([NEW, OLD], [], OLD, False),
        ([NEW, OLD], [], "rerun disabled (ubuntu)", True),
        ([NEW], [OLD], "unit tests (ubuntu, 3.14)", True),
        (["test (ubuntu, 14, 22)"], ["test (ubuntu, 14, 20)"], "test (ubuntu, 14, 20)", False),
        (["test (ubuntu, 14, 22)"], ["test (ubuntu, 1, 22)"], "test (ubuntu, 2, 22)", True),
        (["integration"], ["unit"], "unit", False),
        (["test (gpu)"], [], "test (cpu)", False),
    ],
)
def test_passes_count_in_the_job_that_failed_or_one_that_stands_for_it(
    hub, sitegen, failed_in, spared, passed_in, is_fixed
):
    flake_in(sitegen, *failed_in, beside=spared)
    hub.issue(disabled("test_add"), "Platforms: linux")
    pass_in(sitegen, passed_in)
    is_resolved, page = outcome(sitegen)
    assert is_resolved == is_fixed
    assert (f"in “{failed_in[0]}”" in page) != is_fixed


def test_the_proof_of_a_rare_flake_takes_no_more_runs_than_its_verdict(hub, sitegen):
    for _ in range(3):
        pass_in(sitegen, NEW)
        sitegen.add_results(FLAKES, job=NEW)
    hub.issue(disabled("test_add"))
    sitegen("build")
    proof = sitegen.test("test_add")["proof"]
    assert (proof["rate"] < 0.02, proof["runs"]) == (True, 149)


@pytest.mark.parametrize("body", ["", "Platforms: linux"])
def test_reruns_on_linux_prove_nothing_of_a_flake_on_windows(hub, sitegen, body):
    flake_in(sitegen, "test", platform="windows")
    hub.issue(disabled("test_add"), body)
    pass_in(sitegen, "rerun disabled", hours=24 * 6)
    is_resolved, page = outcome(sitegen)
    assert (is_resolved, "0 of 20 passes on windows" in page) == (False, True)


@pytest.mark.parametrize("was_skipped_before", [False, True])
def test_a_platform_is_excused_only_if_the_test_is_not_meant_to_run_there(hub, sitegen, was_skipped_before):
    if was_skipped_before:
        sitegen.add_results(case("test_add", skip()), platform="windows")
    hub.advance(days=1)
    hub.issue(disabled("test_add"))
    sitegen.add_results(case("test_add", skip()), platform="windows")
    pass_in(sitegen, "rerun disabled")
    is_resolved, page = outcome(sitegen)
    assert is_resolved == was_skipped_before
    assert ("On windows it has only been skipped" if is_resolved else "0 of 149 passes on windows") in page


@pytest.mark.parametrize("has_company", [False, True])
def test_a_test_that_failed_among_others_must_pass_among_them(hub, sitegen, has_company):
    others = [case(f"test_{n}") for n in range(10)]
    for fails in (False, True) * 3:
        sitegen.add_results(case("test_add", failure() if fails else ""), *others, job="test")
    hub.issue(disabled("test_add"))
    for _ in range(3):
        sitegen.add_results(*[PASSES] * 100, *others[: 10 if has_company else 1], job="rerun disabled")
    is_resolved, page = outcome(sitegen)
    assert (is_resolved, "It must pass in a run of the whole suite" in page) == (has_company, not has_company)


def test_an_outage_in_the_rerun_job_does_not_hold_back_a_cured_flake(hub, sitegen):
    flake_in(sitegen, "test")
    hub.issue(disabled("test_add"))
    pass_in(sitegen, "rerun disabled")
    names = ["add", *range(20)]
    sitegen.add_results(*(case(f"test_{n}", failure("OSError: no van")) for n in names), job="rerun disabled")
    sitegen.add_results(PASSES, job="rerun disabled")
    assert outcome(sitegen)[0]


def test_a_rare_flake_is_not_fixed_by_a_silence_that_is_usual_for_it(hub, sitegen):
    def pass_for(passes):
        for _ in range(passes // 10):
            sitegen.add_results(*[PASSES] * 10, job="test", hours=4)

    def verdict_after(passes):
        pass_for(passes)
        sitegen("build")
        return sitegen.test("test_add")["verdict"]

    for _ in range(2):
        pass_for(200)
        sitegen.add_results(FLAKES, job="test")
    assert (verdict_after(200), verdict_after(3000)) == ("flaky", "fixed")


def test_a_fixed_test_is_never_filed(sitegen):
    flake_in(sitegen, "test")
    assert sitegen.plan()
    pass_in(sitegen, "test")
    sitegen("build")
    assert (sitegen.test("test_add")["verdict"], sitegen.plan()) == ("fixed", [])


@pytest.mark.parametrize(("days", "is_fixed"), [(5, False), (15, True)])
def test_a_job_that_has_left_the_matrix_is_not_waited_for(hub, sitegen, days, is_fixed):
    flake_in(sitegen, OLD, beside=[NEW])
    hub.issue(disabled("test_add"), "Platforms: linux")
    pass_in(sitegen, NEW, hours=24 * days)
    assert outcome(sitegen)[0] == is_fixed


def test_curing_the_common_error_does_not_rule_out_the_rare_one(hub, sitegen):
    for number in range(100):
        error = "OSError: no till" if number % 20 == 8 else "KeyError: 'sku'" * (number % 2)
        sitegen.add_results(case("test_add", error and flake(error)), job="test")
    hub.issue(disabled("test_add"))
    for _ in range(25):
        sitegen.add_results(PASSES, job="test")
    assert not outcome(sitegen)[0]
    assert sitegen.test("test_add")["outlook"]["fails_again"] > 0.5


@pytest.mark.parametrize(("rerun", "is_fixed"), [("rerun disabled (ubuntu, 3.11)", False), (NEW, True)])
def test_where_it_failed_is_remembered_once_the_failures_have_aged_out(hub, sitegen, rerun, is_fixed):
    sitegen.configure(history={"retention_days": 20})
    for _ in range(3):
        sitegen.add_results(case("test_add", failure()), job=NEW)
    hub.issue(disabled("test_add"))
    for _ in range(3):
        sitegen.add_results(case("test_add", skip()), job=NEW, hours=24 * 15)
        pass_in(sitegen, rerun)
    assert outcome(sitegen)[0] == is_fixed
    assert sitegen.test("test_add")["results"]["failed"] == 0


@pytest.mark.parametrize(
    ("rerun", "company", "remedy"),
    [
        ("rerun disabled (3.14)", 0, "Mute disabled tests"),
        ("rerun disabled (3.11)", 10, "the same matrix"),
        (None, 0, "sitegen init --rerun"),
        ("rerun disabled (3.14)", 10, None),
    ],
)
def test_the_audit_says_when_nothing_can_ever_prove_a_fix(hub, sitegen, rerun, company, remedy):
    others = [case(f"test_{n}") for n in range(10)]
    for fails in (False, True) * 3:
        sitegen.add_results(case("test_add", failure() * fails), *others, job=NEW)
    hub.issue(disabled("test_add"))
    for _ in range(2):
        sitegen.add_results(case("test_add", skip()), *others, job=NEW, hours=24 * 8)
        if rerun:
            sitegen.add_results(*[PASSES] * 5, *others[:company], job=rerun)
    sitegen("build")
    found = [
        each for each in sitegen.json("api/v1/findings.json")["findings"] if each["kind"] == "unprovable"
    ]
    assert [remedy in each["remedy"] for each in found] == [True] * bool(remedy)


def test_a_test_that_failed_again_and_is_fixed_again_needs_nothing(hub, sitegen):
    hub.issue(disabled("test_add")).close()
    flake_in(sitegen, "test")
    pass_in(sitegen, "test")
    sitegen("build")
    test = sitegen.test("test_add")
    page = sitegen.text(test["url"])
    assert (test["verdict"], "Fix it" in page, "fix the test" in page) == ("fixed", False, False)


def test_a_retry_in_a_report_of_its_own_does_not_show_that_the_other_tests_are_innocent(hub, sitegen):
    others = [case(f"test_{n}") for n in range(10)]
    for run in range(3):
        sitegen.add_results(case("test_add", failure()), *others, job="test", run=run, commit=run)
        sitegen.add_results(PASSES, job="test", run=run, commit=run, hours=0)
    hub.issue(disabled("test_add"))
    pass_in(sitegen, "rerun disabled")
    is_resolved, page = outcome(sitegen)
    assert (is_resolved, "It must pass in a run of the whole suite" in page) == (False, True)


def test_a_test_whose_job_now_dies_is_not_fixed(hub, sitegen):
    hub.issue(disabled("test_add"))
    for _ in range(3):
        run = hub.run()
        hub.advance(hours=1)
        run.artifact(f"junit-{run.job().id}", zipped({"junit.xml": junit(*[PASSES] * 100)}))
    assert outcome(sitegen)[0]
    hub.run().job("test", "failure", "Fatal Python error: Segmentation fault")
    is_resolved, page = outcome(sitegen)
    assert (is_resolved, "which may have crashed" in page) == (False, True)


def test_a_rerun_job_that_has_had_the_error_stands_for_any_other(hub, sitegen):
    flake_in(sitegen, NEW, beside=[OLD])
    hub.issue(disabled("test_add"))
    flake_in(sitegen, "rerun disabled (ubuntu, 3.11)")
    pass_in(sitegen, "rerun disabled (ubuntu, 3.11)")
    assert outcome(sitegen)[0]


def test_a_number_in_a_name_that_is_new_on_every_run_is_no_version(hub, sitegen):
    flake_in(sitegen, "test 101", "test 102", "test 103")
    hub.issue(disabled("test_add"))
    for number in (104, 105, 106):
        sitegen.add_results(*[PASSES] * 100, job=f"test {number}")
    assert outcome(sitegen)[0]


def test_flakes_that_passed_on_a_retry_are_not_taken_for_bad_commits_in_the_rate(sitegen):
    for _ in range(3):
        sitegen.add_results(*[PASSES] * 200, job="test")
        sitegen.add_results(FLAKES, job="test")
    sitegen("build")
    assert sitegen.test("test_add")["proof"]["rate"] < 0.01
