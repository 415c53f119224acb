"""The demo's pull request: one failure of its own among those that trunk has too."""

import random

from sitegen.demo.ci import commit_of, job_name
from sitegen.demo.script import HOME, Script
from sitegen.model import FailedAttempts, Job, PullRequest, Results
from sitegen.signatures.failing_tests import key_of_node_id
from sitegen.text import digest


def pull_request(script: Script) -> PullRequest:
    pull, dice = script.pull, random.Random(3)
    stories = {test: story for story in script.stories for test in story.tests}
    url = f"{HOME}/pull/{pull.number}"
    failed: list[tuple[Job, Results | None]] = []
    for platform, tests in pull.failing.items():
        failures = [
            FailedAttempts(
                key_of_node_id(f"{stories[test].suite}::{test}"), script.failure(stories[test], test, dice)
            )
            for test in tests
        ]
        failed.append(
            (Job(platform, script.now, job_name(platform), url=f"{url}/checks"), Results(failed=failures))
        )
    return PullRequest(
        pull.number, pull.title, url, digest(pull.title, length=40), commit_of(0, 1), (), failed, ()
    )
