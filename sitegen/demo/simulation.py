"""Playing the demo's script: its issues as GitHub's REST API would list them, and its CI's reports.

CI has two commits a day on three platforms, a nightly rerun, an outage and pull requests.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from msgspec import structs

from sitegen.collect.files import Origin
from sitegen.demo.script import DAYS, HOME, PLATFORMS, Script, Story
from sitegen.model import FailedAttempts, Job, PullRequest, Results, iso
from sitegen.runners.python import key_of_node_id
from sitegen.text import digest

Json = dict[str, Any]

_FIRST_NUMBER = 310
_UNTRUSTED = "demo-visitor"


def write_issues(script: Script) -> list[Json]:
    dice = random.Random(1)
    issues = [
        _issue(script, other.title, other.body, other.author, other.filed) for other in script.other_issues
    ]
    for story in script.stories:
        if story.filed is not None:
            for tests in [story.tests] if story.one_issue else [[test] for test in story.tests]:
                issues.append(_disable_issue(script, story, story.filed - dice.random() / 8, tests, dice))
    issues.sort(key=lambda issue: issue["created_at"])
    for position, issue in enumerate(issues):
        number = _FIRST_NUMBER + position * 3
        issue |= {"number": number, "html_url": f"{HOME}/issues/{number}"}
    return issues


def _issue(script: Script, title: str, body: str, author: str, filed: float) -> Json:
    return {
        "title": title,
        "body": body,
        "state": "open",
        "user": {"login": author},
        "author_association": "NONE" if author == _UNTRUSTED or author.endswith("[bot]") else "MEMBER",
        "created_at": iso(script.time(filed)),
    }


def _disable_issue(script: Script, story: Story, filed: float, tests: list[str], dice: random.Random) -> Json:
    title = story.title.format(test=tests[0], suite=story.class_name, file=story.file)
    issue = _issue(script, title, _body(script, story, tests, dice), story.author, filed)
    timeline = sorted(_events(script, story), key=lambda event: event["created_at"])
    issue |= {
        "labels": [*story.labels, *(["skipped"] if story.author != _UNTRUSTED else [])],
        "assignees": [{"login": story.assignee}] if story.assignee else [],
        "timeline": timeline,
        "updated_at": max([issue["created_at"], *(event["created_at"] for event in timeline)]),
    }
    if story.closed is not None and story.reopened is None:
        issue |= {"state": "closed", "closed_at": iso(script.time(story.closed))}
    return issue


def _body(script: Script, story: Story, tests: list[str], dice: random.Random) -> str:
    parts = [f"Platforms: {story.platforms_line}"] if story.platforms_line else []
    if "MULTIPLE" in story.title:
        lines = "\n".join(f"{test} (__main__.{story.class_name}): {story.platforms_line}" for test in tests)
        parts = [f"Please disable the following tests:\n```\n{lines}\n```"]
    if story.author.endswith("[bot]"):
        jobs = dice.randint(3, 6)
        parts.append(
            f"Over the past 7 days, it has been determined flaky in {jobs} workflow(s) with "
            f"{jobs} failures and {jobs} successes. [Log]({HOME}/actions/runs/{dice.randint(100, 999)})"
        )
    else:
        parts.append("This keeps turning unrelated pull requests red.")
    if story.cause:
        parts.append(f"```\n{script.failure(story, tests[0], dice)}```")
    if len(tests) == 1 and story.runner == "pytest":
        parts.append(f"To reproduce: `pytest '{story.suite}::{tests[0]}'`")
    if story.runner == "pytest":
        parts.append(f"Test file path: `{story.file}`")
    if story.cc:
        parts.append(f"cc @{' @'.join(story.cc)}")
    return "\n\n".join(parts)


def _events(script: Script, story: Story) -> Iterator[Json]:
    def event(kind: str, days_ago: float, login: str, **fields: Any) -> Json:
        return {"event": kind, "created_at": iso(script.time(days_ago)), "actor": {"login": login}, **fields}

    person = story.assignee or "demo-oncall"
    for remark in story.remarks:
        yield event("commented", remark.days_ago, remark.login, body=remark.text)
    if story.fix_title:
        number = 700 + len(story.fix_title)
        pull = {
            "number": number,
            "title": story.fix_title,
            "html_url": f"{HOME}/pull/{number}",
            "state": "open",
            "pull_request": {"merged_at": None if story.fixed is None else iso(script.time(story.fixed))},
        }
        yield event("cross-referenced", (story.fixed or 0) + 0.5, person, source={"issue": pull})
    if story.closed is not None:
        yield event("closed", story.closed, person)
    if story.reopened is not None:
        yield event("reopened", story.reopened, "demo-oncall")


_RUNNERS = {"linux": "ubuntu-24.04", "macos": "macos-15", "windows": "windows-2025"}
_MINUTES = {"linux": 11, "macos": 17, "windows": 24}
_RERUNS = 10
_HEADERS = {"vitest": 'name="vitest tests"', "playwright": 'id=""', "go": ""}  # as each runner writes its own
_PROJECTS = ("chromium", "webkit")


def simulate_ci(script: Script) -> Iterator[tuple[Origin, str]]:
    """Yield each job on trunk, with its JUnit report."""
    dice = random.Random(2)
    for day in reversed(range(DAYS)):
        for run, (fraction, rerun) in enumerate(((0.7, False), (0.4, False), (0.1, True))):
            days_ago = day + fraction
            for platform in PLATFORMS:
                origin = Origin(
                    commit=_commit(day, min(run, 1)),
                    job=_job_name(platform, rerun=rerun),
                    run=str(9000 - day * 3 + run),
                    at=script.time(days_ago),
                    ended_at=script.time(days_ago) + timedelta(minutes=_MINUTES[platform] + day % 3),
                )
                stories = [
                    story for story in script.stories if story.runner == "pytest" and not story.shuffled
                ]
                cases = _test_cases(script, stories, dice, days_ago, platform, rerun=rerun)
                yield origin, f"<testsuite>{''.join(cases)}</testsuite>"
                if platform == "linux":
                    yield from _other_runners(script, origin, days_ago, rerun=rerun)
                if not rerun:
                    yield origin, _shuffled_suite(script, origin, days_ago, platform)
            if not rerun and day < 30:
                yield _pull_request_job(script, day * 2 + run, days_ago)


def _shuffled_suite(script: Script, origin: Origin, days_ago: float, platform: str) -> str:
    dice = random.Random(f"{origin.run} {origin.job}")
    stories = [story for story in script.stories if story.shuffled]
    fates = {story.suite: story.fails(days_ago, platform, dice) for story in stories if story.as_one}
    order = [(story, test) for story in stories for test in story.tests]
    dice.shuffle(order)
    cases = []
    for position, (story, test) in enumerate(order):
        fails = fates[story.suite] if story.as_one else story.fails(days_ago, platform, dice)
        if story.after and story.after not in [earlier for _, earlier in order[:position]]:
            fails = False
        seconds = dice.uniform(0.2, 1.5) + (story.limit or 0) * fails
        suite = key_of_node_id(f"{story.suite}::{test}").suite
        outcome = f"<failure>{escape(script.failure(story, test, dice))}</failure>" if fails else ""
        cases.append(f'<testcase classname="{suite}" name="{test}" time="{seconds:.2f}">{outcome}</testcase>')
    return f"<testsuite>{''.join(cases)}</testsuite>"


def _pull_request_job(script: Script, number: int, days_ago: float) -> tuple[Origin, str]:
    origin = Origin(
        commit=digest(f"pull {number}", length=40),
        job=_job_name("linux"),
        run=str(7000 + number),
        at=script.time(days_ago + 0.1),
        ended_at=script.time(days_ago + 0.1) + timedelta(minutes=_MINUTES["linux"]),
        pull=400 + number // 2,
    )
    return origin, _shuffled_suite(script, origin, days_ago, "linux")


def simulate_outage(script: Script) -> Iterator[tuple[Origin, str]]:
    """Yield one more run, in which a service is down, and its second attempt."""
    day, cause = script.outage.days_ago, script.outage.cause
    stories = [
        each for each in script.stories if each.runner == "pytest" and each.cause and not each.shuffled
    ]
    running = [story for story in stories if not story.is_disabled(day, "linux")]
    for attempt, rate in ((1, 1), (2, 0)):
        days_ago = day + 0.3 - attempt / 50
        hit = [
            structs.replace(each, cause=cause, fails_on=PLATFORMS, rate=rate, began=DAYS, fixed=None)
            for each in running
        ]
        cases = _test_cases(script, hit, random.Random(4), days_ago, "linux", rerun=False)
        origin = Origin(
            _commit(day, 1), job=_job_name("linux"), run="8500", attempt=attempt, at=script.time(days_ago)
        )
        ended_at = script.time(days_ago) + timedelta(minutes=_MINUTES["linux"])
        yield replace(origin, ended_at=ended_at), f"<testsuite>{''.join(cases)}</testsuite>"


def _other_runners(
    script: Script, origin: Origin, days_ago: float, *, rerun: bool
) -> Iterator[tuple[Origin, str]]:
    dice = random.Random(origin.run)
    for story in script.stories:
        if story.runner in _HEADERS:
            suites = []
            for project in _PROJECTS if story.runner == "playwright" else [""]:
                own = story if story.project in ("", project) else structs.replace(story, cause=None)
                cases = "".join(_test_cases(script, [own], dice, days_ago, "linux", rerun=rerun))
                suites.append(f'<testsuite name="{story.suite}" hostname="{project}">{cases}</testsuite>')
            yield (
                replace(origin, root=story.root),
                f"<testsuites {_HEADERS[story.runner]}>{''.join(suites)}</testsuites>",
            )


def nightly_run(script: Script) -> tuple[datetime, str]:
    """Return the time and the commit of the last run of `reproduce`."""
    return script.time(1.1), _commit(1, 1)


def pull_request(script: Script) -> PullRequest:
    """Return a pull request that has one failure of its own among those that trunk has too."""
    pull, dice = script.pull, random.Random(3)
    stories = {test: story for story in script.stories for test in story.tests}
    url = f"{HOME}/pull/{pull.number}"
    failed: list[tuple[Job, Results | None]] = []
    for platform, tests in pull.failing.items():
        results = Results()
        for test in tests:
            key = key_of_node_id(f"{stories[test].suite}::{test}")
            results.failed.append(FailedAttempts(key, script.failure(stories[test], test, dice)))
        failed.append((Job(platform, script.now, _job_name(platform), url=f"{url}/checks"), results))
    head = digest(pull.title, length=40)
    return PullRequest(
        pull.number,
        pull.title,
        url,
        head,
        _commit(0, 1),
        "main",
        frozenset(),
        texts=(),
        failed=failed,
        pending=(),
    )


def _test_cases(
    script: Script, stories: list[Story], dice: random.Random, days_ago: float, platform: str, *, rerun: bool
) -> Iterator[str]:
    def attempt(story: Story, test: str, tag: str) -> str:
        """Return the element of a failed attempt, or nothing if it passes."""
        if story.fails(days_ago, platform, dice):
            return f"<{tag}>{escape(script.failure(story, test, dice))}</{tag}>"
        return ""

    for story in stories:
        if days_ago <= (story.removed or 0):
            continue
        disabled = story.is_disabled(days_ago, platform)
        for test in story.tests:
            if rerun:
                outcomes = [attempt(story, test, "failure") for _ in range(_RERUNS if disabled else 0)]
            elif story.is_marked(days_ago, platform):
                outcomes = ["<skipped/>"]
            elif disabled:
                outcomes = ['<skipped message="Disabled by an issue"/>']
            elif first := attempt(story, test, "rerun"):  # CI tries a failed test once more
                outcomes = [first + attempt(story, test, "failure")]
            else:
                outcomes = [""]
            suite = (
                key_of_node_id(f"{story.suite}::{test}").suite if story.runner == "pytest" else story.suite
            )
            for outcome in outcomes:
                yield f'<testcase classname="{suite}" name={quoteattr(test)}>{outcome}</testcase>'


def _commit(days_ago: int, number: int) -> str:
    return digest(f"{days_ago} {number}", length=40)


def _job_name(platform: str, *, rerun: bool = False) -> str:
    return f"{'rerun disabled tests' if rerun else 'test'} ({_RUNNERS[platform]})"
