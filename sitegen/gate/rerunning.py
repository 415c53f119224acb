"""Forgiving a disabled test that cannot be muted: run again without it, and let that run's exit code stand.

The gate does this with the whole command, and a shim with one test binary.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec import structs

from sitegen.gate.journal import Case, LeftOut, Outcome, Test
from sitegen.text import quotable, some_of

DIED = "The process ended while this test was running."


class Run(NamedTuple):
    code: int
    cases: list[Case]
    objection: str = ""  # why it is red, though the runner said otherwise
    is_final: bool = False  # it was interrupted, so nothing more may run


def without_disabled(
    run: Callable[[LeftOut], Run],
    disabled_among: Callable[[Collection[Test]], set[Test]],
    obstacle: Callable[[], str] = lambda: "",
) -> Run:
    """Run until no disabled test is to blame, or there is an `obstacle` to another run.

    `run` is given the tests to leave out, at first none.
    """
    left_out: dict[Test, Case] = {}
    ran_before: set[Test] = set()
    while True:
        last = run({test: case.seconds for test, case in left_out.items()})
        culprits = _culprits(last, disabled_among)
        if last.is_final or culprits.keys() <= left_out.keys():
            break
        if objection := obstacle():
            last, culprits = last._replace(code=last.code or 1, objection=objection), {}
            break
        left_out |= culprits
        ran_before.update(case.test for case in last.cases)

    cases = [
        case for case in _ended(last) if case.test not in left_out or case.outcome is not Outcome.SKIPPED
    ]
    # One that ran after all has its new outcome, which the exit code has taken in.
    cases += [structs.replace(case, outcome=Outcome.MUTED) for case in left_out.values()]
    last = last._replace(cases=cases)
    if last.code or last.is_final:
        return last
    if culprits:
        return last._replace(code=1, objection=f"{_named(culprits)} ended the process, even when left out.")
    lost = ran_before - {case.test for case in cases}
    if lost and (lost := lost - disabled_among(lost)):
        return last._replace(
            code=1, objection=f"The run without the disabled tests also lacked {_named(lost)}."
        )
    return last


def _culprits(run: Run, disabled_among: Callable[[Collection[Test]], set[Test]]) -> dict[Test, Case]:
    """Return the disabled tests that spoiled the run, or none if another test failed too."""
    failed = {case.test: case for case in run.cases if case.has_failed}
    if failed and run.code:
        is_in_teardown = any(case.outcome is Outcome.TEARDOWN_FAILED for case in run.cases)
        if is_in_teardown or run.is_final or disabled_among(failed) != failed.keys():
            return {}
        return failed
    # Even with the exit code 0, the tests after one that ended the process have not run.
    unfinished = {case.test: case for case in run.cases if case.outcome is Outcome.STARTED}
    if not unfinished or run.is_final:
        return {}
    disabled = disabled_among(unfinished)
    return {
        test: structs.replace(unfinished[test], error=unfinished[test].error or DIED) for test in disabled
    }


def _ended(run: Run) -> list[Case]:
    """Return the cases. One that never ended has failed if nothing else can explain the red run."""
    ended = [case for case in run.cases if case.outcome is not Outcome.STARTED]
    unfinished = [case for case in run.cases if case.outcome is Outcome.STARTED]
    if len(unfinished) != 1 or run.is_final or not run.code or any(case.has_failed for case in ended):
        return ended
    return [*ended, structs.replace(unfinished[0], outcome=Outcome.FAILED, error=unfinished[0].error or DIED)]


def overdue(seconds: float) -> str:
    """Return the error of a test that hangs."""
    return f"TimeoutError: the gate stopped this disabled test after {seconds:g} seconds (--timeout)."


def _named(tests: Collection[Test]) -> str:
    return some_of(sorted({f"`{quotable(test.name, 100)}`" for test in tests}))
