import shutil
from pathlib import Path

import pytest

PLAIN = "def test_a():\n    pass\n\n\ndef test_b():\n    pass\n"


def skipped(*names, reason="slow"):
    text = PLAIN
    for name in names:
        text = text.replace(f"def {name}", f"@pytest.mark.skip(reason={reason!r})\ndef {name}")
    return text


def test_a_mark_keeps_its_date_when_it_is_reworded_and_its_file_is_renamed(repository):
    repository.commit({"test_a.py": PLAIN}, "2019-01-01")
    first = repository.commit({"test_a.py": skipped("test_a")}, "2020-02-02", "Dev B")
    repository.commit({"test_a.py": skipped("test_a", reason="too slow")}, "2021-03-03")
    repository.git("mv", "test_a.py", "test_é b.py")
    repository.commit({}, "2022-04-04")
    repository.write({"test_é b.py": skipped("test_a", "test_b", reason="not committed")})
    assert [(mark["since"], mark["commit"], mark["added_by"]) for mark in repository.marks()] == [
        ("2020-02-02T12:00:00Z", first, "Dev B"),
        (None, None, None),
    ]


@pytest.mark.parametrize(("depth", "dates"), [(1, [None, None]), (2, [None, "2022-01-01T12:00:00Z"])])
def test_a_shallow_clone_gives_no_false_date(repository, sitegen, depth, dates):
    repository.commit({"test_a.py": skipped("test_a")}, "2020-01-01")
    repository.commit({"README": ""}, "2021-01-01")
    repository.commit({"test_a.py": skipped("test_a", "test_b")}, "2022-01-01")
    repository.git("clone", "-q", f"--depth={depth}", sitegen.folder.as_uri(), "clone")
    assert [mark["since"] for mark in repository.marks("--source=clone")] == dates
    repository.git("-C", "clone", "fetch", "-q", "--unshallow")
    assert repository.marks("--source=clone")[0]["since"] == "2020-01-01T12:00:00Z"


def test_git_is_not_asked_again_about_a_file_that_has_not_changed(repository, sitegen, monkeypatch):
    repository.commit({"test_a.py": skipped("test_a"), "test_b.py": skipped("test_a")})
    repository.marks()
    repository.commit({"test_b.py": skipped("test_a", "test_b")})
    monkeypatch.setenv("GIT_TRACE", str(sitegen.folder / ".git/trace"))
    assert all(mark["since"] for mark in repository.marks())
    blames = [line for line in Path(".git/trace").read_text().splitlines() if " blame " in line]
    assert {line.split()[-1] for line in blames} == {"test_b.py"}


def test_since_lists_what_a_change_adds_and_not_what_it_moves(repository, sitegen):
    repository.commit({"test_a.py": skipped("test_a"), "test_old.py": skipped("test_b", reason="old")})
    repository.git("switch", "-qc", "topic")
    shutil.move("test_old.py", "test_moved.py")
    repository.commit({"test_a.py": "\n\n" + "import os\n" + skipped("test_a", reason="reworded")})
    assert "No such marks" in sitegen("skips", "--since=main", "--strict").stdout

    repository.write({"test_new.py": skipped("test_a", reason="hangs, #3")})
    assert [mark["path"] for mark in repository.marks("--since=main", "--strict")] == ["test_new.py"]

    needs = "@pytest.mark.skipif(OLD, reason='needs 3.12')\ndef test_c(): pass\n"
    repository.write(
        {"test_a.py": skipped("test_a", "test_b") + needs, "a.test.js": "it.only('a', () => {});"}
    )
    errors = sitegen("skips", "--since=main", "--strict", exit_code=1).stderr.splitlines()[1:]
    assert errors == ["  a.test.js:1: a focus", "  test_a.py:6: a skip that cites no issue"]


def test_since_an_unknown_commit(repository, sitegen):
    repository.commit({"test_a.py": PLAIN})
    assert "knows no commit nowhere" in sitegen("skips", "--since=nowhere", exit_code=2).stderr


def test_a_mark_keeps_its_date_when_its_test_moves_to_another_file(repository):
    others = "".join(f"def test_{number}(): pass\n" for number in range(40))
    repository.commit({"test_a.py": skipped("test_a") + others}, "2020-02-02")
    repository.commit({"test_a.py": others, "test_b.py": skipped("test_a")}, "2021-03-03")
    assert [mark["since"] for mark in repository.marks()] == ["2020-02-02T12:00:00Z"]
