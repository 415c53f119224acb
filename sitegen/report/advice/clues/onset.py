"""`onset`: the commits between which a test began to fail more."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

from sitegen.model import Repository, compare_url
from sitegen.report.advice.clues.clue import Clue, Lead, Suspect, of_runs, quoted, search
from sitegen.report.advice.clues.subjects import Subject
from sitegen.report.advice.significance import Rate, log_evidence
from sitegen.report.evidence import Failure
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.outcomes import Row
from sitegen.report.evidence.trunk import Trunk
from sitegen.text import day, plural

_A_BURST = 20  # commits


class Commits:
    """Trunk's commits, numbered in the order that they were first tested."""

    def __init__(self, trunk: Trunk, repository: Repository) -> None:
        first = {job.commit: job for job in reversed(trunk.jobs) if job.commit and not job.is_queued}
        self.jobs = sorted(first.values(), key=lambda job: job.at)
        self.number = {job.commit: number for number, job in enumerate(self.jobs)}
        self.of_series = {
            series: [self.number.get(job.commit, -1) for job in series.jobs] for series in trunk.series
        }
        self.home = repository.url


class _Tally(NamedTuple):
    """A test's runs before its last failing commit, as running totals. A commit's failures count once."""

    commits: list[int]
    failed: list[int]  # before each of those commits, and then in all
    runs: list[int]

    def split(self, cut: int) -> tuple[Rate, Rate]:
        """Return its rates from that index on, and before."""
        before = Rate(self.failed[cut], self.runs[cut])
        return Rate(self.failed[-1], self.runs[-1]).without(before), before


def onset_lead(subject: Subject, commits: Commits) -> Lead | None:
    rows = _rows_with_a_past(subject)

    def by_commit(failures: Iterable[Failure]) -> Counter[int]:
        counted = (each.job.commit for each in failures if subject.evidence.outcomes.row_of(each) in rows)
        return Counter(commits.number[commit] for commit in counted if commit in commits.number)

    if len(failed := by_commit(subject.events)) <= t.FEW:
        return None
    passes: Counter[int] = Counter()
    for row in rows:
        passes.update(compress(commits.of_series[row.series], subject.passes[row]))
    del passes[-1]
    last = max(failed)
    ran = sorted(number for number in {*failed, *passes} if number < last)
    tally = _Tally(
        ran,
        [0, *accumulate(int(number in failed) for number in ran)],
        [0, *accumulate(passes[number] + (number in failed) for number in ran)],
    )
    # A rise is likeliest just before a failure, and above all before the first: that gets 3/4 of the allowance.
    first, *later = cuts = [cut for cut, number in enumerate(ran) if number in failed]
    found = search(
        Suspect(cut, *tally.split(cut), among=4 / 3 if cut == first else 4 * len(later)) for cut in cuts
    )
    passes_since = sum(count for number, count in passes.items() if number > last)
    if not found or _may_be_bursts(tally, found[0][1], cuts, passes_since):
        return Lead()
    where = ", counting only the jobs where it failed" if len(rows) < len(subject.passes) else ""
    return Lead(
        found[0][0], _clue(tally, by_commit(subject.failures), passes, where + subject.caveat, commits)
    )


def _rows_with_a_past(subject: Subject) -> Collection[Row]:
    """Return the failing jobs and those that they took over from. One that began later shows no change."""
    rows = set()
    for row in {streak.row for streak in subject.streaks if not streak.series.is_queued}:
        line = [row, *(old for old in subject.passes if row.series.succeeds(old.series))]
        if any(each.series.jobs[0].at < subject.streaks[0].first.at for each in line):
            rows.update(line)
    return rows


def _may_be_bursts(tally: _Tally, rise: Suspect[int], cuts: list[int], passes_since: int) -> bool:
    """Return whether the rise may be just a burst, since many flakes come and go by themselves.

    To rule that out, the calm before must be twice as long as any calm since.
    """
    marks = [tally.runs[cut] for cut in cuts if cut >= rise.what] + [tally.runs[-1]]
    longest_since = max(later - earlier for earlier, later in pairwise(marks))
    is_over = len(tally.commits) - rise.what < _A_BURST and passes_since > t.TIMES_AS_OFTEN * rise.inside.runs
    return is_over or rise.outside.runs / (rise.outside.failed + 1) < 2 * longest_since


def _likely_range(tally: _Tally) -> tuple[int, int]:
    """Return the numbers of the last commit that cannot be the cause, and of the last that can.

    Each is weighed by how well a change there explains every run. So the range reaches back over the passes before
    the first failure, and the further the rarer the flake is.
    """
    logs = {}
    for cut in range(1, len(tally.commits)):
        after, before = tally.split(cut)
        if after.share > before.share:
            # At even odds, the test could not fail at all before.
            earlier = log_evidence(before) if before.failed else math.log1p(math.exp(log_evidence(before)))
            untested = tally.commits[cut] - tally.commits[cut - 1]  # any of those may be the cause too
            logs[cut] = earlier + log_evidence(after) + math.log(untested)
    cuts, most = list(logs), max(logs.values())
    totals = list(accumulate(math.exp(log - most) for log in logs.values()))
    first, last = (
        cuts[bisect_left(totals, totals[-1] * share)] for share in (t.ONSET_LEFT_OUT, 1 - t.ONSET_LEFT_OUT)
    )
    return tally.commits[first - 1], tally.commits[last]


def _clue(tally: _Tally, failures: Counter[int], passes: Counter[int], caveat: str, commits: Commits) -> Clue:
    start, end = _likely_range(tally)
    after, until = commits.jobs[start], commits.jobs[end]

    def rate(numbers: range) -> Rate:
        return Rate(sum(failures[n] for n in numbers), sum(failures[n] + passes[n] for n in numbers))

    before, since = rate(range(end)), rate(range(end, max(failures) + 1))
    message = (
        f"It began to fail{' more often' if before.failed else ''} after commit {quoted(after.commit[:7])} "
        f"({day(after.at)}) and no later than {quoted(until.commit[:7])} ({day(until.at)}): "
        f"it failed {of_runs(before)} before {quoted(until.commit[:7])}, "
        f"and {of_runs(since)} from there to the last commit that it failed on{caveat}."
    )
    next_step = (
        f"Read the changes in that range ({plural(end - start, 'tested commit')}). "
        "If none fits, look for a dependency or a runner image that changed on those days."
    )
    url = compare_url(commits.home, after.commit, until.commit) if commits.home else None
    return Clue("onset", message, next_step, after=after.commit, until=until.commit, compare_url=url)
