"""The list of incidents, and each one's page."""

from urllib.parse import quote

from sitegen.model import Job, compare_url
from sitegen.render.views import Link, cost_in_brief
from sitegen.report import Report
from sitegen.report.advice.breakages import Breakage
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Incident
from sitegen.report.evidence.incidents import IncidentKind
from sitegen.text import day, plural, shorten, some_of

_SHOWN = 10  # commits, and jobs
_MEANINGS: dict[IncidentKind, str] = {
    "outage": "No change of code seems to be to blame.",
    "breakage": "Many tests began to fail together.",
    "regression": "This was more than bad luck explains.",
}


def _meaning(incident: Incident) -> str:
    count, tests = incident.passed_unchanged, len(incident.failures)
    who = "The test" if tests == 1 else f"{count:,} of the {tests:,} tests" if count else "None of the tests"
    passed = "never passed" if tests == 1 and not count else "also passed" if count else "passed"
    return f"{_MEANINGS[incident.kind]} {who} {passed} in a job where it failed, on the same commit."


def incident_headline(incident: Incident) -> str:
    if incident.cause and incident.tests_with_cause * 2 >= len(incident.failures):
        return incident.cause.headline
    failed = f"{plural(len(incident.failures), 'test')} failed"
    return f"{failed} with different errors" if incident.cause else failed


def incident_pills(incident: Incident) -> list[str]:
    return [incident.kind, "ongoing"] if incident.goes_on else [incident.kind]


def incident_facts(incident: Incident, test: Test | None) -> str:
    """Return the line under an incident's headline in a list. On a test's page, it tells of that test too."""
    first, *others = incident.failures
    tests = plural(len(incident.failures), "test") if others or test else shorten(first.title, 80)
    facts = [tests, plural(len(incident.jobs), "job")]
    if commits := incident.commits:
        more = f" to {commits[-1][:7]}" if len(commits) > 1 else ""
        facts.append(commits[0][:7] + more)
    if test:
        failures = incident.failures[test]
        where = some_of(sorted({shorten(failure.job.name, 60) for failure in failures} - {""}))
        times = plural(sum(failure.attempts for failure in failures), "time")
        facts.append(f"this test failed {times}" + (f", in {where}" if where else ""))
    return " · ".join(facts)


class Onset:
    """Since when a cause has been breaking CI, and at which commits."""

    def __init__(self, breakage: Breakage, report: Report) -> None:
        first, before, home = breakage.jobs[0], breakage.before, report.repository.url
        runs = {report.evidence.trunk.run_of[job.key] for job in breakage.jobs}
        self.at, self.was_seen, self.was_hidden = first.at, before is not None, breakage.was_hidden
        self.extent = f"{plural(len(breakage.jobs), 'job')} in {plural(len(runs), 'run')}"
        self.first_bad, self.before = _commit_of(first, home), _commit_of(before, home)
        self.is_same_commit = before is not None and bool(first.commit) and before.commit == first.commit
        self.changes = _changes(before, first, home)


def _commit(name: str, home: str) -> Link:
    return Link(name[:7], home and f"{home}/commit/{quote(name, safe='')}")


def _commit_of(job: Job | None, home: str) -> Link | None:
    return _commit(job.commit, home) if job and job.commit else None


class IncidentPage:
    def __init__(self, incident: Incident, report: Report) -> None:
        home = report.repository.url
        self.incident = incident
        self.title = f"{incident.kind.capitalize()} of {day(incident.began)}"
        self.meaning = _meaning(incident)
        self.cause_url = incident.cause and report.advice.causes[incident.cause.id].url
        self.last_good, self.next_good = (
            _commit_of(incident.last_good, home),
            _commit_of(incident.next_good, home),
        )
        self.changes = (
            "" if incident.kind == "outage" else _changes(incident.last_good, incident.jobs[0], home)
        )
        self.commits = [_commit(name, home) for name in incident.commits[:_SHOWN]]
        self.more_commits = len(incident.commits[_SHOWN:])
        self.jobs, self.more_jobs = incident.jobs[:_SHOWN], len(incident.jobs[_SHOWN:])
        self.cost = cost_in_brief(report.advice.costs.of_incident(incident))


def _changes(good: Job | None, bad: Job, home: str) -> str:
    """Return the URL of what was merged between the last pass and the first failure, if anything was."""
    if not (home and good and good.commit and bad.commit) or good.commit == bad.commit:
        return ""
    return compare_url(home, good.commit, bad.commit)
