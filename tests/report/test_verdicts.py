import pytest

from sitegen.luck import passes_needed
from tests.support import case, disabled, failure, fenced, flake, junit, skip, traceback

OUTCOMES = {"P": case("test_add"), "F": case("test_add", failure()), "R": case("test_add", flake())}
OTHER = case("test_other")


def play(sitegen, story, **flags):
    """A commit for each letter: passes, fails, or is retried and passes."""
    for position, letter in enumerate(story):
        sitegen.add_results(OUTCOMES[letter], **{"commit": f"{position}{story}"} | flags)


def rerun(sitegen, total, commits=3, outcome=OUTCOMES["P"], **flags):
    for position in range(commits):
        sitegen.add_results(*[outcome] * ((total + position) // commits), rerun=True, **flags)


FIXED = (
    "It has had 149 passes on linux since it was reported, "
    "too many for a test that still fails at an assumed rate of 2%."
)


def lacking(passes, platform, remark=""):
    return "unknown", f"So far it has {passes} of 149 passes on {platform} needed to count as fixed{remark}."


def verdict(sitegen):
    sitegen("build")
    test = sitegen.test("test_add")
    assert test["evidence"] in sitegen.text(test["url"])
    return test["verdict"], test["evidence"]


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("PPR", "flaky"),
        ("PFPFP", "flaky"),
        ("PFPFF", "flaky"),
        ("PPFFF", "broken"),
        ("PFPPPPPFFFF", "broken"),
        ("PFFFPP", "unknown"),
    ],
)
def test_flaky_or_broken(sitegen, story, expected):
    play(sitegen, story)
    assert verdict(sitegen)[0] == expected


def test_it_is_not_broken_once_it_passes_in_the_job_under_a_new_name(sitegen):
    play(sitegen, "PPFFF", job="test (3.12)")
    play(sitegen, "PP", job="unit (3.12)")
    assert verdict(sitegen)[0] == "unknown"


def test_broken_names_the_last_good_and_first_bad_commits(sitegen):
    play(sitegen, "PPFF")
    evidence = verdict(sitegen)[1]
    assert "since commit 2PPFF" in evidence
    assert "last passing on commit 1PPFF" in evidence


@pytest.mark.parametrize(("second_job", "expected"), [("py3.12", "flaky"), ("py3.13", "broken")])
def test_a_pass_on_the_same_commit_counts_only_in_the_same_job(sitegen, second_job, expected):
    play(sitegen, "P", commit="abc", job=second_job)
    play(sitegen, "F", commit="abc", job="py3.12")
    assert verdict(sitegen)[0] == expected


@pytest.mark.parametrize(
    ("passes", "commits", "expected"),
    [
        (
            149,
            3,
            ("fixed", FIXED),
        ),
        (148, 3, lacking(148, "linux")),
        (
            300,
            2,
            (
                "unknown",
                "It has had 300 passes on linux since it was reported, but on 2 of the 3 commits needed.",
            ),
        ),
    ],
)
def test_without_a_rate_it_takes_149_passes_on_three_commits(hub, sitegen, passes, commits, expected):
    counts = "Over the past 3 hours, it has been determined flaky in 3 workflow(s) with 3 failures and 3 successes."
    hub.issue(disabled("test_add"), f"Platforms: linux\n{counts}")
    rerun(sitegen, passes, commits)
    assert verdict(sitegen) == expected


def test_passes_elsewhere_and_skips_prove_nothing(hub, sitegen):
    hub.issue(disabled("test_add"), "Platforms: rocm")
    rerun(sitegen, 300)
    assert verdict(sitegen) == ("unknown", "CI has no results for it on rocm.")
    rerun(sitegen, 300, outcome=case("test_add", skip()), platform="rocm")
    assert verdict(sitegen) == lacking(0, "rocm", " (a skip is not a pass)")


def test_disabled_everywhere_needs_every_platform_where_it_has_run(hub, sitegen):
    hub.issue(disabled("test_add"))
    rerun(sitegen, 150)
    assert verdict(sitegen)[0] == "fixed"
    play(sitegen, "P", platform="win")
    assert verdict(sitegen) == lacking(1, "windows")
    assert sitegen.test("test_add")["verdicts"] == {"linux": "fixed", "windows": "unknown"}


