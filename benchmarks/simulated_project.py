"""A made-up project whose truth is known: which tests flake, and which commits and outages broke the rest."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from tests.support import case, failure, junit, skip, traceback, zipped

TESTS = [f"test_{number:03}" for number in range(400)]
JOBS = ["test (ubuntu, 3.11)", "test (ubuntu, 3.14)", "test (windows, 3.11)", "test (windows, 3.14)"]
FLAKY_TESTS = 40
RUNS_A_DAY = 8
RERUNS_A_NIGHT = 20

_SCOPES = [JOBS, JOBS, JOBS[:2], JOBS[2:], JOBS[1::2], JOBS[1:2]]  # the jobs that one fault shows in
_IN_A_BURST, _BETWEEN_BURSTS = 4, 0.25  # times its rate; a fifth of the days are in a burst
_LATEST_FIRST_OUTAGE = 6  # so that a short simulation has one too
_UNAVAILABLE = "urllib.error.HTTPError: HTTP Error 503: Service Unavailable"


@dataclass
class Flake:
    rate: float
    jobs: Sequence[str]
    error: str
    cured_on: float
    is_bursting: bool = False
    flaked_at: list[datetime] = field(default_factory=list)  # in ordinary jobs

    def rate_on(self, day: int, job: str) -> float:
        if day >= self.cured_on or job not in self.jobs:
            return 0
        spread = _IN_A_BURST if self.is_bursting else _BETWEEN_BURSTS
        return self.rate if self.rate * _IN_A_BURST > 1 else self.rate * spread


@dataclass
class Fault:
    """A bad commit, or an outage."""

    errors: Mapping[str, str]  # by test
    jobs: Sequence[str]
    runs_left: int = 0


class SimulatedProject:
    def __init__(self, hub: Any, rates: Sequence[float], seed: int, *, retries: bool) -> None:
        self.hub, self._dice, self._retries = hub, random.Random(seed), retries
        dice = self._dice
        self.flakes = {
            test: Flake(
                dice.choice(rates),
                dice.choice(_SCOPES),
                f"RuntimeError: the {_word(dice)} was not ready",
                cured_on=dice.choice((dice.randrange(20, 60), float("inf"))),
            )
            for test in dice.sample(TESTS, FLAKY_TESTS)
        }
        self._healthy = [test for test in TESTS if test not in self.flakes]
        self._fragile = dice.sample(self._healthy, 12)  # bad commits hit the same few again and again
        self.disabled: dict[str, Sequence[str]] = {}  # the platforms of each; none means all
        self.counts: dict[str, int] = defaultdict(int)
        self.tip = ""
        self.bug: Fault | None = None
        self.reverted: list[Fault] = []
        self._outage: Fault | None = None

    def live_one_day(self, day: int) -> None:
        for flake in self.flakes.values():
            flake.is_bursting = self._dice.random() < (0.6 if flake.is_bursting else 0.1)
        for _ in range(RUNS_A_DAY):
            self.hub.advance(hours=23 / RUNS_A_DAY)
            self._push(day)
        self.hub.advance(hours=1)
        self._rerun_disabled(day)

    def real_bug(self) -> Fault:
        """One that a pull request brings, and that looks as innocent as a bug can."""
        dice = self._dice
        mended = [
            bug for bug in self.reverted[-5:] if not self.bug or bug.errors.keys().isdisjoint(self.bug.errors)
        ]
        looks = dice.choice(["relanded", "relanded", "network", "in a flaky test"])
        if looks == "relanded" and mended:
            return dice.choice(mended)
        if looks == "in a flaky test":
            return Fault({dice.choice(list(self.flakes)): f"KeyError: '{_word(dice)}'"}, JOBS)
        words = dice.choice(["Connection refused", "No space left on device", "Could not resolve host: api"])
        return Fault({dice.choice(self._healthy): f"AssertionError: expected a reply, got {words}"}, JOBS)

    def active_flake(self, day: int) -> Fault | None:
        """One that a pull request may run into, in proportion to how often it does."""
        rates = {
            (test, job): flake.rate_on(day, job)
            for test, flake in self.flakes.items()
            for job in JOBS
            if not self._is_disabled(test, job)
        }
        if not any(rates.values()):
            return None
        [(test, job)] = self._dice.choices(list(rates), list(rates.values()))
        return Fault({test: self.flakes[test].error}, [job])

    def open_pull(self, fault: Fault) -> int:
        head = f"head{next(self.hub.ids)}"
        pull, run = self.hub.pull(head, self.tip), self.hub.run(head, event="pull_request", branch="change")
        for job in fault.jobs:
            run.job(job, "failure", _log(fault.errors), labels=())
        return int(pull.number)

    def _push(self, day: int) -> None:
        message = self._next_commit()
        if self._outage and not self._outage.runs_left:
            self._outage = None
        is_overdue = day >= _LATEST_FIRST_OUTAGE and "outages" not in self.counts
        if not self._outage and (is_overdue or self._dice.random() < 1 / (9 * RUNS_A_DAY)):
            self._outage = self._new_outage()
        run = self.hub.run(message=message)
        self.tip = run.sha
        red = [job for job in JOBS if self._run_job(run, job, day, self._outage)]
        if self._outage:
            self._outage.runs_left -= 1
        if red and self._dice.random() < (0.7 if self._outage else 0.25):  # someone presses the button
            self.hub.advance(minutes=10)
            run.attempt = 2
            for job in red:
                self._run_job(
                    run, job, day, self._outage if self._outage and self._outage.runs_left else None
                )
            self.hub.advance(minutes=-10)

    def _next_commit(self) -> str:
        dice = self._dice
        if self.bug:
            self.bug.runs_left -= 1
            if self.bug.runs_left:
                return "Another change"
            self.reverted.append(self.bug)
            self.bug = None
            return dice.choice(['Revert "A change"', "Mend the build"])
        if dice.random() < 1 / (2 * RUNS_A_DAY):
            self.bug = self.reverted[-1] if self.reverted and dice.random() < 0.3 else self._new_bug()
            self.bug.runs_left = dice.choice([1, 1, 1, 2, 4])
            self.counts["bad commits"] += 1
        return "A change"

    def _new_bug(self) -> Fault:
        dice = self._dice
        count, error = dice.choice([1, 1, 3, 8, 200]), f"TypeError: {_word(dice)}() takes no arguments"
        tests = dice.sample(self._fragile if count < len(self._fragile) else TESTS, count)
        return Fault(dict.fromkeys(tests, error), dice.choice(_SCOPES))

    def _new_outage(self) -> Fault:
        dice = self._dice
        self.counts["outages"] += 1
        tests, error = TESTS[: dice.choice([15, 60, 300])], dice.choice([_UNAVAILABLE, "assert 503 == 200"])
        return Fault(dict.fromkeys(tests, error), JOBS, runs_left=dice.randint(1, 3))

    def _run_job(self, run: Any, job: str, day: int, outage: Fault | None) -> bool:
        """Returns whether it failed."""
        broken: dict[str, str] = {}
        for fault in (self.bug, outage):
            broken |= fault.errors if fault and job in fault.jobs else {}
        cases, failed = [], {}
        for test in TESTS:
            if self._is_disabled(test, job):
                cases.append(case(test, skip()))
                continue
            errors = list(self._attempts(test, job, day, broken.get(test)))
            if errors and test not in broken:
                self.flakes[test].flaked_at.append(self.hub.now)
            if len(errors) > self._retries:
                failed[test] = errors[-1]
            last = [failure(errors.pop())] if test in failed else []
            cases.append(case(test, *(failure(error, "rerun") for error in errors), *last))
        run.job(job, "failure" if failed else "success", _log(failed), labels=())
        is_lost = self._dice.random() < 0.03
        run.artifact(f"junit-{job}-{run.attempt}", zipped({"junit.xml": junit(*cases)}), expired=is_lost)
        return bool(failed)

    def _attempts(self, test: str, job: str, day: int, broken_with: str | None) -> Iterator[str]:
        """The errors of those that fail."""
        flake = self.flakes.get(test)
        for _ in range(1 + self._retries):
            if broken_with:
                yield broken_with
            elif flake and self._dice.random() < flake.rate_on(day, job):
                yield flake.error
            else:
                return

    def _rerun_disabled(self, day: int) -> None:
        run = self.hub.run(self.tip, workflow="rerun disabled tests", event="schedule")
        for job in JOBS:
            cases = []
            for test in filter(lambda test: self._is_disabled(test, job), self.disabled):
                flake = self.flakes.get(test)
                for _ in range(RERUNS_A_NIGHT):
                    fails = flake and self._dice.random() < flake.rate_on(day, job)
                    cases.append(case(test, failure(flake.error) if flake and fails else ""))
            if cases:
                name = job.replace("test", "rerun")
                run.job(name, labels=())
                run.artifact(f"junit-{name}", zipped({"junit.xml": junit(*cases)}))

    def _is_disabled(self, test: str, job: str) -> bool:
        platforms = self.disabled.get(test)
        return platforms is not None and (
            not platforms or ("linux" if "ubuntu" in job else "windows") in platforms
        )


def _word(dice: random.Random) -> str:
    return "".join(dice.choice("klmnprstvz") + dice.choice("aeiou") for _ in range(3))


def _log(errors: Mapping[str, str]) -> str:
    reports = (
        f"FAIL: {test} (tests.test_cart.TestCart)\n{traceback(error)}" for test, error in errors.items()
    )
    return "=======\n".join(reports)
