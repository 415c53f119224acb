"""The search for a condition under which a test fails.

Each kind of cause is a stage that changes one thing, and yields after each try. The stages take turns, so that a
slow test still meets every kind within the budget. A test that fails alone is searched for a way to pass.
"""

import math
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain, count, cycle, islice, takewhile
from typing import NamedTuple

from msgspec import structs

from sitegen.experiments import conditions
from sitegen.experiments.confirming import Confirmer, Finding, Tests, not_passed
from sitegen.experiments.lab import Lab, Outcome, rate_of
from sitegen.experiments.shell import OutOfTimeError
from sitegen.experiments.targets import ALONE, Scan
from sitegen.model import Condition

_FIRST_SEEDS, _FIRST_SHUFFLES, _FIRST_PAIRS = 20, 8, 3
_CROWD_SECONDS, _MOST_REPEATS = 3, 50  # for the test, while all the others run beside it
_ENOUGH_FAILURES = 5  # by chance, with every kind of cause tried
_SHARE_FOR_SUITE = 0.3  # of the time left, for one run of all the other tests
_SEEDS = ("hash_seed", "random_seed")

Stage = Iterator[Finding | None]


class Leads(NamedTuple):
    """What CI's history says."""

    conditions: Sequence[Condition] = ()  # of the runs that failed
    suspects: Sequence[str] = ()  # the tests to try first


