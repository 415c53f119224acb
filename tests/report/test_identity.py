from tests.support import case, disabled, failure, fenced, traceback


def summary(sitegen):
    sitegen("build")
    return [(t["name"], t["status"], t["issues"], t["results"]["failed"]) for t in sitegen.tests()]


def test_every_spelling_of_a_test_is_one_page_and_one_history(hub, sitegen):
    hub.issue(disabled("test_add"), "Platforms: win\ncc @dev-a").close()
    hub.advance(days=1)
    hub.issue("DISABLED tests/test_cart.py::TestCart::test_add", "Platforms: linux\ncc @Dev-A @dev-b")
    sitegen.add_results(case("test_add", failure()), case("test_add", failure(), suite="test_cart.TestCart"))
    assert summary(sitegen) == [("test_add", "disabled", [1, 2], 2)]
    test = sitegen.test("test_add")
    assert (test["times_disabled"], test["platforms"], test["cc"]) == (2, ["linux"], ["dev-a", "dev-b"])
    assert test["file"] == "tests/test_cart.py"
    assert list(sitegen.skip_list()) == ["tests/test_cart.py::TestCart::test_add"]
    assert all(f"../../{test['url']}index.html" in sitegen.html(f"issues/{number}") for number in (1, 2))


def test_equal_names_in_different_modules_are_different_tests(hub, sitegen):
    hub.issue(disabled("test_add"), "Test file path: `test_cart.py`")
    suites = ["test.test_cart.TestCart", "test.gpu.test_cart.TestCart", "test.test_other.TestCart"]
    sitegen.add_results(*(case("test_add", failure(), suite=suite) for suite in suites))
    sitegen("build")
    assert [test["results"]["failed"] for test in sitegen.tests()] == [1, 1, 1]
    assert len({test["url"] for test in sitegen.tests()}) == 3
    assert [test["status"] for test in sitegen.tests() if "other" in test["suite"]] == ["untracked"]


def test_an_issue_that_fits_two_modules_disables_both_and_merges_neither(hub, sitegen):
    hub.issue(disabled("test_add"))
    sitegen.add_results(case("test_add", failure(), suite="a.TestCart"), case("test_add", suite="b.TestCart"))
    assert summary(sitegen) == [("test_add", "disabled", [1], failed) for failed in (0, 1, 0)]


def test_a_wide_name_takes_in_its_tests_but_never_a_longer_name(hub, sitegen):
    hub.issue(disabled("test_add"))
    hub.issue("DISABLED __main__.TestTax")
    sitegen.add_results(
        case("test_add[1]"),
        case("test_add_more", failure()),
        case("test_vat", suite="tests.test_cart.TestTax"),
    )
    assert summary(sitegen) == [
        ("*", "disabled", [2], 0),
        ("test_add", "disabled", [1], 0),
        ("test_add[1]", "disabled", [1], 0),
        ("test_add_more", "untracked", [], 1),
        ("test_vat", "disabled", [2], 0),
    ]


def test_pytorchs_runner_matches_classes_by_prefix_and_drops_dtypes(hub, sitegen):
    sitegen.configure(convention="pytorch")
    hub.issue(disabled("test_add"))
    names = ["test_add_cuda_float16", "test_add_cuda"]
    sitegen.add_results(*(case(name, failure(), suite="TestCartCUDA") for name in names))
    assert [row[:2] for row in summary(sitegen)[1:]] == [(names[1], "untracked"), (names[0], "disabled")]


def test_duplicates_merge_their_platforms_and_count_once(hub, sitegen):
    for name, lines in {"test_a": ["linux", "win, linux"], "test_b": ["linux", ""]}.items():
        for line in lines:
            hub.issue(disabled(name), f"Platforms: {line}")
    sitegen("build")
    assert [entry[2] for entry in sitegen.skip_list().values()] == [["linux", "win"], []]
    assert [test["times_disabled"] for test in sitegen.tests()] == [1, 1]


def test_names_that_differ_only_in_case_or_script_get_pages_of_their_own(hub, sitegen):
    for name in (
        "test_a",
        "test_A",
        "test_日本",
        "test_中国",
        "test_" + "x" * 200 + "1",
        "test_" + "x" * 200 + "2",
    ):
        hub.issue(disabled(name))
    sitegen("build")
    urls = [test["url"] for test in sitegen.tests()]
    assert len({url.lower() for url in urls}) == 6
    assert all(url.isascii() and len(url) < 100 for url in urls)


def test_one_cause_joins_issues_and_ci(hub, sitegen):
    hub.issue(disabled("test_add"), fenced(traceback("OSError: port 4001 is taken")) + "\ncc @dev-a")
    sitegen.add_results(case("test_pay", failure("OSError: port 5123 is taken")))
    sitegen("build")
    [signature] = sitegen.json("api/v1/signatures.json")["signatures"]
    assert signature["headline"] == "OSError: port <n> is taken"
    assert signature["tests"] == [test["url"] for test in sitegen.tests()]
    assert "test_pay" in sitegen.text(signature["url"])
    assert "test_add" in sitegen.text("owners/dev-a")


def test_a_test_taken_out_of_a_list_keeps_its_page(hub, sitegen):
    listed = "disable the following tests:\n" + fenced("test_a (__main__.TestCart)")
    issue = hub.issue("DISABLED MULTIPLE cart", listed)
    issue.comment(
        "The following tests were removed from the list: test_b (__main__.TestCart)", "github-actions[bot]"
    )
    assert summary(sitegen) == [("test_a", "disabled", [1], 0), ("test_b", "enabled", [1], 0)]


def test_javascript_namesakes_are_told_apart_by_file(sitegen):
    sitegen.add_results(
        *(f'<testcase classname="test" name="works" file="{n}.test.js">{failure()}</testcase>' for n in "ab")
    )
    assert summary(sitegen) == [("works", "untracked", [], 1)] * 2


def test_an_accent_in_one_part_or_two_is_one_name(hub, sitegen):
    hub.issue(disabled("test_cafe\u0301"))
    sitegen.add_results(case("test_caf\xe9", failure()))
    sitegen("build")
    assert [(test["status"], test["results"]["failed"]) for test in sitegen.tests()] == [("disabled", 1)]
