import pytest

from sitegen.conventions.ownership import CodeOwners
from tests.support import disabled


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("*", "a/b.py", True),
        ("*.py", "a/b.py", True),
        ("/tests/", "tests/a/b.py", True),
        ("/tests/", "src/tests/b.py", False),
        ("tests/", "src/tests/b.py", True),
        ("tests/*", "tests/b.py", True),
        ("tests/*", "tests/a/b.py", False),
        ("**/gpu", "tests/gpu/b.py", True),
        ("tests/**/b.py", "tests/b.py", True),
        ("Tests/", "tests/b.py", False),
        (r"my\ tests/", "my tests/b.py", True),
        ("test_[ab].py", "test_a.py", False),
        ("app/[id]/", "app/[id]/page.test.js", True),
        (r"app/\[id\]/", "app/[id]/page.test.js", True),
        ("!a.py", "b.py", False),
    ],
)
def test_codeowners_patterns(pattern, path, matches):
    assert CodeOwners(f"{pattern} @dev-a # not @dev-b").of(path)[1] == ("dev-a",) * matches


def test_the_last_line_wins_even_without_owners():
    owners = CodeOwners("* @dev-a\n# * @dev-x\n/tests/ @acme/qa ops@example.com\n/tests/old/\n")
    assert [owners.of(path)[1] for path in ("a.py", "tests/a.py", "tests/old/a.py")] == [
        ("dev-a",),
        ("acme/qa", "ops@example.com"),
        (),
    ]


@pytest.mark.parametrize("from_checkout", [True, False])
def test_three_kinds_of_owner_are_kept_apart(hub, sitegen, from_checkout):
    files = {
        ".github/CODEOWNERS": "/tests/ @acme/qa\n",
        "CODEOWNERS": "* @overruled\n",
        "tests/test_cart.py": '# Owner(s): ["area: cart", "@dev-header"]\n',
    }
    for path, text in files.items():
        sitegen.write(f"checkout/{path}", text) if from_checkout else hub.files.update({path: text})
    tracking = hub.issue("Who follows what", "* area: cart @dev-sub @DEV-CC\n* area: tax @dev-tax", labels=[])
    sitegen.configure(
        owners={"subscriptions": {"Flaky": ["@dev-conf"]}, "subscriptions_issue": tracking.number}
    )
    body = "Test file path: `tests/test_cart.py`\ncc @dev-cc @Dev-A"
    hub.issue(disabled("test_add"), body, labels=["skipped", "flaky"], assignees=["dev-a"])
    sitegen("build", *(["--source", "checkout"] if from_checkout else []))
    test = sitegen.test("test_add")
    assert test["assignees"] == ["dev-a"]
    assert test["code_owners"] == ["acme/qa", "area: cart", "dev-header"]
    assert test["cc"] == ["dev-cc", "Dev-A", "dev-conf", "dev-sub"]
    assert "test_add" in sitegen.text("owners/acme/qa")
