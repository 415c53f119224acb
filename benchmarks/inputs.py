"""Seeded inputs for the benchmarks. The same arguments give the same bytes."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.sax.saxutils import escape

from sitegen.cli.console import Console
from sitegen.collect.files import Importer, Origin
from sitegen.config import Config
from sitegen.model import iso
from sitegen.project import Project
from sitegen.store import open_store

NOW = datetime(2026, 4, 1, tzinfo=UTC)
STAMP = "2026-03-02T09:00:00.1234567Z "
OPEN_ISSUES = 500

_WORDS = ("lease", "shard", "queue", "index", "graph", "cache", "batch", "token", "frame", "route")

_BODY = """Platforms: linux

CI keeps failing this test now and then, so it is switched off. Here are its
[latest failures](https://ci.example.com/flakytest?name={name}&suite={suite}), and the
[log of one](https://github.com/acme/widgets/runs/{run}).

Over the past 6 hours, it has been determined flaky in 3 workflow(s) with 3 failures and 3 successes.

**Before you start:** a green job does not show that the test is sound, since a failed test is tried again.
1. Open the log above, and unfold the step that runs the tests.
2. Search it for `{name}`.
3. Compare the attempts that failed with the one that passed.
4. Close this issue once the fix is on the default branch.

<details><summary>The error</summary>

```
======================================================================
ERROR: {name} (__main__.{suite})
----------------------------------------------------------------------
{traceback}

----------------------------------------------------------------------
Ran 1 test in 3.204s

FAILED (errors=1)
```

</details>

Test file path: `{file}`

cc {people}"""
_COMMENTS = (
    "<!-- validation-comment-start -->The title names one test, which CI will skip within the hour.\n\n"
    "* Platforms: linux\n\nTo change those, edit the line `Platforms:` in the body.",
    *(
        f"Another case of trunk flakiness has been found [here](https://github.com/acme/widgets/runs/{run}). "
        "The list covers all the recently affected platforms [linux]."
        for run in (1, 2)
    ),
)


class Quiet(Console):
    def note(self, message: str) -> None:
        pass


def traceback(
    dice: random.Random, size: int, cause: int = 0, test: str = "test_total", *, is_steady: bool = False
) -> str:
    """`is_steady`: its cause decides its frames, as is usual. Otherwise no two stacks are alike."""
    names = random.Random(cause) if is_steady else dice
    lines = [
        "Traceback (most recent call last):",
        f'  File "/ci/tests/test_shop.py", line 9, in {test}',
        "    run()",
    ]
    length = 200
    while length < size:
        module, function = (f"{word}_{names.randrange(99)}" for word in ("module", "step"))
        line = dice.randrange(999)
        lines += [
            f'  File "/env/lib/python3.13/site-packages/shop/{module}.py", line {line}, in {function}',
            f"    return self.{function}(*args, **kwargs)",
            "           ~~~~~~~~~~~~^^^^^^^^^^^^^^^^^",
        ]
        length += sum(map(len, lines[-3:])) + 3
    subject = " ".join(_WORDS[int(digit)] for digit in str(cause))
    return "\n".join(
        [*lines, f"RuntimeError: no {subject} at {dice.getrandbits(44):#x} in /tmp/t{dice.getrandbits(32)}"]
    )


def write_reports(folder: Path, runs: int, tests: int, days: int = 90, *, is_steady: bool = True) -> None:
    """One file for each run. 2% of results fail, nine in ten of them in a tenth of the tests, with 25 causes."""
    dice = random.Random(1)
    folder.mkdir(parents=True)
    heads = [
        f'<testcase classname="tests.test_m{n // 100}.TestC{n // 25}" name="test_case_{n}" time="0.012"'
        for n in range(tests)
    ]
    passing = [f"{head}/>" for head in heads]
    for run in range(runs):
        cases = list(passing)
        for _ in range(tests // 50):
            n = dice.randrange(0, tests, 10 if dice.random() < 0.9 else 1)
            text = escape(traceback(dice, 900, n // 10 % 25, f"test_case_{n}", is_steady=is_steady))
            cases[n] = f"{heads[n]}><failure>{text}</failure></testcase>"
        at = iso(NOW - timedelta(days=days) * (runs - run) / runs)
        suite = f'<testsuite name="pytest" tests="{tests}" timestamp="{at}">{"".join(cases)}</testsuite>'
        (folder / f"run-{run:04}.xml").write_text(f"<testsuites>{suite}</testsuites>")


def record_jobs(store: Path, jobs: int) -> None:
    """Five jobs a commit for 90 days. Of 1,000 tests, 100 fail one run in 100, and half of those pass on a retry."""
    dice, report = random.Random(1), store.with_suffix(".xml")
    heads = [
        f'<testcase classname="tests.test_m{n // 100}.TestC{n // 25}" name="test_case_{n}" time="0.012">'
        for n in range(1000)
    ]
    with open_store(store) as opened, opened.transaction():
        project = Project(opened, Config(repo="acme/widgets"), store.parent, Quiet(), NOW)
        importer = Importer(project.context, project.repository)
        for number in range(jobs):
            inner = [""] * len(heads)
            for n in range(0, len(heads), 10):
                if dice.random() < 0.01:
                    tag = dice.choice(["failure", "flakyFailure"])
                    inner[n] = f"<{tag}>{escape(traceback(dice, 0, n, f'test_case_{n}'))}</{tag}>"
            cases = "".join(f"{head}{each}</testcase>" for head, each in zip(heads, inner, strict=True))
            report.write_text(f"<testsuite>{cases}</testsuite>")
            at, run = NOW - timedelta(days=90) * (jobs - number) / jobs, str(number // 5)
            importer.add(
                [report], Origin(f"c{run}", job=f"test (linux, 3.{10 + number % 5})", run=run, at=at)
            )


def issue(number: int, count: int, still_open: int = OPEN_ISSUES) -> dict:
    """An issue as a flaky-test bot files it, of which the last `still_open` are open.

    Its body has links, a list, an 8 KB excerpt of a log and 15 names on cc. The bot comments on it three times.
    """
    dice = random.Random(number)
    created = NOW - timedelta(hours=2) * (count - number + 200)
    closed = created + timedelta(days=14) if number <= count - still_open else None
    name, suite, file = (
        f"test_{dice.choice(_WORDS)}_{number}",
        f"TestC{number % 900}",
        f"test_m{number % 300}.py",
    )
    body = _BODY.format(
        name=name,
        suite=suite,
        file=file,
        run=dice.getrandbits(32),
        traceback=traceback(dice, 8000, dice.randrange(count // 20), name),
        people=" ".join(f"@dev-{n}" for n in dice.sample(range(200), 15)),
    )
    bot = {"login": "github-actions[bot]"}
    timeline = [
        {"event": "commented", "actor": bot, "created_at": iso(created + timedelta(days=days)), "body": text}
        for days, text in enumerate(_COMMENTS)
    ]
    if closed:
        timeline.append({"event": "closed", "actor": bot, "created_at": iso(closed)})
    return {
        "number": number,
        "title": f"DISABLED {name} (__main__.{suite})",
        "body": body,
        "state": "closed" if closed else "open",
        "html_url": f"https://github.com/acme/widgets/issues/{number}",
        "user": bot,
        "labels": ["skipped", f"area: {number % 40}"],
        "created_at": iso(created),
        "updated_at": timeline[-1]["created_at"],
        "timeline": timeline,
    }


def write_issues(path: Path, count: int, still_open: int = OPEN_ISSUES) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(issue(number, count, still_open)) + "\n" for number in range(1, count + 1))


def write_hugo_site(folder: Path, count: int) -> None:
    """The same bodies as plain pages, with no theme and no highlighting."""
    (folder / "content").mkdir(parents=True)
    (folder / "layouts/_default").mkdir(parents=True)
    (folder / "hugo.toml").write_text(
        'disableKinds = ["taxonomy", "term", "rss"]\nmarkup.highlight.codeFences = false\n'
    )
    (folder / "layouts/_default/single.html").write_text("<h1>{{ .Title }}</h1>{{ .Content }}")
    (folder / "layouts/_default/list.html").write_text("{{ range .Pages }}{{ .Title }}{{ end }}")
    for number in range(1, count + 1):
        page = issue(number, count)
        (folder / f"content/{number}.md").write_text(
            f"---\ntitle: {json.dumps(page['title'])}\n---\n{page['body']}"
        )
