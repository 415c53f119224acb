"""Listing the marks of a checkout with 20,000 test files in five languages, one in ten of which has a mark."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import SITEGEN, compare, print_ratio, run

FILES, TESTS_A_FILE, MARKED_EVERY = 20_000, 25, 10
# Each has a file's name, its start, a test, and the mark.
LANGUAGES = (
    ("test_{}.py", "import pytest\n", "MARKdef test_NUMBER():\nBODY\n", "@pytest.mark.skip(reason='slow')\n"),
    ("a{}.test.ts", "", "itMARK('adds NUMBER', () => {\nBODY});\n", ".skip"),
    (
        "a{}_test.go",
        'package a\nimport "testing"\n',
        "func TestNUMBER(t *testing.T) {\nMARKBODY}\n",
        "t.Skip()\n",
    ),
    ("a{}.rs", "", "#[test]\nMARKfn adds_NUMBER() {\nBODY}\n", "#[ignore]\n"),
    ("a{}_spec.rb", "", "MARKit 'adds NUMBER' do\nBODYend\n", "x"),
)
BODY = "".join(f"    check_that(total_of(basket, {line}), expected_total({line}));\n" for line in range(4))


def _write_checkout(folder: Path, files: int) -> int:
    size = 0
    for number in range(files):
        name, start, test, mark = LANGUAGES[number // MARKED_EVERY % len(LANGUAGES)]
        marks = [mark if number % MARKED_EVERY == 0 else "", *[""] * (TESTS_A_FILE - 1)]
        tests = (test.replace("MARK", own).replace("NUMBER", f"{number}_{n}") for n, own in enumerate(marks))
        file = folder / f"part{number // 100}/tests" / name.format(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        size += file.write_text(start + "".join(tests).replace("BODY", BODY))
    git = "git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com"
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Add the tests")):
        subprocess.run([*git, *arguments], cwd=folder, check=True)
    return size


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {f"{files:,} files": Path(scratch, str(files)) for files in (FILES, FILES // 10)}
        for name, folder in folders.items():
            size = _write_checkout(folder, int(folder.name))
            print(
                f"{name}, {size / 1e6:.0f} MB; the first time, with git's dates: {run(folder, SITEGEN, 'skips')}"
            )
        seconds = compare({name: partial(run, folder, SITEGEN, "skips") for name, folder in folders.items()})
        print_ratio("ten times the marks: {:.1f} times the time", seconds, *folders)


if __name__ == "__main__":
    main()
