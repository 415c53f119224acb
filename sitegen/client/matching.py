"""Which disabled tests a failure is of. Where two tests might be meant, it is of neither."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property

from sitegen import runners
from sitegen.client import site
from sitegen.client.reports import Failure, Report
from sitegen.client.site import DisabledTest
from sitegen.client.whereabouts import Whereabouts
from sitegen.grammar import WHOLE_SUITE, without_parameters
from sitegen.redaction import redact
from sitegen.runners import Runner, Spelling, TestKey
from sitegen.runners.names import overlap


class Fit(Enum):
    ELSEWHERE = auto()  # a namesake
    AMBIGUOUS = auto()
    LOOSE = auto()  # the site or the report does not say in which file it is
    SURE = auto()


class Matcher:
    def __init__(
        self, disabled: Sequence[DisabledTest], reports: Sequence[Report], where: Whereabouts
    ) -> None:
        self._reports, self._where = reports, where
        self._by_name: dict[str, list[tuple[DisabledTest, site.Spelling]]] = defaultdict(list)
        for test in disabled:
            for spelling in test.spellings:
                self._by_name[spelling.name].append((test, spelling))

    def candidates(self, failure: Failure) -> Iterator[tuple[DisabledTest, Fit]]:
        """The disabled tests of its name, and the wider names that take it in."""
        failed = runners.unplaced(failure.test)
        runner = runners.named(failed.runner)
        for name in _names_for(failed, runner):
            for test, spelling in self._by_name.get(name, ()):
                languages = {runner.language, runners.named(test.runner or "").language} - {""}
                if len(languages) > 1 or not _is_in_group(failed, runner, test, spelling):
                    continue
                fit = self._fit(failed, runner, failure, test, spelling)
                if fit is Fit.LOOSE:
                    fit = Fit.AMBIGUOUS if self._has_namesakes(failed, spelling) else Fit.SURE
                if fit is Fit.SURE and failure.shares_its_name and name != WHOLE_SUITE:
                    fit = Fit.AMBIGUOUS
                yield test, fit

    def _fit(
        self, failed: Spelling, runner: Runner, failure: Failure, test: DisabledTest, spelling: site.Spelling
    ) -> Fit:
        path, module = self._where.path_of(failed, runner, failure.report), failed.name.module
        if path and test.path:
            if path == test.path:
                return Fit.SURE
            if not self._where.may_be(path, test.path):
                return Fit.ELSEWHERE
            return Fit.SURE if module == spelling.module else Fit.LOOSE
        if not self._where.is_home_of(test, runner, failure.report):
            return Fit.ELSEWHERE
        if module and spelling.module:
            if module == spelling.module:
                return Fit.SURE
            # An issue or a log may shorten a module. A report means what it says.
            return Fit.LOOSE if not test.in_reports and overlap(module, spelling.module) else Fit.ELSEWHERE
        is_in_other_suite = runner.may_omit_files and test.in_reports and (test.suite or "") != failed.suite
        return Fit.ELSEWHERE if is_in_other_suite else Fit.LOOSE

    def _has_namesakes(self, failed: Spelling, spelling: site.Spelling) -> bool:
        """Whether the disabled test may as well be another one of this run."""
        homes = {
            (other.name.group, other.name.module or place)
            for other, place in self._run[without_parameters(failed.name.name)]
            if other.name.name == failed.name.name or spelling.name != failed.name.name
            if other.name.group == failed.name.group or not spelling.group
            if overlap(other.name.module, spelling.module)
        }
        return len(homes) > 1

    @cached_property
    def _run(self) -> dict[str, list[tuple[Spelling, int]]]:
        """Every test by its name without parameters, with the number of its suite."""
        tests = defaultdict(list)
        for place, suite in enumerate(suite for report in self._reports for suite in report.suites):
            for key in set(suite.keys):
                test = runners.unplaced(TestKey(*key))
                tests[without_parameters(test.name.name)].append((test, place))
        return tests


def _names_for(failed: Spelling, runner: Runner) -> list[str]:
    name = failed.name.name
    # In a script's title, brackets are just words.
    rows = [] if runner.language == "javascript" else [without_parameters(name)]
    # The site has a name with a password in it only as redacted.
    return list(dict.fromkeys([name, redact(name), *rows, *runner.parents(name), WHOLE_SUITE]))


def _is_in_group(failed: Spelling, runner: Runner, test: DisabledTest, spelling: site.Spelling) -> bool:
    """In Python, a function is not a method of the same name. Elsewhere an issue may leave out the suite."""
    if spelling.name == WHOLE_SUITE and not (spelling.group or spelling.module):
        return False
    may_lack_it = not (spelling.group or test.in_reports or runner.language == "python")
    return spelling.group == failed.name.group or may_lack_it
