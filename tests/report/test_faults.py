"""A flake whose message holds values that masking cannot know."""

import pytest

from tests.support import case, failure

NAMES = ["ash birch", "cedar elm", "fir hazel", "larch maple", "oak pine", "rowan spruce"]
JOBS = [f"test ({version})" for version in ("3.11", "3.12", "3.13")]


def run(sitegen, number, error="", statement="assert is_stocked, wanted"):
    failed = failure(error).replace("return price(self.items)", statement)
    for position, job in enumerate(JOBS):
        result = case("test_add", failed if error and position == number % len(JOBS) else "")
        sitegen.add_results(result, job=job, run=number, commit=f"c{number}")


def flake_with(sitegen, wording, *statement):
    for number, names in enumerate(NAMES):
        run(sitegen, 2 * number, wording.format(names), *statement)
        run(sitegen, 2 * number + 1)


@pytest.mark.parametrize(
    ("wording", "statement", "is_one"),
    [
        ("AssertionError: {}", "self.assertTrue(is_stocked, wanted)", True),
        ("LookupError: {}", "raise LookupError(wanted)", True),
        ("TypeError: stock() got the unexpected keyword arguments {}", "stock(**wanted)", False),
    ],
)
def test_one_check_is_one_flake_but_like_words_may_be_several_bugs(sitegen, wording, statement, is_one):
    flake_with(sitegen, wording, statement)
    assert sitegen.plan() == [("file", None, ["test_add"])] * is_one
    assert ("6 different errors" in sitegen("quarantine").stderr) != is_one
    sitegen("build")
    assert len(sitegen.json("api/v1/causes.json")["causes"]) == 1 or not is_one


def test_it_is_proved_at_its_whole_rate_and_leaves_no_incident(sitegen):
    flake_with(sitegen, "AssertionError: {}")
    sitegen("build", "--offline")
    assert sitegen.test("test_add")["proof"]["rate"] > 0.05
    for number in range(20, 50):
        run(sitegen, number)
    sitegen("build", "--offline")
    assert sitegen.json("api/v1/incidents.json")["incidents"] == []


def test_another_status_is_another_fault(sitegen):
    for number, status in enumerate((429, 500)):
        run(sitegen, number, f"AssertionError: the request ended with HTTP status {status}")
    sitegen("build", "--offline")
    assert len(sitegen.json("api/v1/causes.json")["causes"]) == 2
