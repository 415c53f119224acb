"""Every number and date in the sentences about a test, counted again from the reports that were imported."""

import random
import re
from datetime import timedelta
from typing import NamedTuple

import pytest

from benchmarks.histories import Case, junit
from sitegen.text import day
from tests.fake_github.world import stamp

JOBS = {
    f"test ({system}, {python})": platform
    for system, platform in (("ubuntu", "linux"), ("windows", "windows"))
    for python in ("3.12", "3.13")
}
RUNS = 160
DATE, COUNT, HASH = r"(\d+ \w{3} \d{4})", r"([\d,]+|none)", r"(\w{7})"


class Result(NamedTuple):
    run: int
    at: object
    job: str
    failed: bool

    @property
    def commit(self):
        return f"{self.run:07}"


def made_up(seed, start):
    """Each test's results. Tests fail in some of the jobs, for some of the time, and one has a companion."""
    dice = random.Random(seed)
    faults = {}
    for number in range(14):
        begins = dice.choice([0, dice.randrange(RUNS - 10)])
        rate = dice.choice([0.02, 0.1, 0.3, 0.3, 1])
        ends = dice.choice([RUNS, begins + dice.randrange(5, 60)])
        faults[f"test_{'abcdefghijklmn'[number] * 3}"] = (
            rate,
            range(begins, ends),
            dice.sample(list(JOBS), dice.choice([1, 2, 4])),
        )
    faults["test_aaa"] = 0.15, range(RUNS), list(JOBS)[:1]
    faults["test_bbb"] = 1, range(RUNS - 6, RUNS), list(JOBS)[1:2]
    results = {name: [] for name in (*faults, "test_twin")}
    for run in range(RUNS):
        for job in JOBS:
            at = start + timedelta(hours=9 * run)
            for name, (rate, runs, jobs) in faults.items():
                results[name].append(
                    Result(run, at, job, run in runs and job in jobs and dice.random() < rate)
                )
            results["test_twin"].append(
                Result(run, at, job, results["test_aaa"][-1].failed and dice.random() < 0.9)
            )
    return results


def number(text):
    return 0 if text in ("none", None) else int(text.replace(",", ""))


def failed_of(results):
    results = list(results)
    return sum(each.failed for each in results), len(results)


CHECKS = {}


def sentence(pattern):
    """The method is given the parts in brackets."""
    pattern = pattern.replace("COUNT", COUNT).replace("DATE", DATE).replace("HASH", HASH)
    return lambda check: CHECKS.setdefault(pattern, check)


