"""Evidence holds where it was gathered: which jobs' passes say something about a test's failures."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import lru_cache

from sitegen.report.evidence.flakes import TOO_UNLUCKY
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.series import Series
from sitegen.report.evidence.trunk import Passes, Trunk

RETIRED_AFTER = timedelta(days=14)  # a job that no longer runs says nothing about today

_DROPPED_AFTER = timedelta(days=35)  # a monthly job has run again by then
_MEANWHILE = timedelta(days=1)
_WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)*")
_VERSION = re.compile(r"(?<![\w.])[a-z]{0,6}((\d{1,4}\.)?\d{1,4})(?:\.\d+)*(?!\w)")


class Places:
    """For one test on one platform, the jobs that it failed in, and those that can stand for them."""

    def __init__(
        self, failures: Sequence[Failure], errors: Mapping[Failure, str], passes: Passes, trunk: Trunk
    ) -> None:
        self._errors: dict[Series, set[str]] = defaultdict(set)
        for failure in failures:
            self._errors[trunk.series_of(failure.job)].add(errors.get(failure, ""))
        newest = max((series.jobs[-1].at for series in self._errors), default=None)
        running = (each for each in self._errors if newest and newest - each.jobs[-1].at <= RETIRED_AFTER)
        self.failed_in = [each for each in running if not _is_dropped(each, trunk)]

        meanwhile: Counter[Series] = Counter()  # the passes while it was failing
        for series, mask in passes.items() if failures else ():
            start = series.after(failures[0].job.at - _MEANWHILE)
            meanwhile[series] = mask.count(1, start, series.after(failures[-1].job.at + _MEANWHILE))
        failing_names = {series.name for series in self._errors}
        others = (each for each in +meanwhile if not each.rerun and each.name not in ("", *failing_names))
        self._spared = [each for each in others if not any(_is_renamed(old, each) for old in self._errors)]
        # Whether the failures keep to their jobs more than chance would make them.
        runs = len(failures) + sum(meanwhile[series] for series in self._errors)
        share = runs / max(runs + sum(meanwhile[series] for series in self._spared), 1)
        self.keeps_to_its_jobs = share ** len({failure.job.code for failure in failures}) < TOO_UNLUCKY
        self._is_confined = bool(self._spared) and (self.keeps_to_its_jobs or len(failing_names) == 1)
        self.peers = [] if self._is_confined else self._spared  # it might as well have failed in these

    def counts(self, series: Series) -> bool:
        """Whether its passes are any proof."""
        if not self.failed_in:  # only an issue knows of the failure, or its job is no more
            return not series.is_queued
        return series in self.peers or any(self.stands_for(series, failed) for failed in self.failed_in)

    def stands_for(self, series: Series, failed: Series) -> bool:
        if series.is_queued:  # it runs code that may never merge
            return series is failed
        if series.name == failed.name and (series.workflow == failed.workflow or series.rerun):
            return True
        if series.rerun and not self._errors.get(series, set()).isdisjoint(self._errors[failed]):
            return True  # it has shown that it can see this failure
        is_unplaced = not (series.name and failed.name and failed.tests)
        if not (series.rerun or failed.rerun or is_unplaced or _is_renamed(failed, series)):
            return False
        if self._is_confined:
            return all(_is_nearer(series.name, failed.name, other.name) for other in self._spared)
        # A name that is used only once holds a run's number, not a version.
        if len(series.jobs) == len(failed.jobs) == 1:
            return True
        alike = self.failed_in if series.rerun else [failed]
        return not all(_versions_differ(series.name, each.name) for each in alike)


def _is_dropped(old: Series, trunk: Trunk) -> bool:
    """Its workflow has long gone on without it, as when a version leaves the matrix."""
    others = [each for each in trunk.series if each.workflow == old.workflow and each.rerun == old.rerun]
    goes_on = any(each.jobs[-1].at - old.jobs[-1].at > _DROPPED_AFTER for each in others)
    return goes_on and not any(_is_renamed(old, each) for each in others)


def _is_renamed(old: Series, new: Series) -> bool:
    """One began when the other had ended, and has its matrix values, or its words with some more or fewer."""
    if new.jobs[0].at <= old.jobs[-1].at:
        return False
    if len(old.jobs) == len(new.jobs) == 1:  # each run has a name of its own
        return True
    (_, _, old_values), (_, _, new_values) = old.name.partition("("), new.name.partition("(")
    shorter, longer = sorted((_words(old.name), _words(new.name)), key=len)
    return bool(old_values and old_values == new_values) or shorter <= longer


def _words(name: str) -> set[str]:
    return set(_WORD.findall(name.lower()))


def _is_nearer(name: str, failed: str, spared: str) -> bool:
    """Whether a job's name has what tells the failing job from one that never failed."""
    own, in_failed, in_spared = _words(name), _words(failed), _words(spared)
    if not own.isdisjoint(in_spared - in_failed) or _versions_differ(name, failed):
        return False
    return in_failed <= in_spared or not own.isdisjoint(in_failed - in_spared)


def _versions_differ(one: str, other: str) -> bool:
    """3.11 and 3.14 are versions of one thing, and so are 18 and 20. 24.04 and 3.14 are not."""
    only_one, only_other = _versions(one) - _versions(other), _versions(other) - _versions(one)
    return not {major for _, major in only_one}.isdisjoint(major for _, major in only_other)


@lru_cache(maxsize=4096)
def _versions(name: str) -> frozenset[tuple[str, str]]:
    return frozenset(_VERSION.findall(name.lower()))
