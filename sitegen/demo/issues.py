"""The demo's issues, as GitHub's REST API would list them."""

import random
from collections.abc import Iterator
from typing import Any

from sitegen.demo.script import HOME, Script, Story
from sitegen.model import iso

Json = dict[str, Any]

_FIRST_NUMBER = 310
_STRANGER = "demo-visitor"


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
        "author_association": "NONE" if author == _STRANGER or author.endswith("[bot]") else "MEMBER",
        "created_at": iso(script.time(filed)),
    }


def _disable_issue(script: Script, story: Story, filed: float, tests: list[str], dice: random.Random) -> Json:
    title = story.title.format(test=tests[0], suite=story.class_name, file=story.file)
    issue = _issue(script, title, _body(script, story, tests, dice), story.author, filed)
    timeline = sorted(_events(script, story), key=lambda event: event["created_at"])
    issue |= {
        "labels": [*story.labels, *(["skipped"] if story.author != _STRANGER else [])],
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
