import pytest

from sitegen.conventions.issues import read_issue
from tests.support import preset

DISABLED = preset("disabled")


@pytest.mark.parametrize(
    ("subject", "name", "suite", "key"),
    [
        ("test_a (__main__.TestB)", "test_a", "__main__.TestB", None),
        ("test_a  (__main__. TestB) ", "test_a", "__main__.TestB", "test_a (__main__.TestB)"),
        ("test_a (__main__.TestB", "test_a", "__main__.TestB", "test_a (__main__.TestB)"),
        ("test_a(__main__.TestB)", "test_a", "__main__.TestB", "test_a (__main__.TestB)"),
        ("`test_a (__main__.TestB)`", "test_a", "__main__.TestB", "test_a (__main__.TestB)"),
        ("test_a (__main__.TestB) (only with int8)", "test_a", "__main__.TestB", "test_a (__main__.TestB)"),
        ("test_a (shop.TestB.test_a)", "test_a", "shop.TestB", "test_a (shop.TestB)"),
        ("test_a_Opt(on=True)_b (__main__.TestB)", "test_a_Opt(on=True)_b", "__main__.TestB", None),
        ("test_a_red, green (__main__.TestB)", "test_a_red, green", "__main__.TestB", None),
        ("test_a[two words] (tests.test_b)", "test_a[two words]", "tests.test_b", None),
        ("test_a_1/2_x:3 (make.<locals>.Case)", "test_a_1/2_x:3", "make.<locals>.Case", None),
        ("test_größe (__main__.TestMaß)", "test_größe", "__main__.TestMaß", None),
        ("QueueTest.PopsInOrder", "PopsInOrder", "QueueTest", "PopsInOrder (QueueTest)"),
        ("tests/test_b.py::test_a[x::y (z)]", "test_a[x::y (z)]", None, None),
        ("tests/test_b.py::TestB::Inner::test_a", "test_a", "TestB.Inner", None),
        ("tests/test_b.py::TestB", "*", "TestB", None),
        ("__main__.TestB", "*", "__main__.TestB", "* (__main__.TestB)"),
        ("* (__main__.TestB)", "*", "__main__.TestB", None),
    ],
)
def test_tests_as_people_type_them(subject, name, suite, key):
    [target] = read_issue(f"DISABLED {subject}", "", DISABLED).targets
    assert (target.name, target.suite, target.key) == (name, suite, key or subject)


@pytest.mark.parametrize(
    "job",
    ["ci / linux / test (default)", "nightly-wheels", "build (linux)", "test (ubuntu-latest, 3.12)", "Lint"],
)
@pytest.mark.parametrize(("prefix", "kind"), [("DISABLED", "job"), ("UNSTABLE", "unstable")])
def test_jobs(job, prefix, kind):
    reading = read_issue(f"{prefix} {job}", "", DISABLED)
    assert (reading.kind, reading.job, reading.targets) == (kind, job, ())


@pytest.mark.parametrize(
    "title",
    ["Disabled buttons look wrong", "Why is test_a DISABLED?", "DISABLED_tests flag", "Disable test_a soon"],
)
def test_titles_that_merely_hold_the_word(title):
    assert read_issue(title, "", DISABLED) is None


@pytest.mark.parametrize(
    "title",
    [
        "DISABLED",
        "DISABLED test_a",
        "DISABLED the slow test (again)",
        "DISABLED MULTIPLE without a list",
        "Disabled test_a (__main__.TestB)",
        "[DISABLED] test_a (__main__.TestB)",
    ],
)
def test_titles_meant_as_a_disable_say_what_is_wrong(title):
    reading = read_issue(title, "", DISABLED)
    assert reading.faults
    assert not reading.targets


def test_a_list_has_platforms_of_its_own_and_ignores_the_example():
    body = (
        "Platforms: windows\r\n\r\nWe will disable the following tests:\r\n```\r\n"
        "test_a (__main__.TestB): linux, mac\r\n  test_n:2 (__main__.TestB)\r\n"
        "t/test_c.py::test_d[a:b]: win\r\n???\r\n```\r\n"
        "For example:\r\n```\r\ntest_example (__main__.TestExample): rocm\r\n```"
    )
    reading = read_issue("DISABLED MULTIPLE cart tests", body, DISABLED)
    assert [(target.key, target.platforms) for target in reading.targets] == [
        ("test_a (__main__.TestB)", ("linux", "mac")),
        ("test_n:2 (__main__.TestB)", ()),
        ("t/test_c.py::test_d[a:b]", ("win",)),
    ]
    assert "???" in reading.faults[0]
