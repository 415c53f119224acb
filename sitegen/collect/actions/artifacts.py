"""Which artifacts hold test reports, and which job made each. GitHub records neither."""

import re
from collections.abc import Sequence
from datetime import timedelta
from fnmatch import fnmatchcase

from sitegen.conventions import canonical_platform
from sitegen.github.actions import Artifact, Job

_REPORT_WORDS = frozenset(
    {"junit", "xunit", "surefire", "failsafe", "xml", "result", "results", "testresults"}
)
_OTHER_WORDS = frozenset(
    {
        *("wheel", "wheels", "whl", "sdist", "dist", "bin", "binary", "binaries", "exe", "apk", "jar", "deb"),
        *("build", "dockerbuild", "docker", "image", "images", "package", "packages", "bundle", "installer"),
        *("release", "docs", "doc", "site", "pages", "html", "coverage", "cov", "lcov", "sbom", "sarif"),
        *(
            "screenshots",
            "videos",
            "traces",
            "logs",
            "log",
            "jsons",
            "cache",
            "symbols",
            "tar",
            "tgz",
            "sitegen",
        ),
    }
)
_ATTEMPT = re.compile(r"attempt[\W_]?(\d{1,4})", re.IGNORECASE)
_UPLOAD_SLACK = timedelta(seconds=5)


def may_hold_reports(name: str, patterns: Sequence[str]) -> bool:
    """By default, anything that is not plainly something else."""
    if patterns:
        return any(fnmatchcase(name, pattern) for pattern in patterns)
    words = set(re.findall(r"[a-z]+", name.lower()))
    if "coverage" in words and not words & {"junit", "test", "tests"}:
        return False
    says_reports = words & _REPORT_WORDS or (words & {"test", "tests"} and words & {"report", "reports"})
    return bool(says_reports) or not words & _OTHER_WORDS


def job_of(artifact: Artifact, jobs: Sequence[Job]) -> Job | None:
    """By the job's id in the name; else by attempt and time, then by the words that the names share."""
    numbers = set(re.findall(r"\d+", artifact.name))
    by_id = [job for job in jobs if job.id > 9999 and str(job.id) in numbers]
    if by_id:
        return by_id[0]
    candidates = list(jobs)
    if attempt := _ATTEMPT.search(artifact.name):
        candidates = [job for job in candidates if job.run_attempt == int(attempt[1])] or candidates
    candidates = [job for job in candidates if _was_running(job, artifact)] or candidates
    words = _words(_ATTEMPT.sub("", artifact.name))

    def fit(job: Job) -> tuple[int, int, bool]:
        return (
            len(words & _words(job.name)),
            len(words & _words(" ".join(job.labels))),
            "test" in job.name.lower(),
        )

    best_fit = max(map(fit, candidates), default=None)
    best = [job for job in candidates if fit(job) == best_fit]
    if len({job.name for job in best}) != 1:
        return None
    # One job in several attempts: the last to start before the upload.
    started = [
        job
        for job in best
        if job.started_at and artifact.created_at and job.started_at <= artifact.created_at
    ]
    return max(started or best, key=lambda job: job.run_attempt)


def _was_running(job: Job, artifact: Artifact) -> bool:
    if not (job.started_at and job.completed_at and artifact.created_at):
        return False
    return job.started_at <= artifact.created_at <= job.completed_at + _UPLOAD_SLACK


def _words(name: str) -> set[str]:
    return {
        canonical_platform(word).removesuffix("s")
        for word in re.findall(r"[a-z]+|\d+(?:\.\d+)*", name.lower())
    }