def test_a_known_high_rate_takes_fewer_passes_but_never_under_twenty(hub, sitegen):
    hub.issue(disabled("test_add"))
    play(sitegen, "FPFFPFFF")
    rerun(sitegen, 19)
    assert verdict(sitegen)[0] != "fixed"
    rerun(sitegen, 1, commits=1)
    assert verdict(sitegen)[0] == "fixed"
    play(sitegen, "R")
    assert verdict(sitegen)[0] == "flaky"


def test_passes_from_before_a_reopening_do_not_count(hub, sitegen):
    issue = hub.issue(disabled("test_add"))
    rerun(sitegen, 206)
    issue.close()
    hub.advance(hours=1)
    issue.reopen()
    assert verdict(sitegen) == lacking(0, "linux")


def test_a_rarer_failure_takes_more_passes_up_to_a_limit():
    assert [passes_needed(rate) for rate in (0.5, 0.1, 0.02, 0.001)] == [20, 29, 149, 149]


@pytest.mark.parametrize(
    ("later", "days", "expected"),
    [
        ([OTHER], 16, "gone"),
        ([OTHER], 10, "unknown"),
        ([OTHER, case("test_add", skip())], 16, "unknown"),
        ([case("test_other", suite="tests.test_tax.TestTax")], 16, "unknown"),
    ],
)
def test_gone_needs_a_running_suite_and_a_long_absence(hub, sitegen, later, days, expected):
    hub.issue(disabled("test_add"))
    sitegen.add_results(OUTCOMES["P"], OTHER)
    sitegen.add_results(*later, hours=24 * days)
    assert verdict(sitegen)[0] == expected


def test_without_results_the_site_says_what_it_lacks(hub, sitegen):
    hub.issue(disabled("test_add"))
    assert verdict(sitegen) == (
        "unknown",
        "CI has no results for this test, so sitegen cannot tell whether it still fails.",
    )


def test_retries_in_one_job_are_no_rate(hub, sitegen):
    hub.issue(disabled("test_add"))
    sitegen.add_results(case("test_add", failure(tag="rerun") * 2, failure()))
    rerun(sitegen, 100)
    assert verdict(sitegen)[0] != "fixed"


def test_passes_from_earlier_that_day_do_not_count(hub, sitegen):
    rerun(sitegen, 600, commits=1)
    hub.advance(hours=1)
    hub.issue(disabled("test_add"))
    rerun(sitegen, 3)
    assert verdict(sitegen) == lacking(3, "linux")


def test_a_short_hash_and_a_missing_one_are_no_further_commits(hub, sitegen):
    hub.issue(disabled("test_add"))
    for commit in ("abcdef0" + "1" * 33, "abcdef0", ""):
        rerun(sitegen, 50, commits=1, commit=commit)
    assert "on 1 of the 3 commits" in verdict(sitegen)[1]


def test_a_strangers_issue_neither_resets_the_verdict_nor_adds_owners(hub, sitegen):
    hub.issue(disabled("test_add"))
    rerun(sitegen, 150)
    hub.issue(disabled("test_add"), "cc @spam", author="stranger", labels=[])
    assert (verdict(sitegen)[0], sitegen.test("test_add")["cc"]) == ("fixed", [])


def test_a_report_from_the_future_hides_nothing(sitegen):
    play(sitegen, "PFF")
    report = sitegen.write("future.xml", junit(OTHER, timestamp="2099-01-01T00:00:00"))
    assert "1 Jan 2099, which is in the future" in sitegen("import", report).stderr
    assert verdict(sitegen)[0] == "broken"


def test_the_log_of_some_other_job_is_never_cited_as_a_pass(hub, sitegen):
    log = f"2026-03-01T09:00:00Z start\nFAIL: test_pay (shop.TestCart)\n{traceback('OSError: no till')}"
    sitegen("import", sitegen.write("a.log", log), sitegen.write("a.xml", junit(case("test_add", failure()))))
    assert verdict(sitegen) == ("broken", "It has failed in its only run since the run of 2 Mar 2026.")


def test_a_cause_whose_tests_are_fixed_ranks_below_one_that_still_needs_work(hub, sitegen):
    for name, error in (
        ("test_add", "OSError: mended"),
        ("test_sum", "OSError: mended"),
        ("test_pay", "OSError: open"),
    ):
        hub.issue(disabled(name), fenced(traceback(error)))
    for _ in range(3):
        sitegen.add_results(*[case("test_add"), case("test_sum")] * 50, rerun=True)
    sitegen("build")
    causes = sitegen.json("api/v1/signatures.json")["signatures"]
    assert [each["headline"] for each in causes] == ["OSError: open", "OSError: mended"]
