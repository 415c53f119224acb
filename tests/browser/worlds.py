"""Untidy projects, each built through the commands."""

import random

from tests.runners.support import import_reports
from tests.support import case, disabled, failure, fenced, flake, traceback

ERRORS = [
    "OSError: [Errno 98] Address already in use: ('127.0.0.1', {n})",
    "AssertionError: {n} != 7",
    "RuntimeError: Process {n} terminated or timed out after 100.{n} seconds",
    "KeyError: 'sku-{n}'",
    "ValueError: " + "the till at /srv/shop/{n}/drawer would not open, and " * 6,
    "AssertionError",
    "UnicodeError: 空の箱 {n}",
]
PLATFORMS = ["", "Platforms: linux", "Platforms: mac, windows", "Platforms: rocm, linux"]


def issues_without_ci(sitegen, count=130):
    """Enough for two pages, with duplicates, relapses, strangers and errors in comments."""
    hub, dice = sitegen.hub, random.Random(1)
    for n in range(count):
        hub.advance(hours=3)
        title, error = (
            disabled(f"test_{n}", dice.choice(["TestCart", "TestTill"])),
            fenced(traceback(dice.choice(ERRORS).format(n=n))),
        )
        body = f"{dice.choice(PLATFORMS)}\n\n{error * (n % 3 == 0)}\n\ncc @ann @{dice.choice(['bob', 'acme/shop'])}"
        labels = ["skipped", dice.choice(["module: pay", "module: ui"])]
        issue = hub.issue(
            title, body, **({"author": "stranger", "labels": []} if n % 11 == 0 else {"labels": labels})
        )
        if n % 3 == 1:
            issue.comment(f"Again:\n{error}")
        if n % 7 == 0:
            issue.close()
        if n % 14 == 0 or n % 17 == 0:
            hub.advance(hours=1)
            hub.issue(title, dice.choice(PLATFORMS))


def ci_without_issues(sitegen):
    dice = random.Random(2)
    for run in range(12):
        for platform in ("linux", "windows"):
            cases = []
            for n in range(30):
                error = ERRORS[n % len(ERRORS)].format(n=run)
                is_down = run == 5 and platform == "linux"
                fails = n < 3 and run > 8
                outcome = flake(error) if n % 2 and dice.random() < 0.15 else ""
                cases.append(
                    case(
                        f"test_{n}",
                        flake("OSError: 503") if is_down else failure(error) if fails else outcome,
                    )
                )
            sitegen.add_results(
                *cases, platform=platform, job=f"test ({platform})", commit=f"c{run}", hours=18
            )


def marks_alone(sitegen):
    sitegen.configure(source="code")
    sitegen.write("code/CODEOWNERS", "".join(f"part{n}* @dev-{n}\n" for n in range(9)))
    for n in range(12):
        marks = (
            f"skip(reason='slow, #{n % 3 + 1}')",
            "skip",
            "xfail",
            "flaky",
            "skipif(WINDOWS, reason='hangs')",
        )
        tests = (f"@pytest.mark.{mark}\ndef test_{number}(): pass\n" for number, mark in enumerate(marks))
        sitegen.write(f"code/part{n}_test.py", "".join(tests))
    sitegen.write("code/a.test.js", "describe.only('<b>', () => { it('a', () => {}); it('b', () => {}); });")


def everything(sitegen):
    issues_without_ci(sitegen, count=24)
    ci_without_issues(sitegen)
    import_reports(sitegen, with_roots=True)
    hub = sitegen.hub
    base = hub.run()
    base.job()
    log = "".join(
        f"FAIL: {name} (tests.test_cart.TestCart)\n{traceback('OSError: no')}=====\n"
        for name in ("test_1", "test_new")
    )
    hub.run("head", event="pull_request").job("test", "failure", log)
    sitegen("diagnose", "--pr", hub.pull("head", base.sha).number)
    sitegen.write(
        "content/help.md", "# Help\n[Why](#why-it-fails), [top](#help), [form](a%20b.pdf)\n## Why *it* fails?"
    )
    sitegen.write("content/a b.pdf", b"%PDF")