class Recount:
    def __init__(self, name, results, now, incidents):
        self.all, self.own, self.now = results, results[name], now
        self.has_incidents = bool(incidents)

    def on(self, platform):
        return [each for each in self.own if JOBS[each.job] == platform]

    @sentence(r"Last failed (today|yesterday|(\d+) days ago), on (\w+)")
    def last_failed(self, when, days, platform):
        last = [each for each in self.own if each.failed][-1]
        assert (self.now.date() - last.at.date()).days == (int(days) if days else int(when == "yesterday"))
        assert any(each.failed and each.run == last.run for each in self.on(platform))

    @sentence(
        r"It failed COUNT of COUNT attempts on (\w+) (?:in (\d+) days|since DATE), last on DATE(?:, apart from "
        r"COUNT)?"
    )
    def how_often(self, failed, runs, platform, days, since, last, apart):
        newest = self.own[-1].at.date()
        results = [each for each in self.on(platform) if since or (newest - each.at.date()).days < int(days)]
        assert since in (None, day(results[0].at))
        assert failed_of(results) == (number(failed) + number(apart), number(runs) + number(apart))
        # It is the last on any platform, unless a later one belongs to an incident.
        dates = [day(each.at) for each in self.own if each.failed]
        assert last in (dates if self.has_incidents else dates[-1:])

    @sentence(
        r"has failed on (\w+) in all COUNT runs of “(.+?)” since commit HASH \(run on DATE\), after last passing on "
        r"commit HASH \(run on DATE\)"
    )
    def broken(self, platform, runs, job, first, first_day, good, good_day):
        before, *streak = [each for each in self.on(platform) if each.job == job][-number(runs) - 1 :]
        assert (before.failed, all(each.failed for each in streak)) == (False, True)
        assert (first, first_day, good, good_day) == (
            streak[0].commit,
            day(streak[0].at),
            before.commit,
            day(before.at),
        )

    def since_last(self, platform):
        last = max(each.run for each in self.on(platform) if each.failed)
        return [each for each in self.on(platform) if each.run > last]

    def where_it_failed(self, platform):
        jobs = {each.job for each in self.own if each.failed}
        return [each for each in self.since_last(platform) if each.job in jobs]

    @sentence(r"has had COUNT passes on (\w+) since its last failure(?:, COUNT of them)?")
    def passes(self, count, platform, counted):
        assert number(count) == len(self.since_last(platform))
        assert number(counted or count) == len(self.where_it_failed(platform))

    @sentence(
        r"So far it has COUNT of COUNT passes on (\w+) needed to count as fixed\.(?: Passes in other jobs "
        r"\(COUNT\))?"
    )
    def progress(self, count, needed, platform, others):
        assert number(needed) > number(count) == len(self.where_it_failed(platform))
        assert number(count) + number(others) == len(self.since_last(platform))

    @sentence(
        r"It fails (only|mostly) ([^:]+): from DATE to DATE, in COUNT of COUNT runs there and in COUNT of "
        r"COUNT runs elsewhere\."
    )
    def in_jobs(self, how, where, first, last, failed, runs, other_failed, other_runs):
        failures = [each for each in self.own if each.failed]
        assert (first, last) == (day(failures[0].at), day(failures[-1].at))
        names = re.findall("`(.+?)`", where)
        results = [
            each for each in self.own if failures[0].at.date() <= each.at.date() <= failures[-1].at.date()
        ]
        inside = [
            each for each in results if any(name in each.job or name == JOBS[each.job] for name in names)
        ]
        assert failed_of(inside) == (number(failed), number(runs))
        assert failed_of(set(results) - set(inside)) == (number(other_failed), number(other_runs))
        assert (how == "only") == (other_failed == "none")

    @sentence(
        r"together with `\S+::(\w+)`.* failed in COUNT of COUNT runs where this one failed, and in COUNT of "
        r"COUNT runs where"
    )
    def together(self, other, failed, runs, other_failed, other_runs):
        pairs = list(zip(self.own, self.all[other], strict=True))
        assert failed_of(its for own, its in pairs if own.failed) == (number(failed), number(runs))
        assert failed_of(its for own, its in pairs if not own.failed) == (
            number(other_failed),
            number(other_runs),
        )

    @sentence(
        r"after commit `HASH` \(DATE\) and no later than `HASH` \(DATE\): it failed COUNT of COUNT runs "
        r"before `\w+`, and COUNT of COUNT runs from there to the last commit that it failed on(, counting "
        r"only the jobs where it failed)?\."
    )
    def onset(self, after, after_day, until, until_day, failed, runs, later_failed, later_runs, only):
        days = {each.commit: day(each.at) for each in self.own}
        assert (days[after], days[until]) == (after_day, until_day)
        failures = [each for each in self.own if each.failed]
        results = [each for each in self.own if not only or each.job in {failure.job for failure in failures}]
        assert failed_of(each for each in results if each.commit < until) == (number(failed), number(runs))
        later = (each for each in results if until <= each.commit <= failures[-1].commit)
        assert failed_of(later) == (number(later_failed), number(later_runs))


@pytest.mark.parametrize("seed", range(3))
def test_every_number_and_date_is_true(hub, sitegen, seed):
    results = made_up(seed, hub.now)
    for jobs in zip(*results.values(), strict=True):
        cases = (
            Case(f"tests/test_a.py::{name}", f"OSError: no {name}" * each.failed)
            for name, each in zip(results, jobs, strict=True)
        )
        hub.now, first = jobs[0].at, jobs[0]
        flags = "--job", first.job, "--run", first.run, "--commit", first.commit, "--at", stamp(first.at)
        sitegen("import", sitegen.write("report.xml", junit(cases)), *flags)
    hub.advance(days=seed)
    sitegen("build", "--offline")

    checked = set()
    for test in sitegen.tests():
        recount = Recount(test["name"], results, hub.now, test["incidents"])
        page = sitegen.text(test["url"])
        assert all(int(had) < int(needed) for had, needed in re.findall(r"(\d+) of (\d+) passes", page))
        for text in (test["outlook_summary"], test["evidence"], *(clue["message"] for clue in test["clues"])):
            for pattern, check in CHECKS.items():
                if match := re.search(pattern, text):
                    check(recount, *match.groups())
                    checked.add(pattern)
    assert checked == set(CHECKS)
