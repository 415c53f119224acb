"""Which artifacts hold test reports, and which job made each. GitHub records neither."""

import re
from collections.abc import Sequence
from datetime import timedelta
from fnmatch import fnmatchcase

from sitegen.github.actions import FAILED, Artifact, Job
from sitegen.grammar import canonical_platform

# The first of these to match decides. A name that matches none is worth a look.
_CLUES = (
    (r"[jx]unit|surefire|failsafe|results?\b", True),
    (r"\b(?:wheels?|whl|s?dist|docs?|site|pages|html|screenshots|videos|traces|jsons|sitegen)\b", False),
    (r"(?<!la)test", True),
    (r"\b(?:coverage|l?cov|sbom|sarif)\b", False),
    (r"report|xml", True),
    (
        r"\b(?:bin|binar(?:y|ies)|exe|apk|jar|deb|build|docker\w*|images?|packages?|bundle|installer)\b",
        False,
    ),
    (r"\b(?:release|logs?|cache|symbols|tar|tgz)\b", False),
)
_MERGED = re.compile(r"(?<![a-z])(?:all|merged|combined)(?![a-z])", re.IGNORECASE)
_SAYS_NOTHING = {"test", "result", "report", "junit", "xml"}
_ATTEMPT = re.compile(r"attempt[\W_]?(\d{1,4})", re.IGNORECASE)
_UPLOAD_SLACK = timedelta(seconds=5)


def may_hold_reports(name: str, patterns: Sequence[str]) -> bool:
    """By default, anything that is not plainly something else."""
    if patterns:
        return any(fnmatchcase(name, pattern) for pattern in patterns)
    words = " ".join(re.findall(r"[a-z]+", name.lower()))
    return next((may_hold for clue, may_hold in _CLUES if re.search(clue, words)), True)


def may_be_a_copy(artifact: Artifact) -> bool:
    return bool(_MERGED.search(artifact.name))


def possible_makers(artifact: Artifact, jobs: Sequence[Job]) -> list[Job]:
    """By the job's id in the name; else by attempt and time, then by the words that the names share."""
    numbers = set(re.findall(r"\d+", artifact.name))
    if by_id := [job for job in jobs if job.id > 9999 and str(job.id) in numbers]:
        return by_id[:1]
    candidates = list(jobs)
    if attempt := _ATTEMPT.search(artifact.name):
        candidates = [job for job in candidates if job.run_attempt == int(attempt[1])] or candidates
    candidates = [job for job in candidates if _was_running(job, artifact)] or candidates
    words = _words(_ATTEMPT.sub("", artifact.name)) - _SAYS_NOTHING

    def fit(job: Job) -> tuple[int, int]:
        return len(words & _words(job.name)), len(words & _words(" ".join(job.labels)))

    best_fit = max(map(fit, candidates), default=None)
    return [job for job in candidates if fit(job) == best_fit]


def maker_among(jobs: list[Job], artifact: Artifact, *, has_failures: bool) -> Job | None:
    """A report with failures comes from a job that failed, and any report from one that tests."""
    if uploaded := artifact.created_at:
        jobs = [job for job in jobs if job.started_at and job.started_at <= uploaded] or jobs
    if has_failures:
        jobs = [job for job in jobs if job.conclusion in FAILED] or jobs
    jobs = [job for job in jobs if "test" in job.name.lower().replace("latest", "")] or jobs
    if len({job.name for job in jobs}) != 1:
        return None
    return max(jobs, key=lambda job: job.run_attempt)


def _was_running(job: Job, artifact: Artifact) -> bool:
    if not (job.started_at and job.completed_at and artifact.created_at):
        return False
    return job.started_at <= artifact.created_at <= job.completed_at + _UPLOAD_SLACK


def _words(name: str) -> set[str]:
    words = re.findall(r"[a-z]+|\d+(?:\.\d+)*", name.lower())
    return {canonical_platform(word).removesuffix("s") for word in words}
