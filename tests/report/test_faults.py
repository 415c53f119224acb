"""A flake whose message holds values that masking cannot know."""

import pytest

from tests.support import case, failure

NAMES = ["ash birch", "cedar elm", "fir hazel", "larch maple", "oak pine", "rowan spruce"]
JOBS = [f"test ({version})" for version in ("3.11", "3.12", "3.13")]


def run(sitegen, number, error=None):
    for position, job in enumerate(JOBS):
        result = case("test_add", failure(error) if error and position == number % len(JOBS) else "")
        sitegen.add_results(result, job=job, run=number, commit=f"c{number}")


def flake_with(sitegen, wording):
    for number, names in enumerate(NAMES):
        run(sitegen, 2 * number, wording.format(names))
        run(sitegen, 2 * number + 1)


@pytest.mark.parametrize(
    ("wording", "is_one"),
    [
        ("AssertionError: {}", True),
        ("LookupError: the shelf for these goods was never stocked with {}", True),
        ("LookupError: {}", False),
    ],
)
def test_it_is_filed_as_one_flake(sitegen, wording, is_one):
    flake_with(sitegen, wording)
    assert sitegen.plan() == [("file", None, ["test_add"])] * is_one
    assert ("6 different errors" in sitegen("quarantine").stderr) != is_one
    sitegen("build")
    assert (len(sitegen.json("api/v1/causes.json")["causes"]) == 1) == is_one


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