class Search:
    def __init__(self, lab: Lab, leads: Leads, now: datetime, *, is_gentle: bool = False) -> None:
        """`is_gentle`: try nothing that is harsher than CI."""
        self._lab, self._target, self._leads, self._is_gentle = lab, lab.target, leads, is_gentle
        self._confirmer = Confirmer(lab)
        self._seeds = count(1)
        self._first_seeds: dict[Outcome, Condition] = {}
        self.moments = list(conditions.moments(now))
        self._scanned: dict[str, str] = {}
        self.finding: Finding | None = None
        self.is_thorough = False  # every kind of cause has been tried

    def run(self, plain_runs: int) -> None:
        """Search until a cause is confirmed, or the test has had so many plain runs. Raises OutOfTimeError."""
        first = {
            chain(self._as_in_ci(), self._orders()): 6,
            self._first_round_of_seeds(): 4,
            self._zones(conditions.FIRST_ZONES): 1,
            self._clocks(): 1,
            self._delays(self._all_delays * 2): 2,
            self._neighbours(): 1,
        }
        self.finding = _take_turns(first)
        if not self.finding and self._fails_alone:
            self.finding = _take_turns({self._zones(conditions.OTHER_ZONES): 1})
        self.is_thorough = not self.finding

        def is_enough() -> bool:
            runs = self._lab.plain_runs()
            never_passes = not_passed(runs).failed == len(runs)
            return never_passes or rate_of(runs).failed >= _ENOUGH_FAILURES or len(runs) >= plain_runs

        orders = self._remaining_orders()
        more = {orders: 6, self._other_seeds(): 6}
        if not self._is_gentle:
            more |= {self._delays(cycle(self._all_delays)): 2, self._more_company(): 1}
            more |= {self._zones(conditions.OTHER_ZONES): 1}
        self.finding = self.finding or _take_turns(more, is_enough)
        if not self.finding and not 0 < self._lab.rate(ALONE).share < 1:
            self.finding = _take_turns({orders: 1})

    def by_chance(self) -> Finding | None:
        """Return what the plain runs show, if they failed."""
        runs = self._lab.plain_runs()
        failed = rate_of(runs).failed
        if not failed:
            return None
        return Finding("always" if failed == len(runs) else "chance", ALONE, runs)

    @property
    def _fails_alone(self) -> bool:
        return self._lab.rate(ALONE).share == 1

    @property
    def _all_delays(self) -> list[Condition]:
        delays = [*conditions.DELAYS, *(conditions.LONG_DELAYS if self._lab.ci_errors else ())]
        longest = conditions.LONGEST_USUAL_DELAY if self._is_gentle else float("inf")
        return [
            each
            for each in delays
            if max(each.pauses, each.late_threads) <= longest
            and (self._target.takes_order or not each.late_threads)
        ]

    def _is_odd(self, condition: Condition) -> bool:
        """Return whether the test does there what it has not done alone."""
        return self._lab.outcome(condition) is (Outcome.PASSED if self._fails_alone else Outcome.FAILED)

    def _as_in_ci(self) -> Stage:
        for lead in self._leads.conditions:
            known = set(self._target.company()) if lead.company or lead.shuffle is not None else set()
            company = tuple(name for name in lead.company if name in known)
            if lead.shuffle is not None:
                company = tuple(self._target.company())
            seeds = Condition(hash_seed=lead.hash_seed, random_seed=lead.random_seed)
            order = Condition(company=company, shuffle=lead.shuffle if company else None)
            yield self._explain_seeds(seeds) if seeds != ALONE and self._is_odd(seeds) else None
            yield self._try_company(order) if company else None

    # Order

    def _orders(self) -> Stage:
        target = self._target
        if target.takes_order:
            yield from self._scan(is_quick=True)
        if everyone := self._within_share(lambda: tuple(target.company())):
            yield self._try_company(Condition(company=everyone))
            yield from islice(self._shuffles(everyone), _FIRST_SHUFFLES)
        # Many a test that another one spoils also spoils itself, so this comes last.
        if target.repeats and self._lab.outcome(Condition(times=2)) is Outcome.FAILED:
            yield self._confirmer.confirm(Condition(times=2), ALONE)

    def _scan(self, *, is_quick: bool = False) -> Stage:
        """Try it straight after tests that it has not been tried after, since a later one may clean up."""
        outcomes = self._scan_without(list(self._scanned), is_quick=is_quick)
        names = tuple(outcomes)
        if self._wanted in outcomes.values():  # only a hint, since a fork is no fresh process
            stretch = {names[-1], *takewhile(lambda name: outcomes[name] == "untried", reversed(names[:-1]))}
            if len(stretch) > 1:
                others = [name for name in self._target.company() if name not in stretch]
                outcomes = self._scan_without(others, is_quick=False)
            suspects = tuple(name for name, outcome in outcomes.items() if outcome == self._wanted)
            yield self._confirm_company(Condition(company=suspects), by_scan=True) if suspects else None
            yield self._try_company(Condition(company=names))
        yield None

    def _scan_without(self, done: list[str], *, is_quick: bool) -> dict[str, str]:
        shell, limit = self._lab.shell, math.ceil(self._lab.limit_seconds)
        with shell.limited_to(shell.seconds_left * _SHARE_FOR_SUITE):
            outcomes = self._target.scan(Scan(self._leads.suspects, done, self._wanted, limit, is_quick))
        self._scanned |= {name: outcome for name, outcome in outcomes.items() if outcome != "untried"}
        return outcomes

    @property
    def _wanted(self) -> str:
        return "passed" if self._fails_alone else "failed"

    def _remaining_orders(self) -> Stage:
        """Finish the scan, and run in a fresh process each pair that it could not judge."""
        if not self._target.takes_order:
            return
        count_before = -1
        while count_before < len(self._scanned) < len(self._target.company()):
            count_before = len(self._scanned)
            yield from self._scan()
        for name in self._target.neighbours():
            if self._scanned.get(name) != ("failed" if self._fails_alone else "passed"):
                yield self._try_company(Condition(company=(name,)))

    def harmless_tests(self) -> set[str]:
        """Return the other tests that it has passed straight after or, where no order can be set, together with."""
        harmless = {name for name, outcome in self._scanned.items() if outcome == "passed"}
        for condition, runs in self._lab.runs.items():
            has_passed = any(run.outcome is Outcome.PASSED for run in runs) and not condition.only_imports
            if has_passed:
                harmless.update(condition.company[-1:] if self._target.takes_order else condition.company)
        return harmless

    def _within_share(self, work: Callable[[], Tests]) -> Tests | None:
        shell = self._lab.shell
        with suppress(OutOfTimeError), shell.limited_to(shell.seconds_left * _SHARE_FOR_SUITE):
            return work()
        return None

    def _shuffles(self, company: Tests) -> Stage:
        for seed in count(1) if self._target.shuffles else ():
            condition = Condition(company=company, shuffle=seed)
            yield self._try_company(condition)
            if self._lab.rate(condition).runs == 0 or self._lab.outcome(condition) is Outcome.VOID:
                return  # it takes too long, or this release of the runner cannot shuffle

    def _try_company(self, condition: Condition) -> Finding | None:
        if not self._within_share(lambda: condition.company if self._is_odd(condition) else ()):
            return None
        if self._is_noise():
            return None
        company = self._confirmer.shrink(
            condition.company, lambda fewer: self._is_odd(structs.replace(condition, company=fewer))
        )
        return self._confirm_company(structs.replace(condition, company=company))

    def _is_noise(self) -> bool:
        """Return whether the test also does both alone, so that shrinking would follow its luck."""
        self._lab.run(ALONE)
        return 0 < self._lab.rate(ALONE).share < 1

    def _confirm_company(self, condition: Condition, *, by_scan: bool = False) -> Finding | None:
        if self._fails_alone:
            finding = self._confirmer.confirm(ALONE, condition)
            return finding and (self._only_warmed_up(finding, condition) or finding._replace(cause="order"))
        target = self._target
        files = {name.partition("::")[0] for name in (*condition.company, target.name)}
        imports = structs.replace(condition, only_imports=True)
        # A scan has every file imported, and tries no test unless that much is harmless.
        may_be_imports = target.takes_order and len(files) > len(condition.company) and not self._scanned
        if may_be_imports and self._is_odd(imports):
            return self._confirmer.confirm(imports, ALONE) or self._confirmer.confirm(condition, ALONE)
        serial = structs.replace(condition, is_serial=True)
        at_once = (
            target.can_be_serial and not self._is_odd(serial) and self._confirmer.confirm(condition, serial)
        )
        if at_once:
            return at_once._replace(cause="parallel")
        return self._confirmer.confirm(condition, ALONE, by_scan=by_scan)

    def _only_warmed_up(self, finding: Finding, company: Condition) -> Finding | None:
        """Return timing as the cause if the other test only makes it faster, and a pause brings its error back."""
        paused = structs.replace(company, pauses=conditions.LONGEST_USUAL_DELAY)
        errors = {run.signature for run in finding.runs if run.signature}
        with suppress(OutOfTimeError):
            if self._lab.run(paused).signature in errors:
                return self._confirmer.confirm(paused, company)
        return None

    def _more_company(self) -> Stage:
        everyone = self._within_share(lambda: tuple(self._target.company())) or ()
        shuffles = islice(self._shuffles(everyone), _FIRST_SHUFFLES, None) if everyone else iter(())
        for name in self._within_share(lambda: tuple(self._target.neighbours())) or ():
            if self._target.takes_order:  # an earlier test of the scan may have kept this one from doing harm
                yield self._try_company(Condition(company=(name,)))
            yield self._try_beside((name,))
            yield next(shuffles, None)
        yield from shuffles

    # Seeds

    def _first_round_of_seeds(self) -> Stage:
        """Go on for longer if the test fails here and there, which is what luck looks like."""
        for number, finding in enumerate(self._other_seeds(), 1):
            yield finding
            failing = sum(bool(rate_of(runs).failed) for runs in self._lab.runs.values())
            is_unexplained = failing and Outcome.FAILED not in self._first_seeds
            if number >= _FIRST_SEEDS * (3 if is_unexplained else 1):
                return

    def _other_seeds(self) -> Stage:
        target = self._target
        for seed in self._seeds:
            seeds = Condition(
                hash_seed=seed if target.is_python else None,
                random_seed=seed if target.is_injectable else None,
            )
            outcome = self._lab.run(seeds).outcome
            self._first_seeds.setdefault(outcome, seeds)
            if seeds == ALONE or not {Outcome.FAILED, Outcome.PASSED} <= self._first_seeds.keys():
                yield None
            elif outcome is Outcome.FAILED:
                yield self._explain_seeds(seeds)
            else:
                is_first_pass = self._first_seeds[outcome] == seeds
                yield self._explain_seeds(self._first_seeds[Outcome.FAILED]) if is_first_pass else None

    def _explain_seeds(self, seeds: Condition) -> Finding | None:
        """Tell the two seeds apart, by changing one of them against a pair that passes."""
        lab = self._lab
        if lab.outcome(seeds) is not Outcome.FAILED:
            return None
        chosen = [name for name in _SEEDS if getattr(seeds, name) is not None]
        for names in (*([name] for name in chosen), *([chosen] if len(chosen) > 1 else [])):
            failing = structs.replace(ALONE, **{name: getattr(seeds, name) for name in names})
            if any(lab.run(failing).outcome is not Outcome.FAILED for _ in range(2)):
                continue
            others = (
                structs.replace(ALONE, **dict.fromkeys(names, seed)) for seed in self._seeds_that_may_pass()
            )
            control = next((each for each in others if lab.outcome(each) is Outcome.PASSED), None)
            if control and (finding := self._confirmer.confirm(failing, control)):
                return finding
        return None

    def _seeds_that_may_pass(self) -> Iterable[int]:
        passing = self._first_seeds.get(Outcome.PASSED)
        return [passing.hash_seed or passing.random_seed or 0] if passing else range(1, _FIRST_SEEDS)

    # Time

    def _zones(self, zones: Sequence[str]) -> Stage:
        lab, own = self._lab, self._target.pins("TZ") or os.environ.get("TZ", "")
        here = Condition(zone=own) if re.fullmatch(r"[\w/+-]+", own) else ALONE
        for zone in (Condition(zone=name) for name in zones):
            if not self._is_odd(zone):
                yield None
            elif self._fails_alone:
                fails_in_utc = lab.outcome(Condition(zone="UTC")) is Outcome.FAILED
                finding = self._confirmer.confirm(Condition(zone="UTC") if fails_in_utc else here, zone)
                yield finding and finding._replace(cause="time-zone")
            else:
                passes_in_utc = lab.outcome(Condition(zone="UTC")) is Outcome.PASSED
                yield self._confirmer.confirm(zone, Condition(zone="UTC") if passes_in_utc else here)

    def _clocks(self) -> Stage:
        """The control has a false clock too, so a test that only minds being deceived is not blamed."""
        lab = self._lab
        for moment in self.moments if self._target.is_injectable else ():
            is_odd = (
                lab.outcome(moment.condition) is Outcome.FAILED
                and lab.outcome(moment.control) is Outcome.PASSED
            )
            yield self._confirmer.confirm(moment.condition, moment.control) if is_odd else None

    def _delays(self, delays: Iterable[Condition]) -> Stage:
        for delay in delays:
            if self._fails_alone:
                self._lab.run(ALONE)
                yield None
            elif self._lab.run(delay).outcome is Outcome.FAILED:
                yield self._confirmer.confirm(self._steadiest(delay), ALONE)
            else:
                yield None

    def _steadiest(self, delay: Condition) -> Condition:
        """Return the shortest such delay that fails twice running. One that seldom fails takes long to confirm."""
        longer = (each for each in self._all_delays if 0 < delay.pauses < each.pauses)
        for each in (delay, *longer):
            if all(self._lab.run(each).outcome is Outcome.FAILED for _ in range(2)):
                return each
        return delay

    # Other processes

    def _neighbours(self) -> Stage:
        if self._fails_alone or (self._is_gentle and not self._target.runs_in_parallel):
            return
        everyone = self._within_share(lambda: tuple(self._target.neighbours())) or ()
        upset: Tests = ()
        if len(everyone) > _FIRST_PAIRS:
            # Of two tests that want one port, the other may be the one that fails.
            repeats = self._target.repeats and self._lab.outcome(Condition(times=2)) is Outcome.PASSED
            times = math.ceil(_CROWD_SECONDS / max(self._lab.test_seconds, _CROWD_SECONDS / _MOST_REPEATS))
            crowd = Condition(beside=everyone, times=times if repeats else 1)
            run = self._lab.run(crowd)
            upset = tuple(name for name in run.upset if name in everyone)
            if (
                run.outcome is Outcome.FAILED
                and self._lab.outcome(Condition(times=crowd.times)) is Outcome.PASSED
            ):
                upset += self._confirmer.shrink(
                    everyone, lambda fewer: self._is_odd(structs.replace(crowd, beside=fewer))
                )
            yield None
        for name in dict.fromkeys([*upset[: 2 * _FIRST_PAIRS], *everyone[:_FIRST_PAIRS]]):
            yield self._try_beside((name,))
        if not self._is_gentle:
            yield self._try_twin(everyone)

    def _try_twin(self, everyone: Tests) -> Finding | None:
        """Run it beside itself. If that fails, another test that wants the same thing would explain more."""
        twin = Condition(beside=(self._target.name,))
        if not any(self._lab.run(twin).outcome is Outcome.FAILED for _ in range(2)):
            return None
        shell = self._lab.shell
        with suppress(OutOfTimeError), shell.limited_to(shell.seconds_left / 4):
            if finding := next(filter(None, (self._try_beside((name,)) for name in everyone)), None):
                return finding
        return self._confirmer.confirm(twin, ALONE)

    def _try_beside(self, names: Tests) -> Finding | None:
        condition = Condition(beside=names)
        if self._fails_alone:
            return None
        run = self._lab.run(condition)
        if run.upset and run.outcome is Outcome.PASSED:  # it may lose the next time
            run = self._lab.run(condition)
        return self._confirmer.confirm(condition, ALONE) if run.outcome is Outcome.FAILED else None


def _take_turns(
    weights: dict[Iterator[Finding | None], int], is_enough: Callable[[], bool] = bool
) -> Finding | None:
    """Advance the stages until one has a finding. Each gets a share of the time, by its weight."""
    spent = dict.fromkeys(weights, 0.0)
    while spent and not is_enough():
        stage, start = min(spent, key=spent.__getitem__), time.monotonic()
        try:
            if finding := next(stage):
                return finding
        except StopIteration:
            del spent[stage]
        else:
            spent[stage] += (time.monotonic() - start) / weights[stage]
    return None
